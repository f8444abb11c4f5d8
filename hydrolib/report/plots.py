"""Kinds of plot that any chapter can use."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.projections.polar import PolarAxes

from hydrolib.report.style import SHADES, WIDTH


def panels(rows: int, columns: int, height: float, **options: object) -> tuple[Figure, np.ndarray]:
    """A figure of the page's width, with its axes as a (row, column) array."""
    figure = plt.figure(figsize=(WIDTH, height))
    return figure, figure.subplots(rows, columns, squeeze=False, **options)  # type: ignore[call-overload]


def legend(figure: Figure, axes: Axes, columns: int = 4) -> None:
    """One legend under the figure, for what is drawn on `axes`."""
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns)


def grouped_bars(axes: Axes, table: pd.DataFrame, colours: Sequence[str] = SHADES) -> None:
    """A group of bars for each row, and a colour for each column."""
    table.plot.bar(ax=axes, color=list(colours), width=0.8, legend=False, rot=0, xlabel="")
    axes.axhline(0, color="black", linewidth=0.6)
    axes.grid(axis="y")
    if len(table) > 4:
        axes.set_xticklabels(table.index, rotation=30, ha="right", rotation_mode="anchor")


def forest(axes: Axes, intervals: pd.DataFrame) -> None:
    """A row for each row of `Interval`s, with a dot and a whisker for each column."""
    count = len(intervals.columns)
    for number, (label, column) in enumerate(intervals.items()):
        estimate, low, high = np.array(column.tolist()).T
        rows = np.arange(len(column)) + 0.24 * (number - (count - 1) / 2)
        axes.hlines(rows, low, high, color=SHADES[number], linewidth=1.4)
        axes.plot(estimate, rows, "osD"[number], color=SHADES[number], ms=3.5, label=label)
    axes.axvline(0, color="black", linewidth=0.6)
    axes.set_yticks(range(len(intervals)), intervals.index)
    axes.set_ylim(len(intervals) - 0.5, -0.5)
    axes.grid(axis="x")


def taylor(axes: PolarAxes, points: Mapping[str, tuple[float, float, str, str]]) -> None:
    """A Taylor diagram of (correlation, ratio of deviations, colour, marker) for each name.

    It shows only the wedge that holds the points, so that close ones can be told apart.
    """
    angles = np.arccos(np.clip([point[0] for point in points.values()], -1, 1))
    ratios = np.array([1, *(point[1] for point in points.values())])
    widest = 1.15 * angles.max()
    margin = max(0.04, 0.2 * widest)
    inner, outer = max(0, ratios.min() - margin), ratios.max() + margin
    axes.set(thetalim=(0, widest), ylim=(inner, outer), rorigin=0)
    ticks: list[float] = []
    for r in (0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999):
        if np.arccos(r) < (np.arccos(ticks[-1]) - widest / 5 if ticks else widest):
            ticks.append(r)
    axes.set_xticks(np.arccos(ticks), [f"{r:g}" for r in ticks])
    axes.yaxis.set_major_locator(plt.MaxNLocator(2, steps=[1, 2, 5, 10], prune="both"))
    axes.tick_params(labelsize=7.5, pad=1)
    angle, radius = np.meshgrid(np.linspace(0, widest, 60), np.linspace(inner, outer, 60))
    centred_error = np.sqrt(1 + radius**2 - 2 * radius * np.cos(angle))
    arcs = axes.contour(
        angle, radius, centred_error, 3, colors="#AAAAAA", linewidths=0.6, linestyles=":"
    )
    axes.clabel(arcs, fontsize=6.5, fmt="%g")
    axes.plot(angle[0], np.ones(60), "--", color="black", linewidth=0.6)
    axes.plot(0, 1, "*", color="black", ms=8, clip_on=False, label="Observed")
    for theta, (name, (_, ratio, colour, marker)) in zip(angles, points.items(), strict=True):
        axes.plot(theta, ratio, marker, color=colour, ms=5.5, mec="white", mew=0.4, label=name)
