"""`read`: a file or a folder of gauge records as one data set."""

import zoneinfo
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from hydrolib.data.model import river_dataset
from hydrolib.data.reading import numbers, regular, units
from hydrolib.data.reading.common import Options, Readings, some
from hydrolib.data.reading.conversion import common_unit, meaning
from hydrolib.data.reading.gathering import files_in, gather
from hydrolib.data.reading.links import read_links
from hydrolib.errors import HydrolibError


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
    found, stations = gather(files_in(path, links, options), options, gaps)
    if not found:
        raise HydrolibError(
            f"{path} has no table with a column of dates, or of years, months and days. "
            "Columns are parted by commas, semicolons, tabs, bars or spaces."
        )
    times = regular.row_times(found)
    unit, stated = common_unit(found, options)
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
            parts[index] = part._replace(values=values * meaning(part, options).factor)
        gauges[parts[0].gauge] = regular.merged(parts)
    return gauges
