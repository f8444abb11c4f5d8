"""From a sheet to gauges: a column for each, a column that names them, or one gauge alone."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from hydrolib.data.reading import numbers, times
from hydrolib.data.reading.common import MOST_GAUGES, Options, Readings, key, some
from hydrolib.data.reading.layout import Table, table_of
from hydrolib.data.reading.sheets import Sheet
from hydrolib.errors import HydrolibError

_PLACE = "(site|station|gauge|gage|node|pegel|location|monitoringlocation)"
#: Headings, as `key` gives them. Of several, the earlier pattern wins.
GAUGE = (f"{_PLACE}(id|no|nr|number|code)|id", _PLACE, f"{_PLACE}?name")
VALUE = (
    "(mean|daily|observed|river)*(discharge|flow|streamflow|q|qobs|abfluss|durchfluss|d[eé]bit|caudal)",
    "stage|level|waterlevel|gageheight|gaugeheight|wasserstand",
    "value|wert",
)
REMARK = (
    r"(?i)(.*[\W_])?(flags?|quality|qualifiers?|qc|cd|comments?|remarks?|notes?|status)|index|row"
)
USGS_UNITS = {"00060": "ft3/s", "00065": "ft"}


def readings(sheet: Sheet, options: Options, gaps: Counter[str]) -> list[Readings]:
    """Empty if the sheet has no dated rows."""
    found: list[Readings] = []
    for block in _blocks(sheet):
        if table := table_of(block, options):
            found += _gauges(table, block, options, gaps)
    return found


def _blocks(sheet: Sheet) -> Iterator[Sheet]:
    """A USGS RDB file has a header and a row of formats for each site."""
    cells = sheet.cells
    if cells.empty or key(cells.iat[0, 0]) != "agencycd":
        yield sheet
        return
    cells = cells[~cells.iloc[:, 0].str.fullmatch(r"\d+[sS]")]
    for _, block in cells.groupby((cells.iloc[:, 0] == cells.iat[0, 0]).to_numpy(bool).cumsum()):
        yield replace(sheet, cells=block)


def _gauges(table: Table, sheet: Sheet, options: Options, gaps: Counter[str]) -> Iterator[Readings]:
    naming = next(iter(_headed(table, *GAUGE)), None)
    chosen, units, name = _value_column(table, sheet, options), dict(table.units), sheet.name
    if chosen is not None and (code := _usgs_code(table.headings[chosen])):
        units[chosen] = USGS_UNITS.get(code)
    elif (
        chosen is not None and key(table.headings[chosen]) == "qobs" and _headed(table, "ckhs")
    ):  # LamaH
        units[chosen], name = "m3/s", re.sub("(?i)^ID_", "", name)
        options = replace(options, decimal=options.decimal or _lamah_mark(table.cells[chosen]))
    columns = [chosen] if chosen is not None else _series(table, sheet, options, naming)
    if naming is not None and len(columns) > 1:
        listed = some([table.headings[column] for column in columns])
        raise HydrolibError(
            f"{sheet.source} has several series ({listed}): choose with --variable."
        )
    decimal = numbers.decimal_mark([table.cells[column] for column in columns], sheet, options)
    lines = table.cells.index.to_numpy()
    if naming is None:
        time = times.parse(table.stamps, sheet, options, None)
        for column in columns:
            values = numbers.parse(table.cells[column], decimal, sheet, gaps)
            gauge = table.headings[column] if chosen is None else name
            yield Readings(gauge or name, time, values, units[column], sheet.source, lines)
        return

    if (nameless := table.cells[naming] == "").any():
        raise sheet.fault(nameless.idxmax(), "the gauge has no name.")
    groups, gauges = pd.factorize(table.cells[naming])
    if len(gauges) > MOST_GAUGES:
        raise HydrolibError(
            f"{sheet.source} names {len(gauges):,} gauges; the limit is {MOST_GAUGES:,}."
        )
    time = times.parse(table.stamps, sheet, options, groups)
    values = numbers.parse(table.cells[columns[0]], decimal, sheet, gaps)
    stated = [units[columns[0]]]
    if unit_column := _headed(table, "units?|unitofmeasure|einheit"):
        in_unit, stated = pd.factorize(table.cells[unit_column[0]])
        groups = groups * len(stated) + in_unit
    for group, rows in pd.Series(groups).groupby(groups).indices.items():
        gauge, unit = divmod(group, len(stated))
        yield Readings(
            gauges[gauge], time[rows], values[rows], stated[unit] or None, sheet.source, lines[rows]
        )


def _headed(table: Table, *patterns: str) -> list[int]:
    """The columns whose heading matches the first of the patterns that any does."""
    for pattern in patterns:
        if found := [c for c, text in table.headings.items() if re.fullmatch(pattern, key(text))]:
            return found
    return []


def _usgs_code(heading: str) -> str | None:
    """The parameter of a series of instants, or of daily means."""
    found = re.fullmatch(r"\d+_(\d{5})(_00003)?", heading)
    return found[1] if found else None


def _lamah_mark(cells: pd.Series) -> str:
    return "," if cells.str.contains(",", regex=False).any() else "."


def _value_column(table: Table, sheet: Sheet, options: Options) -> int | None:
    """The column that is named for what it measures, and not for a gauge."""
    headings = table.headings
    if options.variable:
        wanted = options.variable
        found = [c for c, text in headings.items() if key(wanted) in (key(text), _usgs_code(text))]
        if not found:
            listed = some(list(headings.values()), 10)
            raise HydrolibError(f"{sheet.source} has no column {wanted!r}, only {listed}.")
    else:
        by_code = ([c for c in headings if _usgs_code(headings[c]) == code] for code in USGS_UNITS)
        found = next(filter(None, by_code), []) or _headed(table, *VALUE)
        # Gauges A to Z include a Q.
        if found and not _headed(table, *GAUGE) and len(_headed(table, "[a-z]")) > 6:
            return None
    if len(found) > 1:
        listed = some([headings[column] for column in found])
        raise HydrolibError(
            f"{sheet.source} has several series ({listed}): choose with --variable."
        )
    if found and len(headings) > 1 + bool(_headed(table, *GAUGE)):
        options.notes.append(
            f"Of several columns, {headings[found[0]]!r} was read; --variable chooses another."
        )
    return found[0] if found else None


def _series(table: Table, sheet: Sheet, options: Options, naming: int | None) -> list[int]:
    """Every column of values. Remarks and a count of the rows are not."""
    columns, skipped = [], []
    for column, heading in table.headings.items():
        cells = table.cells[column]
        heading = heading or table.units[column] or ""
        if column == naming or not (heading or (cells != "").any()):
            continue
        counter = not heading and (np.diff(pd.to_numeric(cells, "coerce").astype(float)) == 1).all()
        words = naming is not None and not cells.iloc[:1000].str.match(r"[-+−.,]?\d").any()
        if counter or words or re.fullmatch(REMARK, heading):
            skipped += [heading] * bool(heading)
        elif not heading:
            raise sheet.fault(
                (cells != "").idxmax(), "a value stands in a column without a heading."
            )
        else:
            columns.append(column)
    if not columns:
        raise HydrolibError(f"{sheet.source} has dates, but no column of values.")
    if skipped:
        options.notes.append(f"These columns are not series, and were skipped: {some(skipped)}.")
    return columns
