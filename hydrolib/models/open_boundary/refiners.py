"""PRSOBG's global physics refiners (§III-D). The paper's σ is taken as tanh.

Each makes, once a pass, a function from this step's state and the last one's to the refined state.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from hydrolib.data.domain import Domain
from hydrolib.models.open_boundary.layers import Linear, addmm, tanh
from hydrolib.models.open_boundary.operators import Operator, gcn_matrix
from hydrolib.models.open_boundary.pcg import PCG
from hydrolib.models.open_boundary.rollout import Layer, Update

DAMPING = 0.01  # μ, which the paper calls small
FAINT = 0.1  # the start of the mesh refiners' memory and propagation terms


def _logarithms(values: Sequence[float]) -> nn.Parameter:
    """Scales that must stay positive are learned as logarithms."""
    return nn.Parameter(torch.tensor([math.log(value) for value in values]))


class _Advection(nn.Module):
    """D1 is the upwind difference over length, and D2 the same times the slope in m/km."""

    def __init__(self, domain: Domain, coupling: float, step: float, gravity: float) -> None:
        super().__init__()
        weights = domain.weights(coupling)
        self.d1 = Operator(domain.upwind(weights))
        self.d2 = Operator(domain.upwind(weights * domain.slope))
        self.log_scales = _logarithms([step, gravity])


class RiverExplicit(_Advection):
    """h − Δt σ(h ⊙ D1 h W1 + ĝ D2 h W2)."""

    def __init__(
        self, domain: Domain, hidden: int, coupling: float, step: float = 1.0, gravity: float = 1.0
    ) -> None:
        super().__init__(domain, coupling, step, gravity)
        self.w1, self.w2 = (Linear(hidden, hidden, bias=False) for _ in range(2))

    def forward(self) -> Update:
        step, gravity = self.log_scales.exp()
        back, on_slope = -step, gravity * self.w2.weight.T

        def refine(state: Tensor, previous: Tensor) -> Tensor:
            terms = addmm(state * self.w1(self.d1(state)), self.d2(state), on_slope)
            return torch.addcmul(state, back, tanh(terms))

        return refine


class RiverConvexified(_Advection):
    """Minimises ‖A h − b‖² + λ hᵀL h + μ ‖h − h̃‖², where A = I + Δt diag(h̃) D1."""

    def __init__(
        self,
        domain: Domain,
        hidden: int,
        coupling: float,
        step: float = 1.0,
        gravity: float = 1.0,
        smoothing: float = 1.0,
        iterations: int = 2,
    ) -> None:
        super().__init__(domain, coupling, step, gravity)
        laplacian = domain.laplacian(domain.weights(coupling))
        self.laplacian, self.log_smoothing = Operator(laplacian), _logarithms([smoothing])
        self.pcg = PCG(1 + DAMPING + smoothing * laplacian.diagonal(), iterations)

    def system(self, state: Tensor, scales: Sequence[Tensor]) -> tuple[Layer, Tensor]:
        """K as a function, and y − K h̃, for (node, system) values."""
        step, gravity, smoothing = scales
        speed = step * state

        def rest(transported: Tensor, x: Tensor, sign: int) -> Tensor:
            normal = transported + self.d1(speed * transported, transposed=True)
            return normal.addcmul_(smoothing, self.laplacian(x), value=sign)

        def times(x: Tensor) -> Tensor:
            return rest(torch.addcmul(x, speed, self.d1(x)), x, 1).add_(x, alpha=DAMPING)

        # b − A h̃: the two h̃ cancel, and so do the two damping terms.
        misfit = (self.d2(state) * -(step * gravity)).addcmul_(speed, self.d1(state), value=-1)
        return times, rest(misfit, state, -1)

    def scales(self) -> Sequence[Tensor]:
        """Δt, ĝ and λ."""
        return torch.cat([self.log_scales, self.log_smoothing]).exp().unbind()

    def forward(self) -> Update:
        scales, solve = self.scales(), self.pcg()

        def refine(state: Tensor, previous: Tensor) -> Tensor:
            by_node = state.view(self.d1.shape[0], -1)
            return solve(*self.system(by_node, scales), by_node).view_as(state)

        return refine


class _Waves(nn.Module):
    """a0 σ(A h W0) + a1 σ(A h_prev W1), which starts close to the state itself."""

    def __init__(self, domain: Domain, hidden: int, coupling: float) -> None:
        super().__init__()
        self.adjacency = Operator(gcn_matrix(domain, coupling))
        self.laplacian = Operator(domain.laplacian(domain.weights(coupling)))
        self.w0, self.w1 = nn.Parameter(torch.eye(hidden)), Linear(hidden, hidden, bias=False)
        self.a0, self.a1 = nn.Parameter(torch.tensor(1.0)), nn.Parameter(torch.tensor(FAINT))

    def memory(self, state: Tensor, previous: Tensor) -> Tensor:
        """The two terms."""
        now = self.a0 * tanh(self.adjacency(state) @ self.w0)
        return now.addcmul_(self.a1, tanh(self.w1(self.adjacency(previous))))


class MeshExplicit(_Waves):
    """Adds γ σ(L h WΔ)."""

    def __init__(self, domain: Domain, hidden: int, coupling: float) -> None:
        super().__init__(domain, hidden, coupling)
        self.w_delta = Linear(hidden, hidden, bias=False)
        self.gamma = nn.Parameter(torch.tensor(FAINT))

    def forward(self) -> Update:
        return lambda state, previous: self.memory(state, previous).addcmul_(
            self.gamma, tanh(self.w_delta(self.laplacian(state)))
        )


class MeshConvexified(_Waves):
    """Solves (I + β L) h = the two terms."""

    def __init__(
        self,
        domain: Domain,
        hidden: int,
        coupling: float,
        smoothing: float = FAINT,
        iterations: int = 2,
    ) -> None:
        super().__init__(domain, hidden, coupling)
        self.log_smoothing = _logarithms([smoothing])
        degree = domain.laplacian(domain.weights(coupling)).diagonal()
        self.pcg = PCG(1 + smoothing * degree, iterations)

    def times(self, x: Tensor) -> Tensor:
        """K x."""
        return torch.addcmul(x, self.log_smoothing.exp(), self.laplacian(x))

    def forward(self) -> Update:
        solve, nodes = self.pcg(), self.laplacian.shape[0]

        def refine(state: Tensor, previous: Tensor) -> Tensor:
            start, wanted = state.view(nodes, -1), self.memory(state, previous).view(nodes, -1)
            return solve(self.times, wanted - self.times(start), start).view_as(state)

        return refine
