"""From each gauge's own times to one regular step."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hydrolib.data.reading.common import MOST_VALUES, Options, Readings, some
from hydrolib.errors import HydrolibError

MINUTE, DAY, YEAR = 60, 86400, 366 * 86400
LEAST_COVERED = 0.75  # of a step, for its mean to count
STRAYS = 3  # so few times, over a year from all the others, are taken for a mistyped year
#: Seconds since 1970, rising, and the values at those times.
Series = tuple[np.ndarray, np.ndarray]


def merged(parts: Sequence[Readings]) -> Series:
    """One gauge's values in time order. Equal duplicates are one; unequal ones are an error."""
    time = np.concatenate([part.time for part in parts]).astype("int64")
    values = np.concatenate([part.values for part in parts])
    order = np.flatnonzero(~np.isnan(values))
    order = order[np.argsort(time[order], kind="stable")]
    time, values = time[order], values[order]
    again = np.diff(time, prepend=time[:1] - 1) == 0
    if (clash := np.flatnonzero(again & ~np.isclose(values, np.roll(values, 1), 1e-9, 0))).size:
        first, second = (_place(parts, order[index]) for index in (clash[0] - 1, clash[0]))
        hint = " If the clock changes in autumn, pass --timezone." * bool(time[clash[0]] % DAY)
        raise HydrolibError(
            f"Gauge {parts[0].gauge} has two different values at {_shown(time[clash[0]])}: "
            f"see {first} and {second}.{hint}"
        )
    return time[~again], values[~again]


def refuse_strays(parts: Sequence[Readings]) -> None:
    """Refuse a mistyped year before any time axis is made."""
    axes = {id(part.time): part.time for part in parts}  # a wide table's gauges share theirs
    time = np.sort(pd.unique(np.concatenate([*axes.values()]).astype("int64")))
    for gap in np.flatnonzero(np.diff(time) > YEAR) + 1:
        few, many = sorted([time[:gap], time[gap:]], key=len)
        if len(few) <= STRAYS < len(many):
            part = next(part for part in parts if few[0] in part.time.astype("int64"))
            place = part.place(int((part.time.astype("int64") == few[0]).argmax()))
            raise HydrolibError(
                f"{place}: {_shown(few[0])} is over a year from the rest, which run from "
                f"{_shown(many[0])} to {_shown(many[-1])}. Correct its year, or remove the row."
            )


def on_one_step(gauges: Mapping[str, Series], options: Options) -> pd.DataFrame:
    """A time stands for the step that starts at it, and has the mean of the values in that step."""
    own = {name: _commonest_gap(time) for name, (time, _) in gauges.items() if len(time) > 1}
    if not own:
        raise HydrolibError("No gauge has values at two times or more.")
    step = _asked(options.step, gauges) if options.step else _common(own, gauges)
    spans = [time[[0, -1]] for time, _ in gauges.values() if len(time)]
    first, last = np.min(spans), np.max(spans)
    start = first - first % DAY % step
    length = int(last - start) // step + 1
    if length * len(gauges) > MOST_VALUES:
        raise HydrolibError(
            f"{len(gauges):,} gauges every {described(step)} from {_shown(first)} to "
            f"{_shown(last)} are over the limit of {MOST_VALUES:,} values. "
            "Check those dates, or pass a longer --step."
        )
    table = np.full((len(gauges), length), np.nan)
    for row, (time, values) in zip(table, gauges.values(), strict=True):
        if len(time):
            row[:] = _means(time - start, values, step, length)
    if finer := [name for name, gap in own.items() if gap < step]:
        options.notes.append(f"Averaged over each {described(step)}: {some(finer)}.")
    index = (start + step * np.arange(length)).astype("M8[s]")
    return pd.DataFrame(table.T, index, list(gauges), copy=False)


def described(seconds: float) -> str:
    """As in "15 min"."""
    size, name = next(
        (s, n) for s, n in ((DAY, "d"), (3600, "h"), (MINUTE, "min"), (1, "s")) if seconds % s == 0
    )
    return f"{seconds / size:g} {name}"


def _means(time: np.ndarray, values: np.ndarray, step: int, length: int) -> np.ndarray:
    """A value covers the time to its nearer neighbour, so a gauge may change its own step."""
    gaps = np.diff(time, prepend=time[0] - step, append=time[-1] + step)
    covers = np.minimum(np.minimum(gaps[:-1], gaps[1:]), step) / step
    covered, total = (np.bincount(time // step, w, length) for w in (covers, covers * values))
    return np.divide(
        total, covered, out=np.full(length, np.nan), where=covered >= LEAST_COVERED - 1e-9
    )


def _commonest_gap(time: np.ndarray) -> int:
    """To the nearest minute, since loggers drift by seconds."""
    gaps, counts = np.unique(np.maximum(np.round(np.diff(time) / MINUTE), 1), return_counts=True)
    return MINUTE * int(gaps[counts.argmax()])


def _common(own: Mapping[str, int], gauges: Mapping[str, Series]) -> int:
    """The longest step of any gauge, up to a day. A gauge with hardly any values has no say."""
    steps = [gap for name, gap in own.items() if len(gauges[name][0]) >= 10] or [min(own.values())]
    step = max([gap for gap in steps if gap <= DAY] or [min(steps)])
    if step > 7 * DAY:
        raise HydrolibError(f"The values are {described(step)} apart; the longest step is a week.")
    return step


def _asked(text: str, gauges: Mapping[str, Series]) -> int:
    try:
        step = int(pd.Timedelta(re.sub("d$", "D", text.lower())).total_seconds())
    except ValueError:
        step = 0
    if not MINUTE <= step <= 7 * DAY:
        raise HydrolibError(
            f"The step must be like 15min, 6h or 1d, from a minute to a week, not {text!r}."
        )
    if not any((np.diff(time) <= step).any() for time, _ in gauges.values()):
        raise HydrolibError(f"No gauge has two values within {text}, so that step is too short.")
    return step


def _place(parts: Sequence[Readings], position: int) -> str:
    for part in parts:
        if position < len(part.time):
            break
        position -= len(part.time)
    return part.place(position)


def _shown(seconds: np.integer) -> str:
    return str(pd.Timestamp(int(seconds), unit="s")).removesuffix(":00").removesuffix(" 00:00")
