"""`read`: a file or a folder of gauge records as one data set."""

import re
import zoneinfo
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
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
    options = _checked(
        Options(variable, units, day_first, decimal, timezone, step, np.ravel(missing).tolist())
    )
    path, links = Path(path).expanduser(), Path(network).expanduser() if network else None
    for given in filter(None, (path, links)):
        if not given.exists():
            raise HydrolibError(f"There is no file or folder {given}.")
    gaps = Counter[str]()
    found, stations = _gather(_files(path, links, options), options, gaps)
    if not found:
        raise HydrolibError(
            f"{path} has no table with a column of dates, or of years, months and days. "
            "Columns are parted by commas, semicolons, tabs or bars."
        )
    times = regular.row_times(found)
    unit, stated = _common_unit(found, options)
    gauges = _by_gauge(found, options, gaps)
    series = regular.on_one_step(gauges, times, options)
    if links:
        stations = read_links(links, list(gauges), options)
    elif stations is None or set(stations.index) != set(gauges):
        stations = pd.DataFrame({"downstream": None}, list(gauges))
    stations = stations.assign(source_units=[stated[name.casefold()] for name in stations.index])
    notes = dict.fromkeys([*options.notes, *numbers.gaps_note(gaps)])
    river = river_dataset(series, stations, unit.variable, unit.standard)
    return river.assign_attrs(name=path.resolve().stem, notes="\n".join(notes))


def _checked(options: Options) -> Options:
    if options.decimal not in (None, ".", ","):
        raise HydrolibError(f"The decimal mark is a point or a comma, not {options.decimal!r}.")
    if options.units and not units.known(options.units):
        raise HydrolibError(f"There is no unit {options.units!r}; try m3/s, cfs, l/s, m or cm.")
    if options.timezone and options.timezone not in zoneinfo.available_timezones():
        raise HydrolibError(
            f"There is no time zone {options.timezone!r}; try Europe/Berlin or UTC."
        )
    return options


def _files(path: Path, links: Path | None, options: Options) -> list[Path]:
    if not path.is_dir():
        return [path]
    entries = [
        entry
        for entry in sorted(path.iterdir())
        if not entry.name.startswith((".", "~$"))  # hidden, or a spreadsheet's lock
        and not (links and entry.resolve() == links.resolve())
    ]
    files = [entry for entry in entries if entry.is_file() and entry.suffix.lower() in SUFFIXES]
    if others := sorted({entry.name for entry in entries} - {file.name for file in files}):
        options.notes.append(f"Skipped, as folders or other kinds of file: {some(others)}.")
    return files


def _named(part: Readings, *titles: str) -> Readings:
    """A gauge without a name takes its sheet's or file's, less any year that its rows are in."""
    if part.gauge or not len(part.time):
        return part._replace(gauge=name_of(part.gauge or titles[-1]))
    year = part.time[0].astype("M8[Y]")
    ending = rf"(^|[-_ ]){year}$" if (part.time.astype("M8[Y]") == year).all() else "$"
    names = [*(re.sub(rf"(?i)^ID_|{ending}", "", title) for title in titles), titles[-1]]
    return part._replace(gauge=name_of(next(filter(None, names))))


def _gather(
    files: list[Path], options: Options, gaps: Counter[str]
) -> tuple[list[Readings], pd.DataFrame | None]:
    found: list[Readings] = []
    stations, undated = None, []
    for file in files:
        if file.suffix.lower() in sheets.NETCDF:
            more, stations = read_netcdf(file, options)
            found += [_named(part, file.stem) for part in more]
        else:
            dated = {sheet: columns.readings(sheet, options, gaps) for sheet in sheets.sheets(file)}
            if len(dated) > 1:  # a sheet of notes may have dates, but has no numbers
                dated = {sheet: more * _has_values(more) for sheet, more in dated.items()}
            undated += [sheet.source for sheet, more in dated.items() if not more]
            several = sum(map(bool, dated.values())) > 1
            for sheet, more in dated.items():
                found += [_named(part, *[sheet.name] * several, file.stem) for part in more]
        if len({part.gauge for part in found}) > MOST_GAUGES:
            raise HydrolibError(
                f"With {file} there are over {MOST_GAUGES:,} gauges, which is the limit."
            )
    if undated:
        options.notes.append(f"Skipped, since they have no dated rows: {some(undated)}.")
    return found, stations


def _has_values(parts: Sequence[Readings]) -> bool:
    return not all(np.isnan(part.values).all() for part in parts)


def _unit(part: Readings, options: Options) -> str:
    """As stated. One that is not in `UNITS` stays as it is written, and is not converted."""
    text = part.unit or options.units or units.UNKNOWN
    return units.known(text) or text


def _meaning(part: Readings, options: Options) -> units.Unit:
    unit = _unit(part, options)
    return units.UNITS.get(unit, units.Unit(part.kind or "discharge", unit, 1.0))


def _common_unit(found: Sequence[Readings], options: Options) -> tuple[units.Unit, dict[str, str]]:
    """What all gauges are converted to, and what each was in. A part without values has no say."""
    parts = [part for part in found if _has_values([part])] or found
    stated = {part.gauge.casefold(): _unit(part, options) for part in reversed([*parts, *found])}
    kinds = {_meaning(part, options)[:2]: part for part in reversed(parts)}
    if len(kinds) > 1:
        each = [
            f"{variable} in {_unit(part, options)} units at {part.gauge} ({part.source})"
            for (variable, _), part in kinds.items()
        ]
        hint = " Pass --units for those that state none." * any(units.UNKNOWN in k for k in kinds)
        raise HydrolibError(f"These units cannot be made the same: {some(each)}.{hint}")
    unit = _meaning(parts[0], options)
    if converted := sorted(
        {_unit(part, options) for part in parts if _meaning(part, options).factor != 1}
    ):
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
    if joined := [p[0].gauge for p in groups.values() if len({one.source for one in p}) > 1]:
        options.notes.append(f"Joined from several files or sheets: {some(joined)}.")
    gauges = {}
    for name in list(groups):
        parts = groups.pop(name)
        for index, part in enumerate(parts):
            values = numbers.without_markers(part.values, options.missing, gaps)
            parts[index] = part._replace(values=values * _meaning(part, options).factor)
        gauges[parts[0].gauge] = regular.merged(parts)
    return gauges
