"""The ST-GCN baseline: a generic graph model that knows neither direction nor delay."""

import torch
from torch import Tensor, nn
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_dense_adj, to_undirected

from hydrolib.data.graphs import Edges
from hydrolib.models.base import GraphForecaster, edge_index

FIRST_STRIDE, SECOND_STRIDE = 3, 2


class STGCN(GraphForecaster):
    """A gated temporal convolution, a graph convolution and another gated one, then a linear head.

    This is a compact form of the model: one block, whose temporal convolutions do not overlap.
    """

    stackable = True
    adjacency: Tensor

    def __init__(
        self, nodes: int, lookback: int, horizon: int, edges: Edges = (), hidden: int = 32
    ) -> None:
        super().__init__(nodes, lookback, horizon)
        index, weight = gcn_norm(to_undirected(edge_index(edges), num_nodes=nodes), num_nodes=nodes)
        adjacency = to_dense_adj(index, edge_attr=weight, max_num_nodes=nodes)[0]
        self.register_buffer("adjacency", adjacency)
        self.padding = -lookback % (FIRST_STRIDE * SECOND_STRIDE)
        steps = (lookback + self.padding) // (FIRST_STRIDE * SECOND_STRIDE)
        self.before = nn.Sequential(nn.Linear(FIRST_STRIDE, 2 * hidden), nn.GLU())
        self.spatial = nn.Linear(hidden, hidden)
        self.after = nn.Sequential(nn.Linear(SECOND_STRIDE * hidden, 2 * hidden), nn.GLU())
        self.head = nn.Linear(steps * hidden, horizon)

    def forward(self, history: Tensor) -> Tensor:
        # Nodes lead, so that the graph convolution is one matrix product.
        series = nn.functional.pad(history.permute(2, 0, 1), (self.padding, 0)).contiguous()
        state = self.before(series.unflatten(-1, (-1, FIRST_STRIDE)))
        mixed = (self.adjacency @ state.flatten(1)).view_as(state)
        state = torch.relu(state + self.spatial(mixed))
        state = self.after(state.unflatten(2, (-1, SECOND_STRIDE)).flatten(3))
        return self.head(state.flatten(2)).permute(1, 2, 0)
