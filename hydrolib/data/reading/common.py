"""What the readers share: their options, their limits, and what they find."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

MOST_GAUGES = 5000
MOST_VALUES = 300_000_000  # gauges × time steps: 2.4 GB


@dataclass(frozen=True)
class Options:
    """What settles a file that can be read in two ways; `read` explains each.

    `notes` collects whatever was skipped, changed or assumed on the way.
    """

    variable: str | None = None
    units: str | None = None
    day_first: bool | None = None
    decimal: str | None = None
    timezone: str | None = None
    step: str | None = None
    missing: Sequence[float] = ()
    notes: list[str] = field(default_factory=list)


class Readings(NamedTuple):
    """One gauge's values as one file has them. `kind` is the variable that its heading names."""

    gauge: str
    time: np.ndarray
    values: np.ndarray
    unit: str | None
    kind: str | None
    source: str
    lines: np.ndarray | None

    def place(self, position: int) -> str:
        """Where one value stands."""
        return self.source if self.lines is None else f"{self.source}, row {self.lines[position]}"


def key(name: str) -> str:
    """A heading, whatever its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name_of(name).casefold())


def name_of(text: str) -> str:
    """A gauge's name, with one spelling for accents and spaces, and no control characters."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", unicodedata.normalize("NFC", text)).split())


def some(names: Sequence[object], most: int = 5) -> str:
    """The first few of many, for a message."""
    shown = ", ".join(map(str, names[:most]))
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def has_values(parts: Sequence[Readings]) -> bool:
    """Whether any of them has a number."""
    return not all(np.isnan(part.values).all() for part in parts)
