"""Gauge-wise standardisation, fitted on training data only."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import xarray as xr

from hydrolib.errors import HydrolibError

RELATIVE_SHIFT = 0.01  # of a gauge's mean flow


@dataclass(frozen=True)
class Scaler:
    """z = (log(Q + shift) - mean) / std, or without the logarithm. Gauges are the last axis.

    The papers' `shift` is 1, and then no flow may be negative. With a `floor`, lower flows are
    read as that.
    """

    mean: np.ndarray
    std: np.ndarray
    log: bool = True
    shift: np.ndarray | float = 1.0
    floor: np.ndarray | None = None

    @classmethod
    def fit(
        cls, train: xr.DataArray, log: bool = True, one_scale: bool = False, relative: bool = False
    ) -> Self:
        """Measure `train`, (time, node), skipping gaps. `one_scale` pools the gauges' variances.

        `relative` fits each gauge's shift and floor, which suits any unit and negative flows.
        """
        flat = train["node"].values[~(train.max("time") > train.min("time")).values]
        if len(flat):
            names = ", ".join(map(str, flat))
            raise HydrolibError(f"These gauges are empty or constant in training: {names}.")
        plain = cls(np.zeros(1), np.ones(1), log)
        if log and relative:
            floor = 2 * train.min("time").values.clip(max=0)
            shift = RELATIVE_SHIFT * abs(train).mean("time").values - floor
            plain = replace(plain, shift=shift, floor=floor)
        values = plain.transform(train)
        std = np.nanstd(values, axis=0)
        if one_scale:
            std[:] = np.sqrt(np.mean(std**2))
        return replace(plain, mean=np.nanmean(values, axis=0), std=std)

    @property
    def lowest(self) -> np.ndarray | float:
        """The least flow that the logarithm gives back."""
        return 0.0 if self.floor is None else self.floor

    @property
    def no_flow(self) -> np.ndarray:
        """Zero, standardised."""
        return (self.log * np.log(self.shift) - self.mean) / self.std

    def transform(self, series: xr.DataArray) -> np.ndarray:
        """Standardise `series`, (time, node)."""
        values = series.values
        if self.log and self.floor is None and len(negative := np.argwhere(values < 0)):
            where = series[tuple(negative[0])]
            raise HydrolibError(
                f"Gauge {where['node'].item()} is negative at {where['time'].values}, "
                "which has no logarithm: pass relative=True or log=False."
            )
        if self.log:
            values = np.log1p(np.maximum(values, self.lowest) / self.shift) + np.log(self.shift)
        return (values - self.mean) / self.std

    def invert(self, z: np.ndarray) -> np.ndarray:
        """Back to the series' units. Under the logarithm no flow is below `lowest`."""
        values = z * self.std + self.mean
        if not self.log:
            return values
        with np.errstate(over="ignore"):  # a diverged model's forecast is scored as infinite
            return np.maximum(np.expm1(values - np.log(self.shift)) * self.shift, self.lowest)
