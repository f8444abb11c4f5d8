"""The gauge-wise regressions that PI-DLGNR's ablation uses as routing controls (V3-V7)."""

from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch_geometric.utils import scatter

from hydrolib.data.graphs import Edges, lag_prior
from hydrolib.data.problem import TrainingSet
from hydrolib.models.base import edge_index
from hydrolib.models.ridge import Ridge

OWN_AGES = (0, 1, 2, 3, 6, 13, 27)  # steps before the issue time


class RoutingRidge(Ridge):
    """Each gauge from a few of its own lags and the mean of its upstream gauges.

    The paper names these controls but not their features, so the choices here are ours.
    `ages` says how old each edge's upstream value is; -1 is the day after the issue time, which
    needs a problem with `peek=1`. `regimes` adds high- and low-flow flags and interactions.
    `ordered` raises each forecast to the highest one upstream.
    """

    edges: Tensor
    ages: Tensor
    thresholds: Tensor
    scale: Tensor

    def __init__(
        self,
        nodes: int,
        lookback: int,
        horizon: int,
        edges: Edges = (),
        ages: tuple[int, ...] = (),
        regimes: bool = False,
        ordered: bool = False,
    ) -> None:
        super().__init__(nodes, lookback, horizon, nodes, len(OWN_AGES) + 1 + 7 * regimes)
        self.regimes, self.ordered = regimes, ordered
        self.now = lookback - 1 + min([0, *ages])
        self.register_buffer("edges", edge_index(edges))
        self.register_buffer("ages", torch.tensor(ages, dtype=torch.long))
        self.register_buffer("thresholds", torch.zeros(2, nodes))
        self.register_buffer("scale", torch.ones(2, nodes))

    @classmethod
    def build(
        cls, train: TrainingSet, alpha: float = 10.0, age: int | None = None, **settings: Any
    ) -> Self:
        """`age` is the same on every edge; by default each has that of its lag prior."""
        prior = lag_prior(train.distance_km(settings.get("edges", ())))
        ages = tuple(int(lag) - 1 if age is None else age for lag in prior)
        model = cls(*train.shape, ages=ages, **settings)
        thresholds = np.nanquantile(train.windows.targets.numpy(), [0.1, 0.9], axis=0)
        model.thresholds.copy_(torch.tensor(thresholds))
        model.scale.copy_(torch.tensor(np.stack([train.scaler.mean, train.scaler.std])))
        return model.fit(train, alpha)

    def features(self, history: Tensor) -> Tensor:
        source, target = self.edges
        sent = history[:, self.now - self.ages, source]
        upstream = scatter(sent, target, dim=1, dim_size=self.nodes, reduce="mean")
        own = [history[:, max(self.now - age, 0)] for age in OWN_AGES]
        columns = [*own, upstream]
        if self.regimes:
            for regime in (own[0] < self.thresholds[0], own[0] > self.thresholds[1]):
                columns += [regime.float(), regime * own[0], regime * upstream]
            columns.append(own[0] * upstream)
        return torch.stack(columns, dim=-1).transpose(0, 1)

    def forward(self, history: Tensor) -> Tensor:
        forecast = super().forward(history)
        if not self.ordered:
            return forecast
        mean, std = self.scale
        flow = mean + std * forecast
        for source, target in sorted(self.edges.T.tolist()):
            flow[..., target] = torch.maximum(flow[..., target], flow[..., source])
        return (flow - mean) / std
