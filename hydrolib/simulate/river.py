"""A whole simulated river, in the data model."""

from dataclasses import astuple

import numpy as np
import pandas as pd
import xarray as xr

from hydrolib.data.model import edges_of, river_dataset, with_recipe
from hydrolib.errors import HydrolibError
from hydrolib.fingerprint import source_digest
from hydrolib.simulate.catchment import Catchment, water_balance
from hydrolib.simulate.routing import MM_KM2_PER_DAY, route
from hydrolib.simulate.weather import random_weather

START = pd.Timestamp("2001-01-01")
SPIN_UP_DAYS = 365


def simulate_river(
    stations: pd.DataFrame,
    days: int,
    *,
    hourly: bool = False,
    noise: float = 0.0,
    catchment: Catchment = Catchment(),
    seed: int = 0,
) -> xr.Dataset:
    """Simulate discharge, with its weather, on a station table like `random_network`'s.

    `noise` is the relative error of the gauges; without it, discharge conserves mass. The true
    `travel_time` of each edge is in days.
    """
    if absent := {"lon", "lat", "local_area", "travel_time", "downstream"} - set(stations):
        raise HydrolibError(f"The station table lacks {', '.join(sorted(absent))}.")
    per_day = 24 if hourly else 1
    time = pd.date_range(
        START - pd.Timedelta(days=SPIN_UP_DAYS),
        periods=(SPIN_UP_DAYS + days) * per_day,
        freq="h" if hourly else "D",
    )
    river = river_dataset(pd.DataFrame(0.0, time, stations.index), stations)
    travel_time = river["travel_time"].values[river["edge_source"].values]
    if not ((travel_time >= 0).all() and (river["local_area"] >= 0).all()):
        raise HydrolibError("Travel times and local areas must be numbers, zero or more.")
    weather = random_weather(time, np.stack([river["lon"], river["lat"]], axis=1), seed)
    balance = water_balance(weather, 1 / per_day, catchment)
    inflow = balance.runoff * river["local_area"].values * MM_KM2_PER_DAY
    discharge = route(inflow, edges_of(river), travel_time * per_day)
    discharge *= np.random.default_rng([seed, 1]).lognormal(0, noise, discharge.shape)

    series = {
        "discharge": (discharge, "m3 s-1"),
        "precipitation": (weather.precipitation, "mm d-1"),
        "air_temperature": (weather.temperature, "degC"),
        "runoff": (balance.runoff, "mm d-1"),
    }
    for name, (values, units) in series.items():
        river[name] = ("time", "node"), values, {"units": units}
    river = river.drop_vars("travel_time").assign(
        travel_time=("edge", travel_time, {"long_name": "mean travel time in days"})
    )
    river = river.sel(time=slice(START, None))
    recipe = stations.to_csv(float_format="%.6g", lineterminator="\n"), days, hourly, noise, seed
    river = river.assign_attrs(
        name="simulated", title="Simulated river", credit="hydrolib.simulate"
    )
    return with_recipe(river, recipe, astuple(catchment), source_digest(__name__))
