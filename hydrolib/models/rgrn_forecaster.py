"""RGrN as a forecaster: our adaptation, since its paper predicts from the weather alone."""

from typing import Any, Self

import numpy as np
import scipy.sparse.csgraph
import torch
from torch import Tensor, nn

from hydrolib.data.domain import Domain
from hydrolib.data.graphs import Edges
from hydrolib.data.problem import TrainingSet
from hydrolib.models.base import Forecaster, zeroed
from hydrolib.models.rgrn import RGrN, affinity


class RGrNForecaster(Forecaster):
    """RGrN reads each gauge's value and change at every step; its last state gives all leads.

    With `skip` these are changes from the last value. `usual` is each gauge's mean step.
    """

    usual: Tensor

    def __init__(
        self,
        adjacency: Tensor,
        usual: Tensor,
        lookback: int,
        horizon: int,
        hidden: int = 20,
        skip: bool = True,
    ) -> None:
        super().__init__(len(adjacency), lookback, horizon)
        self.skip = skip
        self.network, self.head = RGrN(2, adjacency, hidden), nn.Linear(hidden, horizon)
        if skip:
            zeroed(self.head)
        self.register_buffer("usual", usual)
        self.rows_a_pass = max(1, 2**11 // self.nodes)  # the kernel keeps every step's gates

    @classmethod
    def build(cls, train: TrainingSet, edges: Edges | None = None, **settings: Any) -> Self:
        """Every gauge is joined to all that it drains to along `edges`, by default the links."""
        domain = Domain.of(train.series, train.links, edges)
        along = scipy.sparse.csgraph.shortest_path(domain.matrix(domain.length).T)
        pairs = np.argwhere(np.isfinite(along) & (along > 0)).tolist()
        adjacency = affinity({(a, b): along[a, b] for a, b in pairs}, domain.nodes)
        usual = train.windows.inputs.diff(dim=0).abs().mean(0)
        return cls(adjacency, usual, *train.shape[1:], **settings)

    def forward(self, history: Tensor) -> Tensor:
        change = history.diff(dim=1, prepend=history[:, :1]) / (2 * self.usual)
        state = self.network.states(torch.stack([history, change], 2))[:, -1]
        read = self.head(state.mT).mT
        return history[:, -1:] + 4 * self.usual * read if self.skip else read
