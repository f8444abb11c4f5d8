"""One variable's test errors, and intervals on their differences."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from hydrolib import metrics
from hydrolib.data.model import data_key
from hydrolib.data.reconstruction import Reconstruction
from hydrolib.errors import HydrolibError
from hydrolib.report.comparison import Scored, gain
from hydrolib.report.style import CELSIUS, FLOW
from hydrolib.stats import Interval
from hydrolib.studies.pgrgrn.experiments import PAPER_BUDGET
from hydrolib.studies.pgrgrn.protocols import problems_of
from hydrolib.studies.pgrgrn.settings import BUDGET_MARGIN, TEMPERATURE
from hydrolib.studies.pgrgrn.summary import error_sums
from hydrolib.studies.study import Results

SNTEMP = "PRMS-SNTemp"
EXPERIMENTS = ("sparse", "simple", "transfer", "variants", "effort")
FEWEST_OBSERVATIONS = 30  # in the test years, for a segment's own RMSE to be averaged
Nodes = Sequence[str] | None
SMALL_STREAM = 0.5  # m³/s


class Errors:
    """RMSE is pooled over all observations, as in the paper. Time is resampled by water year."""

    def __init__(self, results: Results, problem: Reconstruction) -> None:
        self.results, self.problem, self.variable = results, problem, problem.variable
        self.basin: str = problem.dataset.attrs["name"]
        hot = self.variable == TEMPERATURE
        self.title, self.unit = ("Temperature", CELSIUS) if hot else ("Flow", FLOW)
        self.observed = problem.dataset[self.variable][problem.test].reset_coords(drop=True)
        self._count = self.group("simple")["count"]
        self._squared, self._diverged = {}, set()
        for summary in map(self.group, EXPERIMENTS):
            for name, runs in summary.groupby("name"):
                self._squared[name] = runs["squared"].drop_vars("name").astype(float)
                if "status" in runs and (runs["status"] == "diverged").any():
                    self._diverged.add(name)
        #: The segments for which the data set has the paper's own process model.
        self.sntemp_segments: list[str] = []
        if (sntemp := problem.dataset.get(f"sntemp_{self.variable}")) is not None:
            sntemp = sntemp.dropna("node").reset_coords(drop=True)
            self.sntemp_segments = sntemp["node"].values.tolist()
            sums = error_sums(self.observed.sel(node=self.sntemp_segments), sntemp[problem.test])
            self._squared[SNTEMP] = sums["squared"].expand_dims("run")

    @property
    def guided_by_sntemp(self) -> bool:
        """Whether the paper's own process model was the guide, as it is in its own data."""
        return self.results.data == "original"

    @property
    def has_small_streams(self) -> bool:
        """Whether any gauge's mean is in the paper's lowest class of flow."""
        mean = self.problem.dataset[self.variable][self.problem.train].mean("time")
        return bool((mean < SMALL_STREAM).any())

    def group(self, experiment: str) -> xr.Dataset:
        """This variable's summary of an experiment."""
        return self.results[f"{experiment}_{self.variable}"]

    def sums(self, name: str, nodes: Nodes = None, season: str | None = None) -> xr.Dataset:
        """`squared` errors and their `count` by run, year and segment."""
        squared, count = self._squared[name], self._count
        if nodes is not None:
            squared, count = squared.sel(node=list(nodes)), count.sel(node=list(nodes))
        sums = xr.Dataset({"squared": squared, "count": count})
        return sums.sel(season=season, drop=True) if season else sums.sum("season", skipna=False)

    def rmse(self, name: str, nodes: Nodes = None, season: str | None = None) -> Scored:
        """On some segments and in one season, or on all."""
        return pooled_rmse(self.sums(name, nodes, season).sum("node", skipna=False))

    def by_segment(self, name: str, fewest: int = 1) -> xr.DataArray:
        """Mean RMSE over seeds; NaN at segments with under `fewest` observations."""
        sums = self.sums(name).sum("year", skipna=False)
        return metrics.from_sums("rmse", sums.where(sums["count"] >= fewest)).mean("run")

    def segment_mean(self, name: str) -> Scored:
        """The mean of the segments' own RMSEs, over those with `FEWEST_OBSERVATIONS`."""
        sums = self.sums(name)
        sums = sums.sel(node=sums["count"].sum("year") >= FEWEST_OBSERVATIONS)
        return Scored.of(sums, lambda t: metrics.from_sums("rmse", t).mean("node"), "year")

    def saved(
        self, name: str, over: str, nodes: Nodes = None, season: str | None = None
    ) -> Interval:
        """The RMSE that `name` saves, in percent of `over`'s."""
        ours, theirs = (self.rmse(model, nodes, season) for model in (name, over))
        return gain(ours, theirs, lower_is_better=True, percent=True).interval()

    def doubt(self, *names: str) -> str:
        """Why a comparison of these runs can settle nothing; empty if it can.

        No run has validation data to show that our shortened budget was enough. Instead, the same
        method on the same share of labels must not be surely better on the paper's budget.
        """
        for name in names:
            if name in self._diverged:
                return f"{name} diverged"
            plain = ", ".join(name.split(", ")[:2])
            longer = f"{plain}, {PAPER_BUDGET}"
            if (
                name != longer
                and longer in self._squared
                and self.saved(longer, plain).low > BUDGET_MARGIN
            ):
                return f"{plain.partition(', ')[0]} does better on the paper's budget"
        return ""


def pooled_rmse(sums: xr.Dataset) -> Scored:
    """From sums by run and year. Years without an observation are not resampled."""
    sums = sums.isel(year=np.flatnonzero(sums["count"]))
    return Scored.of(sums, lambda totals: metrics.from_sums("rmse", totals), "year")


def both(results: Results) -> tuple[Errors, Errors]:
    """The errors in temperature and in flow."""
    if list(results["tuning"].attrs["data_keys"]) != [*map(data_key, results.basins.values())]:
        raise HydrolibError("These summaries were made from other data: retrain them.")
    heat, flow = (
        Errors(results, p) for p in problems_of(results.basins, results.settings).values()
    )
    return heat, flow
