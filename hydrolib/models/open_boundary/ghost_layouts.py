"""Where ghost nodes go and what they are joined to (PRSOBG's §III-B)."""

from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np
import scipy.sparse
from scipy.spatial import KDTree

from hydrolib.data.domain import Domain

NEAREST_GHOSTS = 4  # the k of Variant 3, which the paper does not give


class Layout(NamedTuple):
    """`domain` has the ghosts after the real nodes, and `owner` gives the proxy of each.

    `members` and `neighbours` are (proxy, node) matrices that average over B(g) and V_nbr(g).
    """

    domain: Domain
    members: scipy.sparse.csr_array
    neighbours: scipy.sparse.csr_array
    owner: np.ndarray


def fused(domain: Domain) -> Layout:
    """Variant 1: a proxy for each boundary node, and no new node."""
    members = scipy.sparse.eye_array(domain.nodes, format="csr")[domain.boundary]
    inside = _inside(domain)
    # A boundary node without an interior neighbour stands in for one, so its difference is zero.
    alone = scipy.sparse.diags_array(1.0 * (inside.sum(axis=1) == 0))
    return Layout(domain, members, _means(inside + alone @ members), np.zeros(0, int))


def upstream(domain: Domain) -> Layout:
    """A ghost above each headwater, on an edge as long and as steep as the one below it."""
    count = len(domain.boundary)
    arcs = np.column_stack([domain.nodes + np.arange(count), domain.boundary])
    below = np.full(domain.nodes, -1)
    below[domain.arcs[:, 0]] = np.arange(len(domain.arcs))
    length, slope = (np.append(v, 1)[below[domain.boundary]] for v in (domain.length, domain.slope))
    grown = _grown(domain, count, arcs, length, slope)
    return fused(domain)._replace(domain=grown, owner=np.arange(count))


def virtual(domain: Domain) -> Layout:
    """Table IV's baseline: one node that reads all the others and sends to them all."""
    nodes = domain.nodes
    arcs = np.column_stack([np.full(nodes, nodes), np.arange(nodes)])
    everything = _means(scipy.sparse.csr_array(np.ones((1, nodes))))
    grown = _grown(domain, 1, arcs, np.ones(nodes), np.ones(nodes))
    return Layout(grown, everything, everything, np.zeros(1, int))


def mirrored(domain: Domain, nearest: int | None = None) -> Layout:
    """Variant 2: each boundary node's interior neighbours and their edges, mirrored outwards.

    Variant 3 joins each boundary node to its `nearest` ghosts instead of to its own. Either way,
    the last arcs are those from the boundary to the ghosts, and then the same ones reversed.
    """
    assert domain.positions is not None
    owner, original = _inside(domain).nonzero()
    at, normal = domain.positions[domain.boundary][owner], normals(domain)[owner]
    across = ((domain.positions[original] - at) * normal).sum(1, keepdims=True)
    ghosts = domain.positions[original] - 2 * across * normal
    joined = domain.matrix()
    among = [
        (domain.nodes + first, domain.nodes + second)
        for proxy in np.unique(owner)
        for first, second in permutations(np.flatnonzero(owner == proxy), 2)
        if joined[original[first], original[second]]
    ]
    near, ghost = domain.boundary[owner], np.arange(len(owner))
    if nearest:
        ranks = range(1, min(nearest, len(ghosts)) + 1)
        ghost = KDTree(ghosts).query(domain.positions[domain.boundary], list(ranks))[1].ravel()
        near = domain.boundary.repeat(len(ranks))
    outwards = np.column_stack([near, domain.nodes + ghost])
    arcs = np.concatenate([np.array(among, int).reshape(-1, 2), outwards, outwards[:, ::-1]])
    positions = np.concatenate([domain.positions, ghosts])
    length = np.linalg.norm(positions[arcs[:, 0]] - positions[arcs[:, 1]], axis=1)
    grown = _grown(domain, len(ghosts), arcs, length, np.zeros(len(arcs)))
    return fused(domain)._replace(domain=replace(grown, positions=positions), owner=owner)


def normals(domain: Domain) -> np.ndarray:
    """The unit normal at each boundary node: square to the line through it and its neighbours on
    the boundary, and pointing away from its other neighbours."""
    assert domain.positions is not None
    joined, found = domain.matrix(), []
    for node in domain.boundary:
        around = joined[[node]].indices
        offsets = domain.positions[around] - domain.positions[node]
        along, inwards = offsets[np.isin(around, domain.boundary)], offsets.sum(0)
        normal = np.linalg.eigh(along.T @ along).eigenvectors[:, 0] if len(along) else inwards
        found.append(normal / max(np.linalg.norm(normal), 1e-12) * (-1) ** (normal @ inwards > 0))
    return np.array(found)


def _inside(domain: Domain) -> scipy.sparse.csr_array:
    """V_nbr(b): the interior nodes that each boundary node sends to."""
    interior = scipy.sparse.diags_array(1.0 * ~np.isin(range(domain.nodes), domain.boundary))
    return scipy.sparse.csr_array(domain.matrix().T.tocsr()[domain.boundary] @ interior)


def _means(sets: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    return scipy.sparse.csr_array(scipy.sparse.diags_array(1 / sets.sum(axis=1)) @ sets)


def _grown(
    domain: Domain, ghosts: int, arcs: np.ndarray, length: np.ndarray, slope: np.ndarray
) -> Domain:
    return replace(
        domain,
        nodes=domain.nodes + ghosts,
        arcs=np.concatenate([domain.arcs, arcs]),
        length=np.concatenate([domain.length, length]),
        slope=np.concatenate([domain.slope, slope]),
    )
