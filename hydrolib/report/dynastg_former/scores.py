"""One basin's scores, under each way of taking them over gauges and steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import xarray as xr

from hydrolib import metrics
from hydrolib.report.comparison import Scored, gain
from hydrolib.report.evidence import LOWER_IS_BETTER, Evidence
from hydrolib.report.page import Page
from hydrolib.stats import Interval
from hydrolib.studies.dynastg_former.settings import ABLATION_STEP
from hydrolib.sums import FACTORS

KGE = "kge_cv"  # the form that the paper's Table 1 defines
METRICS = ("rmse", "mae", KGE)
Across = Literal["pooled", "median", "mean"]


@dataclass(frozen=True)
class View:
    """Which runs are scored, and how. `group` defaults to the comparison at that `step`.

    `pooled` takes the gauges as one series. `cumulative` scores steps 1 to `step` together.
    """

    step: int
    group: str | None = None
    gauges: tuple[str, ...] | None = None
    across: Across = "pooled"
    cumulative: bool = False

    @classmethod
    def ablation(cls, gauges: Sequence[str] | None = None) -> "View":
        """The pooled view of Table 4 and the graph controls."""
        return cls(ABLATION_STEP, "ablation", None if gauges is None else tuple(gauges))


class Scores:
    """Scores with their resamples. `bias` is |β - 1|."""

    def __init__(self, page: Page, basin: str) -> None:
        self.page, self.basin, self.river = page, basin, page.results.basins[basin]
        self.of, self._sums = cache(self._scored), cache(self._read)

    def evidence(self, view: View) -> Evidence:
        """The summary that a view reads."""
        return self.page.evidence(view.group or f"step_{view.step}", self.basin)

    def by_gauge(self, name: str, metric: str, view: View) -> xr.DataArray:
        """Each gauge's score, as the mean over seeds."""
        return _score(metric, self._selected(name, view).sum("block", skipna=False)).mean("run")

    def gain(self, name: str, over: str, metric: str, view: View) -> Interval:
        """How much better `name` is: in percent for RMSE and MAE, and else as a difference."""
        percent = metric in LOWER_IS_BETTER
        ours, theirs = (self.of(model, metric, view) for model in (name, over))
        return gain(ours, theirs, percent or metric == "bias", percent).interval()

    def doubt(self, view: View, *names: str) -> str:
        """Why a comparison of these runs can settle nothing. Every budget here is our own."""
        return self.evidence(view).doubt(*names, our_budget=True)

    def _read(self, name: str, group: str) -> xr.Dataset:
        return self.page.evidence(group, self.basin).sums(name)[["count", *FACTORS]]

    def _selected(self, name: str, view: View) -> xr.Dataset:
        sums = self._sums(name, view.group or f"step_{view.step}")
        sums = sums.sum("lead", skipna=False) if view.cumulative else sums.sel(lead=view.step)
        return sums if view.gauges is None else sums.sel(node=list(view.gauges))

    def _scored(self, name: str, metric: str, view: View) -> Scored:
        sums = self._selected(name, view)
        if view.across == "pooled":
            return Scored.of(sums.sum("node", skipna=False), lambda t: _score(metric, t), "block")
        return Scored.of(sums, lambda t: getattr(_score(metric, t), view.across)("node"), "block")


def _score(metric: str, totals: xr.Dataset) -> xr.DataArray:
    if metric == "bias":
        return abs(metrics.from_sums("beta", totals) - 1)
    return metrics.from_sums(metric, totals)
