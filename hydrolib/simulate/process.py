"""The process model: flow and water temperature on a real network, from its real weather.

It reads no observation of either, and its parameters are not calibrated.
"""

from dataclasses import astuple

import numpy as np
import xarray as xr

from hydrolib.data.model import data_key, edge_lengths, edges_of, with_recipe
from hydrolib.errors import HydrolibError
from hydrolib.fingerprint import source_digest
from hydrolib.simulate.catchment import Catchment, linear_reservoir, water_balance
from hydrolib.simulate.heat import Channel, Sky, equilibrium, outflow_temperature
from hydrolib.simulate.routing import MM_KM2_PER_DAY, route
from hydrolib.simulate.sky import with_sky
from hydrolib.simulate.weather import Weather

SPIN_UP_DAYS = 365
WEATHER = ("precipitation", "air_temperature", "potential_evaporation")
PATHS = ("surface_flow", "subsurface_flow", "groundwater_flow")
SIMULATED = tuple(f"simulated_{name}" for name in ("discharge", "water_temperature", *PATHS))
TRICKLE = 1e-9  # m³/s; a dry reach then takes the equilibrium temperature


def with_simulation(basin: xr.Dataset) -> xr.Dataset:
    """The data set itself if it supplies a full simulation, and else `run_process_model`."""
    supplied = all(name in basin and basin[name].notnull().all() for name in SIMULATED)
    return basin if supplied else run_process_model(basin)


def run_process_model(
    basin: xr.Dataset, catchment: Catchment = Catchment(), channel: Channel = Channel()
) -> xr.Dataset:
    """Add the `SIMULATED` series (m³/s and °C) to a daily data set with weather and areas.

    `area` is all the land above a node, in km². The first year's weather is used twice, to fill
    the stores.
    """
    recipe = data_key(basin), astuple(catchment), astuple(channel), source_digest(__name__)
    basin = with_sky(basin)
    _check(basin)
    days = np.r_[:SPIN_UP_DAYS, : basin.sizes["time"]]
    weather = Weather(*(basin[name].values[days] for name in WEATHER))
    sky = Sky(*(basin[name].values[days] for name in Sky._fields))
    edges, area = edges_of(basin), basin["area"].values
    local_area = area.astype(float)
    for source, target in edges:
        local_area[target] -= area[source]

    balance = water_balance(weather, 1, catchment)
    paths = [getattr(balance, name) * local_area.clip(min=0) * MM_KM2_PER_DAY for name in PATHS]
    travel_days = edge_lengths(basin, edges_of(basin)) / (86.4 * channel.velocity)
    discharge = route(np.sum(paths, axis=0), edges, travel_days)

    # Each path's water has the air's temperature, smoothed over its time in the ground.
    residence = 0, catchment.quick_days, catchment.slow_days
    warmth = [linear_reservoir(weather.temperature, stay).clip(min=0) for stay in residence]
    heat = np.multiply(paths, warmth).sum(axis=0)
    inflow = np.sum(paths, axis=0) + TRICKLE
    surface, (balanced, exchange) = _water_surface(basin), equilibrium(sky, channel)
    temperature, below = np.empty_like(discharge), dict(edges)
    for node in range(len(area)):  # upstream first
        flow = inflow[:, node]
        temperature[:, node] = outflow_temperature(
            heat[:, node] / flow, flow, surface[node], balanced[:, node], exchange[:, node]
        )
        if node in below:
            inflow[:, below[node]] += discharge[:, node]
            heat[:, below[node]] += discharge[:, node] * temperature[:, node]

    units = "m3 s-1", "degC", *["m3 s-1"] * len(PATHS)
    series = {
        name: (("time", "node"), values[SPIN_UP_DAYS:], {"units": unit})
        for name, values, unit in zip(
            SIMULATED, [discharge, temperature, *paths], units, strict=True
        )
    }
    return with_recipe(basin.assign(series), *recipe)


def _water_surface(basin: xr.Dataset) -> np.ndarray:
    """Each reach's area in m². Where its length or width is unknown, it grows with the basin."""
    area = basin["area"].values
    length_km = np.asarray(basin.coords.get("length", 1.4 * area**0.6))
    return 1000 * length_km * np.asarray(basin.coords.get("width", np.sqrt(area)))


def _check(basin: xr.Dataset) -> None:
    for name in dict.fromkeys(("area", *WEATHER, *Sky._fields)):
        if name not in basin.variables:
            other = " (or temperature_range)" * (name in Sky._fields[1:])
            raise HydrolibError(f"The process model needs {name}{other} in the data set.")
        if gaps := int(basin[name].isnull().sum()):
            raise HydrolibError(
                f"The process model needs complete {name}; {gaps} values are missing."
            )
    steps = np.diff(basin["time"])
    if len(steps) < SPIN_UP_DAYS or (steps != np.timedelta64(1, "D")).any():
        raise HydrolibError("The process model needs more than a year of daily steps.")
    if any(source >= target for source, target in edges_of(basin)):
        raise HydrolibError("The process model needs the nodes in order, upstream first.")
