"""Yellow River main stem: one bulletin (.xls) a day, in a zip file a year."""

import io
import warnings
import zipfile
from pathlib import Path

import pandas as pd
import xarray as xr
from python_calamine import CalamineWorkbook

from hydrolib.data.model import river_dataset

SPAN = "2006-05-01", "2022-12-30"  # the bulletins before May 2006 are nearly all blank
STATION, DISCHARGE, MISSING = "站名", "流量", "-"


def build(files: list[Path]) -> xr.Dataset:
    """Read the bulletins' discharge, in m³/s, at the 21 main-stem gauges."""
    stations = pd.read_csv(Path(__file__).with_name("yellow_stations.csv"), index_col="id")
    days: dict[str, dict[str, object]] = {}
    for file in files:
        with zipfile.ZipFile(file) as archive:
            days |= {Path(name).stem: _bulletin(archive.read(name)) for name in archive.namelist()}
    table = pd.DataFrame.from_dict(days, orient="index")[stations["name_zh"]]
    table = table.set_axis(pd.to_datetime(table.index)).set_axis(stations.index, axis=1)
    flows = table.mask(table == MISSING).astype(float).reindex(pd.date_range(*SPAN))
    return river_dataset(flows, stations.drop(columns="name_zh"))


def _bulletin(content: bytes) -> dict[str, object]:
    # The option that calamine's notice asks for does not exist in its older releases.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        header, *rows = workbook.get_sheet_by_index(0).to_python()
    station, discharge = header.index(STATION), header.index(DISCHARGE)
    return {str(row[station]).strip(): row[discharge] for row in rows}
