"""Numbers and findings as they read in a sentence."""

import math
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from hydrolib.stats import Interval

DATA = {
    "original": "data from the paper's own source",
    "open": "open stand-in data",
    "simulated": "simulated data",
}


def number(value: float, digits: int | None = None) -> str:
    """With `digits` decimals, or by default three significant digits; a true minus sign."""
    if math.isnan(value):
        return "–"
    if digits is None:
        usable = value and math.isfinite(value)
        digits = max(0, 2 - math.floor(math.log10(abs(value)))) if usable else 0
    return f"{value:z,.{digits}f}".replace("-", "−")


def as_printed(value: float) -> str:
    """A paper's figure, with no zeros added."""
    return np.format_float_positional(value, 3, fractional=False, trim="-").replace("-", "−")


def listed(items: Iterable[object]) -> str:
    """As in "a, b and c"; "none" if there are no items."""
    *others, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def numbers(values: Iterable[float], digits: int | None = None, unit: str = "") -> str:
    """As in "1.47%, 0.84% and 0.72%"."""
    return listed(number(value, digits) + unit for value in values)


def span(values: Collection[float], digits: int | None = None, unit: str = "") -> str:
    """As in "0.1% to 2.5%"."""
    return f"{number(min(values), digits)}{unit} to {number(max(values), digits)}{unit}"


def gain_span(gains: Iterable[Interval], digits: int) -> str:
    """The `span` of some percentage gains' estimates."""
    return span([gain.estimate for gain in gains], digits, "%")


def interval(value: Interval, digits: int | None = None) -> str:
    """As in "1.2 [0.8, 1.6]"; by default to two significant digits of the interval's width."""
    estimate, low, high = value
    if math.isnan(low) or low == high:
        return number(estimate, digits)
    if digits is None and 0 < high - low < math.inf:
        digits = max(0, 1 - math.floor(math.log10(high - low)))
    return f"{number(estimate, digits)} [{number(low, digits)}, {number(high, digits)}]"


def percent(value: Interval, digits: int = 0) -> str:
    """As in "12% [8, 16]", on one line."""
    estimate, _, bounds = interval(value, digits).partition(" ")
    return f"{estimate}% {bounds}".strip().replace(" ", "\N{NO-BREAK SPACE}")


def tally(gains: Iterable[Interval]) -> str:
    """As in "better in 2 of 9 comparisons, worse in 0 and indistinguishable in 7"."""
    sides = _sides(gains)
    return (
        f"better in {sides.count(1)} of {len(sides)} comparisons, "
        f"worse in {sides.count(-1)} and indistinguishable in {sides.count(0)}"
    )


def answer(gains: Iterable[Interval]) -> str:
    """Whether something helps, in a word or two."""
    sides = set(_sides(gains))
    if 1 not in sides:
        return "No." if -1 in sides else "Not measurably."
    return "It depends." if -1 in sides else "Sometimes." if 0 in sides else "Yes."


def by_steps(names: Mapping[int, str]) -> str:
    """As in "A at Step 1 and B at Steps 3 and 7"."""
    steps = {name: [step for step in names if names[step] == name] for name in names.values()}
    return listed(f"{name} at Step{'s' * (len(at) > 1)} {listed(at)}" for name, at in steps.items())


def _sides(gains: Iterable[Interval]) -> list[int]:
    return [int(gain.low > 0) - int(gain.high < 0) for gain in gains]
