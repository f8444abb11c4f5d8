"""Numbers as people write them, and the values that stand for a gap."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hydrolib.data.reading.common import Options, some
from hydrolib.data.reading.sheets import Sheet

_SPACES = " '’\u00a0\u202f"  # between thousands, whatever the decimal mark
_NINES = [10**digits - part for digits in range(3, 10) for part in (1, 0.1, 0.01, 0.001)]
ALWAYS_MARKERS = [-round(value, 3) for value in _NINES]
#: A tidal river or a large one can really have these, so they count only far from its other values.
LOW_MARKERS, HIGH_MARKERS = [-99, -99.9, -99.99, -777, -888], [round(v, 3) for v in _NINES[4:]]
LOWEST_PLAIN, HIGHEST_PLAIN = max(LOW_MARKERS) + 1, min(HIGH_MARKERS) - 1


def _pattern(decimal: str) -> str:
    thousands = _SPACES + {".": ",", ",": "."}[decimal]
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)"
    return rf"^[-+−]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?$"


def _matches(cells: pd.Series, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(pa.array(cells), pattern))


def decimal_mark(columns: Sequence[pd.Series], sheet: Sheet, options: Options) -> str:
    """The mark that the first telling number uses. 1,234 tells nothing."""
    if given := sheet.decimal or options.decimal:
        return given
    doubtful = None
    for cells in columns:
        marked = cells[cells.str.contains(".", regex=False) | cells.str.contains(",", regex=False)]
        for part in (marked.iloc[:100], marked.iloc[100:]):
            point, comma = (_matches(part, _pattern(mark)) for mark in ".,")
            if (point != comma).any():
                return "." if point[(point != comma).argmax()] else ","
            if doubtful is None and point.any():
                doubtful = part.index[point.argmax()], part.iloc[point.argmax()]
    # Semicolons part the columns where the comma is the decimal mark.
    usual = "," if sheet.separator == ";" else "."
    # With tabs, 1.234 is suspect only beside a 987: fixed decimals would have made that 987.000.
    mixed = sheet.separator == "\t" and any(
        _matches(c, r"^[1-9]\d\d$").any() for c in columns if doubtful
    )
    if doubtful and (mixed or usual not in doubtful[1]):
        row, text = doubtful
        raise sheet.fault(
            row, f"{text!r} could be decimal or in thousands: pass --decimal . or --decimal ,"
        )
    return usual


def parse(cells: pd.Series, decimal: str, sheet: Sheet, words: Counter[str]) -> np.ndarray:
    """A cell without a digit, or a spreadsheet's error, is a gap, and is counted in `words`."""
    if decimal == ".":
        with suppress(pa.ArrowInvalid):  # only a column that is not plain needs the slower way
            texts = pa.array(cells)
            given, values = np.asarray(pc.binary_length(texts)) > 0, np.full(len(cells), np.nan)
            values[given] = (texts if given.all() else texts.filter(given)).cast(pa.float64())
            return values
    number = _matches(cells, _pattern(decimal))
    if (others := cells[~number & (cells != "")]).size:
        if (garbled := others[others.str.match(r"[^#]*\d")]).size:
            problem = f"{garbled.iloc[0]!r} is not a number with the decimal mark {decimal!r}."
            raise sheet.fault(garbled.index[0], problem)
        words.update(others.value_counts().to_dict())
    texts = pc.if_else(number, pa.array(cells), None)
    texts = pc.replace_substring_regex(texts, rf"[^0-9eE+−{decimal}-]", "")
    texts = pc.replace_substring(pc.replace_substring(texts, "−", "-"), ",", ".")
    return np.array(texts.cast(pa.float64()))


def without_markers(
    values: np.ndarray, extra: Sequence[float], markers: Counter[str]
) -> np.ndarray:
    """One gauge's values, before any conversion of units, with NaN for those that mark a gap."""
    if not ((values < LOWEST_PLAIN) | (values > HIGHEST_PLAIN)).any() and not len(extra):
        return values
    with np.errstate(over="ignore"):
        single = values.astype("f4")  # which spoils a marker's last digits, as files may have
        marked, low, high = (
            np.isin(single, np.array(wanted, "f4"))
            for wanted in ([*ALWAYS_MARKERS, *extra], LOW_MARKERS, HIGH_MARKERS)
        )
    marked |= np.abs(values) >= 1e20
    others = values[~(marked | low | high | np.isnan(values))]
    marked |= (low & (others >= 0).all()) | (high & (values > 3 * others.max(initial=0)))
    markers.update(
        {
            f"{v:.9g}": int(n)
            for v, n in zip(*np.unique(values[marked], return_counts=True), strict=True)
        }
    )
    return np.where(marked, np.nan, values)


def gaps_note(counts: Counter[str]) -> list[str]:
    """What was read as missing, if anything."""
    listed = [f"{text!r} ({count:,})" for text, count in counts.most_common()]
    return [f"Read as missing: {some(listed, 8)}."] if listed else []
