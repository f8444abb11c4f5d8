"""Scores and paired differences on one basin, from a head-to-head summary."""

import warnings
from functools import cached_property

import xarray as xr

from hydrolib import metrics
from hydrolib.data.problem import Problem
from hydrolib.report.comparison import Scored, doubt_about, gain, runs_named
from hydrolib.stats import Interval
from hydrolib.studies.head_to_head.summary import ERROR_TERMS, TestPeriod


class Standings:
    """MAE is pooled over gauges, in the series' units. NSE and KGE are means over gauges."""

    def __init__(self, summary: xr.Dataset, problem: Problem) -> None:
        self.summary, self.problem = summary, problem
        self.names: list[str] = list(dict.fromkeys(summary["name"].values.tolist()))

    def runs(self, name: str) -> xr.Dataset:
        """The summary of one name's seeds."""
        return runs_named(self.summary, name)

    def mean(self, name: str, term: str, subset: str = "all", lead: int | None = None) -> Scored:
        """A sum over its count, on a subset of the observations, at one lead or at all."""
        sums = self.runs(name)[[term, "count"]].sel(subset=subset).astype(float)
        if "lead" in sums.dims:
            sums = sums.sel(lead=lead) if lead else sums.sum("lead", skipna=False)
        return Scored.of(sums, lambda total: total[term] / total["count"], "block")

    def mae(self, name: str, subset: str = "all", lead: int | None = None) -> Scored:
        """Of each seed."""
        return self.mean(name, "pooled", subset, lead)

    def saving(self, name: str, over: str, subset: str = "all", lead: int | None = None) -> Scored:
        """The percentage of `over`'s MAE that `name` saves."""
        return gain(self.mae(name, subset, lead), self.mae(over, subset, lead), True, True)

    def gauge_mean(self, name: str, metric: str) -> Scored:
        """`nse` or `kge` of each gauge over all leads, averaged over the gauges that have one."""
        sums = self._observed.merge(self.runs(name)[ERROR_TERMS].astype(float))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A record is constant or empty")
            return Scored.of(sums, lambda s: metrics.from_sums(metric, s).mean("node"), "block")

    def score(self, name: str, metric: str) -> xr.DataArray:
        """`nse`, `kge` or `mae` as (lead, node), averaged over seeds."""
        return self.runs(name)["score"].sel(metric=metric, drop=True).astype(float).mean("run")

    def mae_by_lead(self, name: str) -> xr.DataArray:
        """Averaged over seeds."""
        sums = self.runs(name)[["pooled", "count"]].sel(subset="all", drop=True).astype(float)
        totals = sums.sum("block", skipna=False)
        return (totals["pooled"] / totals["count"]).mean("run")

    def gauge_savings(self, name: str, over: str) -> xr.DataArray:
        """The percentage of `over`'s MAE that `name` saves at each gauge that is not constant."""
        ours, theirs = (self.runs(one)["absolute"].sum("block").mean("run") for one in (name, over))
        return 100 * (1 - ours / theirs.where(self.score(over, "nse").notnull().any("lead")))

    def share(self, subset: str) -> float:
        """Of the observations."""
        count = self.summary["count"]
        return float(count.sel(subset=subset).sum() / count.sel(subset="all").sum())

    def seconds(self, name: str) -> float:
        """To train one seed of the chosen candidate."""
        return float(self.runs(name)["seconds"].mean())

    def doubt(self, *names: str) -> str:
        """Why a comparison of these runs can settle nothing; empty if it can."""
        return doubt_about({name: self.runs(name) for name in names}, our_budget=True)

    @cached_property
    def _observed(self) -> xr.Dataset:
        test = TestPeriod(self.problem)
        sums = test.by_gauge(test.obs.fillna(0))[["count", "obs", "obs_squared"]]
        return sums.assign_coords(offset=0.0)


def corrected(scored: Scored, comparisons: int) -> Interval:
    """An interval that holds at 95% together with the others of its family (Bonferroni)."""
    return scored.interval(1 - 0.05 / comparisons)
