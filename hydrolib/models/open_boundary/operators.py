"""Sparse operators on hidden states.

States are (node × batch, hidden) with the node leading, so that a linear layer and a graph
operator can both act on the same memory.
"""

from typing import Any

import numpy as np
import scipy.sparse
import torch
from torch import Tensor, nn
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from hydrolib.data.domain import Domain

DENSE = 40  # nodes; up to here a dense product is the faster


def sparse_product(columns: Tensor, starts: Tensor, values: Tensor, rows: Tensor) -> Tensor:
    """A CSR matrix times `rows`. A weighted embedding bag is just that, and is the faster call."""
    return nn.functional.embedding_bag(columns, rows, starts, mode="sum", per_sample_weights=values)


class Operator(nn.Module):
    """A fixed matrix over nodes. A large one is sparse, and keeps its transpose for gradients."""

    dense: Tensor | None

    def __init__(self, matrix: scipy.sparse.sparray) -> None:
        super().__init__()
        self.shape, real = matrix.shape, torch.get_default_dtype()
        dense = torch.tensor(matrix.toarray(), dtype=real) if max(self.shape) <= DENSE else None
        self.register_buffer("dense", dense, persistent=False)
        for side, rows in enumerate(map(scipy.sparse.csr_array, (matrix, matrix.T))):
            parts = {
                "columns": torch.tensor(rows.indices, dtype=torch.long),
                "starts": torch.tensor(rows.indptr[:-1], dtype=torch.long),
                "values": torch.tensor(rows.data, dtype=real),
            }
            for name, part in parts.items():
                self.register_buffer(f"{name}{side}", part, persistent=False)

    def forward(self, state: Tensor, transposed: bool = False) -> Tensor:
        nodes, dense = self.shape[not transposed], self.dense
        by_node = state if state.shape[0] == nodes else state.reshape(nodes, -1)
        if dense is None:
            product = _Product.apply(by_node, self, transposed)
        else:
            product = (dense.T if transposed else dense).mm(by_node)
        return product if by_node is state else product.view(-1, state.shape[1])

    def times(self, by_node: Tensor, transposed: bool) -> Tensor:
        """The sparse product, outside autograd."""
        columns, starts, values = (
            getattr(self, f"{name}{transposed:d}") for name in ("columns", "starts", "values")
        )
        return sparse_product(columns, starts, values, by_node.detach().contiguous())


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, state: Tensor, operator: Operator, transposed: bool) -> Tensor:
        ctx.operator, ctx.transposed = operator, transposed
        return operator.times(state, transposed)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.operator.times(gradient, not ctx.transposed), None, None


def gcn_matrix(domain: Domain, coupling: float) -> scipy.sparse.csr_array:
    """The graph convolution's matrix: self-loops added, and scaled by both ends' degrees."""
    arcs, weights = torch.from_numpy(domain.arcs.T.copy()), torch.tensor(domain.weights(coupling))
    (source, target), values = map(np.asarray, gcn_norm(arcs, weights, domain.nodes))
    return scipy.sparse.csr_array((values, (target, source)), shape=(domain.nodes,) * 2)
