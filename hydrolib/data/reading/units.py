"""Units that files state. Flows become m³/s and levels metres; nothing is guessed."""

import re
import unicodedata
from typing import NamedTuple

FOOT, UNKNOWN = 0.3048, "unknown"


class Unit(NamedTuple):
    """The variable that a unit measures, the unit it is converted to, and the factor."""

    variable: str
    standard: str
    factor: float


_FLOWS = {
    "m3/s m3s-1 m3s m3/sec cms cumec cumecs cubicmeterspersecond cubicmetrespersecond": 1.0,
    "ft3/s ft3s-1 ft3s ft3/sec cfs cusec cusecs cubicfeetpersecond": FOOT**3,
    "kcfs": 1000 * FOOT**3,
    "l/s ls-1 lps": 1e-3,
    "m3/h m3h-1": 1 / 3600,
    "m3/d m3/day m3d-1": 1 / 86400,
    "ml/d ml/day": 1000 / 86400,  # megalitres
}
_LEVELS = {"m meters metres": 1.0, "cm": 0.01, "mm": 0.001, "ft feet": FOOT}
UNITS = {n: Unit("discharge", "m3 s-1", f) for names, f in _FLOWS.items() for n in names.split()}
UNITS |= {n: Unit("water_level", "m", f) for names, f in _LEVELS.items() for n in names.split()}
UNITS |= dict.fromkeys(["mm/d", "mm/day", "mmd-1", "mmday-1"], Unit("discharge", "mm d-1", 1.0))


def known(text: str) -> str | None:
    """The spelling under which `UNITS` has this unit, if it does."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    name = re.sub(r"[\s^*.·()\[\]]", "", plain)
    return name if name in UNITS else None


def split(heading: str) -> tuple[str, str | None]:
    """A heading without its unit, and the unit. "Frankfurt (Oder)" and "site_m" have none."""
    if (unit := known(heading)) and UNITS[unit].variable == "discharge":
        return "", unit
    bracketed = re.fullmatch(r"(.*?)\s*[(\[]([^(\[]*)[)\]]", heading)
    if bracketed and (unit := known(bracketed[2])):
        return bracketed[1], unit
    ending = re.fullmatch(r"(.+?)(?: in |[_, ]+)([^_, ]+)", heading)
    if ending and (unit := known(ending[2])) and UNITS[unit].variable == "discharge":
        return ending[1], unit
    return heading, None
