"""Niger in Mali: eleven points of Google's runoff reanalysis, which is model output."""

from pathlib import Path

import pandas as pd
import xarray as xr

from hydrolib.data.model import river_dataset

#: Id, longitude, latitude and drainage area (km²), from the reanalysis' own table of points.
POINTS = (
    ("hybas_1120737100", -8.3229, 12.0187, 76421.9),
    ("hybas_1121919510", -8.1063, 12.4104, 113840.0),
    ("hybas_1120705070", -7.5813, 12.8354, 116145.4),
    ("hybas_1120689830", -7.0771, 13.2104, 125394.9),
    ("hybas_1121905290", -6.7896, 13.3604, 128006.9),
    ("hybas_1120679780", -6.2021, 13.4937, 131880.3),
    ("hybas_1121900350", -5.8938, 13.6854, 133125.1),
    ("hybas_1121895840", -5.3604, 13.9562, 133678.2),
    ("hybas_1121893090", -5.0396, 14.1312, 134436.5),
    ("hybas_1121890140", -4.4229, 14.3146, 145501.4),
    ("hybas_1120641660", -4.2063, 14.5062, 145807.1),
)


def build(files: list[Path]) -> xr.Dataset:
    """Chain the points in order of drainage area."""
    flows = {
        file.name.removesuffix("_reanalysis_ds.nc"): xr.load_dataset(file, engine="scipy")[
            "streamflow"
        ].to_series()
        for file in files
    }
    stations = pd.DataFrame(POINTS, columns=["id", "lon", "lat", "area"]).set_index("id")
    stations["name"] = [f"Niger {number}" for number in range(1, len(stations) + 1)]
    stations["downstream"] = [*stations.index[1:], None]
    return river_dataset(pd.DataFrame(flows), stations)
