"""The data model: an `xarray.Dataset` with dims `time` (regular, UTC), `node` and `edge`.

Series are `(time, node)`, with a `units` attribute and NaN for missing. `edge_source` and
`edge_target` are node positions, upstream to downstream.
"""

import hashlib

import numpy as np
import pandas as pd
import xarray as xr

from hydrolib.data.graphs import Edges, great_circle_km, upstream_first
from hydrolib.errors import HydrolibError
from hydrolib.fingerprint import digest


def river_dataset(
    series: pd.DataFrame,
    stations: pd.DataFrame,
    variable: str = "discharge",
    units: str = "m3 s-1",
) -> xr.Dataset:
    """Build a data set from a table with a column per gauge and a table of the gauges.

    `stations` is indexed by id. Its `downstream` column names the next gauge (empty at an
    outlet), and its other columns, such as `lon` and `lat`, become coordinates. Nodes are put
    upstream first.
    """
    ids = [str(name) for name in stations.index]
    if repeated := sorted({name for name in ids if ids.count(name) > 1}):
        raise HydrolibError(f"Gauges listed twice: {', '.join(repeated)}.")
    stations, series = stations.set_axis(ids), series.rename(columns=str)
    downstream = {
        name: str(below) for name, below in stations["downstream"].dropna().items() if below != ""
    }
    if unknown := sorted((set(downstream.values()) | set(series.columns)) - set(ids)):
        raise HydrolibError(f"Gauges missing from the station table: {', '.join(unknown)}.")
    if absent := sorted(set(ids) - set(series.columns)):
        raise HydrolibError(f"Gauges without a series: {', '.join(absent)}.")
    order = upstream_first(ids, downstream)
    position = {name: index for index, name in enumerate(order)}
    edges = np.array(
        sorted((position[a], position[b]) for a, b in downstream.items()), int
    ).reshape(-1, 2)
    time = pd.to_datetime(series.index, utc=True).tz_localize(None).as_unit("ns")
    attributes = stations.drop(columns="downstream").loc[order]
    dataset = xr.Dataset(
        {
            variable: (
                ("time", "node"),
                series[order].to_numpy(float, copy=True),
                {"units": units},
            ),
            "edge_source": ("edge", edges[:, 0]),
            "edge_target": ("edge", edges[:, 1]),
            # Positions go stale when nodes are selected or reordered; the ids do not.
            "edge_source_id": ("edge", np.array(order)[edges[:, 0]]),
            "edge_target_id": ("edge", np.array(order)[edges[:, 1]]),
        },
        {"time": time.to_numpy(), "node": order}
        | {name: ("node", np.array(column.tolist())) for name, column in attributes.items()},
    )
    check(dataset, variable)
    return dataset


def check(dataset: xr.Dataset, variable: str) -> None:
    """Raise an error that names the first way in which `dataset` breaks the data model."""
    if variable not in dataset or dataset[variable].dims != ("time", "node"):
        raise HydrolibError(f"The data set needs a variable {variable!r} with dims (time, node).")
    time = dataset.indexes["time"]
    steps = np.diff(time)
    if len(steps):
        forward = steps[steps > steps[0] * 0]
        odd = np.flatnonzero(steps != forward.min()) if len(forward) else np.array([0])
        if len(odd):
            before, after = time[odd[0]], time[odd[0] + 1]
            raise HydrolibError(f"Time must rise in equal steps, but {after} follows {before}.")
    if len(infinite := np.argwhere(np.isinf(dataset[variable].values))):
        when, gauge = time[infinite[0, 0]], dataset["node"].values[infinite[0, 1]]
        raise HydrolibError(f"Gauge {gauge} has an infinite value at {when}.")


def edges_of(dataset: xr.Dataset) -> Edges:
    """The links as (upstream, downstream) node positions, among the nodes that are left."""
    if "edge_source_id" not in dataset:
        ends = [dataset[f"edge_{end}"].values for end in ("source", "target")]
    else:
        ids = dataset.indexes["node"]
        ends = [ids.get_indexer(dataset[f"edge_{end}_id"].values) for end in ("source", "target")]
    return tuple((int(a), int(b)) for a, b in zip(*ends, strict=True) if min(a, b) >= 0)


def content_digest(dataset: xr.Dataset) -> str:
    """A digest of every value and label, the same however the data set was stored."""
    hashes = {}
    for name, variable in dataset.variables.items():
        values = variable.values
        if values.dtype.kind in "OUT":
            hashes[str(name)] = digest(values.tolist())
            continue
        values = values.astype("M8[ns]") if values.dtype.kind == "M" else values.astype(float)
        canonical = np.nan_to_num(values.astype(float), nan=np.inf)  # NaN has many bit patterns
        hashes[str(name)] = hashlib.sha256(canonical.tobytes()).hexdigest()
    return digest(hashes)


def with_recipe(dataset: xr.Dataset, *recipe: object) -> xr.Dataset:
    """Mark a simulation with all that made it, for `data_key`."""
    return dataset.assign_attrs(recipe=digest(*recipe), content=content_digest(dataset))


def edge_lengths(nodes: xr.Dataset | xr.DataArray, edges: Edges) -> np.ndarray:
    """The river distance of each edge in km; else the great-circle one; else NaN."""
    source, target = np.array(edges, int).reshape(-1, 2).T
    known = {str(name): coordinate.values for name, coordinate in nodes.coords.items()}
    if "length" in known:  # from one outlet to the next is the segment that is entered
        return known["length"][target]
    km = np.full(len(edges), np.nan)
    if {"river", "river_km"} <= set(known):
        along = np.abs(known["river_km"][source] - known["river_km"][target])
        km = np.where(known["river"][source] == known["river"][target], along, km)
    if {"lon", "lat"} <= set(known):
        km = np.where(np.isnan(km), great_circle_km(known["lon"], known["lat"], edges), km)
    return km


def data_key(dataset: xr.Dataset) -> str:
    """What identifies a data set in the run store.

    Simulated values differ between hosts in their last digits, so an unaltered simulation is
    known by its recipe.
    """
    content = content_digest(dataset)
    return dataset.attrs["recipe"] if dataset.attrs.get("content") == content else content
