"""What the LSTM and GRU baselines share."""

from collections.abc import Callable
from typing import ClassVar

from torch import Tensor, nn

from hydrolib.models.base import Forecaster, zeroed


class Recurrent(Forecaster):
    """One recurrent layer over the vector of all gauges, and a linear map from its last state.

    With `skip`, the map gives the change from the last value, and starts at zero.
    """

    layer: ClassVar[Callable[..., nn.Module]]

    def __init__(
        self, nodes: int, lookback: int, horizon: int, hidden: int = 64, skip: bool = False
    ) -> None:
        super().__init__(nodes, lookback, horizon)
        self.encoder = type(self).layer(nodes, hidden, batch_first=True)
        self.head = nn.Linear(hidden, horizon * nodes)
        self.skip = skip
        if skip:
            zeroed(self.head)

    def forward(self, history: Tensor) -> Tensor:
        states, _ = self.encoder(history)
        read = self.head(states[:, -1]).unflatten(1, (self.horizon, self.nodes))
        return history[:, -1:] + read if self.skip else read
