"""Random weather with seasons, storms that last, and storms that cover several gauges."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

from hydrolib.simulate.network import KM_PER_DEGREE

STORM_KM = 250


class Weather(NamedTuple):
    """(time, node) arrays: precipitation and potential evaporation in mm/day, temperature in °C."""

    precipitation: np.ndarray
    temperature: np.ndarray
    potential_evaporation: np.ndarray


def random_weather(time: pd.DatetimeIndex, positions: np.ndarray, seed: int) -> Weather:
    """Weather at (node, 2) longitudes and latitudes. The west is higher, and so colder."""
    rng = np.random.default_rng(seed)
    step = (time[1] - time[0]) / pd.Timedelta(days=1)
    closeness = np.exp(-cdist(positions, positions) * KM_PER_DEGREE / STORM_KM)
    mixing = np.linalg.cholesky(closeness + 1e-9 * np.eye(len(positions))).T

    def anomaly(days: float) -> np.ndarray:
        memory = np.exp(-step / days)
        shocks = rng.standard_normal((len(time), len(positions))) @ mixing
        return lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks, axis=0)

    hour = time.hour.to_numpy()[:, None]
    summer = -np.cos(2 * np.pi * (time.day_of_year.to_numpy()[:, None] + hour / 24 - 20) / 365.25)
    afternoon = np.cos(2 * np.pi * (hour - 15) / 24) if step < 1 else 0
    height = (positions[:, 0].max() - positions[:, 0]) / max(np.ptp(positions[:, 0]), 1)
    temperature = 11 - 6 * height + 11 * summer + 4 * afternoon + 3 * anomaly(4)
    storminess = 0.95 * anomaly(1.2) + 0.3 * anomaly(40) + 0.2 * summer
    precipitation = 11 * np.maximum(storminess - 0.3, 0) ** 1.6
    return Weather(precipitation, temperature, 0.17 * np.maximum(temperature, 0))
