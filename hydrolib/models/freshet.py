"""Freshet, this book's own forecaster: one small network that predicts each gauge's change."""

from typing import Any, Self

import torch
from torch import Tensor, nn

from hydrolib.data.graphs import Edges
from hydrolib.data.problem import TrainingSet
from hydrolib.models.base import Forecaster, edge_index, zeroed
from hydrolib.models.changes import Changes

#: The quantiles that it forecasts: a 90% interval and the median.
QUANTILES = (0.05, 0.5, 0.95)
ROWS_A_PASS = 2**13  # windows × gauges; more would fall out of the processor's cache


class Block(nn.Module):
    """Gauges write to a few shared `slots` and read from them, and then each thinks for itself.

    So any gauge can hear any other, at a cost that is linear in their number.
    """

    def __init__(self, nodes: int, hidden: int, slots: int) -> None:
        super().__init__()
        self.write = nn.Parameter(0.3 * torch.randn(slots, nodes))
        self.read = nn.Parameter(0.3 * torch.randn(nodes, slots))
        self.all_slots = nn.Linear(hidden, hidden, bias=False)
        self.each_slot = nn.Parameter(torch.zeros(slots, hidden, hidden))
        self.own = nn.Sequential(
            nn.SiLU(), nn.Linear(hidden, hidden), nn.SiLU(), nn.Linear(hidden, hidden)
        )

    def forward(self, state: Tensor) -> Tensor:
        slots, nodes = self.write.shape
        if slots:
            written = self.write @ nn.functional.silu(state).flatten(1)
            maps = self.all_slots.weight.T + 0.5 * self.each_slot
            held = (written.view(slots, *state.shape[1:]) @ maps).flatten(1)
            gain = 5 / (nodes * slots) ** 0.5
            state = state.flatten(1).addmm(self.read, held, alpha=gain).view_as(state)
        return state + self.own(state)


class Freshet(Forecaster):
    """A residual network that all gauges share, on their `Changes`. It starts as persistence.

    A gauge also sees the features of its neighbours along `edges`; with no edges and no `slots`
    it sees only itself. The loss is the pinball loss of `QUANTILES`, which for the median is the
    absolute error; `squared` swaps that for the squared error.
    """

    reads_time = True
    edges: Tensor
    shares: Tensor

    def __init__(
        self,
        changes: Changes,
        edges: Edges = (),
        hidden: int = 32,
        blocks: int = 3,
        slots: int = 16,
        squared: bool = False,
    ) -> None:
        usual = changes.climatology
        super().__init__(usual.nodes, usual.lookback, usual.horizon)
        self.changes, self.squared = changes, squared
        self.rows_a_pass = max(1, ROWS_A_PASS // self.nodes)
        self.embed = nn.Linear(3 * changes.count, hidden)
        self.gauges = nn.Parameter(torch.zeros(self.nodes, 1, hidden))
        self.blocks = nn.Sequential(*(Block(self.nodes, hidden, slots) for _ in range(blocks)))
        self.head = zeroed(nn.Linear(hidden, len(QUANTILES) * self.horizon))
        self.own_head = nn.Parameter(torch.zeros(self.nodes, hidden, self.horizon))

        # A gauge hears those above it in proportion to their flow, and likewise those below.
        source, target = edge_index(edges)
        source, target = torch.cat([source, target]), torch.cat([target, source + self.nodes])
        flow = changes.worth(changes.centre).flatten()[source]
        total = torch.zeros(2 * self.nodes).index_add_(0, target, flow)
        self.register_buffer("edges", torch.stack([source, target]))
        self.register_buffer("shares", (flow / total[target])[:, None, None])

    @classmethod
    def build(
        cls, train: TrainingSet, edges: Edges | None = None, season: bool = True, **settings: Any
    ) -> Self:
        """`edges` default to the data set's links."""
        return cls(Changes(train, season), train.links if edges is None else edges, **settings)

    def forward(self, history: Tensor, days: Tensor) -> Tensor:
        features, last, scale = self.changes(history, days)
        return self.changes.standardised(last + scale * self._network(features)[0], history)

    def quantiles(self, history: Tensor, days: Tensor) -> Tensor:
        """Standardised `QUANTILES`, (batch, quantile, lead, node)."""
        features, last, scale = self.changes(history, days)
        median, below, above = self._network(features)
        forecast = last + scale * torch.stack([median - below, median, median + above])
        return self.changes.standardised(forecast, history).transpose(0, 1)

    def loss_terms(self, history: Tensor, target: Tensor, *known: Tensor) -> dict[str, Tensor]:
        changes = self.changes
        features, last, scale = changes(history, *known)
        wanted = (changes.bend(target).permute(2, 0, 1) - last) / scale
        # The square root is halfway between counting all errors alike and counting them in flow.
        weight = scale * changes.worth(last).sqrt() * ~wanted.isnan()
        weight = weight / (changes.usual * changes.worth(changes.centre).sqrt()).mean()
        median, below, above = self._network(features)
        error = wanted.nan_to_num() - median
        data = (weight * error).square() if self.squared else weight * error.abs()
        error, (low, _, high) = error.detach(), QUANTILES
        tails = _pinball(error + below, low) + _pinball(error - above, high)
        return {"data": data.mean(), "interval": (weight * tails).mean()}

    def _network(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The median change, and the widths below and above it: each (node, batch, lead)."""
        source, target = self.edges
        heard = features.new_zeros(2 * self.nodes, *features.shape[1:])
        heard.index_add_(0, target, features[source] * self.shares)
        state = self.blocks(self.embed(torch.cat([features, *heard.chunk(2)], -1)) + self.gauges)
        median, *widths = self.head(state).chunk(3, -1)
        below, above = (nn.functional.softplus(width + 2) for width in widths)
        return median.baddbmm(state, self.own_head, alpha=0.3), below, above


def _pinball(error: Tensor, quantile: float) -> Tensor:
    return quantile * error + (-error).relu()
