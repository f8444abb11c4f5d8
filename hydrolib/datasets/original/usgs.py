"""The Delaware's 15-minute discharge and stage, from the USGS Water Data API.

The station table leaves out gauges above reservoirs, as DynaSTG-Former's paper does.
"""

import time
from itertools import product
from pathlib import Path

import pandas as pd
import xarray as xr
from tqdm import tqdm

from hydrolib.data.model import river_dataset
from hydrolib.data.preparation import MOST_MISSING, screened
from hydrolib.datasets.delaware import M3_PER_FT3
from hydrolib.datasets.original import Order, transfer
from hydrolib.datasets.registry import TABLES
from hydrolib.errors import HydrolibError
from hydrolib.files import atomic

#: The parameter codes of discharge and stage, with the service's unit and the factor to ours.
SERIES = {"00060": ("ft^3/s", M3_PER_FT3), "00065": ("ft", 0.3048)}
COLUMNS = ["time_series_id", "time", "value", "unit_of_measure"]
STEP, MARKER = "15min", -999999


def fetch(order: Order) -> None:
    """A file for each gauge, parameter and year. A gauge that already lacks too much to pass the
    screening is not asked for further, since requests are rationed."""
    allowed = MOST_MISSING * len(_times(order.years))
    pieces = {
        site: [(site, code, year) for code, year in product(SERIES, order.years)]
        for site in _stations().index
    }
    unfinished = [some for some in pieces.values() if not all(_file(order, *p) for p in some)]
    for some in tqdm(unfinished, order.name, unit="gauge", disable=None, leave=False):
        lacking = dict.fromkeys(SERIES, 0)
        for site, code, year in some:
            file = _file(order, site, code, year) or _download(order, site, code, year)
            found = _readings(file, code)["time"].dt.floor(STEP).nunique()
            lacking[code] += len(_times(range(year, year + 1))) - found
            if lacking[code] > allowed:
                break


def build(order: Order) -> xr.Dataset:
    """The gauges that pass the paper's screening. A time is the end of its quarter of an hour."""
    stations, times = _stations(), _times(order.years)
    flow, stage = (
        pd.DataFrame({site: _series(order, site, code) for site in stations.index}, times)
        for code in SERIES
    )
    river = river_dataset(flow, stations.assign(above_reservoir=0))
    river["water_level"] = ("time", "node"), stage[river["node"].values], {"units": "m"}
    river = screened(river)
    dropped = ", ".join(stations.index.difference(river["node"].values))
    return river.assign_attrs(
        note=f"{river.sizes['node']} of our {len(stations)} candidates pass the paper's screening "
        f"(not: {dropped}). "
        "The paper has 45 gauges, and we do not have its list."
    )


def _stations() -> pd.DataFrame:
    table = TABLES / "usgs_stations.csv"
    return pd.read_csv(table, dtype={"id": str, "downstream": str}, index_col="id")


def _times(years: range) -> pd.DatetimeIndex:
    return pd.date_range(f"{years[0]}-01-01", f"{years[-1]}-12-31 23:45", freq=STEP)


def _file(order: Order, site: str, code: str, year: int) -> Path | None:
    files = (order.folder / f"{site}-{code}-{year}.{suffix}" for suffix in ("csv", "csv.gz"))
    return next(filter(Path.exists, files), None)


def _download(order: Order, site: str, code: str, year: int) -> Path:
    import dataretrieval  # it logs a line on import
    from dataretrieval import waterdata

    transfer.announce(order)
    for attempt in range(transfer.RETRIES + 1):
        try:
            rows, _ = waterdata.get_continuous(
                monitoring_location_id=f"USGS-{site}",
                parameter_code=code,
                time=f"{year}-01-01T00:00:00Z/{year}-12-31T23:59:59Z",
                properties=COLUMNS,
            )
            break
        except dataretrieval.DataRetrievalError as error:
            if not error.retryable or attempt == transfer.RETRIES:
                raise HydrolibError(
                    f"The USGS did not give {year} at gauge {site}: {error} Run again to resume; "
                    "a key in API_USGS_PAT raises your quota."
                ) from None
            # The waits for the quota add up to over an hour, after which it starts afresh.
            spent = isinstance(error, dataretrieval.QuotaExhausted | dataretrieval.RateLimited)
            wait = error.retry_after or (30 if spent else 1) * transfer.PAUSE * 2**attempt
            cause = "Your USGS quota is spent" if spent else "The USGS did not answer"
            transfer.say(f"{cause}: waiting {wait:.0f} s.")
            time.sleep(wait)
    target = order.folder / f"{site}-{code}-{year}.csv.gz"
    with atomic(target) as scratch:
        rows.reindex(columns=COLUMNS).to_csv(scratch, index=False)
    return target


def _readings(file: Path, code: str) -> pd.DataFrame:
    try:
        rows = pd.read_csv(file, usecols=COLUMNS, dtype={"value": str})
        time = pd.to_datetime(rows["time"], utc=True, format="ISO8601").dt.tz_localize(None)
    except (ValueError, OSError) as error:
        raise HydrolibError(f"{file} is not a table from the Water Data API: {error}.") from None
    unit, factor = SERIES[code]
    if other := set(rows["unit_of_measure"].dropna()) - {unit}:
        raise HydrolibError(f"{file} is in {', '.join(other)}, not {unit}.")
    values = pd.to_numeric(rows["value"], errors="coerce")
    rows = rows.assign(time=time, value=factor * values.mask(values == MARKER))
    return rows.dropna(subset="value")


def _series(order: Order, site: str, code: str) -> pd.Series:
    """Of several sensors, the one with most readings: they need not share a datum."""
    files = [_file(order, site, code, year) for year in order.years]
    if not all(files):  # it was given up
        return pd.Series(dtype=float)
    rows = pd.concat(_readings(file, code) for file in files if file)
    longest = rows["time_series_id"].mode()[:1]
    rows = rows[rows["time_series_id"].isin(longest)].drop_duplicates("time")
    return rows["value"].groupby(rows["time"].dt.ceil(STEP)).mean().round(6)
