"""Which period and which gauges of a record can be used, and what a user should check."""

import numpy as np
import xarray as xr

from hydrolib.data.splits import Split
from hydrolib.errors import HydrolibError

LEAST_VALUES = 60  # of a gauge, to train on
LEAST_STEPS = 10  # with a value, in the validation period and again in the test period
SPIKE = 30  # times the span of all but a gauge's most extreme 1% of values


def varies(series: xr.DataArray) -> np.ndarray:
    """For each gauge, whether it has two different values."""
    return (series.max("time") > series.min("time")).values


def fullest_period(series: xr.DataArray, shares: tuple[float, float], to_the_end: bool) -> range:
    """The period with the most values of gauges that can be used on it.

    Those have enough in the first of the `shares`, and some after the second. So one long record
    does not push many shorter ones out of the training period.
    """
    seen = series.notnull().values[:, varies(series)]
    if not seen.any():
        return range(len(seen))
    firsts, lasts = seen.argmax(0), len(seen) - seen[::-1].argmax(0)
    before = np.pad(seen, ((1, 0), (0, 0))).cumsum(0, dtype=np.int32)

    def values(period: range) -> int:
        cuts = (period.start + int(share * len(period)) for share in (0, *shares, 1))
        start, trained, held, stop = before[list(cuts)]
        return int((stop - start)[(trained - start >= LEAST_VALUES) & (stop > held)].sum())

    starts, stops = (
        np.unique(np.quantile(ends, np.linspace(0, 1, 21), method="nearest")).tolist()
        for ends in (firsts, lasts)
    )
    stops = stops[-1:] if to_the_end else stops[::-1]
    return max((range(a, b) for a in starts for b in stops if a < b), key=values)


def unusable(series: xr.DataArray, split: Split, test: bool) -> dict[str, str]:
    """The reason for each gauge that must be set aside."""
    train = series[split.train.start + 1 : split.train.stop]
    last, origins = ("test", split.test) if test else ("validation", split.validation)
    counts = [part.count("time") for part in (series, train, series[origins.start + 1 :])]
    reasons = {}
    for gauge, moves, (total, trained, held) in zip(
        series["node"].values.tolist(), varies(train), np.transpose(counts), strict=True
    ):
        if not total:
            reasons[gauge] = "it has no values"
        elif trained < LEAST_VALUES:
            reasons[gauge] = f"it has {trained} values to train on, and needs {LEAST_VALUES}"
        elif not moves:
            reasons[gauge] = "it is constant in the training period"
        elif not held:
            reasons[gauge] = f"it has no values in the {last} period"
    return reasons


def check_periods(series: xr.DataArray, split: Split, horizon: int, test: bool) -> None:
    """Refuse a validation or test period that can show nothing."""
    for name, origins in {"validation": split.validation, "test": split.test}.items():
        part = series[origins.start + 1 : origins.stop + horizon]
        first, last = part.indexes["time"][[0, -1]]
        period = f"The {name} period, {first:%Y-%m-%d} to {last:%Y-%m-%d},"
        if (steps := int(part.notnull().any("node").sum())) < min(LEAST_STEPS, len(part)):
            fault = f"has values at {steps} steps, and needs {LEAST_STEPS}"
        elif name == "test" and not varies(part).any():
            fault = "is dry or constant at every gauge"
        else:
            fault = ""
        if fault and (test or name == "validation"):
            raise HydrolibError(f"{period} {fault}. Use a longer record, or end it elsewhere.")


def spikes(series: xr.DataArray) -> list[str]:
    """A note on each gauge whose highest value is so far out that it may decide a score alone."""
    low, high = np.nanquantile(series[:: 1 + len(series) // 20_000], [0.01, 0.99], axis=0)
    peak, when = series.max("time").values, series.idxmax("time").dt.strftime("%Y-%m-%d").values
    return [
        f"Check gauge {series['node'].values[node]}: its {peak[node]:.4g} on {when[node]} is "
        "far above its other values, and was kept."
        for node in np.flatnonzero((peak - low > SPIKE * (high - low)) & (high > low))
    ]
