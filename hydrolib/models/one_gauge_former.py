"""A control for DynaSTG-Former, whose projection mixes all gauges even without a graph."""

import torch
from torch import Tensor

from hydrolib.models.base import Forecaster, masked_mse
from hydrolib.models.dynastg_former import DynaSTGFormer

DRAWN = 2  # gauges that one training window contributes


class OneGaugeFormer(Forecaster):
    """Its Transformer and LTPE branch for a single gauge, applied to each gauge in turn."""

    def __init__(
        self, nodes: int, lookback: int, horizon: int, hidden: int = 64, skip: bool = False
    ) -> None:
        super().__init__(nodes, lookback, horizon)
        self.one = DynaSTGFormer(1, lookback, horizon, hidden=hidden, channels=(), skip=skip)

    def forward(self, history: Tensor) -> Tensor:
        alone = history.mT.flatten(0, 1)[..., None]
        forecast = torch.cat([self.one(piece) for piece in alone.split(256)])
        return forecast.reshape(len(history), -1, self.horizon).mT

    def loss_terms(self, history: Tensor, target: Tensor, *known: Tensor) -> dict[str, Tensor]:
        """On random gauges, so that a step costs about what the whole model's does."""
        drawn = torch.randint(self.nodes, (len(history), 1, DRAWN), device=history.device)
        history, target = (part.take_along_dim(drawn, 2) for part in (history, target))
        return {"data": masked_mse(self(history), target)}
