"""Models that predict a river segment's state from its weather, and not from past observations."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from hydrolib.models.graph_lstm import graph_lstm


class SegmentModel(nn.Module):
    """Maps standardised drivers (batch, day, feature, node) to one value (batch, day, node)."""

    stackable: ClassVar[bool] = True

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.head = nn.Linear(hidden, 1)

    def states(self, drivers: Tensor) -> Tensor:
        """Hidden states (batch, day, hidden, node)."""
        raise NotImplementedError

    def read(self, states: Tensor) -> Tensor:
        """The output layer (Eq. 6)."""
        return (self.head.weight.T * states).sum(-2) + self.head.bias

    def forward(self, drivers: Tensor) -> Tensor:
        return self.read(self.states(drivers))


def along_features(layer: nn.Linear, values: Tensor) -> Tensor:
    """Apply a layer to the axis before the nodes."""
    return layer(values.mT).mT


def lstm_weights(*models: int, features: int, hidden: int) -> nn.Parameter:
    """Gate weights as `graph_lstm` takes them, started as `nn.LSTM` starts its own."""
    weights = torch.empty(*models, 4 * hidden, features + 1 + hidden)
    return nn.Parameter(weights.uniform_(-(hidden**-0.5), hidden**-0.5))


class ANN(SegmentModel):
    """Two ReLU layers on one day's drivers at one segment."""

    def __init__(self, features: int, hidden: int = 20) -> None:
        super().__init__(hidden)
        self.layers = nn.Sequential(
            nn.Linear(features, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU()
        )

    def states(self, drivers: Tensor) -> Tensor:
        return self.layers(drivers.mT).mT


class LocalLSTMs(SegmentModel):
    """An LSTM for each segment, with one output layer for all (PGRGrN's §IV-C)."""

    def __init__(self, features: int, nodes: int, hidden: int = 20) -> None:
        super().__init__(hidden)
        self.gates = lstm_weights(nodes, features=features, hidden=hidden)

    def states(self, drivers: Tensor) -> Tensor:
        nodes = drivers.shape[-1]
        alone = drivers.permute(3, 1, 2, 0)[..., None]  # a stack of models with one node each
        no_edges, delay = alone.new_zeros(nodes, 1, 1), alone.new_ones(nodes, dtype=torch.long)
        return graph_lstm(alone, self.gates, no_edges, delay).squeeze(-1).permute(3, 1, 2, 0)
