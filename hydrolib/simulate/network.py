"""Random river trees."""

import numpy as np
import pandas as pd

from hydrolib.errors import HydrolibError

KM_PER_DEGREE = 111.2


def random_network(
    nodes: int,
    *,
    branching: float = 0.3,
    sources: int | None = None,
    scale: float = 1.0,
    seed: int = 0,
) -> pd.DataFrame:
    """A station table for a tree that drains roughly east; `branching=0` gives a chain.

    `sources`, if given, is the exact number of headwaters. `scale` multiplies all lengths.
    `local_area` (km²) drains straight to the gauge. `travel_time` (days) is to the next gauge: the
    distance at a speed that differs from reach to reach.
    """
    rng = np.random.default_rng(seed)
    # Grown upstream from the outlet, node 0. Each node extends the last one or starts a branch.
    parent = np.arange(nodes) - 1
    if sources is None:
        forks = np.flatnonzero(rng.random(nodes) < branching)
        forks = forks[forks > 1]
        parent[forks] = rng.integers(forks - 1)
    elif 0 < sources < nodes:
        forks = np.sort(rng.choice(np.arange(2, nodes), sources - 1, replace=False))
        for fork in forks:  # onto a node that is fed already, so that it adds one headwater
            parent[fork] = rng.choice(np.unique(parent[1:fork]))
    else:
        raise HydrolibError(f"A tree of {nodes} gauges cannot have {sources} headwaters.")
    length = scale * rng.uniform(50, 170, nodes)
    turn = rng.normal(0, 0.25, nodes)
    turn[forks] = rng.choice([-0.9, 0.9], len(forks))
    heading, place = np.zeros(nodes), np.zeros((nodes, 2))
    for node in range(1, nodes):
        heading[node] = 0.6 * heading[parent[node]] + turn[node]
        direction = np.array([-np.cos(heading[node]), np.sin(heading[node])])
        place[node] = place[parent[node]] + length[node] * direction
    is_source = ~np.isin(np.arange(nodes), parent)
    ids = [f"g{nodes - node:02d}" for node in range(nodes)]
    return pd.DataFrame(
        {
            "name": [name.upper() for name in ids],
            "lon": place[:, 0] / KM_PER_DEGREE,
            "lat": place[:, 1] / KM_PER_DEGREE,
            "local_area": scale**2 * rng.uniform(1500, 5000, nodes) * np.where(is_source, 3, 1),
            "travel_time": length / rng.uniform(40, 130, nodes),
            "downstream": [ids[below] if below >= 0 else None for below in parent],
        },
        index=ids,
    )
