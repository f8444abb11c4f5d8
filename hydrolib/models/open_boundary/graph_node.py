"""Our adaptation of GraphNODE (Poli et al., 2019)."""

from typing import Any

from torch import Tensor, nn

from hydrolib.data.domain import Domain
from hydrolib.models.open_boundary.layers import Linear, tanh
from hydrolib.models.open_boundary.operators import Operator, gcn_matrix
from hydrolib.models.open_boundary.rollout import Layer
from hydrolib.models.open_boundary.stgnn import NodeGRU


class GraphODE(nn.Module):
    """dh/ds = tanh(Â h W + b), from s = 0 to 1 in one classical Runge-Kutta step."""

    def __init__(self, domain: Domain, hidden: int, coupling: float) -> None:
        super().__init__()
        self.adjacency = Operator(gcn_matrix(domain, coupling))
        self.linear = Linear(hidden, hidden)

    def rate(self, state: Tensor) -> Tensor:
        """The right-hand side."""
        return tanh(self.linear(self.adjacency(state)))

    def forward(self, state: Tensor) -> Tensor:
        first = self.rate(state)
        second = self.rate(state.add(first, alpha=0.5))
        third = self.rate(state.add(second, alpha=0.5))
        fourth = self.rate(state + third)
        return state.add((first + fourth).add_(second + third, alpha=2), alpha=1 / 6)


class GraphNODE(NodeGRU):
    """The backbone with an ODE solver in place of its stack of graph layers."""

    def __init__(self, domain: Domain, lookback: int, horizon: int, **settings: Any) -> None:
        super().__init__(domain, lookback, horizon, **settings)
        self.ode = GraphODE(domain, self.hidden, self.coupling)

    def encoder(self) -> Layer:
        return self.ode
