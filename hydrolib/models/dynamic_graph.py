"""DynaSTG-Former's graph constructor (Eqs. 1-5): three graphs, fused into one for each sample."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from hydrolib.data.graphs import Edges
from hydrolib.errors import HydrolibError
from hydrolib.models.base import edge_index

CHANNELS = ("pearson", "cosine", "static")


def undirected(edges: Edges, nodes: int) -> Tensor:
    """The symmetric 0/1 adjacency of some edges."""
    adjacency, (source, target) = torch.zeros(nodes, nodes), edge_index(edges)
    adjacency[source, target] = adjacency[target, source] = 1
    return adjacency


def gcn_normalised(adjacency: Tensor) -> Tensor:
    """D^-½ A D^-½ for weights (..., target, source), as `GCNConv` has it: a node that lacks a loop
    gets one of weight 1."""
    looped = adjacency + torch.diag_embed(adjacency.diagonal(dim1=-2, dim2=-1) == 0)
    scale = looped.sum(-1).rsqrt()
    return looped * scale[..., None] * scale[..., None, :]


def similarity(moments: Tensor, origin: Tensor) -> Tensor:
    """The cosine between each two gauges' series, measured from `origin` (batch, node).

    From their means it is Pearson's correlation. A series that never leaves its origin has 0.
    """
    products, sums, count = moments[:, :-1, :-1], moments[:, -1, :-1], moments[:, -1:, -1]
    cross = (sums - count * origin / 2)[..., None] * origin[:, None]
    gram = products - cross - cross.mT
    squares = gram.diagonal(dim1=1, dim2=2)
    scale = torch.where(squares > 1e-12 * products.diagonal(dim1=1, dim2=2), squares.rsqrt(), 0)
    return gram * scale[..., None] * scale[:, None]


class DynamicGraph(nn.Module):
    """Fuses some of `CHANNELS`, and drops weak edges.

    An edge is weak under `threshold` times what the dynamic channels would give it if all gauges
    were equally alike. So taking out a channel does not also thin the graph.

    Eq. 3 divides a row by its sum, which for signed correlations can be zero. We divide by the sum
    of sizes, which is the same where none is negative. `no_flow` is each gauge's standardised value
    at zero flow: cosines are of flows, since those of standardised series are Pearson's again.
    `order` hands each gauge another's edges, as a control.
    """

    static: Tensor
    no_flow: Tensor
    order: Tensor

    def __init__(
        self,
        nodes: int,
        edges: Edges = (),
        channels: Sequence[str] = CHANNELS,
        threshold: float = 0.5,
        no_flow: Sequence[float] | None = None,
        order: Sequence[int] | None = None,
    ) -> None:
        super().__init__()
        if not channels or set(channels) - set(CHANNELS) or threshold < 0:
            raise HydrolibError(f"A graph needs channels among {CHANNELS}, and a threshold ≥ 0.")
        self.channels, self.threshold = tuple(channels), threshold / nodes
        self.logits = nn.Parameter(torch.zeros(len(channels)))
        self.register_buffer("static", undirected(edges, nodes))
        self.register_buffer("no_flow", torch.tensor(no_flow or [0.0] * nodes))
        self.register_buffer("order", torch.tensor(order or range(nodes)))

    def raw(self, channel: str, moments: Tensor) -> Tensor:
        """One graph (batch, target, source) before it is normalised."""
        if channel == "static":
            return self.static.expand(len(moments), -1, -1)
        mean = moments[:, -1, :-1] / moments[:, -1:, -1]
        origin = mean if channel == "pearson" else self.no_flow.expand_as(mean)
        return similarity(moments, origin).to(self.logits.dtype)

    def forward(self, moments: Tensor) -> Tensor:
        """The fused and thinned graph (batch, target, source), from `data.moments`."""
        graphs = torch.stack([self.raw(channel, moments) for channel in self.channels])
        graphs = graphs / (graphs.abs().sum(-1, keepdim=True) + 1e-8)
        weights = self.logits.softmax(0)
        fused = torch.tensordot(weights, graphs, 1)[:, self.order][..., self.order]
        dynamic = sum(w for w, name in zip(weights, self.channels, strict=True) if name != "static")
        return fused * (fused > self.threshold * dynamic)
