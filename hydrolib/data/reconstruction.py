"""A reconstruction problem: a variable at every segment, from weather and a few observations."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal

import numpy as np
import xarray as xr

from hydrolib.data.model import check, data_key
from hydrolib.data.scaling import Scaler
from hydrolib.errors import HydrolibError

WINDOW = 400  # days: a water year, after about five weeks in which the model warms up
SUMMER = (6, 7, 8)
FEWEST_LABELS = 3
WEATHER = ("precipitation", "air_temperature", "solar_radiation", "shade", "potential_evaporation")
GEOMETRY = ("elevation", "length", "slope", "width")
INTERMEDIATES = (
    "simulated_discharge",
    "simulated_water_temperature",
    "humidity",
    "cloud_cover",
    "simulated_groundwater_flow",
    "simulated_subsurface_flow",
    "simulated_surface_flow",
)


def water_year(time: xr.DataArray) -> np.ndarray:
    """Years run from October, and are named after the calendar year in which they end."""
    return (time.dt.year + (time.dt.month >= 10)).values


@dataclass(frozen=True)
class Labels:
    """What a model learns from.

    `observed` takes a random `share` of the training years' observations, less those at the
    segments `without` and, if so set, in summer. `simulated` takes the simulation of every
    training day, and `simulated throughout` that of the test years too, as PGRGrN's paper does.
    """

    source: Literal["observed", "simulated", "simulated throughout"] = "observed"
    share: float = 1.0
    without: tuple[str, ...] = ()
    summer: bool = True


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """Predict `variable` in the record's last `test_years`, after `train_years` before them.

    The data set must hold a simulation: see `hydrolib.simulate.process.with_simulation`. All
    scales come from the training years' weather and simulation, and none from an observation.
    """

    dataset: xr.Dataset
    variable: str
    train_years: int = 24
    test_years: int = 12

    def __post_init__(self) -> None:
        for name in (self.variable, f"simulated_{self.variable}", *WEATHER, *INTERMEDIATES):
            check(self.dataset, name)
        object.__setattr__(self, "dataset", self.dataset.copy(deep=True))
        if min(self.train_years, self.test_years) < 1 or len(self.windows) < self._years:
            raise HydrolibError(
                f"The record has {len(self.windows)} whole water years, which cannot be split "
                f"into {self.train_years} for training and {self.test_years} for testing."
            )

    @cached_property
    def settings(self) -> dict[str, Any]:
        """What identifies the problem, with the data set as its key."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return values | {"dataset": data_key(self.dataset)}

    @cached_property
    def windows(self) -> np.ndarray:
        """The days (year, WINDOW) that end with each water year; day 0 stands in for earlier."""
        time = self.dataset["time"].dt
        ends = np.flatnonzero((time.month == 9) & (time.day == 30))
        ends = ends[ends >= 364][-self._years :]
        return (ends[:, None] + np.arange(1 - WINDOW, 1)).clip(min=0)

    @cached_property
    def scored(self) -> np.ndarray:
        """Which days of `windows` lie in the window's own year. Each day is scored once."""
        year = water_year(self.dataset["time"])[self.windows]
        repeated = np.diff(self.windows, append=-1) == 0
        return (year == year[:, -1:]) & ~repeated

    @cached_property
    def train(self) -> slice:
        """The days of the training years."""
        return self._days(0, self.train_years)

    @cached_property
    def test(self) -> slice:
        """The days of the test years."""
        return self._days(self.train_years, self._years)

    @cached_property
    def drivers(self) -> np.ndarray:
        """Standardised inputs (time, feature, node). Area stands in for unknown geometry."""
        known = [name for name in GEOMETRY if name in self.dataset.coords]
        series = [self.dataset[name] for name in (*WEATHER, *(known or ["area"]))]
        return self._standardised([*series, self.dataset["time"].dt.dayofyear])

    @cached_property
    def intermediates(self) -> np.ndarray:
        """The process model's standardised inner variables (time, variable, node)."""
        return self._standardised([self.dataset[name] for name in INTERMEDIATES])

    @cached_property
    def scaler(self) -> Scaler:
        """One scale for all segments, so that errors weigh as they do in the series' own units."""
        return self._pooled(self.dataset[f"simulated_{self.variable}"].values)

    def labels(self, labels: Labels, seed: int) -> xr.DataArray:
        """The values (time, node) to learn from, NaN elsewhere. `seed` draws the share."""
        simulated = labels.source != "observed"
        series = self.dataset[f"simulated_{self.variable}" if simulated else self.variable]
        last = self.test if labels.source == "simulated throughout" else self.train
        usable = np.zeros(series.shape, bool)
        usable[self.train.start : last.stop] = True
        if unknown := set(labels.without) - set(series["node"].values):
            raise HydrolibError(f"There is no segment {', '.join(sorted(unknown))} to hold out.")
        usable &= ~series["node"].isin(labels.without).values & series.notnull().values
        usable &= labels.summer | ~series["time"].dt.month.isin(SUMMER).values[:, None]
        places = np.flatnonzero(usable)
        if len(places) < FEWEST_LABELS or not 0 < labels.share <= 1:
            raise HydrolibError(f"{labels} leaves too few of {len(places)} values to learn from.")
        count = max(FEWEST_LABELS, int(labels.share * len(places)))
        usable.flat[np.random.default_rng(seed).permutation(places)[count:]] = False
        return series.copy(data=np.where(usable, series, np.nan))

    @property
    def _years(self) -> int:
        return self.train_years + self.test_years

    def _days(self, first: int, last: int) -> slice:
        days = self.windows[first:last][self.scored[first:last]]
        return slice(int(days[0]), int(days[-1]) + 1)

    def _pooled(self, values: np.ndarray) -> Scaler:
        train = values[self.train]
        return Scaler(train.mean(), train.std() if np.ptp(train) else np.ones(()), log=False)

    def _standardised(self, series: list[xr.DataArray]) -> np.ndarray:
        full = [one.broadcast_like(self.dataset[self.variable]) for one in series]
        if gaps := [str(one.name) for one in full if one.isnull().any()]:
            raise HydrolibError(
                f"Inputs must be complete, but there are gaps in {', '.join(gaps)}."
            )
        return np.stack([self._pooled(one.values).transform(one) for one in full], 1, dtype="f4")
