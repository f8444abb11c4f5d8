"""`read`: a file or a folder of gauge records as one data set."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import xarray as xr

from hydrolib.data.model import river_dataset
from hydrolib.data.reading import columns, numbers, regular, sheets, units
from hydrolib.data.reading.common import MOST_GAUGES, Options, Readings, name_of, some
from hydrolib.data.reading.links import read_links
from hydrolib.data.reading.netcdf import read_netcdf
from hydrolib.errors import HydrolibError

SUFFIXES = (*sheets.TEXT, *sheets.WORKBOOKS, *sheets.PARQUET, *sheets.NETCDF)


def read(
    path: Path | str,
    network: Path | str | None = None,
    *,
    variable: str | None = None,
    units: str | None = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    timezone: str | None = None,
    step: str | None = None,
    missing: Sequence[float] = (),
) -> xr.Dataset:
    """Read gauge records, with their links from the table `network`.

    The rest is for what a file leaves open: the column or `variable` to read, the `units` of those
    that state none, whether the day comes before the month, the `decimal` mark, the `timezone` of
    times that have none, a `step` to average over, and further values that mean `missing`.
    `attrs["notes"]` has a line for whatever was skipped, changed or assumed.
    """
    if decimal not in (None, ".", ","):
        raise HydrolibError(f"The decimal mark is a point or a comma, not {decimal!r}.")
    options = Options(variable, units, day_first, decimal, timezone, step, missing)
    path, links = Path(path).expanduser(), Path(network).expanduser() if network else None
    for given in filter(None, (path, links)):
        if not given.exists():
            raise HydrolibError(f"There is no file or folder {given}.")
    gaps = Counter[str]()
    found, stations = _gather(_files(path, links), options, gaps)
    if not found:
        raise HydrolibError(
            f"{path} has no table with a column of dates, or of years, months and days. "
            "Columns are parted by commas, semicolons, tabs or bars."
        )
    regular.refuse_strays(found)
    unit, stated = _common_unit(found, options)
    gauges = _by_gauge(found, options, gaps)
    series = regular.on_one_step(gauges, options)
    if links:
        stations = read_links(links, list(gauges), options)
    elif stations is None or set(stations.index) != set(gauges):
        stations = pd.DataFrame({"downstream": None}, list(gauges))
    stations = stations.assign(source_units=[stated[name.casefold()] for name in stations.index])
    notes = dict.fromkeys([*options.notes, *numbers.gaps_note(gaps)])
    river = river_dataset(series, stations, unit.variable, unit.standard)
    return river.assign_attrs(name=path.resolve().stem, notes="\n".join(notes))


def _files(path: Path, links: Path | None) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [
        file
        for file in sorted(path.iterdir())
        if file.suffix.lower() in SUFFIXES
        and not file.name.startswith((".", "~$"))  # hidden, or a spreadsheet's lock
        and not (links and file.samefile(links))
    ]


def _gather(
    files: list[Path], options: Options, gaps: Counter[str]
) -> tuple[list[Readings], pd.DataFrame | None]:
    found: list[Readings] = []
    stations, undated = None, []
    for file in files:
        if file.suffix.lower() in sheets.NETCDF:
            more, stations = read_netcdf(file, options)
            found += more
        else:
            for sheet in sheets.sheets(file):
                found += (more := columns.readings(sheet, options, gaps))
                undated += [sheet.source] * (not more)
        if len({part.gauge for part in found}) > MOST_GAUGES:
            raise HydrolibError(
                f"With {file} there are over {MOST_GAUGES:,} gauges, which is the limit."
            )
    if undated:
        options.notes.append(f"Skipped, since they have no dated rows: {some(undated)}.")
    return [part._replace(gauge=name_of(part.gauge)) for part in found], stations


def _unit(part: Readings, options: Options) -> str:
    """As stated. One that is not in `UNITS` stays as it is written, and is not converted."""
    text = part.unit or options.units or units.UNKNOWN
    return units.known(text) or text


def _meaning(unit: str) -> units.Unit:
    return units.UNITS.get(unit, units.Unit("discharge", unit, 1.0))


def _common_unit(found: Sequence[Readings], options: Options) -> tuple[units.Unit, dict[str, str]]:
    """What all gauges are converted to, and what each was in."""
    stated = {part.gauge.casefold(): _unit(part, options) for part in reversed(found)}
    kinds = {_meaning(_unit(part, options)).standard: part for part in reversed(found)}
    if len(kinds) > 1:
        each = [
            f"{_unit(part, options)} at {part.gauge} in {part.source}" for part in kinds.values()
        ]
        hint = " Pass --units for those that state none." * (units.UNKNOWN in kinds)
        raise HydrolibError(f"These units cannot be made the same: {some(each)}.{hint}")
    unit = _meaning(_unit(found[0], options))
    if converted := sorted({name for name in stated.values() if _meaning(name).factor != 1}):
        options.notes.append(f"Converted from {some(converted)} to {unit.standard}.")
    return unit, stated


def _by_gauge(
    found: list[Readings], options: Options, gaps: Counter[str]
) -> dict[str, regular.Series]:
    """Names that differ only in case are one gauge. `found` is emptied, to free its memory."""
    groups: dict[str, list[Readings]] = {}
    for part in found:
        groups.setdefault(part.gauge.casefold(), []).append(part)
    found.clear()
    gauges = {}
    for name in list(groups):
        parts = groups.pop(name)
        for index, part in enumerate(parts):
            values = numbers.without_markers(part.values, options.missing, gaps)
            parts[index] = part._replace(values=values * _meaning(_unit(part, options)).factor)
        gauges[parts[0].gauge] = regular.merged(parts)
    return gauges
