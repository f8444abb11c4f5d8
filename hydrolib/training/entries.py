"""The head-to-head protocol: every model is stopped, chosen and scored by its absolute error."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import xarray as xr
from torch import nn

from hydrolib import metrics
from hydrolib.data.problem import Problem
from hydrolib.fingerprint import source_digest
from hydrolib.training.forecasting import ForecastTask
from hydrolib.training.runs import Run

CHECKED = 640  # validation origins that each check during training looks at
MOST_SCORED = 2**23  # forecast values of one run in one period


def thinned(origins: range, most: int) -> range:
    """At most `most` origins, at a stride that meets every weekday and every hour of the day."""
    strides = itertools.count(max(1, math.ceil(len(origins) / max(1, most))))
    return origins[:: next(stride for stride in strides if math.gcd(stride, 7 * 24) == 1)]


def scored(problem: Problem) -> tuple[range, range]:
    """The validation and test origins: all of them, unless the record is very large."""
    most = MOST_SCORED // (problem.horizon * problem.dataset.sizes["node"])
    return thinned(problem.split.validation, most), thinned(problem.split.test, most)


def pooled_mae(obs: xr.DataArray, sim: xr.DataArray) -> float:
    """Over origins, leads and gauges."""
    return float(metrics.mae(obs=obs, sim=sim, dim=["time", "lead", "node"]))


class EntryTask(ForecastTask):
    """Validation loss is the `pooled_mae`, in the series' own units."""

    def checked_origins(self) -> range:
        return thinned(scored(self.problem)[0], CHECKED)

    def criterion(self, obs: xr.DataArray, sim: xr.DataArray) -> float:
        return pooled_mae(obs, sim)

    def held_out(self, model: nn.Module) -> xr.DataArray:
        """Forecasts from the `scored` origins."""
        return xr.concat([self.forecast(model, some) for some in scored(self.problem)], "time")


@dataclass(frozen=True, eq=False)
class Entry(Run):
    """A run under `EntryTask`."""

    @cached_property
    def description(self) -> dict[str, Any]:
        return super().description | {"code": source_digest(__name__, self.model.__module__)}

    def task(self, device: str) -> EntryTask:
        return EntryTask(self.problem, device)
