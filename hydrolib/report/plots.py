"""Kinds of plot that any chapter can use."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hydrolib.report.style import SHADES, WIDTH


def panels(rows: int, columns: int, height: float, **options: Any) -> tuple[Figure, np.ndarray]:
    """A figure of the page's width, with its axes as a (row, column) array."""
    figure = plt.figure(figsize=(WIDTH, height))
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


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


def forest(axes: Axes, intervals: pd.DataFrame, colours: Sequence[str] = SHADES) -> None:
    """A row for each row of `Interval`s, with a dot and a whisker for each column."""
    count = len(intervals.columns)
    for number, (label, column) in enumerate(intervals.items()):
        estimate, low, high = np.array(column.tolist()).T
        rows = np.arange(len(column)) + 0.24 * (number - (count - 1) / 2)
        axes.hlines(rows, low, high, color=colours[number], linewidth=1.4)
        axes.plot(estimate, rows, "osD"[number], color=colours[number], ms=3.5, label=label)
    axes.axvline(0, color="black", linewidth=0.6)
    axes.set_yticks(range(len(intervals)), intervals.index)
    axes.set_ylim(len(intervals) - 0.5, -0.5)
    axes.grid(axis="x")


def forests(intervals: pd.DataFrame, label: str) -> Figure:
    """A `forest` for each value of the index's first level, side by side."""
    titles = intervals.index.unique(0)
    figure, (axes,) = panels(1, len(titles), 1.1 + 0.45 * len(intervals) / len(titles), sharey=True)
    for one, title in zip(axes, titles, strict=True):
        forest(one, intervals.loc[title], SHADES[-intervals.shape[1] :])
        one.set(title=title, xlabel=label)
    legend(figure, axes[0])
    return figure


def taylor(axes: Axes, points: Mapping[str, tuple[float, float, str, str]]) -> None:
    """A Taylor diagram of (correlation, ratio of deviations, colour, marker) for each name.

    It shows only the wedge that holds the points, so that close ones can be told apart.
    """
    angles = np.arccos(np.clip([point[0] for point in points.values()], -1, 1))
    ratios = np.array([point[1] for point in points.values()])
    widest = 1.12 * angles.max()
    inner, outer = max(0, min(1, *ratios) - widest / 6), max(1, *ratios) + widest / 6
    sweep = np.exp(1j * np.linspace(0, widest, 80))  # places are complex numbers: ratio·e^(i·angle)

    def draw(places: np.ndarray | list[complex], *style: str, **options: Any) -> None:
        axes.plot(np.real(places), np.imag(places), *style, **options)

    draw([*inner * sweep, *outer * sweep[::-1], inner], color="black", lw=0.7)
    free_below = widest
    for r in (0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999):
        if (angle := np.arccos(r)) < free_below:
            draw(np.array([inner, outer]) * np.exp(1j * angle), color="#DDDDDD", lw=0.6)
            axes.text(outer * r, outer * np.sin(angle), f" {r:g}", size=7, va="bottom")
            free_below = angle - widest / 6
    wedge = np.linspace(inner, outer, 80)[:, None] * sweep
    look: dict[str, Any] = {"colors": "#888888", "linewidths": 0.6, "linestyles": ":"}
    axes.clabel(axes.contour(wedge.real, wedge.imag, abs(wedge - 1), 3, **look), fontsize=6.5)
    draw(sweep, "k--", lw=0.6)
    draw([1], "k*", ms=9, clip_on=False, label="Observed")
    for place, (name, point) in zip(ratios * np.exp(1j * angles), points.items(), strict=True):
        draw([place], point[3], color=point[2], ms=6, mfc="none", mew=1.2, label=name)
    ticks = plt.MaxNLocator(3, steps=[1, 2, 5, 10]).tick_values(inner, outer)
    left, top = wedge.real.min(), wedge.imag.max()
    side = 1.15 * max(outer - left, top)
    axes.set(xticks=[tick for tick in ticks if inner <= tick <= outer], yticks=[], aspect="equal")
    axes.set(xlim=(left - 0.01 * side, left + side), ylim=(0, side))
    axes.spines[:].set_visible(False)
