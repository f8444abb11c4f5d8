"""A graph with an open boundary: a river, entered at its headwaters, or a mesh, open to the sea."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse
import xarray as xr

from hydrolib.data.graphs import Edges
from hydrolib.data.model import edge_lengths


@dataclass(frozen=True, eq=False)
class Domain:
    """`arcs` are (arc, 2) sources and targets; a mesh has each edge both ways.

    `length` is relative to the median edge's, and so are a mesh's `positions`. `slope` is in m/km.
    """

    nodes: int
    arcs: np.ndarray
    length: np.ndarray
    slope: np.ndarray
    boundary: np.ndarray
    positions: np.ndarray | None = None
    depth: np.ndarray | None = None

    @classmethod
    def river(
        cls, nodes: int, edges: Edges, km: np.ndarray | None = None, drop: np.ndarray | None = None
    ) -> Self:
        """The boundary is every node that no edge enters. `drop` is in metres.

        An unknown length or slope is the median of the known ones, or 1 if none is known.
        """
        arcs, unknown = np.array(edges, int).reshape(-1, 2), np.full(len(edges), np.nan)
        km = _filled(unknown if km is None else np.where(km > 0, km, np.nan))
        slope = _filled(unknown if drop is None else drop / km)
        return cls(nodes, arcs, km / _median(km), slope, np.setdiff1d(range(nodes), arcs[:, 1]))

    @classmethod
    def mesh(
        cls, positions: np.ndarray, edges: Edges, boundary: np.ndarray, depth: np.ndarray
    ) -> Self:
        """`positions` are (node, 2) in a plane, and `boundary` lists the open-boundary nodes."""
        one_way = np.array(edges, int).reshape(-1, 2)
        arcs = np.concatenate([one_way, one_way[:, ::-1]])
        length = np.linalg.norm(positions[arcs[:, 0]] - positions[arcs[:, 1]], axis=1)
        unit, level = _median(length), np.zeros(len(arcs))
        return cls(len(positions), arcs, length / unit, level, boundary, positions / unit, depth)

    @classmethod
    def of(cls, series: xr.DataArray, links: Edges, edges: Edges | None = None) -> Self:
        """The domain that the coordinates of `series` describe.

        `edges` replace the `links`. If they are as many, each keeps its link's length and slope,
        so that a shuffled or reversed graph differs only in what it joins.
        """
        edges = links if edges is None else edges
        if "open_boundary" in series.coords:
            positions = np.column_stack([series["x"], series["y"]])
            boundary = np.flatnonzero(series["open_boundary"].values)
            return cls.mesh(positions, edges, boundary, series["depth"].values)
        measured, drop = links if len(edges) == len(links) else edges, None
        if "gauge_zero" in series.coords:
            drop = -np.diff(series["gauge_zero"].values[np.array(measured, int).reshape(-1, 2)])[
                :, 0
            ]
        return cls.river(series.sizes["node"], edges, edge_lengths(series, measured), drop)

    @property
    def is_mesh(self) -> bool:
        """Whether edges have no direction."""
        return self.positions is not None

    def weights(self, coupling: float) -> np.ndarray:
        """Inverse lengths: `coupling` for the median arc, and at most 1, a node's own weight."""
        return coupling / np.maximum(self.length, coupling)

    def matrix(self, weights: np.ndarray | float = 1.0) -> scipy.sparse.csr_array:
        """The adjacency matrix, with a row for each target."""
        source, target = self.arcs.T
        values = np.broadcast_to(weights, source.shape)
        return scipy.sparse.csr_array((values, (target, source)), shape=(self.nodes, self.nodes))

    def upwind(self, weights: np.ndarray) -> scipy.sparse.csr_array:
        """A node's value less each source's, weighted and summed; on a mesh, the Laplacian."""
        return _differences(self.matrix(weights))

    def laplacian(self, weights: np.ndarray) -> scipy.sparse.csr_array:
        """The symmetric Laplacian, whichever way the arcs run."""
        matrix = self.matrix(weights)
        return _differences(matrix if self.is_mesh else matrix + matrix.T)

    def hops(self) -> np.ndarray:
        """How far inside each node is: on a river from its farthest headwater, as the paper's
        Figure 1 counts; on a mesh from the nearest boundary node."""
        if self.is_mesh:
            return scipy.sparse.csgraph.dijkstra(
                self.matrix(), indices=self.boundary, min_only=True
            ).astype(int)
        hops = np.zeros(self.nodes, int)
        for source, target in sorted(self.arcs.tolist()):  # nodes are listed upstream first
            hops[target] = max(hops[target], hops[source] + 1)
        return hops


def _differences(matrix: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    return scipy.sparse.csr_array(scipy.sparse.diags_array(matrix.sum(axis=1)) - matrix)


def _median(values: np.ndarray) -> float:
    return float(np.nanmedian(values)) if np.isfinite(values).any() else 1.0


def _filled(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), _median(values), values)
