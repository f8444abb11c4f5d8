"""Prediction intervals for any forecaster, calibrated on the validation period."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from torch import nn

from hydrolib.errors import HydrolibError
from hydrolib.training.entries import CHECKED, scored, thinned
from hydrolib.training.forecasting import ForecastTask

COVERAGE = 0.9
TAILS = (1 - COVERAGE) / 2, (1 + COVERAGE) / 2
LEAST_SHARE = 0.5
NARROWEST = 1e-5  # in standard deviations, so that every miss is a finite multiple of the width


def as_spread(output: np.ndarray) -> np.ndarray:
    """(3, origin, lead, node): the distance below the forecast, the forecast, and that above.

    `output` is from a model's `quantiles` or, if it has none, from the model; then both are 1.
    """
    if output.ndim == 3:
        return np.stack([np.ones_like(output), output, np.ones_like(output)])
    low, forecast, high = output.swapaxes(0, 1)
    below, above = (np.maximum(side, NARROWEST) for side in (forecast - low, high - forecast))
    return np.stack([below, forecast, above])


def spread(task: ForecastTask, model: nn.Module, origins: range) -> np.ndarray:
    """`as_spread`, standardised, at some origins."""
    return as_spread(task.standardised(model, origins, getattr(model, "quantiles", None)))


@dataclass(frozen=True)
class Intervals:
    """`factors`, (2, lead, node), multiply the distances of `spread` below and above."""

    factors: np.ndarray

    @classmethod
    def calibrate(cls, task: ForecastTask, model: nn.Module) -> Self:
        """Make the intervals cover `COVERAGE` of the validation period (split conformal).

        A model's own quantiles get one factor for each lead. Any other model gets the quantiles
        of its errors at each gauge. A dry spell or a stuck sensor in validation would make
        either far too narrow, so neither may fall below `LEAST_SHARE` of what training gives.
        """
        problem = task.problem

        def errors(origins: range) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            below, forecast, above = spread(task, model, origins)
            observed = problem.training.scaler.transform(problem.observed(origins))
            return below, observed - forecast, above

        below, error, above = errors(validation := scored(problem)[0])
        if np.isnan(error).all((0, 2)).any():
            raise HydrolibError("Intervals need observations in the validation period.")
        if hasattr(model, "quantiles"):
            missed_by = np.maximum(-error / below, error / above)
            factor = np.nanquantile(missed_by, COVERAGE, axis=(0, 2), keepdims=True)
            return cls(np.broadcast_to(factor, (2, *error.shape[1:])).clip(min=LEAST_SHARE))
        trained = errors(thinned(problem.split.train, max(len(validation), CHECKED)))[1]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "All-NaN slice")
            late, early = (np.nanquantile(one, TAILS, axis=0) for one in (error, trained))
        late, early = (sides * np.array([-1, 1])[:, None, None] for sides in (late, early))
        sides = np.where(np.isnan(late), early, np.fmax(late, LEAST_SHARE * early))
        return cls(np.fmax(sides, NARROWEST))

    def around(self, spread: np.ndarray) -> np.ndarray:
        """From `spread` to the lower bound, the forecast and the upper bound, all standardised."""
        (below, forecast, above), (down, up) = spread, self.factors
        return np.stack([forecast - down * below, forecast, forecast + up * above])
