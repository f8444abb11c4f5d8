"""Chronological splits of forecast origins."""

from dataclasses import dataclass

from hydrolib.errors import HydrolibError


@dataclass(frozen=True)
class Split:
    """Origins (positions of the last input step) for fitting, validation and testing."""

    train: range
    validation: range
    test: range


def chronological_split(
    length: int,
    lookback: int,
    horizon: int,
    train_fraction: float = 0.7,
    validation_fraction: float = 0.0,
    guard: int | None = None,
) -> Split:
    """Split the windows of a record of `length` steps, in time order.

    `validation_fraction` is taken from the end of the training share. `guard` origins are left
    out after each boundary; the default, `horizon - 1`, is the fewest that keep every target date
    on one side.
    """
    if min(lookback, horizon) < 1:
        raise HydrolibError("The lookback and the horizon must be at least one step.")
    if not (0 < train_fraction < 1 and 0 <= validation_fraction < 1):
        raise HydrolibError("The training and validation fractions must lie between 0 and 1.")
    guard = horizon - 1 if guard is None else guard
    origins = range(lookback - 1, length - horizon)
    before_test = int(len(origins) * train_fraction + 1e-9)
    fitted = int(before_test * (1 - validation_fraction) + 1e-9)
    split = Split(
        origins[:fitted], origins[fitted + guard : before_test], origins[before_test + guard :]
    )
    if not (split.train and split.test and (split.validation or not validation_fraction)):
        smallest = min(1 - train_fraction, train_fraction * (validation_fraction or 1))
        needed = lookback + horizon + int((guard + 2) / smallest)
        raise HydrolibError(f"The record has {length} steps; this split needs about {needed}.")
    return split
