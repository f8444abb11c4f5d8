"""Upper Danube network, from the R package graphicalExtremes."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import rdata
import xarray as xr

from hydrolib.data.model import river_dataset

SPAN = "1960-01-01", "2010-12-31"
#: The source starts every column in its first row, whatever the gauge's true first day.
FIRST_DAY = {
    "1900-11-01": (1, 2, 6, 11, 12, 21, 25, 29, 30),
    "1920-11-01": (13, 23),
    "1923-11-01": (4, 7, 8, 9),
    "1925-11-01": (3, 5, 14),
    "1929-11-01": (24,),
    "1930-11-01": (27,),
    "1949-11-01": (19,),
    "1950-11-01": (22, 28),
    "1953-11-01": (10,),
    "1956-10-29": (31,),
    "1958-11-01": (15, 16, 17, 18, 26),
    "1959-11-01": (20,),
}


def build(files: list[Path]) -> xr.Dataset:
    """Re-date the 31 series and link them. Ids are the source's gauge numbers."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # R's tibble classes
        source = rdata.read_rda(files[0])["danube"]
    raw, info = np.asarray(source["data_raw"]), source["info"]
    flows = pd.DataFrame(
        {
            str(gauge): pd.Series(raw[:, gauge - 1], pd.date_range(first, periods=len(raw)))
            for first, gauges in FIRST_DAY.items()
            for gauge in gauges
        },
        index=pd.date_range(*SPAN),
    )
    ids = [str(number) for number in range(1, len(info) + 1)]
    below = {str(int(a)): str(int(b)) for a, b in source["flow_edges"]}
    stations = pd.DataFrame(
        {
            "name": [f"{river} {name}" for river, name in zip(info["RivNames"], ids, strict=True)],
            "lon": info["Long"].to_numpy(float),
            "lat": info["Lat"].to_numpy(float),
            "downstream": [below.get(name) for name in ids],
        },
        index=ids,
    )
    return river_dataset(flows, stations)
