"""From a record as it was read to a forecasting problem: its period, its gauges and its links."""

from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from hydrolib.data.model import edges_of
from hydrolib.data.preparation import keep_gauges, with_links
from hydrolib.data.problem import Problem
from hydrolib.data.reading.regular import described
from hydrolib.errors import HydrolibError
from hydrolib.gauges.inference import inferred_links
from hydrolib.studies.head_to_head import contest

LEAST_VALUES = 60  # of a gauge, to train on
WINDOWS_NEEDED = 5  # lookbacks and horizons, end to end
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


def variable_of(river: xr.Dataset) -> xr.DataArray:
    """The series that `data.read` found."""
    return river["water_level" if "water_level" in river else "discharge"]


def step_of(river: xr.Dataset) -> float:
    """In seconds."""
    return float(np.diff(river["time"].values[:2])[0] / np.timedelta64(1, "s"))


def prepare(river: xr.Dataset, horizon: int | None = None, test: bool = True) -> Prepared:
    """Without `test`, no period is held back for it: the last 15% are for validation."""
    if horizon is not None and not 1 <= horizon <= LONGEST_HORIZON:
        raise HydrolibError(f"The horizon must be 1 to {LONGEST_HORIZON} steps, not {horizon}.")
    notes = river.attrs.get("notes", "").splitlines()
    seen = variable_of(river).notnull().values
    horizon = horizon or contest.default_horizon(river)
    share = (contest.TRAIN_FRACTION if test else 1) * (1 - contest.VALIDATION_FRACTION)
    period = _fullest_period(seen, share)
    if len(period) < len(seen):
        first, last = river.indexes["time"][[period[0], period[-1]]]
        notes.append(
            f"Used {first:%Y-%m-%d} to {last:%Y-%m-%d}, where the gauges have most to offer."
        )
    river = river.isel(time=slice(period.start, period.stop))
    if len(period) < (needed := WINDOWS_NEEDED * (contest.LOOKBACK + horizon) + 4 * horizon):
        step = f" of {described(step_of(river))}" if len(period) > 1 else ""
        raise HydrolibError(
            f"The record has {len(period)} steps{step}; "
            f"forecasting {horizon} ahead needs at least {needed}."
        )

    # A split always has a test period, so without one it shrinks to a single origin.
    origins = len(period) - contest.LOOKBACK - horizon + 1
    changes = {"horizon": horizon} | ({} if test else {"train_fraction": 1 - horizon / origins})
    split = contest.problem_of(river.isel(node=[0]), **changes).split
    set_aside = _unusable(variable_of(river), split.train.stop)
    notes += [f"Gauge {gauge} was set aside: {reason}." for gauge, reason in set_aside.items()]
    if len(set_aside) == river.sizes["node"]:
        raise HydrolibError(f"No gauge can be used. {' '.join(notes[-len(set_aside) :][:5])}")
    given = bool(edges_of(river))
    if set_aside:
        river = keep_gauges(river, set(river["node"].values) - set(set_aside))
    if inferred := not given and river.sizes["node"] > 1:
        links = inferred_links(variable_of(river)[: split.train.stop])
        river = with_links(river, links)
        notes.append(
            f"No links were given, so {len(links)} were inferred from the training period."
        )
    placed = all(name in river.coords and river[name].notnull().all() for name in ("lon", "lat"))
    if not placed:  # models that read positions then treat all links as equally short
        nowhere = "node", np.zeros(river.sizes["node"])
        river = river.assign_coords(lon=nowhere, lat=nowhere)
    problem = contest.problem_of(river, **changes)
    if problem.log and (variable_of(river) < 0).any():
        problem = replace(problem, log=False)
    return Prepared(problem, set_aside, inferred, placed, notes)


def _fullest_period(seen: np.ndarray, share: float) -> range:
    """The period that holds the most values of gauges that can be trained on its first `share`.

    So one long record does not push many shorter ones out of the training period.
    """
    alive = seen[:, seen.any(0)]
    firsts, lasts = alive.argmax(0), len(alive) - alive[::-1].argmax(0)
    before = np.pad(alive, ((1, 0), (0, 0))).cumsum(0, dtype=np.int32)

    def values(period: range) -> int:
        start, cut, stop = before[[period.start, period[int(share * len(period))], period.stop]]
        return int((stop - start)[(cut - start >= LEAST_VALUES) & (stop > cut)].sum())

    starts, stops = (
        np.unique(np.quantile(ends, np.linspace(0, 1, 21), method="nearest")).tolist()
        for ends in (firsts, lasts)
    )
    return max((range(a, b) for a in starts for b in stops[::-1] if a < b), key=values)


def _unusable(series: xr.DataArray, trained_until: int) -> dict[str, str]:
    train, later = series[contest.LOOKBACK : trained_until], series[trained_until:]
    facts = series.count("time"), train.count("time"), later.count("time")
    varies = (train.max("time") > train.min("time")).values
    reasons = {}
    for gauge, moves, (total, trained, held) in zip(
        series["node"].values.tolist(), varies, np.transpose(facts), strict=True
    ):
        if not total:
            reasons[gauge] = "it has no values"
        elif trained < LEAST_VALUES:
            reasons[gauge] = f"it has {trained} values to train on, and needs {LEAST_VALUES}"
        elif not moves:
            reasons[gauge] = "it is constant in the training period"
        elif not held:
            reasons[gauge] = "it has no values after the training period"
    return reasons
