"""The USGS data release for the Delaware, cut down to the Christina's 42 segments."""

import zipfile
from pathlib import Path

import pandas as pd
import requests
import xarray as xr

from hydrolib.data.model import river_dataset
from hydrolib.datasets import christina, registry
from hydrolib.datasets.original import Order, transfer
from hydrolib.errors import HydrolibError

URL = "https://www.sciencebase.gov/catalog/item"
TEMPERATURE, FLOW = "temperature_observations_drb.zip", "flow_observations_drb.zip"
MODEL = "sntemp_inputs_outputs_drb.zip"
ITEMS = {
    TEMPERATURE: "5f6a287382ce38aaa2449131",
    FLOW: "5f6a287382ce38aaa2449131",
    MODEL: "5f6a289982ce38aaa2449135",
}
SIMULATED = {
    "simulated_discharge": ("seg_outflow", 1, "m3 s-1"),
    "simulated_water_temperature": ("seg_tave_water", 1, "degC"),
    "simulated_surface_flow": ("seginc_sroff", 1, "m3 s-1"),
    "simulated_subsurface_flow": ("seginc_ssflow", 1, "m3 s-1"),
    "simulated_groundwater_flow": ("seginc_gwflow", 1, "m3 s-1"),
}


def fetch(order: Order) -> None:
    """Its three zip files."""
    for name, item in ITEMS.items():
        if not (target := order.folder / name).exists():
            transfer.announce(order)
            transfer.download(_address(item, target), target, _check)


def build(order: Order) -> xr.Dataset:
    """PRMS-SNTemp's output is the `simulated_` series, so it guides the models, as in the paper."""
    series = christina.WEATHER | SIMULATED
    model = _table(order.folder / MODEL, [column for column, *_ in series.values()])
    days = christina.DAYS[(model.index[0] <= christina.DAYS) & (model.index[-1] >= christina.DAYS)]
    temperature, flow = (
        _table(order.folder / name, [column])[column].reindex(days, columns=christina.SEGMENTS)
        for name, column in ((TEMPERATURE, "mean_temp_c"), (FLOW, "discharge_cms"))
    )
    stations, lines = christina.geometry(registry.fetch("christina", "nhm"))
    river = river_dataset(temperature, stations, "water_temperature", "degC")
    ids = river["node"].values.astype(int)
    river["discharge"] = ("time", "node"), flow.mask(flow < 0)[ids], {"units": "m3 s-1"}
    filled = 0
    for name, (column, factor, units) in series.items():
        values = model[column].reindex(days, columns=ids)
        if column == "seg_tave_water":  # it fails in dry reaches
            values = values.where(values.abs() <= 50)
        if column == "seginc_potet" and values.mean(axis=None) < 0.02:
            factor = 1000  # documented as metres, and known to be inches in other copies
        if absent := values.columns[values.isna().all()].tolist():
            raise HydrolibError(f"{MODEL} has no {column} for the segments {absent}.")
        filled += int(values.isna().sum(axis=None))
        values = (factor * values.ffill().bfill()).round(6)
        river[name] = ("time", "node"), values, {"units": units}
    for name in ("discharge", "water_temperature"):
        river[f"sntemp_{name}"] = river[f"simulated_{name}"]
    note = f"The segments are the paper's. {filled:,} gaps in the model's output are filled."
    return christina.with_lines(river, lines).assign_attrs(note=note)


def _address(item: str, target: Path) -> str:
    reply = transfer.get(f"{URL}/{item}", params={"format": "json"})
    try:
        reply.raise_for_status()
        holders = [reply.json(), *reply.json().get("facets", [])]
        (file, *_) = (
            f for one in holders for f in one.get("files", []) if f["name"] == target.name
        )
    except (requests.RequestException, ValueError):
        raise HydrolibError(
            f"ScienceBase did not list {target.name} (it answered {reply.status_code}). "
            f"Try again, or fetch it from {URL}/{item} in a browser and save it as {target}."
        ) from None
    transfer.say(f"  {target.name}: {file.get('size', 0) / 1e6:.1f} MB")
    return file.get("publishedS3Uri") or file["url"]


def _check(file: Path) -> None:
    with zipfile.ZipFile(file) as archive:
        if damaged := archive.testzip():
            raise ValueError(f"{damaged} is damaged")


def _table(file: Path, columns: list[str]) -> pd.DataFrame:
    """By day, with a column for each name and segment. The whole basin is read in pieces."""
    try:
        with zipfile.ZipFile(file) as archive:
            (name, *_) = (n for n in archive.namelist() if Path(n).name == f"{file.stem}.csv")
            pieces = pd.read_csv(
                archive.open(name), usecols=["seg_id_nat", "date", *columns], chunksize=2**18
            )
            rows = pd.concat(some[some["seg_id_nat"].isin(christina.SEGMENTS)] for some in pieces)
        days = pd.to_datetime(rows["date"], format="ISO8601", utc=True).dt.tz_localize(None)
    except (ValueError, zipfile.BadZipFile) as error:
        raise HydrolibError(f"{file} is not the release's {file.stem}: {error}.") from None
    if rows.empty:
        raise HydrolibError(f"{file} has none of the Christina's segments.")
    return rows[columns].groupby([days.dt.normalize(), rows["seg_id_nat"]]).mean().unstack()
