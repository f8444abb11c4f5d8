"""A table of which gauge drains to which, with their places if it has them."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyproj

from hydrolib.data.graphs import upstream_first
from hydrolib.data.reading import numbers
from hydrolib.data.reading.common import Options, key, name_of, some
from hydrolib.data.reading.names import GAUGE
from hydrolib.data.reading.sheets import SAMPLE, Sheet, sheets
from hydrolib.errors import HydrolibError

#: Of several headings, the one that matches the earlier pattern wins.
HEADINGS = {
    "id": (*GAUGE[:2], "from|source|upstream"),
    "downstream": ("downstream(id|gauge|station|site)?|nextdown(id)?", "to|target"),
    "name": GAUGE[2:],
    "lon": ("lon|long|longitude",),
    "lat": ("lat|latitude",),
    "area": ("area(km2|km²)?",),
    "gauge_zero": ("elev(ation)?m?|gaugezero",),
    "distance": ("disthdn|distance(km)?",),
}
OUTLETS = {"", "0", "na", "nan", "none", "null", "outlet"}
DEGREES = {"lon": 360, "lat": 90}


def read_links(path: Path, gauges: Sequence[str], options: Options) -> pd.DataFrame:
    """A station table for `gauges`. A listed gauge without a series is bridged."""
    sheet, cells, is_lamah = _table(path, options)
    listed, below = (matched(cells[column].map(name_of), gauges) for column in ("id", "downstream"))
    if (listed == "").any():
        raise sheet.fault((listed == "").idxmax(), "the gauge has no id.")
    below = matched(below, list(dict.fromkeys([*gauges, *listed])))
    linked = below.isin([*gauges, *listed])
    typos = ~(linked | below.map(key).isin(OUTLETS) | below.str.fullmatch("-1|-9+"))
    if typos.any() and not is_lamah:  # which gives its outlets no row
        raise sheet.fault(
            typos.idxmax(),
            f"{below[typos.idxmax()]!r} is neither a row here nor a gauge with a series.",
        )
    stations = _attributes(cells, sheet, options).assign(id=listed, downstream=below.where(linked))
    stations = stations.drop_duplicates(["id", "downstream"])
    if (twice := stations["id"].duplicated()).any():
        raise sheet.fault(
            twice.idxmax(), f"gauge {stations['id'][twice.idxmax()]} already drains elsewhere."
        )
    if not (named := {*listed, *below}) & set(gauges):
        raise HydrolibError(
            f"{path} lists {some(list(listed))}, but the gauges are {some(gauges)}."
        )
    if unlisted := [gauge for gauge in gauges if gauge not in named]:
        options.notes.append(f"{path} does not list {some(unlisted)}, so they have no links.")
    stations = stations.set_index("id").reindex(list(dict.fromkeys([*gauges, *listed])))
    stations = _bridged(stations, set(gauges)).loc[list(gauges)]
    return stations.assign(**_lamah_places(path, stations.index)) if is_lamah else stations


def _lamah_places(links: Path, gauges: pd.Index) -> pd.DataFrame:
    """Names and degrees from `Gauge_attributes.csv`, beside the links or as in the archive."""
    folders = links.parent, links.parent / "../../D_gauges/1_attributes"
    files = [file for folder in folders if (file := folder / "Gauge_attributes.csv").exists()]
    if not files:
        return pd.DataFrame()
    header, *rows = next(iter(sheets(files[0]))).cells.to_numpy()
    table = pd.DataFrame(rows, columns=header)
    if absent := sorted({"ID", "name", "lon", "lat"} - set(header)):
        raise HydrolibError(f"{files[0]} lacks the columns {some(absent)}.")
    table = table.drop_duplicates("ID").set_index("ID").reindex(gauges)
    metres = table[["lon", "lat"]].apply(pd.to_numeric, errors="coerce").to_numpy(float)
    lon, lat = pyproj.Transformer.from_crs(3035, 4326, always_xy=True).transform(*metres.T)
    return pd.DataFrame({"name": table["name"].fillna(""), "lon": lon, "lat": lat})


def _table(path: Path, options: Options) -> tuple[Sheet, pd.DataFrame, bool]:
    for sheet in sheets(path):
        for row, cells in sheet.cells.iloc[:-1].iloc[:SAMPLE].iterrows():
            names, columns = cells.map(key), dict[str, int]()
            for role, patterns in HEADINGS.items():
                if hits := [c for one in patterns for c in names.index[names.str.fullmatch(one)]]:
                    columns[role] = hits[0]
            if {"id", "downstream"} <= set(columns):
                if unused := [text for text in cells.drop(columns.values()) if text]:
                    options.notes.append(f"These columns of {path} were not used: {some(unused)}.")
                rows = sheet.cells.loc[row + 1 :, list(columns.values())].set_axis(
                    list(columns), axis=1
                )
                is_lamah = {"nextdownid", "disthdn"} <= set(names)
                return sheet, rows, is_lamah
    raise HydrolibError(
        f"{path} needs a header with the columns id and downstream, and rows below."
    )


def matched(names: pd.Series, gauges: Sequence[str]) -> pd.Series:
    """Ids lose their leading zeros and their case. Where only one gauge fits, it is meant."""

    def loose(name: str) -> str:
        return re.sub(r"^0+(?=\d)|(?<=\d)\.0$", "", name.casefold())

    counts, exact = Counter(map(loose, gauges)), set(gauges)
    fits = {loose(gauge): gauge for gauge in gauges if counts[loose(gauge)] == 1}
    return names.map(lambda name: name if name in exact else fits.get(loose(name), name))


def _attributes(cells: pd.DataFrame, sheet: Sheet, options: Options) -> pd.DataFrame:
    measured = cells.drop(columns=["id", "downstream", "name"], errors="ignore")
    decimal = numbers.decimal_mark([measured[name] for name in measured], sheet, options)
    table = cells.filter(["name"]).assign(
        **{
            name: numbers.without_markers(
                numbers.parse(measured[name], decimal, sheet, Counter()), (), Counter()
            )
            for name in measured
        }
    )
    for name, most in DEGREES.items():
        if name in table and (beyond := table[name].abs() > most).any():
            raise sheet.fault(beyond.idxmax(), f"{name} must be in degrees.")
    return table


def _bridged(stations: pd.DataFrame, kept: set[str]) -> pd.DataFrame:
    """Link each gauge to the next one that is kept. Distances become km above the outlet."""
    below = stations["downstream"].dropna().to_dict()
    reach = stations["distance"].to_dict() if "distance" in stations else {}
    following: dict[str, str | None] = {}
    km: dict[str, float] = {}
    for name in reversed(upstream_first(list(stations.index), below)):
        down = below.get(name)
        following[name] = down if down is None or down in kept else following[down]
        km[name] = 0 if down is None else km[down] + reach.get(name, np.nan)
    stations = stations.assign(downstream=pd.Series(following))
    if "name" in stations:
        stations["name"] = stations["name"].fillna("")
    if reach:
        stations = stations.drop(columns="distance").assign(river="", river_km=pd.Series(km))
    return stations
