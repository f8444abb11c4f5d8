"""One unit for all the gauges of a record."""

from collections.abc import Sequence

from hydrolib.data.reading import units
from hydrolib.data.reading.common import Options, Readings, has_values, some
from hydrolib.errors import HydrolibError


def _unit(part: Readings, options: Options) -> str:
    """As stated. One that is not in `UNITS` stays as it is written, and is not converted."""
    text = part.unit or options.units or units.UNKNOWN
    return units.known(text) or text


def meaning(part: Readings, options: Options) -> units.Unit:
    """What these readings measure, and how they are converted."""
    unit = _unit(part, options)
    return units.UNITS.get(unit, units.Unit(part.kind or "discharge", unit, 1.0))


def common_unit(found: Sequence[Readings], options: Options) -> tuple[units.Unit, dict[str, str]]:
    """What all gauges are converted to, and what each was in. A part without values has no say."""
    parts = [part for part in found if has_values([part])] or found
    stated = {part.gauge.casefold(): _unit(part, options) for part in reversed([*parts, *found])}
    kinds = {meaning(part, options)[:2]: part for part in reversed(parts)}
    if len(kinds) > 1:
        each = [
            f"{variable} in {_unit(part, options)} units at {part.gauge} ({part.source})"
            for (variable, _), part in kinds.items()
        ]
        hint = " Pass --units for those that state none." * any(units.UNKNOWN in k for k in kinds)
        raise HydrolibError(f"These units cannot be made the same: {some(each)}.{hint}")
    unit = meaning(parts[0], options)
    if converted := sorted(
        {_unit(part, options) for part in parts if meaning(part, options).factor != 1}
    ):
        options.notes.append(f"Converted from {some(converted)} to {unit.standard}.")
    return unit, stated
