"""Dates and times as people write them, in UTC."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hydrolib.data.reading.common import Options
from hydrolib.data.reading.sheets import STRINGS, Sheet

FIRST_YEAR, LAST_YEAR = 1800, 2200
MONTHS = (
    "JANUARY",
    "FEBRUARY",
    "MARCH",
    "APRIL",
    "MAY",
    "JUNE",
    "JULY",
    "AUGUST",
    "SEPTEMBER",
    "OCTOBER",
    "NOVEMBER",
    "DECEMBER",
)
#: Hours east of UTC. CST is America's, as USGS files use it.
ZONES = {
    "Z": 0,
    "UTC": 0,
    "GMT": 0,
    "BST": 1,
    "CET": 1,
    "MEZ": 1,
    "CEST": 2,
    "MESZ": 2,
    "AST": -4,
    "HST": -10,
}
ZONES |= {
    f"{zone}{season}T": hours + (season == "D")
    for zone, hours in {"E": -5, "C": -6, "M": -7, "P": -8, "AK": -9}.items()
    for season in "SD"
}
CLOCK = r"(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?P<half>[AP]M)?"
_PART, _GAP = r"\d{1,4}|[A-Z]{3,9}", r"(?:ST|ND|RD|TH)?[-/., ]+"
STAMP = (
    rf"^(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? )?"
    rf"(?P<a>{_PART})(?P<gap>{_GAP})(?P<b>\d\d?|[A-Z]{{3,9}}){_GAP}(?P<c>\d{{1,4}})\.?"
    rf"(?:(?:T|,? +){CLOCK})? ?(?P<zone>[A-Z]{{1,4}})?(?P<offset>[+-]\d\d?(?::?\d\d)?)?$"
)
#: Digits alone, such as 20240131 and 20240131T0600, and how they are spaced out.
COMPACT = {
    r"^(\d{4})(\d\d)(\d\d)T?(\d\d)(\d\d)(\d\d)(Z?)$": r"\1-\2-\3 \4:\5:\6\7",
    r"^(\d{4})(\d\d)(\d\d)T?(\d\d)(\d\d)(Z?)$": r"\1-\2-\3 \4:\5\6",
    r"^(\d{4})(\d\d)(\d\d)T?(\d\d)$": r"\1-\2-\3 \4:00",
    r"^(\d{4})(\d\d)(\d\d)( |$)": r"\1-\2-\3\4",
}


def _parts(stamps: pd.Series) -> pa.StructArray:
    texts = pc.utf8_upper(pa.array(stamps.astype(STRINGS)))
    if pc.any(pc.match_substring_regex(texts, r"^\d{8}")).as_py():
        for pattern, spaced in COMPACT.items():
            texts = pc.replace_substring_regex(texts, pattern, spaced)
    return pa.chunked_array(pc.extract_regex(texts, STAMP)).combine_chunks()


def looks_dated(cells: pd.Series) -> np.ndarray:
    """Which cells have the shape of a date. Digits alone must start as a recent date does."""
    digits = cells.str.fullmatch(r"\d+") & ~cells.str.match(r"(1[89]|20)\d\d(0[1-9]|1[0-2])[0-3]")
    return np.asarray(_parts(cells).is_valid()) & ~digits.to_numpy(bool)


class _Stamps:
    """A column's distinct texts, in parts. `rows` gives each row's text."""

    def __init__(self, stamps: pd.Series, sheet: Sheet, options: Options) -> None:
        self.stamps, self.sheet = stamps, sheet
        self.rows, distinct = pd.factorize(stamps)
        texts = pd.Series(distinct)
        if texts.str.fullmatch(r"\d{5}(\.\d+)?").all():
            options.notes.append("Dates of five digits were read as a spreadsheet's count of days.")
            days = pd.to_datetime(texts.astype(float), unit="D", origin="1899-12-30")
            texts = days.dt.round("s").astype(str)
        found = _parts(texts)
        self.refuse(
            np.asarray(found.is_null()), "is not a date that can be read, as 2024-01-31 is."
        )
        self._parts = {f.name: found.field(f.name).dictionary_encode() for f in found.type}

    def each(self, name: str, meaning: Callable[[str], float]) -> np.ndarray:
        """What one part of each text means."""
        part = self._parts[name]
        return np.array([*map(meaning, part.dictionary.to_pylist())], float)[
            np.asarray(part.indices)
        ]

    def has(self, name: str, test: Callable[[str], bool] = bool) -> np.ndarray:
        """Whether that part is there, or passes a test."""
        return self.each(name, test) > 0

    def refuse(self, bad: np.ndarray, problem: str) -> None:
        """Raise an error at the first row with a `bad` text."""
        if bad.any():
            first = int(bad[self.rows].argmax())
            raise self.sheet.fault(
                self.stamps.index[first], f"{self.stamps.iloc[first]!r} {problem}"
            )


def parse(stamps: pd.Series, sheet: Sheet, options: Options, gauges: np.ndarray) -> np.ndarray:
    """The UTC time of each row. A gauge with one time a day keeps its dates, and not its clock."""
    texts = _Stamps(stamps, sheet, options)
    dates, rows = _dates(texts, options.day_first), texts.rows
    hour, minute, second = (texts.each(name, _number) for name in ("hour", "minute", "second"))
    hour = np.where(texts.has("half"), hour % 12 + 12 * texts.each("half", "PM".__eq__), hour)
    seconds = 3600 * hour + 60 * minute + second
    texts.refuse((seconds > 86400) | (minute > 59), "is not a possible time.")
    east = texts.each("zone", lambda name: ZONES.get(name, np.nan) if name else 0)
    texts.refuse(np.isnan(east), "has an unknown time zone: write its offset, as in +01:00.")
    zoned, local = texts.has("zone") | texts.has("offset"), dates + seconds.astype("m8[s]")
    utc = local - (3600 * (east + texts.each("offset", _hours))).astype("m8[s]")
    if options.timezone:  # a local midnight that is written in UTC belongs to its local day
        there = pd.DatetimeIndex(utc, tz="UTC").tz_convert(options.timezone).tz_localize(None)
        dates = np.where(zoned & (seconds > 0), there.normalize().to_numpy("M8[s]"), dates)

    when = pd.DataFrame({"date": dates[rows], "time": local[rows]}).groupby(gauges).nunique()
    daily = (when["date"] == when["time"]).to_numpy()[gauges] | ~texts.has("hour")[rows]
    if (daily & (seconds[rows] > 0)).any():
        options.notes.append("Values that come once a day keep their date, and not their time.")
    if daily.all():
        return dates[rows]
    timed = np.bincount(rows[~daily], minlength=len(dates)) > 0
    utc = utc[rows]
    if zoned[timed].any():
        texts.refuse(timed & ~zoned, "has no time zone, though other rows do.")
    elif options.timezone:
        utc = _localised(local[rows], options.timezone, gauges)
        never = np.bincount(rows[np.isnat(utc) & ~daily], minlength=len(dates)) > 0
        texts.refuse(never, f"never occurred in {options.timezone}.")
    else:
        options.notes.append("Times without a zone were taken as UTC; --timezone changes that.")
    return np.where(daily, dates[rows], utc)


def _dates(texts: _Stamps, day_first: bool | None) -> np.ndarray:
    a, b, c = (texts.each(name, _number) for name in "abc")
    year_first, month_named = texts.has("a", _is_year), texts.has("a", str.isalpha)
    open_order = ~(year_first | month_named | texts.has("b", str.isalpha))
    short, four_digits = ~year_first & (texts.each("c", len) < 3), "needs a year of four digits."
    texts.refuse(short & open_order & texts.has("gap", "-".__eq__), four_digits)
    # A spreadsheet turns 03/01 into 1 March and leaves 13/01 as text.
    texts.refuse(
        open_order & year_first.any(),
        "is spelt unlike other dates, which may have day and month swapped.",
    )
    if day_first is None:
        day_first = bool((open_order & (a > 12)).any())
        if not (day_first or (open_order & (b > 12)).any()):
            hint = "pass --day-first or --month-first."
            texts.refuse(open_order & (a != b), f"could be day/month or month/day: {hint}")
    month_first = month_named | (open_order & (not day_first))
    year, now = np.where(year_first, a, c), pd.Timestamp.now().year
    year = np.where(short, now - (now - year) % 100, year)
    texts.refuse(
        (year < FIRST_YEAR) | (year > LAST_YEAR), f"is not from {FIRST_YEAR} to {LAST_YEAR}."
    )
    if len(set(c)) > len(set(a)):  # more years than days: the year comes first after all
        texts.refuse(
            short & open_order & (np.diff(c) != 0).mean().round().astype(bool), four_digits
        )
    month, day = np.where(month_first, a, b), np.where(year_first, c, np.where(month_first, b, a))
    dates = pd.to_datetime(
        pd.DataFrame({"year": year, "month": month, "day": day}), errors="coerce"
    )
    order = f" with the {'day' if day_first else 'month'} first" * bool(open_order.any())
    texts.refuse(
        dates.isna().to_numpy() | (month > 12) | (day > 31), f"is not a possible date{order}."
    )
    return dates.to_numpy("M8[s]")


def _localised(local: np.ndarray, timezone: str, gauges: np.ndarray) -> np.ndarray:
    """In the hour that a clock repeats, a gauge's earlier row is summer time."""
    rows = pd.DataFrame({"time": local, "gauge": gauges})
    summer = ~rows.duplicated(keep="first" if local[0] <= local[-1] else "last").to_numpy()
    zoned = pd.DatetimeIndex(local).tz_localize(timezone, ambiguous=summer, nonexistent="NaT")
    return zoned.tz_convert(None).to_numpy("M8[s]")


def _number(text: str) -> float:
    if not text.isalpha():
        return float(text or 0)
    return next((n for n, month in enumerate(MONTHS, 1) if month.startswith(text)), np.nan)


def _is_year(text: str) -> bool:
    return len(text) > 2 and text.isdigit()


def _hours(offset: str) -> float:
    digits = offset[1:].replace(":", "")
    hours = int(digits[:-2]) + int(digits[-2:]) / 60 if len(digits) > 2 else int(digits or 0)
    return -hours if offset.startswith("-") else hours
