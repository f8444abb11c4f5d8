"""A reader's own SCHISM or ADCIRC run: one mesh, and the files of water levels on it."""

from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse
import xarray as xr

from hydrolib.data.mesh import coarsened, read_mesh
from hydrolib.data.model import check
from hydrolib.datasets.original import Order
from hydrolib.errors import HydrolibError

MESHES = ("hgrid.gr3", "hgrid.ll", "fort.14")  # the first that is there is read
LEVELS = ("elevation", "zeta")
#: ADCIRC has both a scalar and a dimension of each of these names, which xarray refuses.
COUNTS = ("neta", "nvel", "max_nvdll", "max_nvell")
DRY_DEPTH, DRY_MARKER = 0.01, -99999
MOST_VALUES = 2**29  # 4 GB


def is_supplied() -> bool:
    """Whether the reader has put anything in the folder."""
    return any(Order("coast", range(0)).folder.glob("[!.]*"))


def fetch(order: Order) -> None:
    """There is nothing to fetch: the files, or links to them, must be there."""
    if not (_mesh_files(order) and _level_files(order)):
        raise HydrolibError(
            f"Put your mesh ({', '.join(MESHES)}) and its water levels (out2d_*.nc or fort.63.nc) "
            f"in {order.folder}."
        )


def build(order: Order) -> xr.Dataset:
    """A dry node has no level. Nodes that are mostly dry, or that those cut off, are left out."""
    file = _mesh_files(order)[0]
    mesh = read_mesh(file, degrees=False)
    if abs(mesh["x"]).max() <= 0.36 and abs(mesh["y"]).max() <= 0.09:  # no bay is so few km across
        mesh = read_mesh(file, degrees=True)
    if not mesh["open_boundary"].any():
        raise HydrolibError(f"{file} lists no open boundary.")
    pieces, room = [], MOST_VALUES
    for output in _level_files(order):
        pieces.append(_levels(output, mesh, room))
        room -= pieces[-1].size
    levels = pd.concat(pieces).sort_index(kind="stable")
    levels = levels[~levels.index.duplicated(keep="last")]  # restarts overlap
    series = ("time", "node"), levels.to_numpy(), {"units": "m"}
    bay = mesh.assign(water_level=series, time=levels.index.as_unit("ns").to_numpy())
    check(bay, "water_level")
    wet = _wet_part(bay)
    return wet.assign_attrs(
        note=f"It is not the paper's mesh. {wet.sizes['node']:,} of its {bay.sizes['node']:,} "
        "nodes are mostly wet and joined to the sea, and only those are used."
    )


def _mesh_files(order: Order) -> list[Path]:
    files = {file.name.lower(): file for file in order.folder.iterdir()}
    return [files[name] for name in MESHES if name in files]


def _level_files(order: Order) -> list[Path]:
    return sorted(order.folder.glob("[!.]*.[nN][cC]"))


def _levels(file: Path, mesh: xr.Dataset, room: int) -> pd.DataFrame:
    try:
        output = xr.open_dataset(file, decode_times=False, drop_variables=COUNTS)
    except (OSError, ValueError) as error:
        reason = str(error).partition(".")[0]
        raise HydrolibError(f"{file} is not a NetCDF file that can be read: {reason}.") from None
    with output:
        found = [output[name] for name in LEVELS if name in output]
        if not found or found[0].dims[0] != "time":
            raise HydrolibError(f"{file} has neither SCHISM's elevation nor ADCIRC's zeta by time.")
        if found[0].shape[1:] != (mesh.sizes["node"],):
            raise HydrolibError(
                f"{file} has {found[0].shape[-1]:,} nodes, but the mesh has {mesh.sizes['node']:,}."
            )
        if found[0].size > room:
            raise HydrolibError(
                f"With {file.name} there are over {MOST_VALUES:,} water levels: "
                "use a shorter run, or a part of the mesh."
            )
        levels = found[0].values.astype(float)
        dry = (levels == DRY_MARKER) | (levels + mesh["depth"].values < DRY_DEPTH)
        if "dryFlagNode" in output:
            dry |= output["dryFlagNode"].values == 1
        levels[dry] = np.nan
        return pd.DataFrame(levels, _times(output["time"], file))


def _times(seconds: xr.DataArray, file: Path) -> pd.DatetimeIndex:
    """SCHISM's `base_date` is year, month, day, hour and hours behind UTC; ADCIRC's is text."""
    base = str(seconds.attrs.get("base_date", ""))
    since = str(seconds.attrs.get("units", "")).partition("seconds since")[2].partition("!")[0]
    start = pd.to_datetime(since.strip(), utc=True, errors="coerce")
    numbers = pd.to_numeric(base.split(), errors="coerce")
    if pd.isna(start) and len(numbers) >= 3 and np.isfinite(numbers).all():
        day = pd.Timestamp(*numbers[:3].astype(int), tz="UTC")
        start = day + pd.Timedelta(hours=numbers[3:5].sum())
    if pd.isna(start):
        start = pd.to_datetime(base.partition("!")[0].strip(), utc=True, errors="coerce")
    if pd.isna(start):
        raise HydrolibError(f"{file} gives no start date in the units or base_date of its time.")
    return start.tz_localize(None) + pd.to_timedelta(seconds.values.round(), "s")


def _wet_part(bay: xr.Dataset) -> xr.Dataset:
    wet = bay["water_level"].notnull().mean("time").values >= 0.5
    source, target = bay["edge_source"].values, bay["edge_target"].values
    links = scipy.sparse.csr_array((wet[source] & wet[target], (source, target)), (len(wet),) * 2)
    links.eliminate_zeros()
    _, part = scipy.sparse.csgraph.connected_components(links, directed=False)
    kept = np.isin(part, part[wet & (bay["open_boundary"].values == 1)])
    if kept.sum() < 2:
        raise HydrolibError("The mesh's open boundary is dry most of the time.")
    inside = bay.isel(edge=kept[source] & kept[target], face=kept[bay["triangle"].values].all(1))
    return coarsened(inside, np.flatnonzero(kept), np.cumsum(kept) - 1)
