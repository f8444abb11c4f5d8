"""Dates and times as people write them, in UTC."""

import calendar
import zoneinfo
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hydrolib.data.reading.common import Options
from hydrolib.data.reading.sheets import STRINGS, Sheet
from hydrolib.errors import HydrolibError

FIRST_YEAR, LAST_YEAR = 1800, 2200
MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}
#: Hours east of UTC. CST is America's, as USGS files use it.
ZONES = {
    "Z": 0,
    "UTC": 0,
    "GMT": 0,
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
    rf"(?P<a>{_PART})(?P<gap>{_GAP})(?P<b>{_PART}){_GAP}(?P<c>\d{{1,4}})\.?"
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


def parse(
    stamps: pd.Series, sheet: Sheet, options: Options, gauges: np.ndarray | None
) -> np.ndarray:
    """The UTC time of each row. Daily values keep their own date, whatever their clock says.

    `gauges` numbers the rows' gauges, if they have several.
    """
    rows, distinct = pd.factorize(stamps)

    def refuse(bad: np.ndarray, problem: str) -> None:
        if bad.any():
            first = int(bad[rows].argmax())
            raise sheet.fault(stamps.index[first], f"{stamps.iloc[first]!r} {problem}")

    texts = pd.Series(distinct)
    if texts.str.fullmatch(r"\d{5}(\.\d+)?").all():  # a spreadsheet's count of days
        days = pd.to_datetime(texts.astype(float), unit="D", origin="1899-12-30")
        texts = days.dt.round("s").astype(str)
    found = _parts(texts)
    refuse(np.asarray(found.is_null()), "is not a date that can be read; write it as 2024-01-31.")
    parts = {
        field.name: pd.Categorical(found.field(field.name).dictionary_encode().to_pandas())
        for field in found.type
    }

    def each(name: str, meaning: Callable[[str], float]) -> np.ndarray:
        return np.array([meaning(text) for text in parts[name].categories], float)[
            parts[name].codes
        ]

    a, b, c = (each(name, _number) for name in "abc")
    year_first, named = each("a", _is_year) > 0, [each(name, str.isalpha) > 0 for name in "ab"]
    open_order = ~(year_first | named[0] | named[1])
    short = ~year_first & (each("c", len) < 3)
    refuse(short & open_order & (each("gap", "-".__eq__) > 0), "needs a year of four digits.")
    day_first = options.day_first
    if day_first is None:
        day_first = bool((open_order & (a > 12)).any())
        if not (day_first or (open_order & (b > 12)).any()):
            refuse(
                open_order & (a != b),
                "could be day/month or month/day: pass --day-first or --month-first.",
            )
    month_first = named[0] | (open_order & (not day_first))
    year, today = np.where(year_first, a, c), pd.Timestamp.now()
    year = np.where(short, today.year - (today.year - year) % 100, year)
    refuse((year < FIRST_YEAR) | (year > LAST_YEAR), f"is not from {FIRST_YEAR} to {LAST_YEAR}.")
    month, day = np.where(month_first, a, b), np.where(year_first, c, np.where(month_first, b, a))
    dates = pd.to_datetime(
        pd.DataFrame({"year": year, "month": month, "day": day}), errors="coerce"
    )
    hour, minute, second = (each(name, _number) for name in ("hour", "minute", "second"))
    hour = np.where(each("half", bool) > 0, hour % 12 + 12 * each("half", "PM".__eq__), hour)
    seconds = 3600 * hour + 60 * minute + second
    wrong = dates.isna().to_numpy() | (month > 12) | (day > 31) | (seconds > 86400) | (minute > 59)
    order = f" with the {'day' if day_first else 'month'} first" * bool(open_order.any())
    refuse(wrong, f"is not a possible date{order}.")
    local = dates.to_numpy("M8[s]") + seconds.astype("m8[s]")
    if np.ptp(seconds) == 0:
        return dates.to_numpy("M8[s]")[rows]

    east = each("zone", lambda name: ZONES.get(name, np.nan) if name else 0) + each(
        "offset", _hours
    )
    refuse(np.isnan(east), "has an unknown time zone: write its offset, as in +01:00.")
    zoned = each("zone", bool) + each("offset", bool) > 0
    if zoned.any():
        refuse(~zoned, "has no time zone, though other rows do.")
        return (local - (3600 * east).astype("m8[s]"))[rows]
    if options.timezone is None:
        options.notes.append("Times without a zone were taken as UTC; --timezone changes that.")
        return local[rows]
    utc = _localised(local[rows], options.timezone, gauges)
    refuse(
        np.isin(range(len(texts)), rows[np.isnat(utc)]), f"never occurred in {options.timezone}."
    )
    return utc


def _localised(local: np.ndarray, timezone: str, gauges: np.ndarray | None) -> np.ndarray:
    """In the hour that a clock repeats, a gauge's earlier row is summer time."""
    if timezone not in zoneinfo.available_timezones():
        raise HydrolibError(f"There is no time zone {timezone!r}; names are like Europe/Berlin.")
    rows = pd.DataFrame({"time": local, "gauge": 0 if gauges is None else gauges})
    summer = ~rows.duplicated(keep="first" if local[0] <= local[-1] else "last").to_numpy()
    zoned = pd.DatetimeIndex(local).tz_localize(timezone, ambiguous=summer, nonexistent="NaT")
    return zoned.tz_convert(None).to_numpy("M8[s]")


def _number(text: str) -> float:
    return MONTHS.get(text[:3].lower(), np.nan) if text.isalpha() else float(text or 0)


def _is_year(text: str) -> bool:
    return len(text) > 2 and text.isdigit()


def _hours(offset: str) -> float:
    digits = offset[1:].replace(":", "")
    hours = int(digits[:-2]) + int(digits[-2:]) / 60 if len(digits) > 2 else int(digits or 0)
    return -hours if offset.startswith("-") else hours
