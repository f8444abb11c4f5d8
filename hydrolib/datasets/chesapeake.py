"""Chesapeake Bay: a SCHISM mesh, and NOAA's tidal constants at some of its stations."""

from pathlib import Path

import pandas as pd
import xarray as xr

from hydrolib.data.mesh import read_mesh


def build(files: list[Path]) -> xr.Dataset:
    """The mesh has no series. A `coastal` station faces the open sea; the others lie up the bay."""
    table = pd.read_csv(Path(__file__).with_name("chesapeake_tides.csv"), dtype={"station": str})
    tides = table.set_index(["station", "constituent"])[["amplitude", "phase"]].to_xarray()
    stations = table.groupby("station")[["name", "lon", "lat", "coastal"]].first()
    places = {f"station_{name}": ("station", values.tolist()) for name, values in stations.items()}
    tides = tides.assign_coords({name: tides[name].values.tolist() for name in tides.dims})
    return read_mesh(files[0], degrees=True).merge(tides.assign_coords(places))
