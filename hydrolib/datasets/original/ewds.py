"""GloFAS grids from the Copernicus Early Warning Data Store, which needs a free key."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

import cdsapi
import pandas as pd
import requests
import xarray as xr
from ecmwf.datastores.processing import ProcessingFailedError
from tqdm import tqdm

from hydrolib.datasets.original import Order, transfer
from hydrolib.errors import HydrolibError
from hydrolib.files import atomic

NAME, URL = "EWDS", "https://ewds.climate.copernicus.eu/api"
CELL = 0.05  # degrees
PRODUCT = {
    "system_version": ["version_4_0"],
    "hydrological_model": ["lisflood"],
    "product_type": ["consolidated"],
    "variable": ["average_river_discharge_in_the_last_24_hours"],
    "timespan": ["time_mean"],
    "day": [f"{day:02}" for day in range(1, 32)],
    "data_format": "netcdf",
    "download_format": "unarchived",
}
#: The service renamed these in July 2026; files from before and after are both read.
NAMES = {
    "valid_time": "time",
    "latitude": "lat",
    "longitude": "lon",
    "avg_dis": "discharge",
    "dis24": "discharge",
}


class _NotOffered(HydrolibError):
    """The service refused a request, or its job failed."""


def key() -> str | None:
    """From `CDSAPI_KEY` or `~/.cdsapirc`."""
    try:
        return cdsapi.api.get_url_key_verify(URL, None, None)[1]
    except Exception:  # cdsapi raises nothing narrower
        return None


def files(order: Order) -> list[Path]:
    """Any NetCDF or zip file in the folder counts, whatever its name."""
    return sorted(f for f in order.folder.glob("[!.]*") if f.suffix.lower() in (".nc", ".zip"))


def fetch(order: Order, cells: pd.DataFrame) -> None:
    """Ask for the months that no file has, a year at a time."""
    stamps = pd.DatetimeIndex([t for file in files(order) for t in _flows(file, cells[:0]).index])
    wanted = pd.date_range(f"{order.years[0]}-01", f"{order.years[-1]}-12", freq="MS")
    missing = wanted[~(wanted + pd.Timedelta(days=14)).isin(stamps)]
    # A stamp ends its day, so the last day may come with the next January, if the service has it.
    january = pd.DatetimeIndex([f"{order.years[-1] + 1}-01"])
    refused = order.folder / f".no-{january[0]:%Y-%m}"
    padded = key() is None or january[0] in stamps or refused.exists()
    if missing.empty and padded:
        return
    if key() is None:
        raise HydrolibError(
            f"The files in {order.folder} lack {len(missing)} months, from {missing[0]:%Y-%m}. "
            "Add those, or set CDSAPI_KEY, or move the files away to use Open-Meteo."
        )
    transfer.announce(order)
    client = cdsapi.Client(
        URL, key(), quiet=True, retry_max=transfer.RETRIES, sleep_max=15 * transfer.PAUSE
    )
    for year in tqdm(missing.year.unique(), order.name, unit="year", disable=None):
        _request(client, order, cells, missing[missing.year == year])
    if not padded:
        try:
            _request(client, order, cells, january)
        except _NotOffered:
            refused.touch()


def read(order: Order, cells: pd.DataFrame) -> pd.DataFrame:
    """Flows by the day over which they were averaged, with a column for each cell."""
    flows = pd.concat(_flows(file, cells) for file in files(order)).groupby(level=0).first()
    return flows.shift(-1, freq="D")


def regular(grid: xr.Dataset) -> xr.Dataset:
    """With our names, and rising `lat` and `lon`, the latter from -180."""
    if "valid_time" in grid.variables and "time" in grid.variables:  # then `time` is the start
        grid = grid.swap_dims({grid["valid_time"].dims[0]: "valid_time"}).drop_vars("time")
    grid = grid.rename({old: new for old, new in NAMES.items() if old in grid.variables})
    return grid.assign_coords(lon=(grid["lon"].astype(float) + 180) % 360 - 180).sortby(
        ["lat", "lon"]
    )


def _request(
    client: cdsapi.Client, order: Order, cells: pd.DataFrame, months: pd.DatetimeIndex
) -> None:
    (west, south), (east, north) = (
        cells[["lon", "lat"]].agg(end).add(sign * CELL / 2).round(2)
        for end, sign in (("min", -1), ("max", 1))
    )
    request = PRODUCT | {
        "year": [str(months[0].year)],
        "month": months.strftime("%m").tolist(),
        "area": [north, west, south, east],
    }
    try:
        with atomic(order.folder / f"{months[0]:%Y-%m}-to-{months[-1]:%m}.nc") as scratch:
            client.retrieve("cems-glofas-historical", request, str(scratch))
            _flows(scratch, cells)
    except (requests.RequestException, RuntimeError, AssertionError, HydrolibError) as error:
        # The client asserts that a file has the announced size.
        if "cost limits exceeded" in str(error).lower() and len(months) > 1:
            for half in (months[: len(months) // 2], months[len(months) // 2 :]):
                _request(client, order, cells, half)
            return
        reason = " ".join(str(error).replace(str(key()), "(your key)").split())
        status = getattr(getattr(error, "response", None), "status_code", 0)
        advice = " Check your key, and accept both the CEMS terms and the CEMS-FLOODS licence."
        refused = status == 400 or isinstance(error, ProcessingFailedError)
        raise (_NotOffered if refused else HydrolibError)(
            f"EWDS did not give {months[0]:%Y-%m}: {reason}{advice * (status in (401, 403))}"
        ) from None


def _flows(file: Path, cells: pd.DataFrame) -> pd.DataFrame:
    """By their stamps."""
    try:
        return pd.concat(_at(source, cells) for source in _sources(file))
    except (OSError, ValueError, KeyError, zipfile.BadZipFile):
        raise HydrolibError(
            f"{file.name} is not a NetCDF file of GloFAS discharge that covers the river."
        ) from None


def _sources(file: Path) -> Iterator[Path | io.BytesIO]:
    """The service may send a zip file whatever was asked for."""
    if not zipfile.is_zipfile(file):
        yield file
        return
    with zipfile.ZipFile(file) as archive:
        yield from (io.BytesIO(archive.read(n)) for n in archive.namelist() if n.endswith(".nc"))


def _at(source: Path | io.BytesIO, cells: pd.DataFrame) -> pd.DataFrame:
    with xr.open_dataset(source) as file:
        grid = regular(file)["discharge"]
        columns = {
            name: grid.sel(lon=lon, lat=lat, method="nearest", tolerance=CELL / 4).values.ravel()
            for name, lon, lat in cells[["lon", "lat"]].itertuples()
        }
        return pd.DataFrame(columns, grid.indexes["time"].normalize(), dtype=float)
