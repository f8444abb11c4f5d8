"""Lag-and-route channel flow, with a known mean travel time on every reach."""

import numpy as np
from scipy.signal import lfilter

from hydrolib.data.graphs import Edges
from hydrolib.simulate.catchment import linear_reservoir

STORAGE_SHARE = 0.15  # of the travel time; it flattens peaks, and the rest is pure delay
MM_KM2_PER_DAY = 1000 / 86400  # in m³/s


def route_reach(inflow: np.ndarray, travel_steps: float) -> np.ndarray:
    """The outflow of a reach. All water leaves, on average `travel_steps` after it entered."""
    whole, fraction = divmod((1 - STORAGE_SHARE) * travel_steps, 1)
    delayed = lfilter([*[0] * int(whole), 1 - fraction, fraction], [1], inflow)
    return linear_reservoir(delayed, STORAGE_SHARE * travel_steps)


def route(local_inflow: np.ndarray, edges: Edges, travel_steps: np.ndarray) -> np.ndarray:
    """Discharge (time, node) on a tree whose nodes are listed upstream first."""
    discharge = local_inflow.T.copy()
    for (source, target), steps in sorted(zip(edges, travel_steps, strict=True)):
        discharge[target] += route_reach(discharge[source], steps)
    return discharge.T
