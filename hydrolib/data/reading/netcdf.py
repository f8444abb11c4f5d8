"""Series from a NetCDF file, with the links and places that it holds."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from hydrolib.data.model import edges_of
from hydrolib.data.reading import names, units
from hydrolib.data.reading.common import MOST_VALUES, Options, Readings, key, name_of, some
from hydrolib.errors import HydrolibError

#: What is kept of each gauge. Only a file with our own links is trusted for more than its place.
PLACES = {"lon": "lon", "longitude": "lon", "lat": "lat", "latitude": "lat", "name": "name"}


def read_netcdf(path: Path, options: Options) -> tuple[list[Readings], pd.DataFrame | None]:
    """A variable along time and at most one other dimension, and any station table."""
    try:
        opened = xr.open_dataset(path, decode_timedelta=False)
    except (ValueError, OSError, IndexError):
        raise HydrolibError(f"{path} is not a whole NetCDF file with ordinary dates.") from None
    with opened as file:
        clocks = {
            v.dims[0]: v for v in file.variables.values() if v.dtype.kind == "M" and v.ndim == 1
        }
        series = _chosen(file, set(clocks), path, options)
        if series.size > MOST_VALUES:
            raise HydrolibError(f"{path} has {series.size:,} values; the limit is {MOST_VALUES:,}.")
        (clock,) = set(series.dims) & set(clocks)
        time = pd.DatetimeIndex(clocks[clock].values).round("s").to_numpy("M8[s]")
        if np.isnat(time).any():
            raise HydrolibError(f"{path} has a value without a time.")
        along = tuple(sorted(set(series.dims) - {clock}, key=lambda dim: file.sizes[dim])[-1:])
        ids = _ids(file, along)
        values = series.transpose(..., clock).values.astype(float).reshape(len(ids), -1)
        limits = series.attrs.get("valid_min", -np.inf), series.attrs.get("valid_max", np.inf)
        if "scale_factor" not in series.encoding:  # else they are limits of the packed numbers
            values[(values < limits[0]) | (values > limits[1])] = np.nan
        unit, kind = str(series.attrs.get("units", "")) or None, units.kind_of(str(series.name))
        stations = _stations(file, along, ids) if along and all(ids) else None
    if options.timezone:
        options.notes.append(
            "NetCDF times are UTC unless the file says otherwise; --timezone was not used."
        )
    rows = zip(ids, values, strict=True)
    return [Readings(name, time, row, unit, kind, str(path), None) for name, row in rows], stations


def _chosen(file: xr.Dataset, clocks: set, path: Path, options: Options) -> xr.DataArray:
    series = [
        str(name)
        for name, one in file.data_vars.items()
        if len(set(one.dims) & clocks) == 1
        and sum(file.sizes[dim] > 1 for dim in set(one.dims) - clocks) <= 1
        and one.dtype.kind in "fiu"
    ]
    if not series:
        raise HydrolibError(f"{path} has no variable along time and gauge.")
    patterns = [key(options.variable)] if options.variable else [*names.VALUE, ".*"]
    matching = ([name for name in series if re.fullmatch(one, key(name))] for one in patterns)
    if len(found := next(filter(None, matching), [])) != 1:
        raise HydrolibError(f"{path} has the series {some(series, 10)}: choose with --variable.")
    if len(series) > 1:
        options.notes.append(f"Of several series, {found[0]!r} was read; see --variable.")
    return file[found[0]]


def _ids(file: xr.Dataset, along: tuple) -> list[str]:
    """From the variable that says it holds them, or that is named so, or the dimension's own."""
    labels = {str(name): one for name, one in file.variables.items() if one.dims == along}
    found = [name for name, one in labels.items() if one.attrs.get("cf_role") == "timeseries_id"]
    found += [name for name in labels if (name,) == along and labels[name].dtype.kind in "OSUT"]
    found += [name for p in names.GAUGE[:2] for name in labels if re.fullmatch(p, key(name))]
    found += [
        name for name in labels if (name,) == along or re.fullmatch(names.GAUGE[2], key(name))
    ]
    if found:
        return [_text(label) for label in np.ravel(labels[found[0]].values).tolist()]
    count = file.sizes[along[0]] if along else 1
    return [str(number) for number in range(count)] if count > 1 else [""]


def _text(label: object) -> str:
    if isinstance(label, float):
        return f"{label:.15g}"
    return name_of(label.decode("utf-8", "replace") if isinstance(label, bytes) else str(label))


def _stations(file: xr.Dataset, along: tuple, ids: list[str]) -> pd.DataFrame:
    ours = "edge_source" in file
    kept = PLACES | {str(name): str(name) for name in file.coords if ours and (name,) != along}
    columns = {kept[n]: file[n].values for n in kept if n in file and file[n].dims == along}
    below = dict(edges_of(file)) if ours else {}
    downstream = [ids[below[node]] if node in below else None for node in range(len(ids))]
    return pd.DataFrame(columns | {"downstream": downstream}, ids)
