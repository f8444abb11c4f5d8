"""From a sheet to gauges: a column for each, a column that names them, or one gauge alone."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from hydrolib.data.reading import names, numbers, times, units
from hydrolib.data.reading.common import MOST_GAUGES, Options, Readings, key, some
from hydrolib.data.reading.layout import NUMBER, Table, table_of
from hydrolib.data.reading.sheets import Sheet
from hydrolib.errors import HydrolibError

USGS_UNITS = {"00060": "ft3/s", "00065": "ft"}


def readings(sheet: Sheet, options: Options, gaps: Counter[str]) -> list[Readings]:
    """Empty if the sheet has no dated rows. A gauge that the sheet does not name has no name."""
    if sheet.cells.empty or key(sheet.cells.iat[0, 0]) != "agencycd":
        table = table_of(_with_nrfa_header(sheet), options)
        return list(_gauges(table, sheet, options, gaps)) if table else []
    # A USGS RDB file has a header and a row of formats for each site.
    found: list[Readings] = []
    cells = sheet.cells[~sheet.cells.iloc[:, 0].str.fullmatch(r"\d+[sS]")]
    for _, block in cells.groupby((cells.iloc[:, 0] == cells.iat[0, 0]).to_numpy(bool).cumsum()):
        if table := table_of(replace(sheet, cells=block), options):
            codes = {
                code
                for text in table.headings.values()
                for code in re.findall(r"^\d+_(\d{5})", text)
            }
            if options.variable or codes & set(USGS_UNITS) or table.headed(*names.VALUE):
                found += _gauges(table, sheet, options, gaps)
            else:
                site = table.cells[table.headed(*names.GAUGE)[0]].iloc[0]
                options.notes.append(
                    f"Site {site} has neither discharge nor stage, and was skipped."
                )
    return found


def _with_nrfa_header(sheet: Sheet) -> Sheet:
    """The UK's National River Flow Archive writes rows of facts in place of a header."""
    top = sheet.cells.iloc[:50, :3]
    facts = {(row[0], row[1]): row[2] for row in top.to_numpy() if len(row) == 3}
    wanted = [("station", "id"), ("dataType", "parameter"), ("dataType", "units")]
    if not set(wanted) <= set(facts):
        return sheet
    station, parameter, unit = (facts[fact] for fact in wanted)
    header = top.index[top.iloc[:, 0].str.isalpha()][-1]
    cells = sheet.cells.loc[header:].iloc[:, :3].copy()
    cells.iloc[:, 2] = station  # in place of the flags
    cells.loc[header] = ["date", f"{parameter} ({unit})", "station"]
    return replace(sheet, cells=cells)


def _gauges(table: Table, sheet: Sheet, options: Options, gaps: Counter[str]) -> Iterator[Readings]:
    table, options = _one_parameter(_without_counters(table, sheet), sheet, options)
    naming, chosen = table.headed(*names.GAUGE)[:1], _value_column(table, sheet, options)
    columns = [chosen] if chosen is not None else _series(table, sheet, options, naming)
    if naming and len(columns) > 1:
        raise _several(table, sheet, columns)
    heading, unit = table.headings[columns[0]], table.units[columns[0]]
    if code := _usgs_code(heading):
        unit = USGS_UNITS.get(code)
    elif key(heading) == "qobs" and table.headed("ckhs"):  # LamaH
        mark = "," if table.cells[columns[0]].str.contains(",", regex=False).any() else "."
        unit, sheet = "m3/s", replace(sheet, decimal=mark)
    decimal = numbers.decimal_mark([table.cells[column] for column in columns], sheet, options)
    lines = table.cells.index.to_numpy()

    groups, gauges = np.zeros(len(lines), int), [""]
    if naming:
        if (nameless := table.cells[naming[0]] == "").any():
            raise sheet.fault(nameless.idxmax(), "the gauge has no name.")
        groups, gauges = pd.factorize(table.cells[naming[0]])
        if len(gauges) > MOST_GAUGES:
            raise HydrolibError(f"{sheet.source} names over {MOST_GAUGES:,} gauges, the limit.")
    time = times.parse(table.stamps, sheet, options, groups)
    in_unit, stated = np.zeros(len(lines), int), [""]
    if unit_column := table.headed(names.UNIT):
        in_unit, stated = pd.factorize(table.cells[unit_column[0]])
    parts: dict = {0: slice(None)}
    if len(gauges) * len(stated) > 1:
        parts = pd.Series(groups).groupby(groups * len(stated) + in_unit).indices
    # One array for all the columns, so that `row_times` looks at it once.
    when = {part: time[rows] for part, rows in parts.items()}
    for column in columns:
        values = numbers.parse(table.cells[column], decimal, sheet, gaps)
        wide = (chosen is None or heading.isdigit()) and not naming  # a number is a gauge's id
        own, kind = (table.units[column], None) if wide else (unit, units.kind_of(heading))
        for part, rows in parts.items():
            gauge, written = gauges[part // len(stated)], stated[part % len(stated)]
            name = table.headings[column] if wide else gauge
            yield Readings(
                name, when[part], values[rows], written or own, kind, sheet.source, lines[rows]
            )


def _several(table: Table, sheet: Sheet, columns: list[int]) -> HydrolibError:
    listed = some([table.headings[column] for column in columns])
    return HydrolibError(f"{sheet.source} has several series ({listed}): choose with --variable.")


def _without(table: Table, columns: list[int], rows: pd.Series | slice = slice(None)) -> Table:
    headings = {column: text for column, text in table.headings.items() if column not in columns}
    return Table(table.stamps[rows], table.cells[rows][list(headings)], headings, table.units)


def _without_counters(table: Table, sheet: Sheet) -> Table:
    """Drop row numbers and empty columns. Any other number needs a heading."""
    dropped = []
    for column in table.headed(names.COUNTER):
        cells, bare = table.cells[column], not (table.headings[column] or table.units[column])
        is_first = column == min(table.headings) and len(table.headings) > 1
        if is_first and cells.str.isdigit().all() and cells.is_unique and len(cells) > 1:
            dropped.append(column)
        elif bare and (stray := cells.str.match(NUMBER)).any():
            hint = "If R wrote the file, pass it row.names = FALSE."
            raise sheet.fault(
                stray.idxmax(), f"a value stands in a column without a heading. {hint}"
            )
        elif bare:
            dropped.append(column)
    return _without(table, dropped) if dropped else table


def _one_parameter(table: Table, sheet: Sheet, options: Options) -> tuple[Table, Options]:
    """Where a column says what each row measures, `variable` chooses among its values."""
    if not (column := table.headed(names.PARAMETER)[:1]):
        return table, options
    cells = table.cells[column[0]]
    kinds = list(cells.unique())
    if wanted := [
        kind for kind in kinds if options.variable and key(kind) == key(options.variable)
    ]:
        return _without(table, column, cells.isin(wanted)), replace(options, variable=None)
    if len(kinds) > 1:
        raise HydrolibError(f"{sheet.source} mixes {some(kinds)}: choose with --variable.")
    return _without(table, column), options


def _usgs_code(heading: str) -> str | None:
    """The parameter of a series of instants, or of daily means."""
    found = re.fullmatch(r"\d+_(\d{5})(_00003)?", heading)
    return found[1] if found else None


def _value_column(table: Table, sheet: Sheet, options: Options) -> int | None:
    """The column that is named for what it measures, and not for a gauge."""
    headings = table.headings
    if wanted := options.variable:
        found = [c for c, text in headings.items() if key(wanted) in (key(text), _usgs_code(text))]
        if not found:
            listed = some(list(headings.values()), 10)
            raise HydrolibError(f"{sheet.source} has no column {wanted!r}, only {listed}.")
    else:
        by_code = ([c for c in headings if _usgs_code(headings[c]) == code] for code in USGS_UNITS)
        found = next(filter(None, by_code), []) or table.headed(*names.VALUE)
        if found and not table.headed(names.FLOW):
            found = [c for c in headings if units.is_flow(table.units[c])] or found
        if found and not table.headed(*names.GAUGE) and len(table.headed("[a-z]")) > 6:
            return None  # gauges A to Z include a Q
    if len(found) > 1:
        raise _several(table, sheet, found)
    if found and len(headings) > 1 + bool(table.headed(*names.GAUGE)):
        options.notes.append(
            f"Of several columns, {headings[found[0]]!r} was read; see --variable."
        )
    return found[0] if found else None


def _series(table: Table, sheet: Sheet, options: Options, naming: list[int]) -> list[int]:
    """Every column of values, which remarks are not."""
    others = table.headed(f"{names.REMARK}|{names.UNIT}")
    if naming:
        others += [c for c in table.cells if not table.cells[c].str.match(NUMBER).any()]
    if not (columns := [column for column in table.headings if column not in others + naming]):
        raise HydrolibError(f"{sheet.source} has dates, but no column of values.")
    if skipped := [text for c, text in table.headings.items() if c not in columns + naming]:
        options.notes.append(f"These columns are not series, and were skipped: {some(skipped)}.")
    return columns
