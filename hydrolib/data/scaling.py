"""Gauge-wise standardisation, fitted on training data only."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr

from hydrolib.errors import HydrolibError


@dataclass(frozen=True)
class Scaler:
    """z = (log(1 + Q) - mean) / std, or without the logarithm. Gauges are the last axis."""

    mean: np.ndarray
    std: np.ndarray
    log: bool = True

    @classmethod
    def fit(cls, train: xr.DataArray, log: bool = True, one_scale: bool = False) -> Self:
        """Measure `train`, (time, node), skipping gaps. `one_scale` pools the gauges' variances."""
        flat = train["node"].values[~(train.max("time") > train.min("time")).values]
        if len(flat):
            names = ", ".join(map(str, flat))
            raise HydrolibError(f"These gauges are empty or constant in training: {names}.")
        values = cls(np.zeros(1), np.ones(1), log).transform(train)
        std = np.nanstd(values, axis=0)
        if one_scale:
            std[:] = np.sqrt(np.mean(std**2))
        return cls(np.nanmean(values, axis=0), std, log)

    def transform(self, series: xr.DataArray) -> np.ndarray:
        """Standardise `series`, (time, node)."""
        values = series.values
        if self.log and len(negative := np.argwhere(values < 0)):
            where = series[tuple(negative[0])]
            raise HydrolibError(
                f"Gauge {where['node'].item()} is negative at {where['time'].values}, "
                "which has no logarithm: pass log=False."
            )
        return ((np.log1p(values) if self.log else values) - self.mean) / self.std

    def invert(self, z: np.ndarray) -> np.ndarray:
        """Back to the series' units. Under the logarithm no flow is below zero."""
        values = z * self.std + self.mean
        with np.errstate(over="ignore"):  # a diverged model's forecast is scored as infinite
            return np.expm1(values).clip(min=0) if self.log else values
