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
#: How many degrees from the river a listed position may be.
REACH = {"station": 0.1, "grid_cell": 0.15, "nearby_town": 0.4}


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
    river = river_dataset(flows.loc[whole[0] : whole[-1]].round(4), stations)
    return river.assign_attrs(note=f"{note}. The list of points is ours, not the paper's.")


def cells(order: Order) -> pd.DataFrame:
    """The station table, with each point moved to its cell on the model's river."""
    table = TABLES / f"{order.name.removeprefix('glofas_')}_stations.csv"
    stations = pd.read_csv(table, index_col="id")
    with xr.open_dataset(_area_map()) as file:
        areas = ewds.regular(file)["uparea"].squeeze(drop=True)
        moved = stations.apply(lambda station: snapped(areas, station), axis=1)
    return stations[["name", "downstream"]].join(moved)


def snapped(areas: xr.DataArray, station: pd.Series) -> pd.Series:
    """The nearby cell that best matches the station's area in km².

    Without an area it is the nearest cell on the main stem: one with at least half of the largest
    area nearby. The largest itself would lie below any confluence.
    """
    reach, lon, lat = REACH[station["position"]], station["lon"], station["lat"]
    near = areas.sel(lon=slice(lon - reach, lon + reach), lat=slice(lat - reach, lat + reach))
    near = (near.astype(float) / 1e6).to_dataframe("area").reset_index().query("area > 0")
    if near.empty:
        raise HydrolibError(f"{_area_map()} has no river near {station['name']}.")
    if np.isfinite(station.get("area", np.nan)):
        misfit = np.log(near["area"] / station["area"]).abs()
    else:
        misfit = np.hypot((near["lon"] - lon) * np.cos(np.radians(lat)), near["lat"] - lat)
        misfit = misfit.where(near["area"] >= near["area"].max() / 2)
    return near.loc[misfit.idxmin(), ["lon", "lat", "area"]].astype(float).round(3)


def _area_map() -> Path:
    return download_folder() / AREA_MAP.rpartition("/")[2]
