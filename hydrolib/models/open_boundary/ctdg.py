"""Our adaptation of a continuous-time dynamic graph network. The paper names only the family."""

from typing import Any

import torch
from torch import Tensor

from hydrolib.data.domain import Domain
from hydrolib.models.open_boundary.layers import Linear, addmm, tanh
from hydrolib.models.open_boundary.operators import Operator
from hydrolib.models.open_boundary.rollout import Rollout, Update

EULER_STEPS, STEP, LEAK = 2, 0.25, 0.5


class CTDG(Rollout):
    """After CTAN (Gravina et al., 2024). Each reading x is an event that drives a node's memory
    along an ODE. Its own matrix is antisymmetric, so what it and its neighbours hold fades slowly:
    dh/ds = tanh((W − Wᵀ − γI) h + V Σ w h_neighbour + U x + b)."""

    def __init__(self, domain: Domain, lookback: int, horizon: int, **settings: Any) -> None:
        super().__init__(domain, lookback, horizon, **settings)
        self.neighbours = Operator(domain.matrix(domain.weights(self.coupling)))
        self.own = Linear(self.hidden, self.hidden, bias=False)
        self.message = Linear(self.hidden, self.hidden)

    def recurrence(self) -> Update:
        own = self.own.weight
        rotation = own - own.T - LEAK * torch.eye(self.hidden).to(own)

        def update(event: Tensor, state: Tensor) -> Tensor:
            for _ in range(EULER_STEPS):
                rate = tanh(addmm(event + self.message(self.neighbours(state)), state, rotation))
                state = state.add(rate, alpha=STEP)
            return state

        return update
