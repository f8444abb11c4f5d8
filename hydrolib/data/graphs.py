"""River graphs as tuples of (upstream, downstream) node positions."""

import graphlib
from collections.abc import Mapping, Sequence

import numpy as np

from hydrolib.errors import HydrolibError

Edges = tuple[tuple[int, int], ...]
EARTH_RADIUS_KM = 6371.0


def upstream_first(ids: Sequence[str], downstream: Mapping[str, str]) -> list[str]:
    """Order gauges so that each follows all that drain to it, one tributary at a time."""
    above: dict[str | None, list[str]] = {}
    for name in ids:
        above.setdefault(downstream.get(name), []).append(name)
    try:
        graphlib.TopologicalSorter(above).prepare()
    except graphlib.CycleError as error:
        raise HydrolibError(f"The links form a cycle: {' -> '.join(error.args[1])}.") from None
    order, waiting = [], list(above.get(None, []))
    while waiting:
        order.append(waiting.pop())
        waiting += above.get(order[-1], [])
    return order[::-1]


def great_circle_km(lon: np.ndarray, lat: np.ndarray, edges: Edges) -> np.ndarray:
    """The straight distance that each edge spans."""
    source, target = np.array(edges, int).reshape(-1, 2).T
    lon, lat = np.radians(lon), np.radians(lat)
    across = (
        np.cos(lat[source]) * np.cos(lat[target]) * np.sin((lon[target] - lon[source]) / 2) ** 2
    )
    haversine = np.sin((lat[target] - lat[source]) / 2) ** 2 + across
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(haversine))


def upstream_distances(edges: Edges, lengths: np.ndarray) -> dict[tuple[int, int], float]:
    """The river distance for every pair of nodes of which the first drains to the second."""
    below = {source: (target, km) for (source, target), km in zip(edges, lengths, strict=True)}
    distances = {}
    for source in below:
        node, total = source, 0.0
        while node in below:
            node, km = below[node]
            if (source, node) in distances:
                raise HydrolibError(f"The links form a cycle through node {node}.")
            distances[source, node] = total = total + float(km)
    return distances


def lag_prior(distance_km: np.ndarray, speed: float = 80, support: int = 7) -> np.ndarray:
    """PI-DLGNR's Eq. 7: whole days of travel at `speed` km a day, from 1 to `support`."""
    return np.clip(np.ceil(distance_km / speed), 1, support)


def infer_edges(
    lon: np.ndarray, mean_flow: np.ndarray, west_tolerance: float = 0.1, flow_ratio: float = 0.98
) -> Edges:
    """PI-DLGNR's graph (Eq. 6 and §3.2).

    Each gauge links to the first later one in the list that lies at most `west_tolerance` degrees
    to its west and carries at least `flow_ratio` of its mean flow.
    """
    eligible = np.triu(
        (lon >= lon[:, None] - west_tolerance) & (mean_flow >= flow_ratio * mean_flow[:, None]), 1
    )
    return tuple((i, int(row.argmax())) for i, row in enumerate(eligible) if row.any())


def shuffle_sources(edges: Edges, nodes: int, seed: int) -> Edges:
    """Give each edge a random wrong source, as far as there are any. In-degrees stay the same."""
    rng, true = np.random.default_rng(seed), set(edges)
    shuffled: dict[tuple[int, int], None] = {}
    for _, target in edges:
        free = [(i, target) for i in range(nodes) if i != target and (i, target) not in shuffled]
        choices = [edge for edge in free if edge not in true] or free
        shuffled[choices[rng.integers(len(choices))]] = None
    return tuple(shuffled)


def derangement(nodes: int, seed: int) -> list[int]:
    """A random order in which no node keeps its place, if there are two or more."""
    cycle = np.random.default_rng(seed).permutation(nodes)
    return np.roll(cycle, 1)[cycle.argsort()].tolist()


def relabelled(edges: Edges, nodes: int, seed: int) -> Edges:
    """The same graph, in which every node has taken another's place."""
    order = derangement(nodes, seed)
    return tuple((order[source], order[target]) for source, target in edges)


def jaccard(first: Edges, second: Edges) -> float:
    """The share of all edges that both graphs have; 1 for two empty graphs."""
    union = set(first) | set(second)
    return len(set(first) & set(second)) / len(union) if union else 1.0
