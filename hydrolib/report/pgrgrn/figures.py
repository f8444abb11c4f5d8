"""The paper's Figures 3 to 7, and ours."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

from hydrolib import metrics
from hydrolib.data.reconstruction import water_year
from hydrolib.report.maps import segment_map
from hydrolib.report.pgrgrn.errors import Errors
from hydrolib.report.pgrgrn.tables import COLUMNS, in_classes, paper_row
from hydrolib.report.plots import legend, panels
from hydrolib.report.style import COLOURS, SHADES, look
from hydrolib.studies.pgrgrn.experiments import NOT_TUNED, REGRESSIONS
from hydrolib.studies.pgrgrn.protocols import lowest
from hydrolib.studies.pgrgrn.settings import (
    FEW,
    FLOW_CLASSES,
    FULL,
    METHODS,
    PRETRAINED,
    PROCESS,
    SHARES,
    TRIO,
    row,
)

FEWEST_MAPPED = 10  # test observations at a segment


def observations(heat: Errors, flow: Errors) -> Figure:
    """Where the observations are, and which segments have their own weather."""
    figure, (axes,) = panels(1, 2, 3.7, width_ratios=[1.25, 1])
    basin = heat.problem.dataset
    count = basin[heat.variable].count("time")
    drawn = segment_map(
        axes[0], basin, count.where(count > 0).values, norm=LogNorm(), cmap="viridis"
    )
    figure.colorbar(drawn, ax=axes[0], label="Observations", shrink=0.8)
    own = basin.sel(node=heat.sntemp_segments)
    axes[0].plot(
        own["lon"],
        own["lat"],
        "o",
        mfc="white",
        mec="black",
        ms=4,
        label="Has PRMS-SNTemp's weather and output",
    )
    mean = flow.problem.dataset[flow.variable][flow.problem.train].mean("time")
    drawn = segment_map(axes[1], flow.problem.dataset, mean.values, cmap="viridis")
    figure.colorbar(drawn, ax=axes[1], label=f"Mean flow ({flow.unit})", shrink=0.8)
    for one, letter, errors in zip(axes, "ab", (heat, flow), strict=True):
        one.set_title(f"({letter}) {errors.basin}")
    legend(figure, axes[0])
    return figure


def examples(heat: Errors, flow: Errors) -> Figure:
    """Figure 3."""
    figure, axes = panels(2, 2, 5.4)
    usual, variants = (PROCESS, "RNN", FULL), (PROCESS, "RGrN", PRETRAINED, FULL)
    for one, letter, errors, place, methods in zip(
        axes.flat,
        "abcd",
        (heat, heat, flow, flow),
        (0, 1, 0, 1),
        (usual, usual, usual, variants),
        strict=True,
    ):
        _series(one, letter, errors, place, {method: paper_row(method, 1) for method in methods})
    keys = {line.get_label(): line for one in axes.flat for line in one.lines}
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=3)
    return figure


def fine_tuning(heat: Errors, flow: Errors) -> Figure:
    """Figure 5."""
    figure, (axes,) = panels(1, 2, 3.1)
    lines = {PROCESS: PROCESS, NOT_TUNED: NOT_TUNED, PRETRAINED: paper_row(PRETRAINED, FEW)}
    for one, letter, errors in zip(axes, "ab", (heat, flow), strict=True):
        _series(one, letter, errors, 0, lines)
    legend(figure, axes[0])
    return figure


def _series(axes: Axes, letter: str, errors: Errors, place: int, lines: Mapping[str, str]) -> None:
    """From March of the first of the test years with the most observations at a drawn segment."""
    predicted = errors.group("series")["predicted"].isel(node=place)
    segment = errors.problem.dataset.sel(node=predicted["node"].item())
    observed = errors.observed.sel(node=segment["node"].item())
    counts = observed.notnull().to_series().groupby(water_year(observed["time"])).sum()
    year = counts.clip(upper=365).idxmax()
    days = slice(
        f"{year}-03-01", f"{year}-08-31" if errors.title == "Temperature" else f"{year}-05-31"
    )
    shown = observed.sel(time=days)
    axes.plot(shown["time"], shown, ".", color="black", ms=2.5, label="Observed", zorder=3)
    for label, name in lines.items():
        series: xr.DataArray = (
            segment[f"simulated_{errors.variable}"] if name == PROCESS else predicted.sel(name=name)
        )
        marks: dict[str, Any] = (
            {"color": COLOURS[label]} if label in COLOURS else {"color": SHADES[2], "ls": "--"}
        )
        axes.plot(shown["time"], series.sel(time=days), lw=1, label=label, **marks)
    axes.set(title=f"({letter}) {segment['name'].item()}", ylabel=f"{errors.title} ({errors.unit})")


def by_flow_class(flow: Errors) -> Figure:
    """Figure 4: each box holds the RMSEs of the class's gauges, test years and seeds."""
    figure, (axes,) = panels(1, 4, 3.3)
    methods = PROCESS, *METHODS
    for one, name in zip(axes, FLOW_CLASSES, strict=True):
        gauges = in_classes(flow, name)
        for place, method in enumerate(methods):
            rmse = metrics.from_sums("rmse", flow.sums(paper_row(method, 1), gauges)).values
            marks = {
                "boxprops": {"fc": COLOURS[method], "lw": 0.5},
                "medianprops": {"color": "white"},
            }
            one.boxplot(
                rmse[np.isfinite(rmse)],
                positions=[place],
                widths=0.75,
                whis=(5, 95),
                showfliers=False,
                patch_artist=True,
                label=method,
                **marks,
            )
        one.set(title=f"{name.capitalize()} ({len(gauges)})", xticks=[], ylim=(0, None))
        one.grid(axis="y")
    axes[0].set_ylabel(f"RMSE in a water year ({flow.unit})")
    legend(figure, axes[0])
    return figure


def error_maps(heat: Errors, flow: Errors) -> Figure:
    """Figure 6."""
    figure, axes = panels(2, 3, 5.6, height_ratios=[1.6, 1], sharex="row", sharey=False)
    for line, letter, errors in zip(axes, "ab", (heat, flow), strict=True):
        guide = errors.by_segment(PROCESS, FEWEST_MAPPED)
        changes = [(errors.by_segment(paper_row(method, 1)) - guide).values for method in TRIO]
        most = np.nanmax(np.abs(changes))
        for one, method, change in zip(line, TRIO, changes, strict=True):
            norm = Normalize(-most, most)
            drawn = segment_map(one, errors.problem.dataset, change, cmap="RdBu_r", norm=norm)
            one.set_title(f"({letter}) {method}")
            one.tick_params(labelleft=one is line[0])
        figure.colorbar(drawn, ax=line, label=f"RMSE change ({errors.unit})", shrink=0.9)
    return figure


def sensitivity(heat: Errors, flow: Errors) -> Figure:
    """Figure 7, with each panel for both variables."""
    figure, axes = panels(2, 3, 4.8, sharey="row")
    settings = heat.results.settings
    grids = {"gamma": settings.gammas, "lambda": settings.lambdas, "delay": settings.delays}
    for line, errors in zip(axes, (heat, flow), strict=True):
        chosen = lowest(errors.results["tuning"]["rmse"].sel(target=errors.variable))
        for one, (name, values) in zip(line, grids.items(), strict=True):
            for method in TRIO[1:] if name == "delay" else [FULL]:
                spreads = [errors.rmse(row(method, FEW, f"{name} {v:g}")).spread for v in values]
                one.errorbar(values, *zip(*spreads, strict=True), capsize=2, **look(method))
            if name != "delay":
                one.set_xscale("log")
                one.axvline(chosen[name], color="#888888", ls=":")
            one.set_xticks(values, [f"{value:g}" for value in values])
            one.set_xlabel({"gamma": "γ", "lambda": "λ", "delay": "Delay (days)"}[name])
            one.grid(axis="y")
        line[0].set_ylabel(f"{errors.title} RMSE ({errors.unit})")
    legend(figure, axes[0, 2])
    return figure


def label_curves(heat: Errors, flow: Errors) -> Figure:
    """Tables I and II as a picture."""
    figure, (axes,) = panels(1, 2, 4.0)
    for one, errors in zip(axes, (heat, flow), strict=True):
        lines = {
            name: {"color": "black", "ls": ls}
            for name, ls in zip(REGRESSIONS, ("--", ":"), strict=True)
        }
        lines[PROCESS] = {"color": COLOURS[PROCESS]}
        for method in (*METHODS, *lines):
            marks = lines[method] | {"label": method} if method in lines else look(method)
            one.plot([errors.rmse(paper_row(method, share)).mean for share in SHARES], **marks)
        one.set(
            yscale="log", ylabel=f"{errors.title} RMSE ({errors.unit})", xlabel="Share of labels"
        )
        one.set_xticks(range(len(SHARES)), list(COLUMNS.values()))
        one.yaxis.set_major_locator(LogLocator(subs=[1, 1.5, 2, 3, 4, 5, 7]))
        one.yaxis.set_major_formatter(ScalarFormatter())
        one.yaxis.set_minor_formatter(NullFormatter())
        one.grid(axis="y")
    legend(figure, axes[0], 3)
    return figure
