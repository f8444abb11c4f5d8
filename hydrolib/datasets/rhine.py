"""Rhine, Neckar and Main: stage at twelve gauges and discharge at eight, every 15 minutes."""

import re
from pathlib import Path

import pandas as pd
import xarray as xr

from hydrolib.data.model import river_dataset

TIMES = pd.date_range("2015-12-31 23:15", "2018-10-20 23:00", freq="15min")


def build(files: list[Path]) -> xr.Dataset:
    """A time is the end of its interval. Stage is above each gauge's own zero."""
    table = Path(__file__).with_name("rhine_stations.csv")
    stations = pd.read_csv(table, dtype={"id": str, "downstream": str}, index_col="id")
    stage, flow = (
        pd.DataFrame(dict(_read(file) for file in files if file.stem.endswith(kind)))
        for kind in ("W15", "Q15")
    )
    river = river_dataset(stage / 100, stations, "water_level", "m")
    discharge = flow.reindex(columns=river["node"].values).to_numpy(float)
    return river.assign(discharge=(("time", "node"), discharge, {"units": "m3 s-1"}))


def _read(file: Path) -> tuple[str, pd.Series]:
    """A ZRXP file's gauge and values. Its clock is UTC+1 all year, and has midnight as 24:00."""
    (gauge,) = re.findall(r"SANR(\d+)", file.read_text("latin-1"))
    rows = pd.read_csv(
        file,
        sep=r"\s+",
        comment="#",
        names=["stamp", "value"],
        na_values=[-777],
        encoding="latin-1",
    )
    day, clock = divmod(rows["stamp"], 1_000_000)
    minutes = 60 * (clock // 10_000 - 1) + clock // 100 % 100
    time = pd.to_datetime(day.astype(str), format="%Y%m%d") + pd.to_timedelta(minutes, "min")
    return gauge, rows["value"].set_axis(time).reindex(TIMES)
