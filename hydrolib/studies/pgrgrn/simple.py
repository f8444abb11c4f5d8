"""Regressions of a few coefficients, fitted to the same labels as the networks."""

import numpy as np
import xarray as xr
from sklearn.linear_model import LinearRegression

from hydrolib.data.reconstruction import Reconstruction
from hydrolib.simulate.catchment import linear_reservoir
from hydrolib.studies.pgrgrn.settings import TEMPERATURE


def corrected_process(problem: Reconstruction, labels: xr.DataArray) -> xr.DataArray:
    """a + b × the simulation, with one a and b for the whole basin."""
    return _regress(problem, labels, [problem.dataset[f"simulated_{problem.variable}"].values])


def weather_regression(problem: Reconstruction, labels: xr.DataArray) -> xr.DataArray:
    """Temperature from the air's, today and smoothed over a week: three coefficients.

    Flow from area, and area times smoothed rain and evaporative demand: six.
    """
    basin = problem.dataset
    if problem.variable == TEMPERATURE:
        air = basin["air_temperature"].values
        return _regress(problem, labels, [air, air[0] + linear_reservoir(air - air[0], 7)])
    rain, demand = basin["precipitation"].values, basin["potential_evaporation"].values
    depths = [np.ones_like(rain), linear_reservoir(demand, 60)]
    depths += [linear_reservoir(rain, days) for days in (2, 10, 60)]
    return _regress(problem, labels, [depth * basin["area"].values for depth in depths])


def _regress(
    problem: Reconstruction, labels: xr.DataArray, series: list[np.ndarray]
) -> xr.DataArray:
    features, known = np.stack(series, axis=-1), labels.notnull().values
    line = LinearRegression().fit(features[known], labels.values[known])
    return labels[problem.test].copy(data=features[problem.test] @ line.coef_ + line.intercept_)
