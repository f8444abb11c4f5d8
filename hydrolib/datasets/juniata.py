"""Juniata network: six gauges of the MOPEX data set, with the weather of their catchments."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from hydrolib.data.model import river_dataset

DAYS = pd.date_range("1948-01-01", "2002-09-30")
#: Id, name, longitude, latitude, drainage area (km²) and the next gauge downstream.
GAUGES = (
    ("01556000", "Williamsburg", -78.2, 40.4631, 753.7, "01559000"),
    ("01558000", "Spruce Creek", -78.1408, 40.6125, 569.8, "01559000"),
    ("01560000", "Belden", -78.4928, 40.0717, 445.5, "01562000"),
    ("01559000", "Huntingdon", -78.019, 40.485, 2113.4, "01567000"),
    ("01562000", "Saxton", -78.2656, 40.2158, 1958.0, "01567000"),
    ("01567000", "Newport", -77.1294, 40.4783, 8686.8, None),
)
COLUMNS = {"year": 4, "month": 2, "day": 2} | dict.fromkeys(
    ["rain", "demand", "runoff", "warmest", "coldest"], 10
)


def build(files: list[Path]) -> xr.Dataset:
    """Weather is the mean over all the land above a gauge, not only over its own reach."""
    stations = pd.DataFrame(GAUGES, columns=["id", "name", "lon", "lat", "area", "downstream"])
    stations = stations.set_index("id")
    source = pd.concat({file.stem: _read(file) for file in files}, axis=1).swaplevel(axis=1)
    river = river_dataset(source["runoff"] * stations["area"] / 86.4, stations)
    weather = {
        "precipitation": (source["rain"], "mm d-1"),
        "potential_evaporation": (source["demand"], "mm d-1"),
        "air_temperature": ((source["warmest"] + source["coldest"]) / 2, "degC"),
        "temperature_range": (source["warmest"] - source["coldest"], "K"),
    }
    for name, (table, units) in weather.items():
        river[name] = ("time", "node"), np.array(table[river["node"].values]), {"units": units}
    return river


def _read(file: Path) -> pd.DataFrame:
    table = pd.read_fwf(file, widths=list(COLUMNS.values()), names=list(COLUMNS), na_values=[-99])
    return table.set_index(pd.to_datetime(table[["year", "month", "day"]])).reindex(DAYS)
