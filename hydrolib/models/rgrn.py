"""RGrN, the recurrent graph network of Jia et al. (2020), arXiv:2009.12575."""

from collections.abc import Mapping

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor, nn

from hydrolib.errors import HydrolibError
from hydrolib.models.graph_lstm import graph_lstm
from hydrolib.models.segments import SegmentModel, along_features, lstm_weights


def affinity(distances: Mapping[tuple[int, int], float], nodes: int) -> Tensor:
    """The adjacency (source, target) of §V-A: 1 / (1 + exp(standardised distance)) on each edge."""
    adjacency = np.zeros((nodes, nodes))
    if distances:
        km = np.array(list(distances.values()))
        adjacency[tuple(zip(*distances, strict=True))] = expit((km.mean() - km) / (km.std() or 1))
    return torch.tensor(adjacency, dtype=torch.float32)


class RGrN(SegmentModel):
    """One LSTM for all segments, whose cell also takes in what upstream segments transfer:

        q = tanh(W_q h + b_q),    c_i(t) = f ⊗ (c_i(t-1) + Σ_j A_ji q_j(t-delay)) + g ⊗ c̄.

    Without an `adjacency` it is the paper's RNN. `decoder` and `similarity` serve only the two
    losses that make it PGRGrN. The transfer starts at zero, so a new RGrN equals its seed's RNN.
    """

    adjacency: Tensor
    delay: Tensor

    def __init__(
        self,
        features: int,
        adjacency: Tensor | None = None,
        hidden: int = 20,
        delay: int = 1,
        intermediates: int = 7,
    ) -> None:
        super().__init__(hidden)
        if delay < 1:
            raise HydrolibError(f"The delay must be one step or more, not {delay}.")
        self.linked = adjacency is not None
        self.gates = lstm_weights(features=features, hidden=hidden)
        self.transfer = nn.Linear(hidden, hidden)
        self.decoder = nn.Linear(hidden, intermediates)
        self.similarity = nn.Linear(hidden, hidden, bias=False)
        for parameter in (*self.transfer.parameters(), self.similarity.weight):
            nn.init.zeros_(parameter)
        self.register_buffer("adjacency", torch.zeros(0, 0) if adjacency is None else adjacency)
        self.register_buffer("delay", torch.tensor(delay))

    def states(self, drivers: Tensor) -> Tensor:
        weights: Tensor = self.gates
        if self.linked:
            transfer = torch.cat([self.transfer.bias[:, None], self.transfer.weight], 1)
            weights = torch.cat([weights, nn.functional.pad(transfer, (drivers.shape[-2], 0))])
        stack = drivers.movedim(0, 2), weights, self.adjacency, self.delay
        return graph_lstm(*(part[None] for part in stack)).squeeze(0).movedim(2, 0)

    def transfer_error(self, states: Tensor, simulated: Tensor) -> Tensor:
        """Eq. 9 for each (batch, day, node): how badly q gives the `simulated` intermediates."""
        decoded = along_features(self.decoder, along_features(self.transfer, states).tanh())
        return (decoded - simulated).square().sum(-2)

    def contrast(self, states: Tensor, local: Tensor) -> Tensor:
        """Eq. 12 for each (batch, day, node): how badly a state picks out its own `local` one."""
        keys = self.similarity.weight @ local
        return -(states.mT @ keys).log_softmax(-1).diagonal(dim1=-2, dim2=-1)
