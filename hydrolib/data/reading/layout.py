"""Which row of a sheet is its header, and which columns hold the time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hydrolib.data.reading import times, units
from hydrolib.data.reading.common import Options, key
from hydrolib.data.reading.sheets import SAMPLE, Sheet

TIME_NAMES = {
    "date",
    "time",
    "datetime",
    "timestamp",
    "day",
    "datum",
    "zeit",
    "fecha",
    "data",
    "dates",
}
ZONE_NAMES = {"tzcd", "tz", "timezone"}
#: In order, so that LamaH's first "MM" is the month and its second the minute.
PART_NAMES = (
    {"year", "yyyy", "yr", "jahr"},
    {"month", "mm", "mo", "mnth", "monat"},
    {"day", "dd", "dy", "tag"},
    {"hour", "hh", "hr", "stunde"},
    {"minute", "mm", "min"},
)


@dataclass(frozen=True)
class Table:
    """A sheet's dated rows. `headings` and `units` are by column of `cells`, which has no time."""

    stamps: pd.Series
    cells: pd.DataFrame
    headings: dict[int, str]
    units: dict[int, str | None]


def table_of(sheet: Sheet, options: Options) -> Table | None:
    """None if the sheet has no column of dates."""
    sample = sheet.cells.iloc[:SAMPLE]
    if (found := _by_parts(sample) or _by_dates(sample, sheet)) is None:
        return None
    header, dating = found
    written: dict[int, str] = dict(sheet.cells.loc[header])
    cells = sheet.cells.loc[header + 1 :]
    if (again := cells[dating[0]] == written[dating[0]]).any() and written[dating[0]]:
        cells = cells[~again]  # files joined end to end repeat their header, and must agree on it
        for row, repeated in sheet.cells.loc[again.index[again]].iterrows():
            if [*map(key, repeated)] != [*map(key, written.values())]:
                raise sheet.fault(row, "a second header differs from the first.")
    stated = {column: units.split(text) for column, text in written.items()}
    unit_of = {column: unit for column, (_, unit) in stated.items()}
    if len(cells) and not _is_data(cells[dating[0]].iloc[:1])[0] and _is_units(cells.iloc[0]):
        unit_of |= {c: unit for c, text in cells.iloc[0].items() if (unit := units.known(text))}
        cells = cells.iloc[1:]
    cells = _without_footer(cells, dating[0], sheet, options)
    if cells.empty:
        return None

    if len(dating) > 1:
        year, month, day, *clock = (cells[column] for column in dating)
        stamps = year + "-" + month + "-" + day
        if clock:
            stamps += " " + clock[0] + ":" + (clock[1].str.zfill(2) if clock[1:] else "00")
    else:
        stamps = cells[dating[0]]
        clocks = [
            c for c in cells if cells[c].iloc[:1].str.upper().str.fullmatch(times.CLOCK).all()
        ]
        dating += clocks[:1] + [c for c in cells if key(written[c]) in ZONE_NAMES]
        for column in dating[1:]:
            stamps = (stamps + " " + cells[column]).str.strip()
    cells = cells.drop(columns=dating)
    return Table(stamps, cells, {column: stated[column][0] for column in cells}, unit_of)


def _by_parts(sample: pd.DataFrame) -> tuple[int, list[int]] | None:
    """A header with a year, a month and a day."""
    for row, cells in zip(sample.index[:100], sample.iloc[:100].to_numpy(), strict=True):
        names, columns = dict(zip(sample, map(key, cells), strict=True)), []
        for wanted in PART_NAMES:
            if not (found := [c for c in names if names[c] in wanted and c not in columns]):
                break
            columns.append(found[0])
        if len(columns) >= 3:
            return row, columns
    return None


def _by_dates(sample: pd.DataFrame, sheet: Sheet) -> tuple[int, list[int]] | None:
    """The column with the most dates, and the fullest row that stands above some, units aside."""
    if sample.empty:
        return None
    first = sample.iloc[:, :20]
    named = first.apply(lambda cells: cells.map(key).isin(TIME_NAMES).any())
    dated = first.apply(lambda cells: times.looks_dated(cells).sum())
    if not (dated.any() or named.any()):
        return None
    # Some ids look like dates, so a column's name counts for more than its cells.
    column = (dated + SAMPLE * (named & ((dated > 0) | (not dated.any())))).idxmax()
    is_data = _is_data(sample[column])
    if not is_data.any() or sample.shape[1] < 2:
        return None
    above = np.flatnonzero(~is_data[:-1] & is_data[1:])
    fullness = (sample.drop(columns=column) != "").sum(axis=1).to_numpy()
    if not fullness[above].any():
        first = sample.index[is_data.argmax()]
        raise sheet.fault(first, "the dates have no row of headings above them.")
    row = above[fullness[above].argmax()]
    if row and key(sample[column].iloc[row]) not in TIME_NAMES:
        named_above = key(sample[column].iloc[row - 1]) in TIME_NAMES
        in_units = any(map(units.known, sample.iloc[row]))
        row -= bool((named_above or in_units) and fullness[row - 1] >= fullness[row])
    return sample.index[row], [column]


def _is_data(dates: pd.Series) -> np.ndarray:
    """A mistyped date still counts, so that it is refused and not taken for a heading."""
    return dates.str.match(r"\d").to_numpy(bool) | times.looks_dated(dates)


def _is_units(cells: pd.Series) -> bool:
    """A row under the header without any number."""
    return not cells.str.match(r"[-+−.,]?\d").any()


def _without_footer(
    cells: pd.DataFrame, dating: int, sheet: Sheet, options: Options
) -> pd.DataFrame:
    """Totals and credits under the last date."""
    end = cells[dating].iloc[-20:]
    is_data = _is_data(end)
    footer = end.index[len(end) - is_data[::-1].argmax() :] if is_data.any() else end.index
    if len(footer):
        options.notes.append(f"{sheet.source}: the undated rows from {footer[0]} on were skipped.")
    return cells.iloc[: len(cells) - len(footer)]
