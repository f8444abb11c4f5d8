"""Every gauge's readings from a file or a folder, each with a name."""

import re
from collections import Counter
from pathlib import Path

import pandas as pd

from hydrolib.data.reading import columns, sheets
from hydrolib.data.reading.common import MOST_GAUGES, Options, Readings, has_values, name_of, some
from hydrolib.data.reading.netcdf import read_netcdf
from hydrolib.errors import HydrolibError

SUFFIXES = (*sheets.TEXT, *sheets.WORKBOOKS, *sheets.PARQUET, *sheets.NETCDF)


def files_in(path: Path, links: Path | None, options: Options) -> list[Path]:
    """The file itself, or those of a folder that may hold records."""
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


def gather(
    files: list[Path], options: Options, gaps: Counter[str]
) -> tuple[list[Readings], pd.DataFrame | None]:
    """The readings, and the station table of a NetCDF file that has one."""
    found: list[Readings] = []
    stations, undated = None, []
    for file in files:
        if file.suffix.lower() in sheets.NETCDF:
            more, stations = read_netcdf(file, options)
            found += [_named(part, file.stem) for part in more]
        else:
            dated = {sheet: columns.readings(sheet, options, gaps) for sheet in sheets.sheets(file)}
            if len(dated) > 1:  # a sheet of notes may have dates, but has no numbers
                dated = {sheet: more * has_values(more) for sheet, more in dated.items()}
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
