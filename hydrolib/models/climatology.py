"""Climatology: what is usual for the time of year."""

import math
from typing import Any, Self

import torch
from torch import Tensor

from hydrolib.data.problem import TrainingSet
from hydrolib.models.base import Forecaster

YEAR, HARMONICS = 365.2425, 4
YEARS_A_HARMONIC = 1.5  # of observations; with fewer, the curve would trace single floods


def waves(days: Tensor, periods: Tensor) -> Tensor:
    """The sine and cosine of each period in turn, along a new last axis."""
    angle = 2 * math.pi * days[..., None] / periods.to(days)
    return torch.stack([angle.sin(), angle.cos()], -1).flatten(-2).float()


class Climatology(Forecaster):
    """Each gauge's mean and up to four annual harmonics, by least squares. It ignores the flows."""

    reads_time = True
    weight: Tensor
    step: Tensor

    def __init__(self, nodes: int, lookback: int, horizon: int) -> None:
        super().__init__(nodes, lookback, horizon)
        self.register_buffer("weight", torch.zeros(1 + 2 * HARMONICS, nodes))
        self.register_buffer("step", torch.ones((), dtype=torch.float64))

    @classmethod
    def build(cls, train: TrainingSet, **settings: Any) -> Self:
        return super().build(train, **settings).fit(train.days, train.windows.targets)

    def fit(self, days: Tensor, values: Tensor) -> Self:
        """`values` are (time, node), with gaps."""
        self.step.copy_(days[1] - days[0])
        basis = _basis(days).double()
        for node, series in enumerate(values.T):
            seen = ~series.isnan()
            harmonics = int(seen.sum() * self.step / YEAR / YEARS_A_HARMONIC)
            x = basis[seen, : 1 + 2 * harmonics]
            # A weak pull towards zero keeps the curve level through a season never observed.
            prior = torch.diag((torch.arange(x.shape[1]) > 0) * 0.1 * YEAR / self.step)
            solution = torch.linalg.solve(x.T @ x + prior, x.T @ series[seen].double())
            self.weight[: len(solution), node] = solution
        return self

    def at(self, days: Tensor) -> Tensor:
        """The curve at any times, with the gauges along a new last axis."""
        return _basis(days) @ self.weight

    def forward(self, history: Tensor, days: Tensor) -> Tensor:
        leads = torch.arange(1, self.horizon + 1, device=days.device)
        return self.at(days[:, None] + self.step * leads)


def _basis(days: Tensor) -> Tensor:
    periods = YEAR / torch.arange(1, HARMONICS + 1, dtype=torch.float64)
    return torch.nn.functional.pad(waves(days, periods), (1, 0), value=1.0)
