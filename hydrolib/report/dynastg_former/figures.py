"""The paper's Figures 5 to 13, and ours."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import DateFormatter, MonthLocator
from matplotlib.figure import Figure

from hydrolib.report.dynastg_former.claims import NAMES
from hydrolib.report.dynastg_former.gauges import GROUPS, Gauges
from hydrolib.report.dynastg_former.scores import KGE, METRICS, Scores, View
from hydrolib.report.plots import forest, grouped_bars, legend, panels
from hydrolib.report.style import COLOURS, FLOW, SHADES, look
from hydrolib.studies.dynastg_former.experiments import ABLATIONS
from hydrolib.studies.dynastg_former.protocols import WINDOWS
from hydrolib.studies.dynastg_former.settings import BASELINES, FULL, SIMPLE, STEPS
from hydrolib.studies.study import group_name

SHOWN = (*BASELINES, *SIMPLE[:2], FULL)
LABELS = {"rmse": f"RMSE ({FLOW})", "mae": f"MAE ({FLOW})", KGE: "KGE′", "r": "Correlation r"}
LABELS |= {"alpha": "Variability α", "beta": "Bias β"}


def scatter(scores: Scores) -> Figure:
    """Figure 5."""
    figure, (axes,) = panels(1, 3, 2.9, sharex=True, sharey=True)
    for one, step in zip(axes, STEPS, strict=True):
        forecast = scores.page.results[f"series_{step}"]["full"]
        observed = scores.river["discharge"].sel(time=forecast["time"])
        one.plot(
            observed.values.ravel(),
            forecast.values.ravel(),
            ".",
            ms=2.5,
            alpha=0.5,
            mew=0,
            color=SHADES[1],
        )
        one.axline((0, 0), slope=1, color="black", lw=0.6)
        one.set(title=f"Step {step}", xlabel=f"Observed ({FLOW})")
    top = max(*axes[0].get_xlim(), *axes[0].get_ylim())
    axes[0].set(ylabel=f"Forecast ({FLOW})", xlim=(0, top), ylim=(0, top))
    return figure


def training(scores: Scores) -> Figure:
    """Figure 6."""
    figure, (axes,) = panels(1, 3, 2.9, sharey=True)
    for one, step in zip(axes, STEPS, strict=True):
        runs = scores.evidence(View(step)).runs(FULL)
        for curve, label, colour in (
            ("data", "Training MSE", SHADES[0]),
            ("validation", "Validation 1 − NSE", SHADES[2]),
        ):
            one.plot(runs["curve_step"].T, runs[f"curve_{curve}"].T, color=colour, lw=0.9)[
                0
            ].set_label(label)
        one.plot(
            runs["best_step"],
            runs["curve_validation"].min("check"),
            "o",
            color=COLOURS[FULL],
            label="Kept",
        )
        one.set(title=f"{step}-step model", xlabel="Gradient steps")
    axes[0].set_ylabel("Loss (standardised)")
    axes[0].set_ylim(bottom=0)
    legend(figure, axes[0])
    return figure


def degradation(scores: Scores) -> Figure:
    """Figure 7: what each removal costs, in percent of the full model's score."""
    figure, (axes,) = panels(1, 3, 3.0, sharey=True)
    paper, names = scores.page.reported("table_4", "model"), [*ABLATIONS, "Transformer"]
    for one, metric in zip(axes, METRICS, strict=True):
        full, sign = scores.of(FULL, metric, View.ablation()), -1 if metric == KGE else 1
        cuts = (scores.of(name, metric, View.ablation()) for name in names)
        lost = [
            (full - cut if sign < 0 else cut - full).percent_of(full).interval() for cut in cuts
        ]
        forest(one, pd.Series(lost, names, name="Ours").to_frame(), SHADES[2:])
        theirs = 100 * sign * (paper[metric][names] / paper[metric][FULL] - 1)
        one.plot(theirs, range(len(names)), "D", mfc="none", color=COLOURS[FULL], label="Paper")
        one.set(title=NAMES[metric], xlabel="Worse by (%)")
    legend(figure, axes[0])
    return figure


def representatives(scores: Scores, gauges: Gauges) -> Figure:
    """Figure 8."""
    figure, (axes,) = panels(1, 3, 3.3)
    for one, metric in zip(axes, METRICS, strict=True):
        medians = {
            name: [_median(scores, name, metric, step, gauges.representatives) for step in STEPS]
            for name in SHOWN
        }
        grouped_bars(
            one, pd.DataFrame(medians, [f"Step {s}" for s in STEPS]), [COLOURS[n] for n in SHOWN]
        )
        one.set_ylabel(LABELS[metric])
    legend(figure, axes[0])
    return figure


def decay(scores: Scores, gauges: Gauges) -> Figure:
    """Figure 9, with the pooled score beside it."""
    figure, ((left, right),) = panels(1, 2, 3.6, sharey=True)
    _by_step(left, lambda name, step: _median(scores, name, KGE, step, gauges.representatives))
    _by_step(right, lambda name, step: scores.of(name, KGE, View(step)).mean)
    left.set(title="(a) Median of the representative gauges", ylabel=LABELS[KGE], xlabel="Step")
    right.set(title="(b) All gauges pooled", xlabel="Step")
    legend(figure, left)
    return figure


def groups(scores: Scores, gauges: Gauges) -> Figure:
    """Figure 10."""
    figure, axes = panels(3, 3, 6.6, sharey="row", sharex=True)
    members = gauges.members("group")
    for line, metric in zip(axes, reversed(METRICS), strict=True):
        for one, step in zip(line, STEPS, strict=True):
            medians = pd.DataFrame(
                {
                    name: [_median(scores, name, metric, step, members[g]) for g in GROUPS]
                    for name in SHOWN
                }
            )
            if metric != KGE:  # else the groups' sizes would hide the models' differences
                medians = 100 * medians.div(medians["Persistence"], axis=0)
            for place, name in enumerate(SHOWN):
                places = np.arange(len(GROUPS)) + 0.1 * (place - (len(SHOWN) - 1) / 2)
                one.plot(places, medians[name], ls="", ms=3.5, **look(name))
            one.set_xticks(range(len(GROUPS)), GROUPS, size=7.5)
            one.set_title(f"Step {step}" * (metric == KGE))
            one.grid(axis="y")
        line[0].set_ylabel(NAMES[metric] + " (% of persistence's)" * (metric != KGE))
    legend(figure, axes[0, 0])
    return figure


def at_extremes(scores: Scores, gauges: Gauges, metrics: Sequence[str]) -> Figure:
    """Figures 11 and 12."""
    figure, axes = panels(len(metrics), 3, 0.9 + 1.85 * len(metrics), sharex=True)
    for line, metric in zip(axes, metrics, strict=True):
        for one, (role, gauge) in zip(line, gauges.extremes.items(), strict=True):
            _by_step(one, partial(_at_gauge, scores, metric, gauge))
            if metric in ("alpha", "beta"):
                one.axhline(1, color="black", lw=0.6)
            if metric == metrics[0]:
                one.set_title(f"{role}:\n{gauges.name(gauge)}")
            if metric == metrics[-1]:
                one.set_xlabel("Step")
        line[0].set_ylabel(LABELS[metric])
    legend(figure, axes[0, 0])
    return figure


def hydrographs(scores: Scores, gauges: Gauges) -> Figure:
    """Figure 13."""
    figure, axes = panels(3, 2, 6.4, sharex=True, sharey="row")
    for line, gauge in zip(axes, gauges.extremes.values(), strict=True):
        for one, step in zip(line, (STEPS[0], STEPS[-1]), strict=True):
            flood = scores.page.results[f"series_{step}"]["flood"].sel(node=gauge)
            observed = scores.river["discharge"].sel(node=gauge, time=flood["day"].values)
            one.fill_between(flood["day"], observed, color="#D5D5D5", lw=0, label="Observed")
            for name in (*BASELINES, FULL):
                width = 1.5 if name == FULL else 0.7
                one.plot(
                    flood["day"], flood.sel(name=name), color=COLOURS[name], lw=width, label=name
                )
            one.set_title(f"{gauges.name(gauge)}, Step {step}")
        line[0].set_ylabel(f"Flow ({FLOW})")
    legend(figure, axes[0, 0])
    return figure


def movement(basins: Sequence[Scores]) -> Figure:
    """How far each test origin's graph is from the period's mean graph."""
    figure, (axes,) = panels(1, len(basins), 2.9, sharey=True)
    for one, scores in zip(axes, basins, strict=True):
        moved = scores.page.results[group_name("graphs", scores.basin, scores.page.main)]["moved"]
        time = scores.river["time"][scores.evidence(View.ablation()).origins]
        for window, colour in zip(WINDOWS, (SHADES[2], SHADES[0]), strict=True):
            name = next(name for name in moved["reading"].values if name.startswith(window))
            one.plot(
                time, 100 * moved.sel(reading=name).mean("seed"), color=colour, lw=0.9, label=name
            )
        one.set_title(scores.basin)
        one.xaxis.set_major_locator(MonthLocator(bymonth=(1, 7)))
        one.xaxis.set_major_formatter(DateFormatter("%b\n%Y"))
    axes[0].set_ylabel("Weight moved (%)")
    axes[0].set_ylim(bottom=0)
    legend(figure, axes[0])
    return figure


def _median(scores: Scores, name: str, metric: str, step: int, gauges: tuple[str, ...]) -> float:
    return scores.of(name, metric, View(step, gauges=gauges, across="median")).mean


def _at_gauge(scores: Scores, metric: str, gauge: str, name: str, step: int) -> float:
    return float(scores.by_gauge(name, metric, View(step, gauges=(gauge,))).item())


def _by_step(axes: Axes, score: Callable[[str, int], float]) -> None:
    for name in SHOWN:
        width = 1.8 if name == FULL else 0.9
        axes.plot(STEPS, [score(name, step) for step in STEPS], lw=width, ms=3.5, **look(name))
    axes.set_xticks(STEPS)
    axes.grid(axis="y")
