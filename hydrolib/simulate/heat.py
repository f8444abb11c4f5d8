"""Daily water temperature from an energy balance: inflows mix, then exchange heat with the sky."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hydrolib.simulate.sky import saturation_pressure

STEFAN_BOLTZMANN = 5.67e-8  # W/m²/K⁴
HEAT_CAPACITY = 4.186e6  # of water, J/m³/K
PSYCHROMETRIC = 0.066  # kPa/K
KELVIN = 273.15


@dataclass(frozen=True)
class Channel:
    """Round values of the usual size; none is fitted to a record."""

    velocity: float = 1.0  # m/s
    albedo: float = 0.1
    emissivity: float = 0.97  # of water, and of the trees that shade it
    wind_function: float = 100.0  # W/m² of evaporation for each kPa of vapour deficit
    canopy: float = 0.0  # the share of the unshaded sky that trees hide


class Sky(NamedTuple):
    """Arrays of one shape: °C, W/m², and three fractions."""

    air_temperature: np.ndarray
    solar_radiation: np.ndarray
    cloud_cover: np.ndarray
    humidity: np.ndarray
    shade: np.ndarray


def net_flux(water: np.ndarray, sky: Sky, channel: Channel) -> np.ndarray:
    """The heat that water at this temperature gains through its surface, in W/m²."""
    air, open_sky = sky.air_temperature, (1 - sky.shade) * (1 - channel.canopy)
    vapour = sky.humidity * saturation_pressure(air)
    clear = 1.24 * (10 * vapour / (air + KELVIN)) ** (1 / 7)  # Brutsaert's emissivity
    overhead = open_sky * np.minimum(clear * (1 + 0.17 * sky.cloud_cover**2), 1)
    overhead += (1 - open_sky) * channel.emissivity
    sunshine = (1 - channel.albedo) * open_sky * sky.solar_radiation
    long_wave = overhead * (air + KELVIN) ** 4 - (water + KELVIN) ** 4
    evaporation = channel.wind_function * (saturation_pressure(water) - vapour)
    convection = channel.wind_function * PSYCHROMETRIC * (water - air)
    return sunshine + channel.emissivity * STEFAN_BOLTZMANN * long_wave - evaporation - convection


def equilibrium(sky: Sky, channel: Channel) -> tuple[np.ndarray, np.ndarray]:
    """The temperature at which the net flux is zero, and the flux lost per degree above it."""
    water = sky.air_temperature
    for _ in range(5):  # Newton's method; the flux is concave, so it converges from any start
        flux = net_flux(water, sky, channel)
        exchange = (flux - net_flux(water + 0.01, sky, channel)) / 0.01
        water = water + flux / exchange
    return water, exchange


def outflow_temperature(
    inflow: np.ndarray, flow: np.ndarray, surface: float, target: np.ndarray, exchange: np.ndarray
) -> np.ndarray:
    """Water at `inflow` °C nears the equilibrium `target` while `flow` m³/s crosses `surface` m².

    It does not fall below freezing.
    """
    kept = np.exp(-exchange * surface / (HEAT_CAPACITY * flow))
    return np.maximum(target + (inflow - target) * kept, 0)
