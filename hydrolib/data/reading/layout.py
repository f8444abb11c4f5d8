"""Which row of a sheet is its header, and which columns hold the time."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hydrolib.data.reading import names, times, units
from hydrolib.data.reading.common import Options, key, some
from hydrolib.data.reading.sheets import SAMPLE, Sheet

PREAMBLE = 10  # rows that may stand between the header and the first date
LEADING = 20  # columns among which the time is looked for, from either end
NUMBER = r"[-+−.,]?\d"


@dataclass(frozen=True)
class Table:
    """A sheet's dated rows. `headings` and `units` are by column of `cells`, which has no time."""

    stamps: pd.Series
    cells: pd.DataFrame
    headings: dict[int, str]
    units: dict[int, str | None]

    def headed(self, *patterns: str) -> list[int]:
        """The columns whose heading matches the first of the patterns that any does."""
        for pattern in patterns:
            if found := [
                c for c, text in self.headings.items() if re.fullmatch(pattern, key(text))
            ]:
                return found
        return []


def table_of(sheet: Sheet, options: Options) -> Table | None:
    """None if the sheet has no dated rows."""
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
    preamble, cells = _trimmed(cells, dating[0], sheet, options)
    if cells.empty:
        return None
    if sheet.separator == " ":
        fields, wanted = (cells != "").sum(axis=1), sum(map(bool, written.values()))
        if (shifted := fields != wanted).any():
            problem = f"there are {fields[shifted].iloc[0]} fields under {wanted} headings"
            hint = "spaces do not show which is which. Save the file with commas or tabs."
            raise sheet.fault(shifted.idxmax(), f"{problem}, and {hint}")
    stated = {column: units.split(text) for column, text in written.items()}
    unit_of = {column: unit for column, (_, unit) in stated.items()} | units.in_rows(preamble)
    stamps, used = _stamps(cells, dating, written, sheet)
    cells = cells.drop(columns=used)
    return Table(stamps, cells, {column: stated[column][0] for column in cells}, unit_of)


def _stamps(
    cells: pd.DataFrame, dating: list[int], written: dict[int, str], sheet: Sheet
) -> tuple[pd.Series, list[int]]:
    """Each row's time as one text, and the columns that hold any part or copy of it."""
    first = cells.iloc[0].str.upper()

    def like(pattern: str, heading: str = ".*") -> list[int]:
        found = first.index[first.str.fullmatch(pattern)]
        return [c for c in found if c not in dating and re.fullmatch(heading, key(written[c]))]

    stamps = cells[dating[0]]
    if len(dating) > 1:
        year, month, day, *clock = (cells[column].str.removesuffix(".0") for column in dating)
        stamps = year + "-" + month + "-" + day
        if clock:
            stamps += " " + clock[0] + ":" + (clock[1].str.zfill(2) if clock[1:] else "00")
    clocks, packed = like(times.CLOCK)[:1], like(r"\d{1,4}", "time|hhmm")[:1]
    if len(dating) <= 3 and (clocks or packed):
        clock_text = cells[(clocks or packed)[0]]
        if not clocks:
            clock_text = clock_text.str.zfill(4).str.replace(r"(\d\d)$", r":\1", regex=True)
        stamps = stamps.str.removesuffix(" 00:00:00") + " " + clock_text
    further = like("[AP]M") + like(".*", names.ZONE)
    for column in further:
        stamps = (stamps + " " + cells[column]).str.strip()
    headings = " ".join(written[column] for column in dating + clocks)
    if (zone := re.search(r"(?i)(UTC|GMT)([-+][\d:]+)?", headings)) and not further:
        stamps = stamps.mask(stamps.str.contains(r"[ T]\d?\d:[\d:.]+$"), stamps + " " + zone[0])
    copies = list(first.index[times.looks_dated(first) & ~first.str.isdigit().to_numpy(bool)])
    for column in like(r"\d{8}|.*\d.*[-/. ].*[-/. ].*", names.TIME) * (len(dating) == 1):
        if (other := cells[column].str[:10] != cells[dating[0]].str[:10]).any():
            problem = "two columns have different dates: put each gauge in its own file or sheet."
            raise sheet.fault(other.idxmax(), problem)
        copies.append(column)
    return stamps, list({*dating, *clocks, *packed, *further, *copies})


def _by_parts(sample: pd.DataFrame) -> tuple[int, list[int]] | None:
    """A header with a year, a month and a day, unless it has a whole date as well."""
    for row, cells in zip(sample.index[:100], sample.iloc[:100, :LEADING].to_numpy(), strict=True):
        if not re.search("[A-Za-z]", "".join(cells)):
            continue
        keys, columns = dict(zip(sample, map(key, cells), strict=False)), []
        for wanted in names.PARTS:
            found = [c for c in keys if re.fullmatch(wanted, keys[c]) and c not in columns]
            if not found:
                break
            columns.append(found[0])
        if len(columns) == 4 and "max" not in keys.values():
            columns += [column for column in keys if keys[column] == "min"][:1]
        if len(columns) >= 3:
            whole = sample.loc[row + 1 :].iloc[:1, :LEADING].squeeze(axis=0)
            has_date = len(whole) and (times.looks_dated(whole) & ~whole.str.isdigit()).any()
            return None if has_date and len(columns) == 3 else (row, columns)
    return None


def _by_dates(sample: pd.DataFrame, sheet: Sheet) -> tuple[int, list[int]] | None:
    """The column of dates, and the row above them that names it, or else the fullest such row."""
    if sample.shape[1] < 2:
        return None
    ends = sample[list({*sample.columns[:LEADING], *sample.columns[-LEADING:]})].sort_index(axis=1)
    cells = pd.concat([ends[column] for column in ends], ignore_index=True)  # one pass for all
    worded = cells[cells.str.contains("[A-Za-z]")]
    titles = worded.index[worded.map(key).astype(cells.dtype).str.fullmatch(names.TIME)]
    is_named, is_dated = (
        pd.DataFrame(marks.reshape(-1, len(ends)).T, ends.index, ends.columns)
        for marks in (cells.index.isin(titles), times.looks_dated(cells))
    )
    dated = is_dated.sum()
    if not (dated.any() or is_named.any(axis=None)):
        return None
    # Some ids look like dates, so a name counts most. A date and time beats the date alone.
    named = is_named.any() & ((dated > 0) | (not dated.any()))
    column = max(ends, key=lambda c: (named[c], dated[c], named[c] * len(ends[c].iloc[-1])))
    is_data = _is_data(sample[column])
    if not is_data.any():
        return None
    fullness = (sample.drop(columns=column) != "").sum(axis=1).to_numpy()
    starts = np.flatnonzero(~is_data[:-1] & is_data[1:])
    for start in starts:
        near = np.arange(start + 1)[::-1][:PREAMBLE]
        if (titled := near[is_named[column].to_numpy(bool)[near]]).size:
            # A pivoted table names its index in a row of its own, under the headings.
            row = titled[0] if fullness[titled[0]] or not titled[0] else titled[0] - 1
            if 2 * fullness[row] >= fullness[start + 1]:
                return sample.index[row], [column]
    if not fullness[starts].any():
        raise sheet.fault(
            sample.index[is_data.argmax()], "the dates have no row of headings above them."
        )
    row = starts[fullness[starts].argmax()]
    under_header = (
        row and any(map(units.known, sample.iloc[row])) and fullness[row - 1] >= fullness[row]
    )
    return sample.index[row - bool(under_header)], [column]


def _is_data(dates: pd.Series) -> np.ndarray:
    """A mistyped date still counts, so that it is refused and not taken for a heading."""
    return dates.str.match(r"\d").to_numpy(bool) | times.looks_dated(dates)


def _trimmed(
    cells: pd.DataFrame, dating: int, sheet: Sheet, options: Options
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows before the first date, such as units, and the dated ones, without totals after."""
    top, end = (
        _is_data(part) for part in (cells[dating].iloc[:PREAMBLE], cells[dating].iloc[-20:])
    )
    if not top.any():
        return cells.iloc[:0], cells.iloc[:0]
    first, last = int(top.argmax()), len(cells) - int(end[::-1].argmax())
    for position in reversed(range(first)):  # values whose date is missing are not a preamble
        row = cells.iloc[position]
        first = position if not row[dating] and row.str.match(NUMBER).any() else first
    if skipped := [*cells.index[:first], *cells.index[last:]]:
        options.notes.append(
            f"{sheet.source}: rows without a date are not values: {some(skipped)}."
        )
    return cells.iloc[:first], cells.iloc[first:last]
