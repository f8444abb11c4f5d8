"""From a record as it was read to a forecasting problem: its period, its gauges and its links."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from hydrolib.data.model import edges_of
from hydrolib.data.preparation import keep_gauges, with_links
from hydrolib.data.problem import Problem
from hydrolib.data.reading.regular import described
from hydrolib.data.series import series_of, step_of
from hydrolib.errors import HydrolibError
from hydrolib.gauges import screening
from hydrolib.gauges.inference import inferred_links
from hydrolib.studies.head_to_head import contest

LEAST_STEPS, LEAST_HORIZONS = 150, 13  # a record needs both; validation is only a tenth of it
LONGEST_HORIZON = 120


@dataclass(frozen=True)
class Prepared:
    """`set_aside` gives the reason for each gauge that is left out. `notes` are for the user."""

    problem: Problem
    set_aside: dict[str, str]
    inferred: bool
    has_positions: bool
    notes: list[str]

    @property
    def series(self) -> xr.DataArray:
        """What is forecast, (time, node)."""
        return self.problem.dataset[self.problem.variable]


def prepare(
    river: xr.Dataset, horizon: int | None = None, test: bool = True, infer: bool = True
) -> Prepared:
    """Without `test`, no period is held back for it: the last 15% are for validation.

    With `infer`, a record that has no links gets inferred ones.
    """
    if horizon is not None and horizon not in range(1, LONGEST_HORIZON + 1):
        raise HydrolibError(f"The horizon must be 1 to {LONGEST_HORIZON} steps, not {horizon!r}.")
    notes = river.attrs.get("notes", "").splitlines()
    horizon = horizon or contest.default_horizon(river)
    river = _shortened(river, horizon, test, notes)
    changes: dict[str, Any] = {"horizon": horizon, "relative": True}
    if not test:  # a split always has a test period, so it shrinks to a single origin
        origins = river.sizes["time"] - contest.LOOKBACK - horizon + 1
        changes["train_fraction"] = 1 - horizon / origins
    split = contest.problem_of(river.isel(node=[0]), **changes).split

    set_aside = screening.unusable(series_of(river), split, test)
    reasons = [f"Gauge {gauge} was set aside: {reason}." for gauge, reason in set_aside.items()]
    if len(set_aside) == river.sizes["node"]:
        raise HydrolibError(f"No gauge can be used. {' '.join(reasons[:5])}")
    infer = infer and not edges_of(river)
    if set_aside:
        river = keep_gauges(river, set(river["node"].values) - set(set_aside))
    screening.check_periods(series_of(river), split, horizon, test)
    notes += [*reasons, *screening.spikes(series_of(river))]
    if inferred := infer and river.sizes["node"] > 1:
        river = with_links(river, inferred_links(series_of(river)[: split.train.stop]))
        notes.append("No links were given, so they were inferred from the training period.")

    known = [river[name].notnull().values for name in ("lon", "lat") if name in river.coords]
    if not (placed := len(known) == 2 and bool(np.all(known))):
        notes += ["Some gauges have no position, so none is used."] * bool(np.any(known))
        nowhere = "node", np.zeros(river.sizes["node"])  # to models, all links are equally short
        river = river.assign_coords(lon=nowhere, lat=nowhere)
    return Prepared(contest.problem_of(river, **changes), set_aside, inferred, placed, notes)


def _shortened(river: xr.Dataset, horizon: int, test: bool, notes: list[str]) -> xr.Dataset:
    """The period to use, if that is long enough."""
    before_test = contest.TRAIN_FRACTION if test else 1
    trained = before_test * (1 - contest.VALIDATION_FRACTION)
    shares = trained, before_test if test else trained
    period = screening.fullest_period(series_of(river), shares, to_the_end=not test)
    if len(period) < (needed := LEAST_STEPS + LEAST_HORIZONS * horizon):
        raise HydrolibError(
            f"The record has {len(period)} steps of {described(step_of(river))}; "
            f"forecasting {horizon} ahead needs at least {needed}."
        )
    if len(period) < river.sizes["time"]:
        first, last = river.indexes["time"][[period[0], period[-1]]]
        notes.append(f"Used {first:%Y-%m-%d} to {last:%Y-%m-%d}, which has the most usable values.")
    return river.isel(time=slice(period.start, period.stop))
