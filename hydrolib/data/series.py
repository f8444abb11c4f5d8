"""What a data set forecasts, and at what step."""

import numpy as np
import xarray as xr


def series_of(dataset: xr.Dataset) -> xr.DataArray:
    """Water levels if there are any, and else discharge."""
    return dataset["water_level" if "water_level" in dataset else "discharge"]


def step_of(dataset: xr.Dataset) -> float:
    """In seconds."""
    return float(np.diff(dataset["time"].values[:2])[0] / np.timedelta64(1, "s"))
