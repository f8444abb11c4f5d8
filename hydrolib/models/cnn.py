"""A temporal convolutional baseline."""

from torch import Tensor, nn

from hydrolib.models.base import Forecaster


class CNN(Forecaster):
    """Two convolutions over time, with gauges as channels, and a linear map from all their steps.

    Pooling over time would be smaller, but would hide from the head which values are the latest.
    """

    stackable = True

    def __init__(self, nodes: int, lookback: int, horizon: int, hidden: int = 64) -> None:
        super().__init__(nodes, lookback, horizon)
        self.layers = nn.Sequential(
            nn.Conv1d(nodes, hidden, 3, padding=1),
            nn.ReLU(),
            nn.Conv1d(hidden, hidden, 3, padding=1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(hidden * lookback, horizon * nodes),
            nn.Unflatten(1, (horizon, nodes)),
        )

    def forward(self, history: Tensor) -> Tensor:
        return self.layers(history.mT)
