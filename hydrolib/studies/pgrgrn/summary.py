"""What the chapter keeps of its runs: squared errors by water year, season and segment."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr

from hydrolib.data.reconstruction import SUMMER, Reconstruction, water_year
from hydrolib.studies.pgrgrn.protocols import Fits
from hydrolib.studies.study import Part
from hydrolib.sums import pair_sums
from hydrolib.training.histories import histories


def error_sums(obs: xr.DataArray, sim: xr.DataArray) -> xr.Dataset:
    """`squared` errors and their `count`, as (year, season, node); `sim`'s other dims are kept."""
    sums = pair_sums(obs=obs.expand_dims("one", -1), sim=sim, dim="one", terms=["squared"])
    year = xr.DataArray(water_year(obs["time"]), dims="time")
    summer = obs["time"].dt.month.isin(SUMMER)
    seasons = [sums.where(inside, 0) for inside in (summer, ~summer)]
    sums = xr.concat(seasons, "season").assign_coords(season=["summer", "colder"], year=year)
    return sums.reset_coords(drop=True).assign_coords(year=year).groupby("year").sum()


def summarise(
    problem: Reconstruction, predictions: Mapping[str, Sequence[xr.DataArray]]
) -> xr.Dataset:
    """The test years' `error_sums` of named predictions, one for each seed, along `run`."""
    obs = problem.dataset[problem.variable][problem.test].reset_coords(drop=True)
    sums = [error_sums(obs, sim) for seeds in predictions.values() for sim in seeds]
    names = [name for name, seeds in predictions.items() for _ in seeds]
    squared = xr.concat([part["squared"] for part in sums], "run").astype(np.float32)
    return xr.Dataset({"squared": squared, "count": sums[0]["count"]}, {"name": ("run", names)})


def summaries(experiment: str, fits: Fits) -> Part:
    """A summary for each variable, with how its runs trained."""
    part = Part()
    for variable, named in fits.items():
        every = [fit for seeds in named.values() for fit in seeds]
        predictions = {name: [fit.predictions() for fit in seeds] for name, seeds in named.items()}
        summary = summarise(every[0].run.problem, predictions)
        part[f"{experiment}_{variable}"] = summary.merge(histories(every))
    return part
