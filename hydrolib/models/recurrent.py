"""What the LSTM and GRU baselines share."""

from collections.abc import Callable
from typing import ClassVar

from torch import Tensor, nn

from hydrolib.models.base import Forecaster


class Recurrent(Forecaster):
    """One recurrent layer over the vector of all gauges, and a linear map from its last state."""

    layer: ClassVar[Callable[..., nn.Module]]

    def __init__(self, nodes: int, lookback: int, horizon: int, hidden: int = 64) -> None:
        super().__init__(nodes, lookback, horizon)
        self.encoder = type(self).layer(nodes, hidden, batch_first=True)
        self.head = nn.Linear(hidden, horizon * nodes)

    def forward(self, history: Tensor) -> Tensor:
        states, _ = self.encoder(history)
        return self.head(states[:, -1]).unflatten(1, (self.horizon, self.nodes))
