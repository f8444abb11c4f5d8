"""A forecasting problem: a data set with its split, scaler and windows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import torch
import xarray as xr

from hydrolib.data.graphs import Edges, great_circle_km
from hydrolib.data.model import check, data_key, edges_of
from hydrolib.data.scaling import Scaler
from hydrolib.data.splits import Split, chronological_split
from hydrolib.data.windows import Windows, fill_gaps
from hydrolib.errors import HydrolibError


def days_of(time: xr.DataArray) -> torch.Tensor:
    """Times as days since 1970, in double precision."""
    return torch.tensor((time.values - np.datetime64("1970")) / np.timedelta64(1, "D"))


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """All that a model may know when it is built: nothing after the last training target."""

    windows: Windows
    scaler: Scaler
    series: xr.DataArray
    links: Edges

    @property
    def shape(self) -> tuple[int, int, int]:
        """The number of nodes, the lookback and the horizon."""
        return self.series.sizes["node"], self.windows.lookback, self.windows.horizon

    @property
    def days(self) -> torch.Tensor:
        """The time of each step, as `days_of` gives it."""
        return days_of(self.series["time"])

    @property
    def positions(self) -> np.ndarray:
        """Longitude and latitude, (2, node)."""
        positions = np.array(
            [self.series.coords.get(name, np.nan) for name in ("lon", "lat")], float
        )
        if np.isnan(positions).any():
            raise HydrolibError("This model needs `lon` and `lat` for every gauge.")
        return positions

    def distance_km(self, edges: Edges) -> np.ndarray:
        """The great-circle length of each edge."""
        lon, lat = self.positions
        return great_circle_km(lon, lat, edges)


@dataclass(frozen=True, eq=False)
class Problem:
    """Forecast `variable` at every gauge, `horizon` steps ahead, from `lookback` steps of all.

    `peek=1` shifts the inputs one step past the issue time. It is a leak, there only to measure
    what such a leak is worth. `inputs` names a version of `variable` with its gaps filled, for
    models to read; it is never a target. `one_scale` divides every gauge by the same deviation,
    which suits water levels: by its own, a gauge at a weir would count for the most. `relative`
    makes the logarithm the same in any unit, and lets flows be negative.
    """

    dataset: xr.Dataset
    lookback: int = 30
    horizon: int = 7
    train_fraction: float = 0.7
    validation_fraction: float = 0.0
    variable: str = "discharge"
    log: bool = True
    peek: int = 0
    inputs: str | None = None
    one_scale: bool = False
    relative: bool = False

    def __post_init__(self) -> None:
        check(self.dataset, self.variable)
        if self.inputs:
            check(self.dataset, self.inputs)
        # A private copy: what is cached below must not drift from the caller's later edits.
        object.__setattr__(self, "dataset", self.dataset.copy(deep=True))

    @cached_property
    def settings(self) -> dict[str, Any]:
        """What identifies the problem, with the data set as its key."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return values | {"dataset": data_key(self.dataset)}

    def split_with(self, guard: int | None) -> Split:
        """The split with another number of origins left out at each boundary."""
        return chronological_split(
            self.dataset.sizes["time"],
            self.lookback,
            self.horizon,
            self.train_fraction,
            self.validation_fraction,
            guard,
        )

    @cached_property
    def split(self) -> Split:
        """The split in which no target date is on two sides."""
        return self.split_with(None)

    @cached_property
    def training(self) -> TrainingSet:
        """The training period, through its last target."""
        series = self.dataset[self.variable][: self.split.train.stop + self.horizon]
        scaler = Scaler.fit(series, self.log, self.one_scale, self.relative)
        windows = self._windows(series, scaler, self.split.train)
        links = edges_of(self.dataset) if "edge_source" in self.dataset else ()
        return TrainingSet(windows, scaler, series, links)

    def windows(self, origins: range) -> Windows:
        """The standardised windows at `origins`."""
        return self._windows(self.dataset[self.variable], self.training.scaler, origins)

    def label(self, values: np.ndarray, origins: Sequence[int]) -> xr.DataArray:
        """Name the axes of (origin, lead, node) values. `time` is the issue time."""
        coords = {
            "time": self.dataset["time"].values[origins],
            "lead": np.arange(1, values.shape[1] + 1),
            "node": self.dataset["node"].values,
        }
        return xr.DataArray(values, coords, dims=list(coords))

    def observed(self, origins: Sequence[int]) -> xr.DataArray:
        """What the forecasts issued at `origins` should have been."""
        steps = np.array(origins)[:, None] + np.arange(1, self.horizon + 1)
        return self.label(self.dataset[self.variable].values[steps], origins)

    def _windows(self, series: xr.DataArray, scaler: Scaler, origins: range) -> Windows:
        z = scaler.transform(series)
        given = scaler.transform(self.dataset[self.inputs][: len(z)]) if self.inputs else z
        inputs, targets = (
            torch.tensor(np.ascontiguousarray(values), dtype=torch.float32)
            for values in (fill_gaps(given)[self.peek :], z)
        )
        return Windows(inputs, targets, origins, self.lookback, self.horizon)
