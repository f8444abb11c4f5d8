"""One data set's errors, with their resamples."""

from functools import cache

import numpy as np
import xarray as xr

from hydrolib import metrics
from hydrolib.data.domain import Domain
from hydrolib.data.model import edges_of
from hydrolib.data.series import series_of
from hydrolib.report.comparison import Scored, doubt_about, gain, runs_named
from hydrolib.stats import Interval
from hydrolib.studies.prsobg.rows import PERSISTENCE
from hydrolib.studies.prsobg.settings import DAILY, HORIZONS, ROLES
from hydrolib.studies.study import Results

FLOOD_BLOCKS = 4  # of the test period's 20


class Errors:
    """The runs of one experiment, by default the main one of the data set with this `role`.

    `where` is a place of `summary.places`, or a reading of IW-RMSE's weights. `calm` leaves out
    the time blocks in which the river moves most, by the error of persistence.
    """

    def __init__(
        self, results: Results, role: str, experiment: str | None = None, calm: bool = False
    ) -> None:
        self.results, self.experiment = results, experiment or role
        self.basin = list(results.basins)[ROLES.index(role)]
        self.dataset = results.basins[self.basin]
        self.series = series_of(self.dataset)
        self.rmse, self.blocks = cache(self._rmse), {}
        if calm:
            moves = runs_named(results[f"{role}_{HORIZONS[-1]}"], PERSISTENCE)["squared"]
            order = np.argsort(moves.sel(place="all").values[0])
            self.blocks = {"block": np.sort(order[:-FLOOD_BLOCKS])}

    @property
    def domain(self) -> Domain:
        """The data set's graph."""
        return Domain.of(self.series, edges_of(self.dataset))

    def summary(self, horizon: int) -> xr.Dataset:
        """Of all the runs."""
        return self.results[f"{self.experiment}_{horizon}"]

    def runs(self, name: str, horizon: int) -> xr.Dataset:
        """Of one name's seeds."""
        return runs_named(self.summary(horizon), name)

    def saved(self, name: str, over: str, horizon: int, where: str = "all") -> Scored:
        """The percentage of `over`'s RMSE that `name` saves."""
        return gain(self.rmse(name, horizon, where), self.rmse(over, horizon, where), True, True)

    def gain(self, name: str, over: str, horizon: int, where: str = "all") -> Interval:
        """`saved`, with its interval."""
        return self.saved(name, over, horizon, where).interval()

    def doubt(self, horizon: int, *names: str) -> str:
        """Why a comparison of these runs can settle nothing. Every budget here is our own."""
        runs = {name: self.runs(name, horizon) for name in names}
        if (
            self.experiment == DAILY
            and len({float(r["learning_rate"][0]) for r in runs.values()}) > 1
        ):
            return "they have different learning rates, chosen on another river"
        return doubt_about(runs, our_budget=True)

    def profile(self, name: str, horizon: int, along: str) -> xr.DataArray:
        """RMSE `along` "node" or "lead", as the mean over seeds."""
        return (self.runs(name, horizon)[f"by_{along}"] ** 0.5).mean("run")

    def _rmse(self, name: str, horizon: int, where: str = "all") -> Scored:
        runs = self.runs(name, horizon).isel(self.blocks)
        weighted = where not in runs["place"]
        sums = runs[["squared", "count"]].sel(place="all" if weighted else where, drop=True)
        if weighted:
            sums["squared"] = runs["weighted"].sel(reading=where, drop=True)
        return Scored.of(
            sums.astype(float), lambda totals: metrics.from_sums("rmse", totals), "block"
        )


def probed(results: Results, name: str, metric: str) -> Scored:
    """Table IV's `rmse` or correlation `r` for one signal."""
    sums = runs_named(results["probe"], name).drop_vars("shown").assign_coords(offset=0.0)
    return Scored.of(sums, lambda totals: metrics.from_sums(metric, totals), "block")
