"""Maps of the bay, and its simulated tide against the stations'."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure, SubFigure
from matplotlib.image import AxesImage
from matplotlib.tri import Triangulation
from PIL import Image

from hydrolib.data.series import step_of
from hydrolib.report.plots import legend
from hydrolib.report.style import BOUNDARY, SHADES, WIDTH
from hydrolib.studies.prsobg.experiments import PAIR

PIXELS, LAND = 700, "#F2EFE9"


class BayMap:
    """Draws on the whole `mesh`, where each node has the value of its cluster in `coarse`."""

    def __init__(self, mesh: xr.Dataset, coarse: xr.Dataset) -> None:
        self.mesh, self.coarse, self.in_degrees = mesh, coarse, "lon" in mesh.coords
        self.axes = ("lon", "lat") if self.in_degrees else ("x", "y")
        self.labels = ("Longitude (°)", "Latitude (°)") if self.in_degrees else ("x (km)", "y (km)")
        x, y, corners = (mesh[name].values for name in (*self.axes, "triangle"))
        self.extent = x.min(), x.max(), y.min(), y.max()
        grid = np.meshgrid(*(np.linspace(axis.min(), axis.max(), PIXELS) for axis in (x, y)))
        face = np.asarray(Triangulation(x, y, corners).get_trifinder()(*grid))
        self.node, self.is_land = corners[face, 0], face < 0

    def picture(self, values: np.ndarray) -> np.ma.MaskedArray:
        """The pixels for a value at each node of the coarse mesh."""
        return np.ma.masked_array(values[self.coarse["cluster"].values[self.node]], self.is_land)

    def draw(self, axes: Axes, pixels: np.ndarray, **colours: Any) -> AxesImage:
        """A map with the open boundary."""
        stretch = 1 / np.cos(np.radians(float(self.mesh["lat"].mean()))) if self.in_degrees else 1
        image = axes.imshow(
            pixels,
            extent=self.extent,
            origin="lower",
            aspect=stretch,
            interpolation="nearest",
            **colours,
        )
        edge = self.mesh.isel(node=self.mesh["open_boundary"].values == 1)
        axes.plot(
            *(edge[name] for name in self.axes),
            ".",
            color=BOUNDARY,
            ms=3,
            clip_on=False,
            label="Open boundary",
        )
        axes.set(facecolor=LAND, xlabel=self.labels[0])
        axes.locator_params(nbins=4)
        return image

    def pair(
        self, figure: Figure | SubFigure, values: Sequence[np.ndarray], label: str
    ) -> list[AxesImage]:
        """The backbone beside the full model, on one scale."""
        row, top = figure.subplots(1, 2, sharey=True), np.max(values)
        images = [
            self.draw(axes, self.picture(one), cmap="YlGnBu", vmin=0, vmax=top)
            for axes, one in zip(row, values, strict=True)
        ]
        for axes, name in zip(row, PAIR, strict=True):
            axes.set_title(name)
        row[0].set_ylabel(self.labels[1])
        figure.colorbar(images[0], ax=row, label=label, shrink=0.7)
        return images


def m2(simulated: xr.Dataset) -> pd.DataFrame:
    """The M2 tide at each station, south to north."""
    stations = simulated.sortby("station_lat")
    given, (amplitude, phase) = stations.sel(constituent="M2"), stations["fitted_m2"].values
    table = {name: stations[f"station_{name}"].values for name in ("lon", "lat", "coastal")}
    table |= {"amplitude": given["amplitude"].values, "phase": given["phase"].values}
    table |= {"simulated amplitude": amplitude, "simulated phase": phase}
    return pd.DataFrame(
        table | {"phase error": (phase - table["phase"] + 180) % 360 - 180},
        pd.Index(stations["station_name"].values, name="station"),
    )


def tides(chart: BayMap) -> Figure:
    """The depths with the nodes that the models see, and M2 up the bay."""
    figure = plt.figure(figsize=(WIDTH, 5.2))
    axes = figure.subplot_mosaic("ma;mp", width_ratios=[1.25, 1])
    depth = np.ma.masked_array(chart.mesh["depth"].values[chart.node], chart.is_land)
    image = chart.draw(axes["m"], depth, cmap="Blues", norm=LogNorm(0.1, 1000))
    figure.colorbar(image, label="Depth (m)", location="top", shrink=0.7, aspect=30)
    table, nodes = m2(chart.coarse), chart.coarse
    axes["m"].plot(nodes["lon"], nodes["lat"], "k.", ms=1.5, label="Model's node")
    for coastal, marker, label in ((1, "s", "Forcing station"), (0, "^", "Checked station")):
        some = table[table["coastal"] == coastal]
        axes["m"].plot(some["lon"], some["lat"], marker, mfc="white", mec="#CC3311", label=label)
    axes["m"].set_ylabel("Latitude (°)")
    inside = table[table["coastal"] == 0]
    phase = np.unwrap(inside["simulated phase"], period=360)
    for key, given, ours, label in (
        ("a", inside["amplitude"], inside["simulated amplitude"], "M2 amplitude (m)"),
        ("p", phase - inside["phase error"], phase, "M2 phase lag (°)"),
    ):
        axes[key].plot(inside["lat"], given, "^", mfc="white", mec="#CC3311", ms=6, label="NOAA")
        axes[key].plot(inside["lat"], ours, "o", color=SHADES[2], ms=3.5, label="Simulated")
        axes[key].set(ylabel=label, ylim=(0, None))
        axes[key].grid(axis="y")
    axes["a"].legend()
    axes["p"].set_xlabel("Latitude of the station (°)")
    legend(figure, axes["m"])
    return figure


def spreading(chart: BayMap, rmse: xr.DataArray) -> list[Image.Image]:
    """A frame for each lead of (name, lead, node) errors."""
    figure = Figure(figsize=(WIDTH, 4.6), dpi=110)
    canvas = FigureCanvasAgg(figure)
    images, frames = (
        chart.pair(figure, list(rmse.max("lead").values), "RMSE (standard deviations)"),
        [],
    )
    hours = step_of(chart.coarse) / 3600
    for lead in rmse["lead"].values:
        figure.suptitle(f"{lead * hours:.1f} hours ahead")
        for image, values in zip(images, rmse.sel(lead=lead).values, strict=True):
            image.set_data(chart.picture(values))
        canvas.draw()
        figure.set_layout_engine("none")  # nothing may move between frames
        frames.append(Image.fromarray(np.array(canvas.buffer_rgba())).convert("RGB"))
    palette = frames[-1].quantize(128)  # one for all, so that a frame stores only what changed
    return [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
