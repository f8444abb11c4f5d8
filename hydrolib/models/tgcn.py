"""The TGCN and A3T-GCN baselines: a GRU for each gauge, fed a graph convolution of the flows."""

import torch
from torch import Tensor, nn

from hydrolib.data.graphs import Edges
from hydrolib.models.base import GraphForecaster
from hydrolib.models.dynamic_graph import gcn_normalised, undirected


class TGCN(GraphForecaster):
    """The usual form has a `GCNConv` of the input and then a linear layer, for each gate and step.

    All those convolutions mix the same series with the same graph, and nothing bends between them
    and the layer. So we mix the window once, and each gate has one matrix on (state, input, 1).
    A gauge thus sees its own flow only blended with its neighbours'; `own_flow` adds it unmixed.
    """

    adjacency: Tensor

    def __init__(
        self,
        nodes: int,
        lookback: int,
        horizon: int,
        edges: Edges = (),
        hidden: int = 64,
        own_flow: bool = False,
    ) -> None:
        super().__init__(nodes, lookback, horizon)
        self.register_buffer("adjacency", gcn_normalised(undirected(edges, nodes)))
        self.own_flow = own_flow
        weights = torch.empty(3 * hidden, hidden + 2 + own_flow).uniform_(
            -(hidden**-0.5), hidden**-0.5
        )
        self.gates = nn.Parameter(weights)  # update, reset, candidate
        self.head = nn.Linear(hidden, horizon)

    def states(self, history: Tensor) -> list[Tensor]:
        """Each step's state (hidden, batch × node); features lead so that gates are contiguous."""
        series = [history @ self.adjacency, *[history] * self.own_flow, torch.ones_like(history)]
        inputs = torch.stack(series).permute(2, 0, 1, 3).flatten(2)
        update, reset, candidate = self.gates.chunk(3)
        hidden, minus_one = len(update), inputs.new_tensor(-1)
        # tanh(x) = 2 sigmoid(2x) - 1, and a CPU's sigmoid is several times faster than its tanh.
        gates = [(rows[:, :hidden], rows[:, hidden:]) for rows in (update, reset, 2 * candidate)]

        def gate(number: int, given: Tensor, state: Tensor | None = None) -> Tensor:
            on_state, on_input = gates[number]
            total = on_input @ given
            return (total if state is None else total.addmm_(on_state, state)).sigmoid_()

        # The first step has no state to keep or reset.
        states = [(1 - gate(0, inputs[0])) * (2 * gate(2, inputs[0]) - 1)]
        for given in inputs[1:]:
            state = states[-1]
            new = torch.add(minus_one, gate(2, given, gate(1, given, state) * state), alpha=2)
            states.append(torch.lerp(new, state, gate(0, given, state)))
        return states

    def pool(self, states: list[Tensor]) -> Tensor:
        """The one state that the forecast is read from."""
        return states[-1]

    def forward(self, history: Tensor) -> Tensor:
        forecast = self.head(self.pool(self.states(history)).T)
        return forecast.unflatten(0, (-1, self.nodes)).mT


class A3TGCN(TGCN):
    """TGCN read from a weighted mean of all its states, with weights that each state earns."""

    def __init__(
        self,
        nodes: int,
        lookback: int,
        horizon: int,
        edges: Edges = (),
        hidden: int = 64,
        own_flow: bool = False,
    ) -> None:
        super().__init__(nodes, lookback, horizon, edges, hidden, own_flow)
        self.score = nn.Parameter(torch.zeros(1, hidden))
        self.step_score = nn.Parameter(
            torch.linspace(-4, 0, lookback)[:, None]
        )  # favours the newest

    def pool(self, states: list[Tensor]) -> Tensor:
        weights = (torch.cat([self.score @ state for state in states]) + self.step_score).softmax(0)
        return (torch.stack(states) * weights[:, None]).sum(0)
