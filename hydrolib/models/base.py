"""What the fit loop asks of a forecasting model."""

from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from hydrolib.data.graphs import Edges
from hydrolib.data.problem import TrainingSet


class Forecaster(nn.Module):
    """Maps standardised history (batch, lookback, node) to a forecast (batch, horizon, node)."""

    #: Whether `torch.vmap` can run the model, so that several can train as one.
    stackable: ClassVar[bool] = False
    #: Whether `forward` also takes the `data.moments` of the whole record up to each origin.
    reads_record = False
    #: Whether, instead, it takes each origin's time, in days since 1970.
    reads_time = False

    def __init__(self, nodes: int, lookback: int, horizon: int) -> None:
        super().__init__()
        self.nodes, self.lookback, self.horizon = nodes, lookback, horizon

    @classmethod
    def build(cls, train: TrainingSet, **settings: Any) -> Self:
        """Make the model for a training set, and fit whatever needs no gradient steps."""
        return cls(*train.shape, **settings)

    def loss_terms(self, history: Tensor, target: Tensor, *record: Tensor) -> dict[str, Tensor]:
        """The named terms whose sum is minimised."""
        return {"data": masked_mse(self(history, *record), target)}


class GraphForecaster(Forecaster):
    """A forecaster that takes `edges`."""

    @classmethod
    def build(cls, train: TrainingSet, edges: Edges | None = None, **settings: Any) -> Self:
        """`edges` default to the data set's links."""
        return super().build(train, edges=train.links if edges is None else edges, **settings)


def masked_mse(forecast: Tensor, target: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    """The weighted mean squared error over the targets that were observed."""
    observed = ~target.isnan()
    error = (forecast - target.nan_to_num()) * observed
    return (weights * error.square()).sum() / observed.sum().clamp(min=1)


def zeroed(layer: nn.Module) -> nn.Module:
    """The layer with all its weights at zero: a model that adds it starts as it was without."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def edge_index(edges: Edges) -> Tensor:
    """Edges as PyTorch Geometric holds them: sources in row 0, targets in row 1."""
    return torch.tensor(edges, dtype=torch.long).reshape(-1, 2).T.contiguous()
