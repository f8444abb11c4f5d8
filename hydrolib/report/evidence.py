"""Scores, and intervals on their differences, from a run summary and its data set."""

import json
import math
import warnings
from collections.abc import Sequence
from functools import cached_property, partial

import pandas as pd
import xarray as xr

from hydrolib import metrics, stats
from hydrolib.data.graphs import Edges
from hydrolib.data.problem import Problem
from hydrolib.errors import HydrolibError
from hydrolib.report.comparison import Scored, doubt_about, gain, runs_named, with_resamples
from hydrolib.training.summary import ERROR_TERMS, block_sums, block_width

#: Scores that are another score on one flow regime.
REGIMES = {
    "flood_nse": ("nse", "flood"),
    "low_flow_nse": ("nse", "low"),
    "peak_mae": ("mae", "peak"),
}
LOWER_IS_BETTER = ("rmse", "mae", "centred_error", "peak_mae", "low_flow_nmae", "dvr", "mbr")


class Evidence:
    """What one summary shows. Scores are means over gauges unless they say pooled."""

    def __init__(self, summary: xr.Dataset, dataset: xr.Dataset) -> None:
        self.summary, self.dataset = summary, dataset
        self.names: list[str] = list(dict.fromkeys(summary["name"].values.tolist()))
        self.leads: list[int] = summary["lead"].values.tolist()
        self.origins = range(*summary.attrs["origins"])
        self.edges: Edges = tuple(map(tuple, json.loads(summary.attrs["edges"])))
        self._resampled: dict[tuple[str, str], tuple[xr.DataArray, xr.DataArray]] = {}
        settings = json.loads(summary.attrs["problem"])
        record = dataset.isel(time=slice(summary.attrs["length"]))
        self.problem = Problem(**settings | {"dataset": record})
        if self.problem.settings["dataset"] != settings["dataset"]:
            name = summary.attrs["dataset"]
            raise HydrolibError(f"These summaries were made from other {name} data: retrain them.")

    @cached_property
    def observed(self) -> xr.DataArray:
        """The observations that were scored, (time, lead, node)."""
        return self.problem.observed(self.origins).sel(lead=self.leads)

    def runs(self, name: str) -> xr.Dataset:
        """The summary of one name's seeds."""
        return runs_named(self.summary, name)

    def regime_share(self, regime: str) -> float:
        """The share of observations that are `flood`, `low` or `peak`, at the median gauge."""
        count = self._observed_sums["count"].sum(["block", "lead"])
        return float((count.sel(regime=regime) / count.sel(regime="all")).median())

    def by_gauge(self, name: str, metric: str) -> xr.DataArray:
        """A score as (run, lead, node)."""
        return self.runs(name)["score"].sel(metric=metric, drop=True).astype(float)

    def by_seed(self, name: str, metric: str) -> xr.DataArray:
        """A score as (run, lead). `pooled_nse` and the like take all gauges as one series."""
        if metric in ("dvr", "mbr") or metric.startswith("pooled_"):
            pooled = self.runs(name)["pooled"]
            return pooled.sel(pooled_metric=metric.removeprefix("pooled_"), drop=True)
        return self.by_gauge(name, metric).mean("node")

    def score(self, name: str, metric: str) -> pd.Series:
        """A score by lead, averaged over seeds."""
        return self.by_seed(name, metric).mean("run").to_series()

    def table(self, columns: Sequence[str], names: Sequence[str] | None = None) -> pd.DataFrame:
        """Scores with a row for each step and model."""
        rows = {
            name: pd.DataFrame({metric: self.score(name, metric) for metric in columns})
            for name in names or self.names
        }
        table = pd.concat(rows, names=["model", "step"]).swaplevel()
        return table.iloc[table.index.get_level_values("step").argsort(kind="stable")]

    def spread(self, metric: str) -> pd.Series:
        """The standard deviation over seeds, by step and model; NaN for a single run."""
        seeds = {
            name: self.by_seed(name, metric).transpose("run", "lead").to_pandas()
            for name in self.names
        }
        return pd.concat({name: scores.std() for name, scores in seeds.items()}).swaplevel()

    def gain(
        self, name: str, over: str, metric: str, percent: bool = False, level: float = 0.95
    ) -> dict[int, stats.Interval]:
        """How much better `name` is than `over` at each lead, with an interval over time and seeds.

        Positive is better, whichever way the metric runs. `percent` is of `over`'s score.
        """
        lower, scored = metric in LOWER_IS_BETTER, partial(self.scored, metric=metric)
        return {
            lead: gain(scored(name, lead), scored(over, lead), lower, percent).interval(level)
            for lead in self.leads
        }

    def scored(self, name: str, lead: int, metric: str) -> Scored:
        """A score with its resamples."""
        whole, resampled = (one.sel(lead=lead) for one in self._scores(name, metric))
        return Scored.paired(whole, resampled, self.summary.sizes["block"])

    def sums(self, name: str, regime: str = "all") -> xr.Dataset:
        """What `metrics.from_sums` needs, by run, time block, lead and gauge."""
        runs = self.runs(name).drop_vars("name")
        absent = {term: runs["absolute"] * math.nan for term in ERROR_TERMS if term not in runs}
        errors = runs.assign(absent)[ERROR_TERMS].astype(float)
        sums = self._observed_sums.merge(errors, join="left", compat="override")
        return sums.sel(regime=regime, drop=True)

    def doubt(self, *names: str, our_budget: bool = False) -> str:
        """Why a comparison of these runs can settle nothing; empty if it can."""
        return doubt_about({name: self.runs(name) for name in names}, our_budget)

    @cached_property
    def _observed_sums(self) -> xr.Dataset:
        train = self.problem.training.series.reset_coords(drop=True)
        width = block_width(len(self.origins))
        sums = block_sums(self.observed, self.observed.fillna(0), train, self.edges, width)
        return sums.drop_vars(ERROR_TERMS)

    def _scores(self, name: str, metric: str) -> tuple[xr.DataArray, xr.DataArray]:
        """Each seed's score on the whole period, and on every resample of its blocks."""
        if (name, metric) not in self._resampled:
            formula, regime = REGIMES.get(metric, (metric, "all"))
            sums = self.sums(name, regime)
            with warnings.catch_warnings():  # a resample may miss all of a gauge's floods
                warnings.filterwarnings("ignore", "A record is constant or empty")
                whole, resampled = with_resamples(
                    sums, partial(metrics.from_sums, formula), "block"
                )
            if whole.isnull().all() and not self.doubt(name) and self.regime_share(regime):
                raise HydrolibError(f"No {metric} sums were kept for {name}: list it as detailed.")
            if "node" in whole.dims:
                whole, resampled = whole.mean("node"), resampled.mean("node")
            self._resampled[name, metric] = whole, resampled
        return self._resampled[name, metric]
