"""Delaware above Trenton: 23 gauges of the U.S. Geological Survey."""

from pathlib import Path

import pandas as pd
import xarray as xr

from hydrolib.data.model import river_dataset

DAYS = pd.date_range("2010-01-01", "2024-12-31")
M3_PER_FT3 = 0.3048**3
IN_METRIC_FILE = ["01434000", "01440000"]


def build(files: list[Path], days: pd.DatetimeIndex = DAYS) -> xr.Dataset:
    """`main_stem` and `above_reservoir` are 1 for the gauges that are so, and else 0."""
    table = Path(__file__).with_name("delaware_stations.csv")
    stations = pd.read_csv(table, dtype={"id": str, "downstream": str}, index_col="id")
    feet, metres = (
        pd.read_csv(file, index_col=0, parse_dates=True, na_values=[-999999]).reindex(days)
        for file in files
    )
    flows = feet[stations.index.difference(IN_METRIC_FILE)] * M3_PER_FT3
    flows = flows.join(
        metres.rename(columns=lambda name: name.removeprefix("USGS-"))[IN_METRIC_FILE]
    )
    return river_dataset(flows.round(9), stations)  # parsers differ in the last digit
