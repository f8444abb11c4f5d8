"""Our versions of the paper's figures."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.colors import LogNorm
from matplotlib.dates import DateFormatter, DayLocator
from matplotlib.figure import Figure

from hydrolib.report import text
from hydrolib.report.evidence import Evidence
from hydrolib.report.pi_dlgnr.common import FULL, RIDGE
from hydrolib.report.plots import forest, grouped_bars, legend, panels, taylor
from hydrolib.report.style import COLOURS, FLOW, MARKERS, SHADES, WIDTH
from hydrolib.report.tables import by_step

TERMS = ["data", "direction", "curvature", "delay"]


def record(evidence: Evidence) -> Figure:
    """Figure 2."""
    flow = evidence.dataset["discharge"]
    time, gauges = flow["time"].values, np.arange(1, flow.sizes["node"] + 1)
    figure, ((top, corner), (heat, side)) = panels(
        2, 2, 4.8, width_ratios=[5, 1], height_ratios=[2, 3]
    )
    mean, split = flow.mean("node"), evidence.problem.training.series.sizes["time"]
    top.plot(time[:split], mean[:split], color=SHADES[1], linewidth=0.7, label="Training")
    top.plot(time[split:], mean[split:], color=SHADES[2], linewidth=0.7, label="Test")
    top.set(ylabel=f"Mean of gauges\n({FLOW})", ylim=(0, None))
    corner.axis("off")
    corner.legend(*top.get_legend_handles_labels(), loc="center")
    lowest, highest = np.nanquantile(flow, [0.01, 0.999])
    scale = LogNorm(lowest, highest, clip=True)
    mesh = heat.pcolormesh(time, gauges, flow.values.T, norm=scale, cmap="cividis")
    heat.set(ylabel="Gauge, upstream first", ylim=(len(gauges) + 0.5, 0.5), yticks=gauges[::2])
    top.sharex(heat)
    figure.colorbar(mesh, ax=heat, location="bottom", label=f"Discharge ({FLOW})", aspect=45)
    side.barh(gauges, flow.mean("time"), color=SHADES[1])
    side.set(xlabel=f"Mean ({FLOW})", ylim=heat.get_ylim(), yticks=[])
    return figure


def benchmark(evidence: Evidence) -> Figure:
    """Figure 4."""
    figure, axes = plt.subplot_mosaic("aa;bc", figsize=(WIDTH, 5), height_ratios=[3, 2])
    grouped_bars(axes["a"], by_step({name: evidence.score(name, "nse") for name in evidence.names}))
    axes["a"].axvline(len(evidence.names) - 2.5, color="grey", linestyle=":")
    axes["a"].set(title="(a) Mean NSE of each model", ylabel="NSE")
    forest(
        axes["b"],
        by_step({m.upper(): evidence.gain(FULL, RIDGE, m, True) for m in ("mae", "rmse")}),
    )
    axes["b"].set(title="(b) PI-DLGNR against VAR-Ridge: error", xlabel="Error saved (%)")
    forest(axes["c"], by_step({m.upper(): evidence.gain(FULL, RIDGE, m) for m in ("nse", "kge")}))
    axes["c"].set(title="(c) The same for efficiency", xlabel="Efficiency gained")
    axes["c"].locator_params("x", nbins=5)
    legend(figure, axes["b"])
    return figure


def _with_persistence(
    evidence: Evidence, drawn: xr.DataArray, time: str
) -> dict[str, xr.DataArray]:
    """Recorded forecasts by name, after persistence, which is read off the record itself."""
    last = pd.DataFrame(evidence.dataset["discharge"].to_pandas()).ffill().loc[drawn[time].values]
    persistence = xr.DataArray(last.values, dims=(time, "node"))
    if "node" not in drawn.dims:
        persistence = persistence.isel(node=-1)
    return {"Persistence": persistence} | {
        name: drawn.sel(name=name) for name in drawn["name"].values
    }


def scatter(evidence: Evidence, series: xr.Dataset, step: int) -> Figure:
    """Figures 5-7."""
    sample = series["sample"].sel(lead=step)
    obs = evidence.observed.sel(lead=step, time=sample["sampled"].values).values
    limits = 0.7 * obs[obs > 0].min(), 1.4 * np.nanmax(obs)
    figure, grid = panels(2, 3, 5.1, sharex=True, sharey=True)
    forecasts = _with_persistence(evidence, sample, "sampled")
    for axes, (name, sim) in zip(grid.flat, forecasts.items(), strict=True):
        axes.plot(
            obs.ravel(), sim.values.ravel(), ".", color=COLOURS[name], ms=2.5, alpha=0.35, mew=0
        )
        axes.plot(limits, limits, "k--", linewidth=0.7)
        axes.set(title=name, xscale="log", yscale="log", xlim=limits, ylim=limits)
        nse, mae = (evidence.score(name, f"pooled_{metric}")[step] for metric in ("nse", "mae"))
        scores = f"pooled NSE {text.number(nse, 3)}\nMAE {mae:.0f}"
        axes.text(0.04, 0.97, scores, transform=axes.transAxes, va="top", size=8)
    figure.supxlabel(f"Observed ({FLOW})", size=9)
    figure.supylabel(f"Forecast at Step {step} ({FLOW})", size=9)
    return figure


def hydrographs(evidence: Evidence, series: xr.Dataset) -> Figure:
    """Figure 8. The zoom is on the highest observed flow."""
    figure, grid = panels(3, 2, 6.2, width_ratios=[3, 2], sharex="col", sharey=True)
    observed = evidence.observed.isel(node=-1)
    peak = observed.isel(lead=0).idxmax("time").values
    zoom = peak - np.timedelta64(30, "D"), peak + np.timedelta64(30, "D")
    for (whole, close), step in zip(grid, evidence.leads, strict=True):
        valid = observed["time"].values + np.timedelta64(step, "D")
        forecasts = _with_persistence(evidence, series["outlet"].sel(lead=step), "time")
        for axes, width in ((whole, 0.5), (close, 1.1)):
            axes.plot(valid, observed.sel(lead=step), "k", lw=1.5 * width, label="Observed")
            for name in ("Persistence", "CNN", "HCGCN", RIDGE, FULL):
                dashes = "--" if name == FULL else "-"
                axes.plot(valid, forecasts[name], dashes, color=COLOURS[name], lw=width, label=name)
        whole.axvspan(*zoom, color="#E6E6E6", zorder=0)
        whole.set(title=f"Step {step}", ylabel=f"Discharge ({FLOW})")
        close.set_xlim(*zoom)
    close.xaxis.set_major_locator(DayLocator([1, 15]))
    close.xaxis.set_major_formatter(DateFormatter("%d %b"))
    legend(figure, close, 6)
    return figure


def violations(evidence: Evidence, observed_rate: float) -> Figure:
    """Figure 9."""
    figure, ((axes,),) = panels(1, 1, 3.2)
    grouped_bars(axes, by_step({name: evidence.score(name, "dvr") for name in evidence.names}))
    axes.axhline(observed_rate, color="black", linestyle="--", linewidth=0.9, label="Observations")
    axes.set_ylabel("Directed violation rate")
    legend(figure, axes)
    return figure


def kernels(learned: xr.Dataset, start: np.ndarray, names: np.ndarray) -> Figure:
    """Figure 10, for six edges from the shortest prior to the longest."""
    order = np.argsort(learned["prior"].values, kind="stable")
    chosen = order[np.linspace(0, len(order) - 1, min(6, len(order))).round().astype(int)]
    figure, grid = panels(2, 3, 4, sharex=True, sharey=True)
    for axes, number in zip(grid.flat, chosen, strict=False):
        edge = learned.isel(edge=number)
        axes.bar(
            edge["lag"], edge["kernel"].mean("seed"), color=COLOURS[FULL], label="After training"
        )
        axes.plot(edge["lag"], start[number], "k_", ms=14, mew=1.3, label="Before training")
        ends = (names[int(edge[end])].partition(" (")[0] for end in ("source", "target"))
        axes.set_title("{} → {}\nprior {:.0f}".format(*ends, edge["prior"].item()), size=8.5)
        axes.set_xticks(edge["lag"])
    for axes in grid.flat[len(chosen) :]:
        axes.axis("off")
    grid[1, 1].set_xlabel("Lag index (1 is the day of issue)")
    figure.supylabel("Kernel weight", size=9)
    legend(figure, grid[0, 0])
    return figure


def gauge_skill(evidence: Evidence, names: list[str]) -> Figure:
    """Figure 11."""
    figure, grid = panels(3, 1, 6, sharex=True)
    for (axes,), step in zip(grid, evidence.leads, strict=True):
        for name in names:
            nse = evidence.by_gauge(name, "nse").sel(lead=step).mean("run")
            axes.plot(
                nse.values, marker=MARKERS[name], color=COLOURS[name], ms=3.5, lw=0.9, label=name
            )
        axes.set(title=f"Step {step}", ylabel="NSE")
        axes.grid(axis="y")
    gauges = [name.partition(" (")[0] for name in evidence.dataset["name"].values]
    axes.set_xticks(range(len(gauges)), gauges, rotation=45, ha="right", rotation_mode="anchor")
    legend(figure, axes, 5)
    return figure


def taylor_diagrams(basins: Mapping[str, Evidence], names: list[str]) -> Figure:
    """Figure 14."""
    figure, grid = panels(len(basins), 3, 2.65 * len(basins))
    for row, (basin, evidence) in zip(grid, basins.items(), strict=True):
        for axes, step in zip(row, evidence.leads, strict=True):
            points = {
                name: (
                    evidence.score(name, "r")[step],
                    evidence.score(name, "alpha")[step],
                    COLOURS[name],
                    MARKERS[name],
                )
                for name in names
            }
            taylor(axes, points)
            axes.set_title(f"{basin}, Step {step}", y=0.95)
    grid[-1, 1].set_xlabel("Standard deviation, forecast over observed")
    legend(figure, axes, 5)
    return figure


def final_losses(evidence: Evidence) -> pd.Series:
    """Each weighted term of PI-DLGNR's loss in its last epoch, averaged over seeds."""
    runs = evidence.runs(FULL)
    return pd.Series(
        {term: float(runs[f"curve_{term}"].dropna("check")[:, -1].mean()) for term in TERMS}
    )


def losses(final: pd.Series, reported: pd.Series) -> Figure:
    """Figure 15. `reported` is the paper's percentages for the three penalties and their sum."""
    figure, ((sizes, shares),) = panels(1, 2, 3)
    grouped_bars(sizes, final.rename(str.capitalize).to_frame("Ours"), [COLOURS[FULL]])
    sizes.set(title="(a) Weighted terms in the last epoch", ylabel="Loss", yscale="log")
    percent = 100 * final[1:] / final["data"]
    table = pd.DataFrame({"Ours": [*percent, percent.sum()], "Paper": reported.values})
    grouped_bars(
        shares,
        table.set_axis(["Direction", "Curvature", "Delay", "All three"]),
        [COLOURS[FULL], "#BBBBBB"],
    )
    shares.set(
        title="(b) Penalties against the data term",
        ylabel="Share of the data term (%)",
        yscale="log",
    )
    legend(figure, shares)
    return figure
