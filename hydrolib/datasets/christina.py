"""Christina basin: the PGRGrN paper's 42 segments, their water temperature and their weather."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import rdata
import shapefile
import xarray as xr

from hydrolib.data.graphs import great_circle_km
from hydrolib.data.model import river_dataset

SEGMENTS = [*range(2005, 2029), *range(2030, 2042), *range(2044, 2049), 4182]
DAYS = pd.date_range("1980-10-01", "2016-09-30")
KM2_PER_ACRE = 0.0040468564224
Lines = dict[int, pd.DataFrame]
#: Our name: PRMS-SNTemp's name, the factor to our unit, and that unit.
WEATHER = {
    "precipitation": ("seg_rain", 1000, "mm d-1"),
    "air_temperature": ("seg_tave_air", 1, "degC"),
    "potential_evaporation": ("seginc_potet", 25.4, "mm d-1"),
    "solar_radiation": ("seginc_swrad", 1, "W m-2"),
    "cloud_cover": ("seg_ccov", 1, "1"),
    "humidity": ("seg_humid", 1, "1"),
    "shade": ("seg_shade", 1, "1"),
}


def build(files: list[Path]) -> xr.Dataset:
    """Only ten segments have weather and PRMS-SNTemp output; the rest borrow the nearest one's
    weather, and `weather_from` says whose."""
    named = {file.name: file for file in files}
    stations, lines = geometry(files)
    observed = _read(named["obs_temp_drb.rds"]).query("seg_id_nat in @SEGMENTS")
    observed = observed.pivot(index="date", columns="seg_id_nat", values="mean_temp_c")
    observed.index = pd.to_datetime(observed.index, unit="s")
    river = river_dataset(
        observed.reindex(index=DAYS, columns=SEGMENTS), stations, "water_temperature", "degC"
    )

    ids = river["node"].values.tolist()
    runs = pd.concat(_read(file) for file in files if file.name.startswith("SNTemp"))
    runs = runs.pivot(index="date", columns="seg_id_nat")
    donors = runs["seg_rain"].columns.tolist()
    pairs = tuple((node, ids.index(donor)) for node in range(len(ids)) for donor in donors)
    distance = great_circle_km(river["lon"].values, river["lat"].values, pairs)
    nearest = [donors[index] for index in distance.reshape(len(ids), -1).argmin(axis=1)]
    for name, (column, factor, units) in WEATHER.items():
        values = factor * runs[column][nearest].to_numpy(float)
        river[name] = ("time", "node"), values, {"units": units}
    sntemp = runs["seg_tave_water"].reindex(columns=ids).to_numpy(float)
    river["sntemp_water_temperature"] = ("time", "node"), sntemp, {"units": "degC"}
    return with_lines(river, lines).assign_coords(weather_from=("node", nearest))


def geometry(files: list[Path]) -> tuple[pd.DataFrame, Lines]:
    """The segments' station table and their courses, from the National Hydrologic Model."""
    named = {file.name: file for file in files}
    lines = _lines(named["study_stream_reaches.zip"])
    return _segments(named["parameters_dis_seg.nc"], lines), lines


def with_lines(river: xr.Dataset, lines: Lines) -> xr.Dataset:
    """With each segment's course, for maps."""
    for axis in ("lon", "lat"):
        padded = pd.DataFrame({name: lines[int(name)][axis] for name in river["node"].values})
        river = river.assign({f"line_{axis}": (("vertex", "node"), padded.to_numpy())})
    return river


def _read(file: Path) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # R's date classes
        return rdata.read_rds(file)


def _lines(file: Path) -> Lines:
    with shapefile.Reader(file) as reaches:
        return {
            reach.record["segidnat"]: pd.DataFrame(reach.shape.points, columns=["lon", "lat"])
            for reach in reaches.iterShapeRecords()
        }


def _segments(file: Path, lines: Lines) -> pd.DataFrame:
    source = xr.load_dataset(file, engine="h5netcdf").drop_dims("npoigages")
    source = source.to_dataframe().set_index("nhm_seg").loc[SEGMENTS]
    middles = np.array([lines[name].iloc[len(lines[name]) // 2] for name in SEGMENTS])
    return pd.DataFrame(
        {
            "name": [f"Segment {name}" for name in SEGMENTS],
            "lon": middles[:, 0],
            "lat": middles[:, 1],
            "area": source["seg_cum_area"] * KM2_PER_ACRE,
            "length": source["seg_length"] / 1000,
            "slope": source["seg_slope"],
            "elevation": source["seg_elev"],
            "width": source["seg_width"],
            "downstream": [str(to) if to in SEGMENTS else None for to in source["tosegment_nhm"]],
        }
    )
