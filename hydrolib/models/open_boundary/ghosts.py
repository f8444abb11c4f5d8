"""Ghost proxies (PRSOBG's Eq. 2), their refiner (§III-C), and messages on a graph that has them."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
import scipy.sparse
import torch
from torch import Tensor, nn
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from hydrolib.data.domain import Domain
from hydrolib.errors import HydrolibError
from hydrolib.models.open_boundary import ghost_layouts as layouts
from hydrolib.models.open_boundary.layers import mlp
from hydrolib.models.open_boundary.operators import Operator, gcn_matrix, sparse_product
from hydrolib.models.open_boundary.rollout import Layer

Kind = Literal["upstream", "virtual", "implicit", "mirror", "learnable"]
LAYOUTS: dict[str, Callable[[Domain], layouts.Layout]] = {
    "upstream": layouts.upstream,
    "virtual": layouts.virtual,
    "implicit": layouts.fused,
    "mirror": layouts.mirrored,
    "learnable": partial(layouts.mirrored, nearest=layouts.NEAREST_GHOSTS),
}
GAP = 0.01  # Variant 3's ε, in median edge lengths


class BoundaryRefiner(nn.Module):
    """Moves a ghost towards α·boundary + β·neighbour, which starts as a straight line outwards."""

    def __init__(self) -> None:
        super().__init__()
        self.robin = nn.Parameter(torch.tensor([2.0, -1.0]))
        self.log_weights = nn.Parameter(torch.zeros(4))  # λ of the residual, ghost, b and n

    def coefficients(self) -> tuple[Tensor, Tensor, Tensor]:
        """The closed form, as weights on the ghost, the boundary, and boundary less neighbour."""
        (alpha, beta), (residual, ghost, boundary, neighbour) = (
            self.robin,
            (-self.log_weights).exp(),
        )
        pull = ghost / (residual + ghost + alpha**2 * boundary + beta**2 * neighbour)
        return 1 - pull, pull * (alpha + beta), -pull * beta


class LearnedCoupling(nn.Module):
    """Variant 3's graph convolution, whose arcs between boundary and ghosts are gated."""

    arcs: Tensor
    fixed: Tensor
    geometry: Tensor
    order: Tensor
    starts: Tensor

    def __init__(self, domain: Domain, real: int, coupling: float) -> None:
        super().__init__()
        assert domain.positions is not None
        self.coupling = coupling
        gated = int(((domain.arcs < real).sum(1) == 1).sum())
        near, ghost = domain.arcs[-gated : -gated // 2].T
        geometry = np.c_[
            domain.positions[ghost] - domain.positions[near], domain.length[-gated // 2 :]
        ]
        arcs = np.concatenate([np.arange(domain.nodes).repeat(2).reshape(-1, 2), domain.arcs]).T
        order = arcs[1].argsort(kind="stable")
        buffers = {
            "arcs": arcs,
            "fixed": np.r_[np.ones(domain.nodes), domain.weights(coupling)[:-gated]],
            "geometry": geometry,
            "order": order,
            "starts": arcs[1][order].searchsorted(range(domain.nodes)),
        }
        for name, values in buffers.items():
            dtype = torch.long if values.dtype.kind == "i" else torch.get_default_dtype()
            self.register_buffer(name, torch.tensor(values, dtype=dtype), persistent=False)
        self.gates = nn.ModuleList(mlp(3, 16, 1, depth=2) for _ in ("outwards", "inwards"))

    def forward(self) -> Layer:
        decay = self.coupling / (self.geometry[:, 2] + GAP)
        learned = [gate(self.geometry)[:, 0].sigmoid() * decay for gate in self.gates]
        nodes = len(self.starts)
        _, values = gcn_norm(self.arcs, torch.cat([self.fixed, *learned]), nodes, False, False)
        matrix = self.arcs[0][self.order], self.starts, values[self.order]
        return lambda state: sparse_product(*matrix, state.view(nodes, -1)).view_as(state)


class Ghosts(nn.Module):
    """Eq. 2's third input is the difference of the first two, so the MLP is given the first and
    the third: the same functions from a third fewer weights.

    A mirrored ghost adds its proxy to what it received in the layer before. If the proxy replaced
    that, no edge into a ghost would ever matter.
    """

    def __init__(
        self,
        domain: Domain,
        kind: Kind,
        hidden: int,
        coupling: float,
        refined: bool,
        width: int,
        depth: int,
    ) -> None:
        super().__init__()
        allowed = ("implicit", "mirror", "learnable") if domain.is_mesh else ("upstream", "virtual")
        if kind not in allowed:
            raise HydrolibError(
                f"There is no ghost {kind!r} here; choose from {', '.join(allowed)}."
            )
        if not len(domain.boundary):
            raise HydrolibError("Ghosts need an open boundary, and this graph has none.")
        layout = LAYOUTS[kind](domain)
        self.kind, self.real, self.domain = kind, domain.nodes, layout.domain
        self.receive = kind in ("mirror", "learnable")
        self.members = Operator(layout.members)
        self.differences = Operator(layout.members - layout.neighbours)
        self.proxy = mlp(2 * hidden, width, hidden, depth)
        self.refiner = BoundaryRefiner() if refined else None
        if kind == "implicit":
            self.place = Operator(layout.members.T)
        elif self.receive:
            proxies = scipy.sparse.eye_array(len(domain.boundary), format="csr")
            self.place = Operator(proxies[layout.owner])
        if kind == "learnable":
            self.learned = LearnedCoupling(self.domain, self.real, coupling)
        else:  # ghosts that only send need no row
            rows = self.domain.nodes if self.receive else self.real
            self.adjacency = Operator(gcn_matrix(self.domain, coupling)[:rows])

    def injection(self) -> Layer:
        """From the real nodes' states to the whole graph's."""
        weights = self.refiner.coefficients() if self.refiner else None

        def inject(state: Tensor) -> Tensor:
            boundary, difference = self.members(state), self.differences(state)
            ghost = self.proxy(torch.cat([boundary, difference], 1))
            if weights:
                ghost = (weights[0] * ghost).addcmul_(weights[1], boundary)
                ghost = ghost.addcmul_(weights[2], difference)
            if self.kind == "implicit":
                return state + self.place(ghost)
            return torch.cat([state, self.place(ghost) if self.receive else ghost])

        return inject

    def encoder(self, layers: nn.ModuleList) -> Layer:
        """The graph layers, with new proxies before each."""
        inject = self.injection()
        messages = self.learned() if self.kind == "learnable" else self.adjacency

        def encode(state: Tensor) -> Tensor:
            rows, received = len(state), None
            for layer in layers:
                whole = inject(state)
                if received is not None:
                    whole = whole + nn.functional.pad(received, (0, 0, rows, 0))
                state = layer(messages(whole))
                if self.receive:
                    state, received = state.split([rows, len(state) - rows])
            return state

        return encode
