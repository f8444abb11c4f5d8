"""PI-DLGNR: a ridge forecast, corrected by a small network that reads delayed upstream flows.

Equation numbers are those of "Prior-Informed Directed-Lag Graph Neural Residual Learning for
Multi-Step Streamflow Forecasting". Its main text gives no widths, activation or shape for the
first kernels, so those are ours.
"""

import copy
import functools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter

from hydrolib.data.graphs import Edges, lag_prior
from hydrolib.data.problem import TrainingSet
from hydrolib.errors import HydrolibError
from hydrolib.models.base import Forecaster, edge_index, masked_mse, zeroed
from hydrolib.models.ridge import GaugeRidge, Ridge, VARRidge

LEAD_WEIGHTS = (1, 1, 1.2, 1.5, 2, 2.5, 3)  # Eq. 23; later leads keep the last
KERNEL_WIDTH = 4  # lags over which a first kernel falls by e; the paper's stay this broad


class DirectedLag(nn.Module):
    """The message of Eqs. 11-12: upstream histories through a learned lag kernel on each edge."""

    edges: Tensor
    prior: Tensor

    def __init__(
        self, edges: Edges, prior: Sequence[float], support: int = 7, start_at_prior: bool = True
    ) -> None:
        super().__init__()
        self.register_buffer("edges", edge_index(edges))
        self.register_buffer("prior", torch.tensor(prior, dtype=torch.float32))
        away = (torch.arange(1, support + 1) - self.prior[:, None]).abs()
        self.logits = nn.Parameter(-away / KERNEL_WIDTH * start_at_prior)

    def kernels(self) -> Tensor:
        """(edge, lag) weights. Lag index 1 is the issue time."""
        return self.logits.softmax(dim=-1)

    def mean_lags(self) -> Tensor:
        """Each kernel's mean lag index."""
        kernels = self.kernels()
        return (kernels * torch.arange(1, kernels.shape[1] + 1, device=kernels.device)).sum(dim=-1)

    def forward(self, history: Tensor) -> Tensor:
        """(batch, lookback, node) to (batch, node)."""
        source, target = self.edges
        kernels = self.kernels().flip(-1).T
        sent = (history[:, -len(kernels) :, source] * kernels).sum(dim=1)
        return scatter(sent, target, dim=1, dim_size=history.shape[-1], reduce="mean")


class PIDLGNR(Forecaster):
    """The backbone's forecast plus `eta` times a residual that starts at zero (Eqs. 14-17).

    `positions` is (2, node). `mean` and `std` undo the standardisation for the penalties, whose
    weights are `direction`, `curvature` and `delay`.
    """

    stackable = True
    positions: Tensor
    scale: Tensor
    eta: Tensor
    penalty_weights: Tensor
    lead_weights: Tensor

    def __init__(
        self,
        backbone: Forecaster,
        message: DirectedLag,
        positions: np.ndarray,
        mean: np.ndarray,
        std: np.ndarray,
        hidden: int = 64,
        eta: float = 0.12,
        direction: float = 0.02,
        curvature: float = 0.001,
        delay: float = 0.0002,
    ) -> None:
        super().__init__(backbone.nodes, backbone.lookback, backbone.horizon)
        if not max(2, message.logits.shape[1]) <= self.lookback:
            raise HydrolibError("The lookback must cover the kernel support and two steps.")
        self.backbone, self.message = backbone, message
        self.encoder = nn.Sequential(
            nn.Linear(self.lookback, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU()
        )
        last = zeroed(nn.Linear(hidden, self.horizon))
        self.head = nn.Sequential(nn.Linear(hidden + 5, hidden), nn.ReLU(), last)
        centred = positions.T - positions.mean(axis=1)
        # Settings are buffers, so that variants which differ in them can train as one stack.
        for name, values in {
            "positions": centred / np.maximum(centred.std(axis=0), 1e-6),
            "scale": np.stack([mean, std]),
            "eta": eta,
            "penalty_weights": [direction, curvature, delay],
            "lead_weights": np.take(LEAD_WEIGHTS, range(self.horizon), mode="clip")[:, None],
        }.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))

    @classmethod
    def build(
        cls,
        train: TrainingSet,
        edges: Edges | None = None,
        alpha: float = 10.0,
        speed: float = 80.0,
        support: int = 7,
        start_at_prior: bool = True,
        own_gauge_backbone: bool = False,
        **settings: Any,
    ) -> Self:
        """Solve the backbone and set the lag priors.

        `edges` default to the data set's links. `own_gauge_backbone` is a control of ours.
        """
        edges = train.links if edges is None else edges
        backbone = _solved(GaugeRidge if own_gauge_backbone else VARRidge, train, alpha)
        prior = lag_prior(train.distance_km(edges), speed, support).tolist()
        message = DirectedLag(edges, prior, support, start_at_prior)
        mean, std = train.scaler.mean, train.scaler.std
        return cls(copy.deepcopy(backbone), message, train.positions, mean, std, **settings)

    def forward(self, history: Tensor) -> Tensor:
        now = history[:, -1]
        local = torch.stack([now, now - history[:, -2], self.message(history)], dim=-1)
        positions = self.positions.expand(len(history), -1, -1)
        features = torch.cat([self.encoder(history.mT.contiguous()), local, positions], dim=-1)
        return self.backbone(history) + self.eta * self.head(features).mT

    def loss_terms(self, history: Tensor, target: Tensor, *record: Tensor) -> dict[str, Tensor]:
        """Eqs. 19-23, each term with its weight."""
        forecast = self(history)
        log_flow = self.scale[0] + self.scale[1] * forecast
        source, target_node = self.message.edges
        edges = max(len(source), 1)
        deficit = (log_flow[..., source] - log_flow[..., target_node]).relu()
        bend = log_flow[:, 2:] - 2 * log_flow[:, 1:-1] + log_flow[:, :-2]
        drift = self.message.mean_lags() - self.message.prior
        direction, curvature, delay = self.penalty_weights
        return {
            "data": masked_mse(forecast, target, self.lead_weights),
            "direction": direction * deficit.square().sum() / (edges * self.horizon * len(history)),
            "curvature": curvature * bend.square().sum() / forecast.numel(),
            "delay": delay * drift.square().sum() / edges,
        }


@functools.lru_cache(maxsize=4)
def _solved(kind: type[Ridge], train: TrainingSet, alpha: float) -> Ridge:
    """Kept, so that all seeds and variants on one backbone share its solve."""
    return kind.build(train, alpha)
