"""Figures of rivers and of training."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hydrolib.report import maps
from hydrolib.report.comparison import runs_named
from hydrolib.report.plots import legend, panels
from hydrolib.report.prsobg.bay import BayMap
from hydrolib.report.prsobg.errors import Errors
from hydrolib.report.style import COLOURS, WIDTH, look
from hydrolib.studies.prsobg.experiments import LONGEST, PAIR
from hydrolib.studies.prsobg.rows import BACKBONE, FULL, GHOST, GRU, PERSISTENCE, VAR, VIRTUAL

RMSE = "RMSE (standard deviations)"


def _by_hops(axes: Axes, errors: Errors, names: Sequence[str]) -> None:
    """A dot for each node, and a line through the mean at each distance from the boundary."""
    hops = errors.domain.hops()
    for number, name in enumerate(names):
        rmse = pd.Series(errors.profile(name, LONGEST, "node").values, hops)
        beside = hops + 0.14 * (number - (len(names) - 1) / 2)
        axes.plot(beside, rmse, ".", color=COLOURS[name], alpha=0.35, ms=3.5, mew=0)
        axes.plot(rmse.groupby(level=0).mean(), **look(name), ms=3)
    axes.set(title=errors.basin, ylim=(0, 1.08 * axes.get_ylim()[1]))
    axes.xaxis.set_major_locator(plt.MaxNLocator(6, integer=True))


def amplification(rivers: Sequence[Errors]) -> Figure:
    """Figure 1."""
    figure = plt.figure(figsize=(WIDTH, 4.9))
    left, right = np.array(figure.subfigures(1, 2, width_ratios=[1.55, 1]))
    maps.draw_network(left, rivers[0].dataset, sources=True)
    left.axes[0].set_title(f"(a) {rivers[0].basin}", y=1)
    column = right.subplots(len(rivers), 1)
    for axes, errors in zip(column, rivers, strict=True):
        _by_hops(axes, errors, [BACKBONE, PERSISTENCE])
    column[0].set_title(f"(b) {rivers[0].basin}")
    column[len(column) // 2].set_ylabel(RMSE)
    column[-1].set_xlabel("Gauges below the boundary")
    right.legend(*column[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def drift(rivers: Sequence[Errors], bay: Errors, chart: BayMap) -> Figure:
    """Figure 3."""
    figure = plt.figure(figsize=(WIDTH, 7.2))
    top, bottom = np.array(figure.subfigures(2, 1, height_ratios=[1, 1.75]))
    row = top.subplots(1, len(rivers))
    for axes, errors in zip(row, rivers, strict=True):
        _by_hops(axes, errors, [*PAIR, PERSISTENCE])
    row[0].set(title=f"(a) {rivers[0].basin}", ylabel=RMSE)
    row[len(row) // 2].set_xlabel("Gauges below the boundary")
    top.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    chart.pair(bottom, [bay.profile(name, LONGEST, "node").values for name in PAIR], RMSE)
    bottom.axes[0].set_title(f"(b) {bay.basin}: {BACKBONE}")
    return figure


def by_lead(river: Errors) -> Figure:
    """The error at each lead, at the boundary and inside."""
    figure, (row,) = panels(1, 2, 3.1, sharey=True)
    for axes, place in zip(row, ("boundary", "interior"), strict=True):
        for name in (BACKBONE, GHOST, FULL, GRU, PERSISTENCE, VAR):
            rmse = river.profile(name, LONGEST, "lead").sel(place=place)
            axes.plot(rmse["lead"], rmse, **look(name), markevery=5)
        axes.set(title=f"{place.capitalize()} gauges", xlabel="Lead (h)")
        axes.grid(axis="y")
    row[0].set(ylabel=RMSE, ylim=(0, None))
    legend(figure, row[0], 3)
    return figure


def flood(river: Errors) -> Figure:
    """Forecasts at the first headwater and at the outlet, up to the test period's peak."""
    forecasts = river.results["flood"]["forecast"]
    issued, hours = forecasts["time"].values, forecasts["lead"].values.astype("m8[h]")
    observed = river.series.sel(time=slice(issued[0] - hours[-1], issued[-1] + hours[-1]))
    figure, axes = panels(2, 1, 4.6, sharex=True)
    for (one,), node in zip(axes, (0, -1), strict=True):
        one.plot(observed["time"], observed[:, node], color="#BBBBBB", lw=3, label="Observed")
        for name in forecasts["name"].values:
            lines = one.plot(
                issued + hours[:, None], forecasts.sel(name=name)[..., node].T, color=COLOURS[name]
            )
            lines[0].set_label(name)
        one.set_title(f"{observed['name'].values[node]} ({'boundary' if node == 0 else 'outlet'})")
        one.set_ylabel("Stage (m)" if river.series.name == "water_level" else "Discharge (m³ s⁻¹)")
    legend(figure, axes[0, 0])
    return figure


def forcing(chain: Errors) -> Figure:
    """The true forcing, and what the probe reads from each signal at the issue time."""
    probe = chain.results["probe"]
    steps = probe.sizes["time"]
    figure, ((axes,),) = panels(1, 1, 2.7)
    true = chain.dataset["forcing"].values[probe.attrs["first"] :][:steps]
    axes.plot(true, color="#BBBBBB", lw=3.5, label="True forcing")
    for name in (VIRTUAL, GHOST):
        axes.plot(runs_named(probe, name)["shown"][0], color=COLOURS[name], lw=1, label=name)
    axes.set(xlabel="Time steps into the test period", ylabel="Level (m)")
    legend(figure, axes)
    return figure


def training(experiments: Sequence[Errors]) -> Figure:
    """Validation RMSE against gradient steps, with a line for each seed."""
    figure, (row,) = panels(1, len(experiments), 2.9, sharey=True)
    for axes, errors in zip(row, experiments, strict=True):
        for name in PAIR:
            runs = errors.runs(name, LONGEST)
            lines = axes.plot(
                runs["curve_step"].T,
                np.sqrt(runs["curve_validation"].T),
                color=COLOURS[name],
                lw=0.9,
            )
            lines[0].set_label(name)
        axes.set(xlabel="Gradient steps", title=f"{int(runs['steps'].min()):,} steps or more")
        axes.grid(axis="y")
    lowest = min(np.nanmin(line.get_ydata()) for axes in row for line in axes.lines)
    row[0].set(ylabel=f"Validation {RMSE}", ylim=(0.9 * lowest, 2.2 * lowest))
    legend(figure, row[0])
    return figure
