"""Series from a NetCDF file, with the links and places that it holds."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from hydrolib.data.model import edges_of
from hydrolib.data.reading.columns import VALUE
from hydrolib.data.reading.common import MOST_VALUES, Options, Readings, key, some
from hydrolib.errors import HydrolibError


def read_netcdf(path: Path, options: Options) -> tuple[list[Readings], pd.DataFrame | None]:
    """A variable along time and at most one other dimension, and any station table."""
    try:
        opened = xr.open_dataset(path, decode_timedelta=False)
    except (ValueError, OSError):
        raise HydrolibError(f"{path} is not a NetCDF file with ordinary dates.") from None
    with opened as file:
        clocks = [dim for dim in file.dims if file[dim].dtype.kind == "M"]
        series = _chosen(file, clocks, path, options)
        if series.size > MOST_VALUES:
            raise HydrolibError(f"{path} has {series.size:,} values; the limit is {MOST_VALUES:,}.")
        (clock,), along = (
            set(series.dims) & set(clocks),
            [d for d in series.dims if d not in clocks],
        )
        time = file[clock].values.astype("M8[s]")
        if np.isnat(time).any():
            raise HydrolibError(f"{path} has a value without a time.")
        ids, stations = [path.stem], None
        if along:
            roles = [
                v for v in file.variables.values() if v.attrs.get("cf_role") == "timeseries_id"
            ]
            labels = (roles[0] if roles else file[along[0]]).values.tolist()
            ids = [
                (name.decode() if isinstance(name, bytes) else str(name)).strip() for name in labels
            ]
            stations = _stations(file, str(along[0]), ids)
        values = series.transpose(..., clock).values.astype(float).reshape(len(ids), -1)
        unit = series.attrs.get("units") or None
    found = [
        Readings(name, time, row, unit, str(path), None)
        for name, row in zip(ids, values, strict=True)
    ]
    return found, stations


def _chosen(file: xr.Dataset, clocks: list, path: Path, options: Options) -> xr.DataArray:
    names = [
        str(name)
        for name, one in file.data_vars.items()
        if one.ndim <= 2 and len(set(one.dims) & set(clocks)) == 1 and one.dtype.kind in "fiu"
    ]
    if not names:
        raise HydrolibError(f"{path} has no variable along time and gauge.")
    patterns = [key(options.variable)] if options.variable else [*VALUE, ".*"]
    matching = ([name for name in names if re.fullmatch(one, key(name))] for one in patterns)
    if len(found := next(filter(None, matching), [])) != 1:
        raise HydrolibError(f"{path} has the series {some(names, 10)}: choose with --variable.")
    if len(names) > 1:
        options.notes.append(
            f"Of several series, {found[0]!r} was read; --variable chooses another."
        )
    return file[found[0]]


def _stations(file: xr.Dataset, along: str, ids: list[str]) -> pd.DataFrame:
    renamed = {"longitude": "lon", "latitude": "lat"}
    columns = {
        renamed.get(str(name), str(name)): one.values
        for name, one in file.variables.items()
        if one.dims == (along,) and name != along
    }
    below = dict(edges_of(file)) if "edge_source" in file else {}
    downstream = [ids[below[node]] if node in below else None for node in range(len(ids))]
    return pd.DataFrame(columns | {"downstream": downstream}, ids)
