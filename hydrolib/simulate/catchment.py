"""From weather to runoff: a snow pack, a soil store, and a quick and a slow reservoir."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from hydrolib.simulate.weather import Weather


@dataclass(frozen=True)
class Catchment:
    """Round values of the usual size; none is fitted to a record."""

    melt_rate: float = 3.0  # mm per day and degree above freezing
    soil_capacity: float = 200.0  # mm
    wetness_power: float = 2.5  # how sharply a wet soil sheds more rain
    quick_share: float = 0.55
    quick_days: float = 4.0
    slow_days: float = 70.0


class WaterBalance(NamedTuple):
    """(time, node) arrays: fluxes in mm/day, and stores in mm at the end of each step.

    `runoff` is `surface_flow`, which arrives in the step that sheds it, plus `subsurface_flow`,
    the rest of the quick reservoir's, plus the slow reservoir's `groundwater_flow`.
    """

    runoff: np.ndarray
    evaporation: np.ndarray
    snow: np.ndarray
    soil: np.ndarray
    groundwater: np.ndarray
    surface_flow: np.ndarray
    subsurface_flow: np.ndarray
    groundwater_flow: np.ndarray


def linear_reservoir(inflow: np.ndarray, steps: float) -> np.ndarray:
    """Outflow of a store that delays water by `steps` on average; it holds `steps` × outflow."""
    return lfilter([1 / (1 + steps)], [1, -steps / (1 + steps)], inflow, axis=0)


def water_balance(weather: Weather, step: float, catchment: Catchment) -> WaterBalance:
    """Run the stores from empty, `step` days at a time."""
    falling, demand = weather.precipitation * step, weather.potential_evaporation * step
    snowfall = np.where(weather.temperature < 0, falling, 0)
    thaw = catchment.melt_rate * step * np.maximum(weather.temperature, 0)
    # The pack is a running sum that cannot fall below zero.
    unbounded = np.cumsum(snowfall - thaw, axis=0)
    snow = unbounded - np.minimum(np.minimum.accumulate(unbounded, axis=0), 0)
    liquid = np.maximum(falling - np.diff(snow, axis=0, prepend=0), 0)

    shed, evaporated, soil = (np.empty_like(falling) for _ in range(3))
    stored, capacity = np.zeros(falling.shape[1]), catchment.soil_capacity
    for t, water in enumerate(liquid):
        soaking = water * (1 - (stored / capacity) ** catchment.wetness_power)
        wetted = np.minimum(stored + soaking, capacity)
        shed[t] = np.maximum(water - (wetted - stored), 0)
        evaporated[t] = wetted * np.minimum(demand[t] / capacity, 1)
        soil[t] = stored = wetted - evaporated[t]

    quick = linear_reservoir(shed * catchment.quick_share / step, catchment.quick_days / step)
    slow = linear_reservoir(shed * (1 - catchment.quick_share) / step, catchment.slow_days / step)
    groundwater = quick * catchment.quick_days + slow * catchment.slow_days
    surface = np.minimum(shed * catchment.quick_share / (step + catchment.quick_days), quick)
    paths = surface, quick - surface, slow
    return WaterBalance(quick + slow, evaporated / step, snow, soil, groundwater, *paths)
