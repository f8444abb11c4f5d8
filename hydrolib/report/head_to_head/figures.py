"""The chapter's figures."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from hydrolib.report import diagrams
from hydrolib.report.diagrams import BLUE, GREEN, GREY, ORANGE
from hydrolib.report.head_to_head import graphs
from hydrolib.report.head_to_head.basins import ByBasin
from hydrolib.report.plots import legend, panels
from hydrolib.report.style import COLOURS, FLOW, MARKERS, look
from hydrolib.stats import Interval
from hydrolib.studies.head_to_head import lineup
from hydrolib.studies.head_to_head.lineup import BENCHMARK, CLIMATOLOGY, FRESHET, PERSISTENCE, VAR

#: Climatology is so far behind that it would flatten every axis; the tables have it.
DRAWN = [name for name in BENCHMARK if name != CLIMATOLOGY]


def whisker(axes: Axes, row: float, value: Interval, name: str, hollow: bool = False) -> None:
    """One model's estimate and interval. One that lies off the axis is an arrow with its value."""
    left, right = axes.get_xlim()
    colour = COLOURS[name]
    axes.hlines(row, value.low, value.high, color=colour, lw=1.4, alpha=0.4 if hollow else 1)
    if left <= value.estimate <= right:
        fill = "white" if hollow else colour
        axes.plot(value.estimate, row, MARKERS[name], color=colour, mfc=fill)
        return
    below = not value.estimate > right
    edge, words = (left, "◂ {:.0f}") if below else (right, "{:.0f} ▸")
    axes.text(
        edge,
        row,
        words.format(value.estimate).replace("-", "−"),
        color=colour,
        size=7.5,
        ha="left" if below else "right",
        va="center",
        bbox={"fc": "white", "ec": "none", "pad": 0.5},
    )


def ranking(saved: pd.DataFrame, label: str, limit: float = 30) -> Figure:
    """A panel for each basin, with a row for each model."""
    saved = saved.drop(CLIMATOLOGY)
    figure, (row,) = panels(1, saved.shape[1], 3.0, sharey=True)
    for axes, (basin, column) in zip(row, saved.items(), strict=True):
        axes.set(xlim=(-limit, limit), title=basin)
        axes.axvline(0, color="black", lw=0.6)
        axes.grid(axis="x")
        for place, (name, value) in enumerate(column.items()):
            whisker(axes, place, value, name)
    row[0].set_yticks(range(len(saved)), saved.index)
    row[0].invert_yaxis()
    figure.supxlabel(label, size=9)
    return figure


def leads(table: pd.DataFrame, basins: ByBasin) -> Figure:
    """Each score against the lead, with a column for each basin."""
    labels = {"skill": "Skill over\npersistence (%)", "nse": "NSE", "kge": "KGE", "mae": "MAE"}
    figure, grid = panels(len(labels), len(basins), 7.2, sharex="col")
    for column, (basin, one) in zip(grid.T, basins.items(), strict=True):
        hourly = one.problem.one_scale
        for axes, score in zip(column, labels, strict=True):
            scores = table[score].xs(basin).unstack("model")
            for name in reversed(DRAWN):
                marks = {"markevery": 6 if hourly else 2, "ms": 3}
                axes.plot(scores[name], lw=2 if name == FRESHET else 0.9, **marks, **look(name))
            if score == "skill":
                axes.set_ylim(bottom=max(axes.get_ylim()[0], -40))
            axes.tick_params(labelsize=7)
            axes.grid()
        column[0].set(title=basin, xticks=[1, 10, 20, 30] if hourly else [1, 3, 5, 7])
        column[-1].set_title("m" if hourly else FLOW, size=7.5)
        column[-1].set_xlabel("Lead (hours)" if hourly else "Lead (days)")
    for axes, label in zip(grid[:, 0], labels.values(), strict=True):
        axes.set_ylabel(label)
    legend(figure, grid[0, 0], 5)
    return figure


def cost(basins: ByBasin) -> Figure:
    """Skill over persistence against the time to train."""
    figure, (row,) = panels(1, len(basins), 3.1, sharex=True)
    for axes, (basin, one) in zip(row, basins.items(), strict=True):
        for name in DRAWN:
            if name != PERSISTENCE:
                skill = one.saving(name, PERSISTENCE).mean
                axes.plot(one.seconds(name), skill, ls="", ms=5.5, **look(name))
        axes.set(xscale="log", title=basin)
        axes.xaxis.set_major_locator(LogLocator(numticks=9))
        axes.xaxis.set_major_formatter(lambda x, _: f"{x:g}" if x >= 0.1 else "")
        axes.set_xlabel("Training (s)")
        axes.tick_params(labelsize=7)
        axes.grid()
    row[0].set_ylabel("Skill over persistence (%)")
    legend(figure, row[0], 5)
    return figure


def answer(saved: pd.DataFrame, basins: ByBasin) -> Figure:
    """What other gauges save, beside what the true links save on top, on one scale."""
    titles = {
        lineup.OTHERS: "1. Add the other gauges,\n    without the true links",
        lineup.MAP: "2. Then add the true links\n",
    }
    figure, (row,) = panels(1, 2, 1.3 + 0.22 * (len(saved) + len(basins)), sharey=True)
    places = np.arange(len(saved)) + 1.3 * (1 + pd.factorize(saved.index.get_level_values(0))[0])
    estimates = [value.estimate for value in saved[list(titles)].stack().dropna()]
    limits = max(-15, min(-5, *estimates) - 3), min(50, max(10, *estimates) + 8)
    for axes, (question, title) in zip(row, titles.items(), strict=True):
        axes.set(xlim=limits, ylim=(places[-1] + 0.7, -0.4))
        axes.set_title(title, size=11, weight="bold")
        axes.set_xlabel("Mean absolute error saved (%)", size=10)
        axes.axvline(0, color="black", lw=0.7)
        axes.grid(axis="x")
        for place, ((basin, name), value) in zip(places, saved[question].items(), strict=True):
            if isinstance(value, Interval):
                whisker(axes, place, value, name, not graphs.learned(basins[basin], name))
    firsts = places[~saved.index.get_level_values(0).duplicated()]
    names = [*saved.index.get_level_values(1), *basins]
    row[0].set_yticks([*places, *(firsts - 1)], names, size=10)
    for label in row[0].get_yticklabels()[len(places) :]:
        label.set_weight("bold")
    for axes in row:
        axes.tick_params(axis="y", length=0)
    if not all(graphs.learned(basins[basin], name) for basin, name in saved.index):
        hollow = Line2D([], [], marker="o", color="#bbbbbb", mfc="white", mec="#555555")
        words = "Pale: this model does not measurably beat persistence here"
        figure.legend([hollow], [words], loc="outside lower center")
    return figure


def hydrograph(axes: Axes, summary: xr.Dataset, observed: xr.DataArray, names: list[str]) -> None:
    """Some models' forecasts at one `shown` gauge, and the first one's interval."""
    observed = observed[summary["target"].values, summary["shown"].item()]
    valid = observed["time"].values
    axes.plot(valid, observed, color="black", lw=1, label="Observed", zorder=3)
    for name in names:
        low, forecast, high = summary["hydrograph"][summary["name"].values == name][0]
        axes.plot(valid, forecast, color=(colour := look(name)["color"]), lw=1, label=name)
        if name == names[0]:
            axes.fill_between(valid, low, high, fc=colour, alpha=0.2, label="Its 90% interval")


def floods(basins: ByBasin) -> Figure:
    """A `hydrograph` at each basin's most variable gauge."""
    figure, grid = panels(len(basins), 1, 0.5 + 1.45 * len(basins))
    for (axes,), (basin, one) in zip(grid, basins.items(), strict=True):
        observed, hourly = one.problem.dataset[one.problem.variable], one.problem.one_scale
        hydrograph(axes, summary := one.summary.isel(shown=0), observed, [FRESHET, VAR])
        gauge = observed.coords.get("name", observed["node"])[summary["shown"].item()].item()
        ahead = f"{one.summary.attrs['lead']} {'hours' if hourly else 'days'} ahead"
        axes.set(title=f"{basin}: {gauge}, {ahead}")
        axes.set_ylabel("Stage (m)" if hourly else f"Flow ({FLOW})")
    legend(figure, grid[0, 0])
    return figure


def freshet() -> Figure:
    """The model in five boxes."""
    boxes = [
        (0, 12, 20, 12, GREY, "Each gauge", "recent changes,\nlevel and season"),
        (26, 12, 20, 12, GREEN, "Neighbours", "the same, from\nlinked gauges"),
        (52, 12, 22, 12, ORANGE, "Three blocks", "all gauges meet\nin 16 slots"),
        (80, 12, 20, 12, BLUE, "Each lead", "median change, 5%\nand 95% quantiles"),
        (26, 0, 48, 8, GREY, "Last value + scale × change", "so it starts as persistence"),
    ]
    arrows = [
        *(((start, 18), (start + 6, 18), None) for start in (20, 46, 74)),
        ((10, 12), (26, 4), diagrams.UP_THEN_ACROSS),
        ((90, 12), (74, 4), diagrams.UP_THEN_ACROSS),
    ]
    return diagrams.diagram(24, boxes, arrows)[0]
