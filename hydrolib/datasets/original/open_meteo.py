"""GloFAS at single cells from Open-Meteo, which needs no key but has fewer years."""

import time
from pathlib import Path

import pandas as pd
import requests
from tqdm import tqdm

from hydrolib.datasets.original import Order, transfer
from hydrolib.datasets.original.ewds import CELL
from hydrolib.errors import HydrolibError
from hydrolib.files import atomic

NAME, URL = "Open-Meteo", "https://flood-api.open-meteo.com/v1/flood"
FIRST_YEAR = 1984
#: It allows 5,000 calls an hour, and counts one for every 140 days that are asked for.
SECONDS_A_CALL, DAYS_A_CALL = 3600 / 4800, 140
PROBED = "2010-07-01", "2010-07-31"


def fetch(order: Order, cells: pd.DataFrame) -> None:
    """A file for each cell that has none."""
    if order.years[-1] < FIRST_YEAR:
        raise HydrolibError(f"{NAME} starts in {FIRST_YEAR}: set CDSAPI_KEY to use EWDS.")
    missing = cells.loc[[name for name in cells.index if not _file(order, name).exists()]]
    if missing.empty:
        return
    transfer.announce(order)
    span = f"{max(order.years[0], FIRST_YEAR)}-01-01", f"{order.years[-1]}-12-31"
    places = list(missing[["lon", "lat"]].itertuples())
    for name, lon, lat in tqdm(places, order.name, unit="point", disable=None):
        flows = _flows(_on_the_river(lon, lat), lat, *span)
        if flows.isna().all():
            raise HydrolibError(f"{NAME} has no flow at {name} ({lat}, {lon}) in those years.")
        with atomic(_file(order, name)) as scratch:
            flows.to_csv(scratch)


def read(order: Order, cells: pd.DataFrame) -> pd.DataFrame:
    """Flows by day, with a column for each cell. These dates are already the days' own."""
    return pd.DataFrame(
        {
            name: pd.read_csv(_file(order, name), index_col=0, parse_dates=True).iloc[:, 0]
            for name in cells.index
        }
    )


def _file(order: Order, name: str) -> Path:
    return order.folder / f"{name}-{order.years[0]}-{order.years[-1]}.csv"


def _on_the_river(lon: float, lat: float) -> float:
    """Its grid may be a cell off the map's, which can turn a main stem into a hillside."""
    tried = [lon, lon - CELL, lon + CELL]
    means = pd.Series([_flows(one, lat, *PROBED).mean() for one in tried], tried)
    return float((means >= means.max() / 2).idxmax())


def _flows(lon: float, lat: float, start: str, end: str) -> pd.Series:
    place = {"longitude": round(lon, 3), "latitude": lat, "cell_selection": "nearest"}
    what = {"daily": "river_discharge", "models": "consolidated_v4"}
    reply = transfer.get(URL, params=place | what | {"start_date": start, "end_date": end})
    try:
        body = reply.json()
    except requests.JSONDecodeError:
        body = {"reason": "something other than data"}
    if "daily" not in body:
        reason = body.get("reason", "no data")
        raise HydrolibError(f"{NAME} answered {reply.status_code}: {reason}. Run again to resume.")
    time.sleep(SECONDS_A_CALL * max(1, len(pd.date_range(start, end)) / DAYS_A_CALL))
    daily = pd.DataFrame(body["daily"]).set_index("time")
    return daily["river_discharge"].astype(float)
