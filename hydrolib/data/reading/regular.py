"""From each gauge's own times to one regular step."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hydrolib.data.reading.common import MOST_VALUES, Options, Readings, some
from hydrolib.errors import HydrolibError

MINUTE, DAY, YEAR = 60, 86400, 366 * 86400
LEAST_COVERED = 0.75  # of a step, for its mean to count
EARLY = 30  # seconds by which a logger or a rounded time may be before its step
STEPS = [MINUTE * n for n in range(1, 1441) if 1440 % n == 0]  # those that divide a day
STRAYS = 3  # so few times, over a year from all the others, are taken for a mistyped year
#: Seconds since 1970, rising, and the values at those times.
Series = tuple[np.ndarray, np.ndarray]


def merged(parts: Sequence[Readings]) -> Series:
    """One gauge's values in time order. Equal duplicates are one; unequal ones are an error."""
    time = np.concatenate([part.time for part in parts]).astype("int64")
    values = np.concatenate([part.values for part in parts])
    order = np.flatnonzero(~np.isnan(values))
    if (time[1:] > time[:-1]).all():
        return time[order], values[order]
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


def row_times(parts: Sequence[Readings]) -> np.ndarray:
    """Every time that any row has. A mistyped year is refused here, before any axis is made."""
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
    return time


def on_one_step(gauges: Mapping[str, Series], rows: np.ndarray, options: Options) -> pd.DataFrame:
    """A time stands for the step that starts at it, and has the mean of the values in that step."""
    own = {name: _commonest_gap(time) for name, (time, _) in gauges.items() if len(time) > 1}
    if not own:
        raise HydrolibError("No gauge has values at two times or more.")
    step = _asked(options.step, rows) if options.step else _common(own, gauges, rows)
    spans = [time[[0, -1]] for time, _ in gauges.values() if len(time)]
    first, last = np.min(spans) + EARLY, np.max(spans) + EARLY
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
            row[:] = _means(time + EARLY - start, values, step, length)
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
    if gaps.min() >= step:  # then each step has one value at most
        means = np.full(length, np.nan)
        means[time // step] = values
        return means
    covers = np.minimum(np.minimum(gaps[:-1], gaps[1:]), step) / step
    covered, total = (np.bincount(time // step, w, length) for w in (covers, covers * values))
    return np.divide(
        total, covered, out=np.full(length, np.nan), where=covered >= LEAST_COVERED - 1e-9
    )


def _commonest_gap(time: np.ndarray) -> int:
    """The step at which a gauge spends most time, rounded up to one that divides a day."""
    gaps = np.diff(time)
    if 2 * (gaps > 1.1 * DAY).sum() > len(gaps):
        return DAY * round(np.median(gaps) / DAY)
    gaps = gaps[gaps <= 1.1 * DAY]
    counts = np.bincount(gaps)
    (gaps,) = counts.nonzero()
    fitting = np.searchsorted(STEPS, np.minimum(gaps - EARLY, DAY))
    return STEPS[np.bincount(fitting, gaps * counts[gaps]).argmax()]


def _common(own: Mapping[str, int], gauges: Mapping[str, Series], rows: np.ndarray) -> int:
    """The shortest step, up to a day, that holds every gauge's. A nearly empty one has no say."""
    steps = [gap for name, gap in own.items() if len(gauges[name][0]) >= 10]
    steps = steps or [_commonest_gap(rows)]
    step = math.lcm(*[gap for gap in steps if gap <= DAY] or [min(steps)])
    if step > 7 * DAY:
        raise HydrolibError(f"The values are {described(step)} apart; the longest step is a week.")
    return step


def _asked(text: str, rows: np.ndarray) -> int:
    try:
        step = int(pd.Timedelta(re.sub("d$", "D", text.lower())).total_seconds())
    except ValueError:
        step = 0
    if not MINUTE <= step <= 7 * DAY:
        raise HydrolibError(
            f"The step must be like 15min, 6h or 1d, from a minute to a week, not {text!r}."
        )
    if np.diff(rows).min() > step + EARLY:
        raise HydrolibError(
            f"No two rows are within {text} of each other, so that step is too short."
        )
    return step


def _place(parts: Sequence[Readings], position: int) -> str:
    for part in parts:
        if position < len(part.time):
            break
        position -= len(part.time)
    return part.place(position)


def _shown(seconds: np.integer) -> str:
    return str(pd.Timestamp(int(seconds), unit="s")).removesuffix(":00").removesuffix(" 00:00")
