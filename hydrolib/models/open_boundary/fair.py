"""Our adaptation of FAIR (Luo et al., 2025)."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from hydrolib.data.domain import Domain
from hydrolib.models.open_boundary.graph_node import GraphODE
from hydrolib.models.open_boundary.layers import mlp
from hydrolib.models.open_boundary.rollout import squared_error
from hydrolib.models.open_boundary.stgnn import STGNN

STRIDE = 6  # steps between the coarse forecast's values


class FAIR(STGNN):
    """A graph ODE makes a coarse forecast of the whole horizon from the issue time. Each step of
    the backbone is then refined in the light of it: its value at that step, and its next one."""

    def __init__(self, domain: Domain, lookback: int, horizon: int, **settings: Any) -> None:
        super().__init__(domain, lookback, horizon, **settings)
        self.ode = GraphODE(domain, self.hidden, self.coupling)
        self.coarse_head = mlp(self.hidden, self.hidden, 1, depth=2)
        self.refine = mlp(self.hidden + 2, self.hidden, 1, depth=2)

    def coarse(self, issued: Tensor) -> list[Tensor]:
        """The (node × batch, 1) forecast at the first lead and every `STRIDE` after it."""
        states = [issued]
        for _ in range(math.ceil(self.horizon / STRIDE)):
            states.append(self.ode(states[-1]))
        return [self.coarse_head(state) for state in states]

    def correction(self, state: Tensor) -> Callable[[int, Tensor, Tensor, list[Tensor]], Tensor]:
        coarse = self.coarse(state)

        def correct(lead: int, state: Tensor, level: Tensor, earlier: list[Tensor]) -> Tensor:
            index, steps = divmod(lead, STRIDE)
            now, ahead = coarse[index].lerp(coarse[index + 1], steps / STRIDE), coarse[index + 1]
            gaps = torch.cat([now, ahead], 1) - level.reshape(-1, 1)
            return level + self.refine(torch.cat([state, gaps], 1)).view_as(level)

        return correct

    def own_losses(self, issued: Tensor, history: Tensor, target: Tensor) -> dict[str, Tensor]:
        wanted = target[:, ::STRIDE].permute(1, 2, 0)
        coarse = torch.stack(self.coarse(issued)[: len(wanted)])
        return {"coarse": squared_error(coarse.view_as(wanted), wanted)}
