"""The TCN baseline."""

import math

import torch
from torch import Tensor, nn

from hydrolib.models.base import Forecaster


class TCN(Forecaster):
    """Residual causal convolutions of width 3, dilated 1, 2, 4, … until they span the lookback.

    Only the last step is read out, and it depends on every second step of the layer below. So
    each layer is computed with stride 2 on just those steps: the same result for far less work.
    """

    stackable = True

    def __init__(self, nodes: int, lookback: int, horizon: int, hidden: int = 64) -> None:
        super().__init__(nodes, lookback, horizon)
        depth = max(1, math.ceil(math.log2(lookback + 1)) - 1)
        self.embed = nn.Linear(nodes, hidden)
        self.layers = nn.ModuleList(nn.Linear(3 * hidden, hidden) for _ in range(depth))
        self.head = nn.Linear(hidden, horizon * nodes)

    def forward(self, history: Tensor) -> Tensor:
        span = 2 ** (len(self.layers) + 1) - 1
        state = self.embed(nn.functional.pad(history, (0, 0, span - self.lookback, 0)))
        for layer in self.layers:
            taps = state[:, :-2:2], state[:, 1:-1:2], state[:, 2::2]
            state = taps[-1] + layer(torch.cat(taps, dim=-1)).relu()
        return self.head(state[:, -1]).unflatten(1, (self.horizon, self.nodes))
