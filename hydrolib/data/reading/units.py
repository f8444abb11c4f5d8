"""Units that files state. Flows become m³/s and levels metres; nothing is guessed."""

import re
import unicodedata
from typing import NamedTuple

import pandas as pd

from hydrolib.data.reading import names
from hydrolib.data.reading.common import key

FOOT, UNKNOWN = 0.3048, "unknown"


class Unit(NamedTuple):
    """The variable that a unit measures, the unit it is converted to, and the factor."""

    variable: str
    standard: str
    factor: float


_FLOWS = {
    "m3/s m3s-1 m3s m3/sec cms cumec cumecs cubicmeterspersecond cubicmetrespersecond": 1.0,
    "ft3/s ft3s-1 ft3s ft3/sec cfs cusec cusecs cubicfeetpersecond": FOOT**3,
    "mgd": 3785.411784 / 86400,  # US gallons
    "ac-ft/d ac-ft/day": 43560 * FOOT**3 / 86400,
    "kcfs": 1000 * FOOT**3,
    "l/s ls-1 lps": 1e-3,
    "m3/h m3h-1": 1 / 3600,
    "m3/d m3/day m3d-1": 1 / 86400,
    "ml/d ml/day": 1000 / 86400,  # megalitres
}
_LEVELS = {"m meters metres": 1.0, "cm": 0.01, "ft feet": FOOT}
UNITS = {n: Unit("discharge", "m3 s-1", f) for names, f in _FLOWS.items() for n in names.split()}
UNITS |= {n: Unit("water_level", "m", f) for names, f in _LEVELS.items() for n in names.split()}
UNITS |= dict.fromkeys(["mm/d", "mm/day", "mmd-1", "mmday-1"], Unit("discharge", "mm d-1", 1.0))


def known(text: str) -> str | None:
    """The spelling under which `UNITS` has this unit, if it does."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    name = re.sub(r"[\s^*._·()\[\]]", "", plain)
    return name if name in UNITS else None


def is_flow(text: str | None) -> bool:
    """Whether it is a known unit of discharge."""
    return bool((unit := known(text or "")) and UNITS[unit].variable == "discharge")


def kind_of(heading: str) -> str | None:
    """The variable that a heading names, if it does."""
    kinds = {"discharge": names.FLOW, "water_level": names.LEVEL}
    return next((k for k, pattern in kinds.items() if re.fullmatch(pattern, key(heading))), None)


def split(heading: str) -> tuple[str, str | None]:
    """A heading without its unit, and the unit. "Frankfurt (Oder)" and "site_m" have none."""
    if is_flow(heading):
        return "", heading
    bracketed = re.fullmatch(r"(.*?)\s*[(\[]([^(\[]+)[)\]]", heading)
    if bracketed and (known(bracketed[2]) or kind_of(bracketed[1])):
        return bracketed[1], bracketed[2]
    for gap in re.finditer(r" in |[_,. ]+", heading):
        name, ending = heading[: gap.start()], heading[gap.end() :]
        if name and (is_flow(ending) or (known(ending) and kind_of(name))):
            return name, ending
    return heading, None


def in_rows(preamble: pd.DataFrame) -> dict[int, str | None]:
    """The units by column, if one of the rows under a header holds them."""
    for _, row in preamble.iterrows():
        labelled = any(re.fullmatch(names.UNIT, key(text)) for text in row)
        if labelled or any(map(known, row)) or (len(preamble) == 1 and not row.iloc[0]):
            return {column: text for column, text in row.items() if key(text)}
    return {}
