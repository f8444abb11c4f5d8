"""LamaH-CE's hourly Danube, with the graph that Kirschstein and Sun (2024) made of it."""

import io
import re
import tarfile
import zlib
from pathlib import Path
from typing import IO

import pandas as pd
import pooch
import xarray as xr
from tqdm import tqdm

from hydrolib.data.graphs import upstream_first
from hydrolib.data.model import edges_of, river_dataset
from hydrolib.data.reading.common import Options
from hydrolib.data.reading.links import read_links
from hydrolib.datasets.original import Order, transfer
from hydrolib.errors import HydrolibError
from hydrolib.files import atomic

URL = "https://zenodo.org/records/5153305/files/1_LamaH-CE_daily_hourly.tar.gz"
MD5 = "121b2292b288ef1c2ef4d96250be77ac"
OUTLET, COUNTS = "399", (358, 209)  # the paper's gauges and headwaters
SPAN = range(2000, 2018)  # the graph is that of all these years, however few are asked for
LINKS, FLOWS = "Stream_dist.csv", "flows.parquet"
TABLES = (
    f"B_basins_intermediate_all/1_attributes/{LINKS}",
    "D_gauges/1_attributes/Gauge_attributes.csv",
)
HOURLY = re.compile(r"(D_gauges|B_basins_intermediate_all)/2_timeseries/hourly/ID_(\d+)\.csv")
CLOCK = {"YYYY": "year", "MM": "month", "DD": "day", "hh": "hour"}


def fetch(order: Order) -> None:
    """Keep what is needed of the archive, without unpacking it. It may then be deleted."""
    if _extract(order).exists():
        return
    archive = order.folder / URL.rpartition("/")[2]
    if not (by_hand := archive.exists()):
        transfer.announce(order)
        transfer.download(URL, archive, _check)
    try:
        if by_hand:
            _check(archive)
        with (
            atomic(_extract(order)) as folder,
            archive.open("rb") as file,
            tqdm.wrapattr(
                file, "read", archive.stat().st_size, desc="reading", disable=None
            ) as raw,
        ):
            folder.mkdir()
            _stream(raw, folder, SPAN)
    except (tarfile.TarError, EOFError, zlib.error, ValueError, KeyError) as error:
        raise HydrolibError(f"{archive} is not LamaH-CE's whole hourly archive: {error}.") from None


def build(order: Order) -> xr.Dataset:
    """Gauge 399 and those above it that have every hour. The others are bridged.

    Published code differs on whether a gauge may ever read zero, so both rules are tried.
    """
    folder = _extract(order)
    flows, heights = pd.read_parquet(folder / FLOWS), _heights(folder / LINKS)
    lowest = pd.Series(flows.attrs["lowest"]).reindex(heights.index)
    flows = flows[flows.index.year.isin(order.years)]
    if not lowest[OUTLET] >= 0:
        raise HydrolibError(f"LamaH's gauge {OUTLET} has no whole record in {folder}.")
    rivers = []
    for valid in (lowest > 0, lowest >= 0):
        gauges = sorted({OUTLET, *valid.index[valid]}, key=int)
        stations = read_links(folder / LINKS, gauges, Options()).assign(gauge_zero=heights)
        rivers.append(river_dataset(flows[gauges], stations))
        if _counts(rivers[-1]) == COUNTS:
            return rivers[-1].assign_attrs(
                note="Its {} gauges and {} headwaters are as many as the paper's.".format(*COUNTS)
            )
    return rivers[0].assign_attrs(
        note="The graph is not the paper's: it has {} gauges and {} headwaters, "
        "where that has {} and {}.".format(*_counts(rivers[0]), *COUNTS)
    )


def _extract(order: Order) -> Path:
    return order.folder / "extract"


def _check(file: Path) -> None:
    if pooch.file_hash(str(file), "md5") != MD5:
        raise ValueError(f"its MD5 is not {MD5}")


def _stream(raw: IO[bytes], folder: Path, years: range) -> None:
    hours = pd.date_range(f"{years[0]}-01-01", f"{years[-1]}-12-31 23:00", freq="h")
    flows, lowest, with_weather = {}, {}, set()
    with tarfile.open(fileobj=raw, mode="r|gz", bufsize=2**20) as archive:
        for member in archive:
            name = member.name.removeprefix("./")
            hourly = HOURLY.fullmatch(name)
            if not (hourly or name in TABLES) or (file := archive.extractfile(member)) is None:
                continue
            if not hourly:
                (folder / Path(name).name).write_bytes(file.read())
            elif hourly[1] != "D_gauges":
                if _rows(file, ["YYYY"])["YYYY"].isin(years).sum() == len(hours):
                    with_weather.add(hourly[2])
            else:
                rows = _rows(file, [*CLOCK, "qobs"])
                time = pd.to_datetime(rows[list(CLOCK)].rename(columns=CLOCK))
                flow = rows["qobs"].set_axis(time).reindex(hours)
                if rows["qobs"].between(0, 1e30).all() and flow.notna().all():
                    flows[hourly[2]], lowest[hourly[2]] = flow, float(rows["qobs"].min())
    if absent := [name for name in TABLES if not (folder / Path(name).name).exists()]:
        raise ValueError(f"it has no {absent[0]}")
    table = pd.DataFrame({gauge: flows[gauge] for gauge in flows if gauge in with_weather})
    table.attrs["lowest"] = {gauge: lowest[gauge] for gauge in table}  # over the whole file
    table.to_parquet(folder / FLOWS)


def _rows(file: IO[bytes], columns: list[str]) -> pd.DataFrame:
    return pd.read_csv(io.BytesIO(file.read()), sep=";", usecols=columns, engine="pyarrow")


def _heights(links: Path) -> pd.Series:
    """Metres above the outlet, of every gauge that drains to it."""
    table = pd.read_csv(links, sep=";", dtype={"ID": str, "NEXTDOWNID": str}, index_col="ID")
    below, heights = table["NEXTDOWNID"].to_dict(), {OUTLET: 0.0}
    for gauge in reversed(upstream_first(sorted({*below, *below.values()}), below)):
        if below.get(gauge) in heights:
            heights[gauge] = heights[below[gauge]] + table["elev_diff"][gauge]
    return pd.Series(heights)


def _counts(river: xr.Dataset) -> tuple[int, int]:
    nodes = river.sizes["node"]
    return nodes, nodes - len({target for _, target in edges_of(river)})
