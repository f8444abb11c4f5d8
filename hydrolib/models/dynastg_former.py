"""DynaSTG-Former, of Li et al. (2025), doi:10.3390/hydrology12120322."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from hydrolib.data.graphs import Edges
from hydrolib.data.moments import moments
from hydrolib.data.problem import TrainingSet
from hydrolib.errors import HydrolibError
from hydrolib.models.base import GraphForecaster, zeroed
from hydrolib.models.dynamic_graph import CHANNELS, DynamicGraph, gcn_normalised
from hydrolib.models.transformer import Transformer, self_attention

HEADS, DROPOUT = 2, 0.3


class PatchAttention(nn.Module):
    """One scale of the LTPE branch (Eqs. 13-15), at the last step: the only one that is read.

    Patches are counted back from the newest step, so that it is the oldest that a remainder drops.
    Stretching them back to the window's length leaves the last patch's value at the last step.
    """

    def __init__(self, hidden: int, kernel: int) -> None:
        super().__init__()
        self.kernel = kernel
        self.convolution = nn.Linear(kernel * hidden, hidden)  # its stride is its kernel
        self.attention = nn.MultiheadAttention(hidden, HEADS, batch_first=True)

    def forward(self, tokens: Tensor) -> Tensor:
        batch, steps, hidden = tokens.shape
        patches = tokens[:, steps % self.kernel :].reshape(batch, -1, self.kernel * hidden)
        return self_attention(self.attention, self.convolution(patches), last_only=True)[:, 0]


class DynaSTGFormer(GraphForecaster):
    """Two graph convolutions adjust each gauge's window. A Transformer and the LTPE branch then
    predict one step at all gauges, and the window rolls on (Eq. 16) under the issue time's graph.

    The graphs are of the input window or, if `expanding`, of the whole record so far. Without
    `channels` there is no graph module, and without `kernels` no LTPE branch; without both this is
    the Transformer baseline, iterated. With `skip`, which is ours, a step is a change from the
    last value. Other `graph` settings are `DynamicGraph`'s.
    """

    def __init__(
        self,
        nodes: int,
        lookback: int,
        horizon: int,
        edges: Edges = (),
        hidden: int = 64,
        channels: Sequence[str] = CHANNELS,
        kernels: Sequence[int] = (3, 5, 7),
        expanding: bool = False,
        skip: bool = False,
        **graph: Any,
    ) -> None:
        super().__init__(nodes, lookback, horizon)
        if not all(1 <= kernel <= lookback for kernel in kernels):
            raise HydrolibError(f"Kernels {tuple(kernels)} do not fit a lookback of {lookback}.")
        self.reads_record = expanding
        self.transformer = Transformer(nodes, lookback, 1, hidden, heads=HEADS)
        self.skip = skip
        if skip:
            zeroed(self.transformer.head)
        self.local = nn.ModuleList(PatchAttention(hidden, kernel) for kernel in kernels)
        self.graph = DynamicGraph(nodes, edges, channels, **graph) if channels else None
        if channels:
            self.first = nn.Linear(lookback, hidden, bias=False)
            self.second = nn.Linear(hidden, hidden, bias=False)
            self.to_window = nn.Linear(hidden, lookback)

    @classmethod
    def build(cls, train: TrainingSet, edges: Edges | None = None, **settings: Any) -> Self:
        return super().build(train, edges, no_flow=train.scaler.no_flow.tolist(), **settings)

    def forward(self, history: Tensor, record: Tensor | None = None) -> Tensor:
        """`record` is the `moments` of all steps through the last of `history`."""
        if self.reads_record and record is None:
            raise HydrolibError("An expanding graph needs the moments of the record so far.")
        if self.graph:
            adjacency = gcn_normalised(self.graph(moments(history) if record is None else record))
        for _ in range(self.horizon):
            window = history[:, -self.lookback :]
            step = self._next(window + self._spatial(window, adjacency) if self.graph else window)
            step = window[:, -1] + step if self.skip else step
            history = torch.cat([history, step[:, None]], 1)
        return history[:, -self.horizon :]

    def _spatial(self, window: Tensor, adjacency: Tensor) -> Tensor:
        """Eqs. 6-8, with each gauge's window as its features, mapped back to the window's shape."""
        hidden = nn.functional.dropout(
            self.first(adjacency @ window.mT).relu(), DROPOUT, self.training
        )
        # Nothing bends between the second layer and the map back, so they are one matrix.
        mixed = adjacency @ (hidden @ (self.to_window.weight @ self.second.weight).T)
        return (mixed + self.to_window.bias).mT

    def _next(self, window: Tensor) -> Tensor:
        tokens = self.transformer.embed(window)
        state = self.transformer.last_state(tokens)
        for scale in self.local:
            state = state + scale(tokens) / len(self.local)
        return self.transformer.head(state)
