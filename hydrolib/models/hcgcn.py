"""The HCGCN baseline: a directed graph with fixed delays, and no linear backbone."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter

from hydrolib.data.graphs import Edges, lag_prior
from hydrolib.data.problem import TrainingSet
from hydrolib.models.base import Forecaster, edge_index


class HCGCN(Forecaster):
    """Encodes each gauge's history and its delayed upstream history, and gates between the two.

    Our adaptation of the description in the PI-DLGNR paper: a time-delayed directed graph with
    adaptive aggregation. `ages` holds each edge's delay in steps.
    """

    stackable = True
    edges: Tensor
    delayed_steps: Tensor

    def __init__(
        self,
        nodes: int,
        lookback: int,
        horizon: int,
        edges: Edges = (),
        ages: Sequence[int] = (),
        hidden: int = 32,
    ) -> None:
        super().__init__(nodes, lookback, horizon)
        self.register_buffer("edges", edge_index(edges))
        steps = torch.arange(lookback) - torch.tensor(ages, dtype=torch.long)[:, None]
        self.register_buffer("delayed_steps", steps.clamp(min=0))
        self.own = nn.Sequential(nn.Linear(lookback, hidden), nn.ReLU())
        self.upstream = nn.Sequential(nn.Linear(lookback, hidden), nn.ReLU())
        self.gate = nn.Sequential(nn.Linear(2 * hidden, hidden), nn.Sigmoid())
        self.head = nn.Sequential(nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, horizon))

    @classmethod
    def build(cls, train: TrainingSet, edges: Edges | None = None, **settings: Any) -> Self:
        """Take the delays from the same prior as PI-DLGNR. `edges` default to the data set's."""
        edges = train.links if edges is None else edges
        ages = [int(lag) - 1 for lag in lag_prior(train.distance_km(edges))]
        return cls(*train.shape, edges, ages, **settings)

    def forward(self, history: Tensor) -> Tensor:
        source, target = self.edges
        sent = history[:, self.delayed_steps, source[:, None]]
        arrived = scatter(sent, target, dim=1, dim_size=self.nodes, reduce="mean")
        own, upstream = self.own(history.mT.contiguous()), self.upstream(arrived)
        return self.head(own + self.gate(torch.cat([own, upstream], dim=-1)) * upstream).mT
