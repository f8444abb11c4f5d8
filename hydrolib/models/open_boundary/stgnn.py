"""PRSOBG's backbone, and the graph-free GRU that it is built on."""

from typing import Any

import torch
from torch import Tensor, nn

from hydrolib.data.domain import Domain
from hydrolib.models.open_boundary.layers import Linear, addmm
from hydrolib.models.open_boundary.operators import Operator, gcn_matrix
from hydrolib.models.open_boundary.rollout import Layer, Rollout, Update


class NodeGRU(Rollout):
    """One GRU cell for all nodes, each of which sees only itself."""

    def __init__(self, domain: Domain, lookback: int, horizon: int, **settings: Any) -> None:
        super().__init__(domain, lookback, horizon, **settings)
        self.cell = nn.GRUCell(self.hidden, self.hidden)

    def recurrence(self) -> Update:
        """`nn.GRUCell`'s equations, with each gate in its own memory and no slow tanh."""
        cell, minus_one = self.cell, self.cell.bias_ih.new_tensor(-1)
        doubled = cell.bias_ih.new_tensor([1, 1, 2]).repeat_interleave(self.hidden)
        on_input, on_state = ((w.T * doubled).chunk(3, 1) for w in (cell.weight_ih, cell.weight_hh))
        (*biases, input_bias), (*others, state_bias) = (
            (b * doubled).chunk(3) for b in (cell.bias_ih, cell.bias_hh)
        )
        biases = [one + other for one, other in zip(biases, others, strict=True)]

        def update(x: Tensor, state: Tensor) -> Tensor:
            reset, keep = (
                addmm(addmm(biases[i], x, on_input[i]), state, on_state[i]).sigmoid_()
                for i in (0, 1)
            )
            recalled = addmm(state_bias, state, on_state[2])
            new = torch.addcmul(addmm(input_bias, x, on_input[2]), reset, recalled).sigmoid_()
            new = torch.add(minus_one, new, alpha=2)  # tanh(x) = 2 sigmoid(2x) - 1
            return torch.addcmul(new, keep, state - new)

        return update


class Convolutions(nn.ModuleList):
    """Graph layers: messages, a linear map, layer norm, ReLU and dropout."""

    def __init__(self, hidden: int, layers: int = 3, dropout: float = 0.0) -> None:
        super().__init__(
            nn.Sequential(
                Linear(hidden, hidden),
                nn.LayerNorm(hidden),
                nn.ReLU(inplace=True),
                *[nn.Dropout(dropout)] * bool(dropout),
            )
            for _ in range(layers)
        )

    def forward(self, state: Tensor, messages: Layer) -> Tensor:
        for layer in self:
            state = layer(messages(state))
        return state


class STGNN(NodeGRU):
    """Graph convolutions at each time feed the GRU. On a river, messages run downstream only."""

    def __init__(
        self,
        domain: Domain,
        lookback: int,
        horizon: int,
        layers: int = 3,
        dropout: float = 0.0,
        **settings: Any,
    ) -> None:
        super().__init__(domain, lookback, horizon, **settings)
        self.convolutions = Convolutions(self.hidden, layers, dropout)
        self.adjacency = Operator(gcn_matrix(domain, self.coupling))

    def encoder(self) -> Layer:
        return lambda state: self.convolutions(state, self.adjacency)
