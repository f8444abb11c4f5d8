"""A control for Freshet: what the linear model gains from the loss function alone."""

from typing import Any, Self

from torch import Tensor, nn

from hydrolib.data.problem import TrainingSet
from hydrolib.models.base import Forecaster, zeroed
from hydrolib.models.changes import Changes
from hydrolib.models.ridge import VARRidge


class MedianRidge(Forecaster):
    """VAR-Ridge, whose weights then go on learning under Freshet's loss: the absolute error,
    weighted by the square root of the flow.
    """

    def __init__(self, start: VARRidge, changes: Changes) -> None:
        super().__init__(start.nodes, start.lookback, start.horizon)
        self.start, self.changes = start, changes
        inputs = self.lookback * self.nodes
        self.correction = zeroed(nn.Linear(inputs, self.horizon * self.nodes))
        self.own = zeroed(nn.Linear(self.lookback, self.horizon))

    @classmethod
    def build(cls, train: TrainingSet, **settings: Any) -> Self:
        return cls(VARRidge.build(train, **settings), Changes(train))

    def forward(self, history: Tensor) -> Tensor:
        """The correction reads changes, and has a part that all gauges share. It is still linear,
        and learns much faster so."""
        last = history[:, -1:]
        inputs = history.diff(dim=1, append=1.1 * last)
        start = self.start(history)
        across = self.correction(inputs.flatten(1) / self.nodes).view_as(start)
        return start + across + self.own(inputs.mT).mT

    def loss_terms(self, history: Tensor, target: Tensor, *known: Tensor) -> dict[str, Tensor]:
        error = (self(history) - target.nan_to_num()) * ~target.isnan()
        changes = self.changes
        worth = changes.worth(changes.bend(history[:, -1:]).permute(2, 0, 1)).permute(1, 2, 0)
        weight = changes.std * (worth / changes.worth(changes.centre).mean()).sqrt()
        return {"data": (weight * error.abs()).mean() / changes.std.mean()}
