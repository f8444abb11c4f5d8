"""Our adaptation of GraphSSM (Li et al., 2024)."""

from typing import Any

import scipy.sparse
import torch
from torch import Tensor, nn

from hydrolib.data.domain import Domain
from hydrolib.models.open_boundary.layers import Linear
from hydrolib.models.open_boundary.operators import Operator, gcn_matrix
from hydrolib.models.open_boundary.rollout import Layer, Rollout, Update
from hydrolib.models.open_boundary.stgnn import Convolutions


class GraphSSM(Rollout):
    """The backbone's graph layers feed a diagonal state-space model in place of the GRU.

    As in its selective form, the input sets the length of each step.
    A Laplacian penalty on the memory means that its input is smoothed by (I + L)⁻¹. One Jacobi
    step stands in for that solve.
    """

    def __init__(self, domain: Domain, lookback: int, horizon: int, **settings: Any) -> None:
        super().__init__(domain, lookback, horizon, **settings)
        self.convolutions = Convolutions(self.hidden)
        self.adjacency = Operator(gcn_matrix(domain, self.coupling))
        laplacian = domain.laplacian(domain.weights(self.coupling))
        step = scipy.sparse.diags_array(1 / (1 + laplacian.diagonal())) @ laplacian
        self.smooth = Operator(scipy.sparse.eye_array(domain.nodes) - step)
        self.into_state = Linear(self.hidden, self.hidden)
        self.log_rates = nn.Parameter(torch.linspace(-5, 2, self.hidden))
        self.timescale = Linear(self.hidden, self.hidden)

    def encoder(self) -> Layer:
        return lambda state: self.into_state(self.smooth(self.convolutions(state, self.adjacency)))

    def recurrence(self) -> Update:
        decay = -self.log_rates.exp()

        def update(x: Tensor, state: Tensor) -> Tensor:
            kept = (decay * self.timescale(x).sigmoid()).exp()  # exact for an input that is held
            return torch.addcmul(x, kept, state - x)

        return update
