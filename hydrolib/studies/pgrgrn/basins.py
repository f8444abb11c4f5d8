"""The chapter's two basins, their simulated twins, and the segments that experiments single out."""

import numpy as np
import pandas as pd
import xarray as xr

from hydrolib import datasets
from hydrolib.data.model import data_key, edges_of, with_recipe
from hydrolib.data.reconstruction import Reconstruction
from hydrolib.fingerprint import source_digest
from hydrolib.simulate import random_network, simulate_river
from hydrolib.simulate.catchment import Catchment
from hydrolib.simulate.heat import Channel
from hydrolib.simulate.process import run_process_model
from hydrolib.simulate.routing import route
from hydrolib.studies.pgrgrn.settings import FLOW, FLOW_CLASSES, TEMPERATURE, Settings
from hydrolib.studies.study import Basins

#: A flashier and shadier river than the process model's default. It stands in for the truth.
OTHER_PHYSICS = (
    Catchment(2.0, soil_capacity=120, wetness_power=4, quick_share=0.7, quick_days=1.5),
    Channel(velocity=0.5, canopy=0.5),
)


def basins(data: str, settings: Settings) -> Basins:
    """The basin for temperature, then the one for flow."""
    if data == "original":
        basin = datasets.load("sciencebase_christina")
        names = f"{basin.attrs['name']}_temperature", f"{basin.attrs['name']}_flow"
        return {name: basin.assign_attrs(name=name) for name in names}
    if data == "open":
        return {name: datasets.load(name) for name in ("christina", "juniata")}
    return {
        "sim-heat": _simulated("sim-heat", TEMPERATURE, settings.simulated_segments, settings),
        "sim-flow": _simulated("sim-flow", FLOW, 6, settings),
    }


def other_truth(basin: xr.Dataset, variable: str) -> xr.DataArray:
    """What noisy gauges would read in a river that follows `OTHER_PHYSICS`."""
    truth = run_process_model(basin, *OTHER_PHYSICS)[f"simulated_{variable}"]
    noise = np.random.default_rng(0).standard_normal(truth.shape)
    return truth.copy(
        data=truth + 0.5 * noise if variable == TEMPERATURE else truth * np.exp(0.1 * noise)
    )


def twin(problem: Reconstruction) -> Reconstruction:
    """The problem with no real value in it: `other_truth` stands where training has observations,
    and throughout the test years. Settings are chosen on this."""
    basin, variable = problem.dataset, problem.variable
    known = basin[variable].notnull()
    known[problem.test] = True
    replaced = basin.assign({variable: other_truth(basin, variable).where(known)})
    replaced = with_recipe(replaced, data_key(basin), problem.settings, source_digest(__name__))
    return Reconstruction(replaced, variable, problem.train_years, problem.test_years)


def best_observed(problem: Reconstruction, count: int) -> list[str]:
    """The segments with the most training observations; among equals, the upper ones."""
    counts = _testable(problem)[problem.train].count("time").to_series()
    return counts.nlargest(count).index.tolist()


def flow_classes(problem: Reconstruction) -> pd.Series:
    """Each gauge's quartile of mean observed flow in training, from low to high."""
    mean = _testable(problem)[problem.train].mean("time").to_series().dropna().sort_values()
    return pd.qcut(mean, len(FLOW_CLASSES), labels=FLOW_CLASSES).astype(str)


def _testable(problem: Reconstruction) -> xr.DataArray:
    """The series, less the segments that are never observed in the test years."""
    series = problem.dataset[problem.variable]
    return series.sel(node=series[problem.test].notnull().any("time"))


def _simulated(name: str, variable: str, nodes: int, settings: Settings) -> xr.Dataset:
    days = 366 * (settings.train_years + settings.test_years + 1)
    stations = random_network(nodes, branching=0.5, seed=nodes)
    stations = stations.assign(lon=stations["lon"] / 8, lat=stations["lat"] / 8 + 40)
    river = simulate_river(stations, days, seed=nodes)
    recipe, edges = data_key(river), edges_of(river)
    area = route(river["local_area"].values[None] / 64, edges, np.zeros(len(edges)))[0]
    river = river.drop_vars([FLOW, "runoff"]).assign_coords(area=("node", area))
    river["potential_evaporation"] = 0.17 * river["air_temperature"].clip(min=0)
    river["temperature_range"] = 12 - 6 * (river["precipitation"] > 0)
    # As in a real basin, temperature is read often in a few segments and seldom in most.
    often = np.where(np.arange(nodes) % 2, 0.9, 0.1) if variable == TEMPERATURE else 1
    seen = np.random.default_rng(1).random((days, nodes)) < often
    river[variable] = other_truth(river, variable).where(seen)
    return with_recipe(river.assign_attrs(name=name), recipe, variable, source_digest(__name__))
