"""GloFAS along a main stem: through EWDS if there is a key or its files, else Open-Meteo."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from hydrolib.data.model import river_dataset
from hydrolib.datasets.original import Order, ewds, open_meteo, transfer
from hydrolib.datasets.registry import TABLES, download_folder
from hydrolib.errors import HydrolibError

AREA_MAP = "https://confluence.ecmwf.int/download/attachments/242067380/uparea_glofas_v4_0.nc"
REACH = 0.4  # degrees: some listed positions are towns, 35 km from their gauge
MOST_MISFIT, LEAST_AREA = 0.2, 10_000  # of a stated area; km², under any of these main stems'


def fetch(order: Order) -> None:
    """The map of upstream areas, and the flows at the cells that it picks."""
    if not _area_map().exists():
        transfer.announce(order)
        transfer.download(AREA_MAP, _area_map(), lambda file: xr.open_dataset(file).close())
    (ewds if ewds.key() or ewds.files(order) else open_meteo).fetch(order, cells(order))


def build(order: Order) -> xr.Dataset:
    """Days at either end that the service lacks are left out, and named."""
    service, stations = ewds if ewds.files(order) else open_meteo, cells(order)
    days = pd.date_range(f"{order.years[0]}-01-01", f"{order.years[-1]}-12-31")
    flows = service.read(order, stations).reindex(days)
    whole = flows.dropna().index
    if whole.empty:
        raise HydrolibError(
            f"{service.NAME} gave no day with a flow at every point of {order.name}."
        )
    lacking = [
        f"{some[0]:%Y-%m-%d} to {some[-1]:%Y-%m-%d}"
        for some in (days[days < whole[0]], days[days > whole[-1]])
        if len(some)
    ]
    note = f"It came through {service.NAME}"
    note += f", which lacks {' and '.join(lacking)}" * bool(lacking)
    if lost := _stations(order).drop(stations.index)["name"].tolist():
        note += f". These have no cell on the model's river, and are left out: {', '.join(lost)}"
    river = river_dataset(flows.loc[whole[0] : whole[-1]].round(4), stations)
    return river.assign_attrs(note=f"{note}. The list of points is ours, not the paper's.")


def cells(order: Order) -> pd.DataFrame:
    """The points, upstream first, each moved to its cell on the model's river if it has one."""
    rows, above = {}, 0.0
    with xr.open_dataset(_area_map()) as file:
        areas = ewds.regular(file)["uparea"].squeeze(drop=True)
        for name, station in _stations(order).iterrows():
            if (cell := snapped(areas, station, above)) is not None:
                rows[name], above = {"name": station["name"], **cell}, cell["area"]
    if len(rows) < 2:
        raise HydrolibError(f"{_area_map()} does not have the river of {order.name}.")
    return pd.DataFrame.from_dict(rows, "index").assign(downstream=[*list(rows)[1:], None])


def snapped(areas: xr.DataArray, station: pd.Series, above: float = 0) -> pd.Series | None:
    """The nearest cell on the main stem, whose area in km² is no less than that `above`.

    Its area must be near the station's or, if that is unknown, at least half of the largest
    nearby. The largest itself would lie below any confluence.
    """
    lon, lat, stated = station["lon"], station["lat"], station.get("area", np.nan)
    near = areas.sel(lon=slice(lon - REACH, lon + REACH), lat=slice(lat - REACH, lat + REACH))
    near = (near.astype(float) / 1e6).to_dataframe("area").reset_index()
    cost = np.hypot((near["lon"] - lon) * np.cos(np.radians(lat)), near["lat"] - lat) / REACH
    if np.isfinite(stated):
        misfit = (near["area"] / stated - 1).abs() / MOST_MISFIT
        cost = (cost + misfit).where(misfit <= 1)
    else:
        cost = cost.where(near["area"] >= near["area"].max() / 2)
    cost = cost[near["area"] >= max(above, LEAST_AREA)].dropna()
    if cost.empty:
        return None
    cell = near.loc[cost.idxmin(), ["lon", "lat", "area"]].astype(float)
    return pd.Series(
        {"lon": round(cell["lon"], 3), "lat": round(cell["lat"], 3), "area": cell["area"]}
    )


def _stations(order: Order) -> pd.DataFrame:
    return pd.read_csv(
        TABLES / f"{order.name.removeprefix('glofas_')}_stations.csv", index_col="id"
    )


def _area_map() -> Path:
    return download_folder() / AREA_MAP.rpartition("/")[2]
