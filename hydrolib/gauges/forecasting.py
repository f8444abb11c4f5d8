"""`forecast`: a saved model's forecasts from the end of a record."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
import xarray as xr

from hydrolib.data.moments import moments
from hydrolib.data.problem import days_of
from hydrolib.data.reading.common import some
from hydrolib.data.reading.description import as_text, date_format
from hydrolib.data.reading.links import matched
from hydrolib.data.reading.record import read
from hydrolib.data.reading.regular import described
from hydrolib.data.reading.units import UNITS, UNKNOWN
from hydrolib.data.series import series_of, step_of
from hydrolib.data.windows import fill_gaps
from hydrolib.errors import HydrolibError
from hydrolib.gauges.saved import SavedModel
from hydrolib.training.intervals import as_spread

Log = Callable[[str], None]
WILD = 8  # standard deviations from the training mean


def forecast(
    model: Path | str, flows: Path | str, *, log: Log = lambda message: None, **reading: Any
) -> pd.DataFrame:
    """Forecast from the last row of `flows` that has a value, with 90% intervals.

    The columns are `node`, `time` (that the forecast is for), `lead`, `forecast`, `lower` and
    `upper`, in each gauge's units in `flows`. `reading` takes the options of `data.read`; those
    that the model was fitted with are the defaults.
    """
    saved = SavedModel.load(Path(model).expanduser())
    given = {
        option: value for option, value in reading.items() if np.size(value) and value is not None
    }
    kept = {k: v for k, v in saved.description["reading"].items() if np.size(v) and k not in given}
    if kept:
        log(f"Reading with the model's options: {', '.join(f'--{k} {v}' for k, v in kept.items())}")
    river = read(flows, **kept | given)
    for note in river.attrs["notes"].splitlines():
        log(note)
    series = _inputs(saved, river, log)
    issued, step = series.indexes["time"][-1], pd.Timedelta(seconds=saved.description["step"])
    dates = date_format(series.indexes["time"])
    log(f"Forecasting from {issued:{dates}}, the last row with a value.")
    z = fill_gaps(saved.scaler.transform(series))
    if (wild := (np.abs(z[-saved.model.lookback :]) > WILD).any(0)).any():
        log(f"Check {some(series['node'].values[wild].tolist())}: far outside the training range.")

    # A gauge that has fallen silent is forecast from its own last value, for the leads left.
    ages, parts = _ages(saved, series, log), []
    by_age = {
        age: _bounds(saved, z[: len(z) - age], series["time"][-1 - age :][:1])
        for age in set(ages.values())
    }
    for node, age in ages.items():
        unit = UNITS.get(series["source_units"].values[node])
        lower, median, upper = by_age[age][:, age:, node] / (unit.factor if unit else 1)
        leads = np.arange(1, len(median) + 1)
        labels = {"node": series["node"].values[node], "time": issued + leads * step, "lead": leads}
        parts.append(pd.DataFrame(labels | {"forecast": median, "lower": lower, "upper": upper}))
    table = pd.concat(parts, ignore_index=True)
    if not np.isfinite(table[["lower", "upper"]]).all(axis=None):
        raise HydrolibError(f"The model gives no finite forecast from the last rows of {flows}.")
    return table


def as_csv(table: pd.DataFrame) -> str:
    """What `forecast` returns, as the command prints it."""
    safe, dates = table.assign(node=table["node"].map(as_text)), date_format(table["time"])
    return safe.to_csv(index=False, date_format=dates, float_format="%.6g", lineterminator="\n")


def _inputs(saved: SavedModel, river: xr.Dataset, log: Log) -> xr.DataArray:
    """The model's gauges in its order, up to the last row that has a value."""
    facts, series = saved.description, series_of(river)
    settings, wanted = facts["problem"], saved.gauges["node"].values.tolist()
    if (series.name, series.attrs["units"]) != (settings["variable"], facts["units"]):
        raise HydrolibError(
            f"The model was fitted on {settings['variable']} in {facts['units']} units, "
            f"but this is {series.name} in {series.attrs['units']} units. "
            + "Give --units where a file states none."
            * (UNKNOWN in (facts["units"], series.units))
        )
    names = matched(pd.Series(series["node"].values), wanted)
    if absent := sorted(set(wanted) - set(names)):
        raise HydrolibError(f"The model needs gauges that the record lacks: {some(absent)}.")
    if twice := sorted(set(names[names.duplicated()])):
        raise HydrolibError(f"Several gauges of the record could be {some(twice)}.")
    if unused := sorted(set(names) - set(wanted)):
        log(f"The model does not know {some(unused)}.")
    series = series.assign_coords(node=names.to_numpy()).sel(node=wanted)
    rows = np.flatnonzero(series.notnull().any("node").values)
    if len(series) > 1 and step_of(river) != facts["step"]:
        raise HydrolibError(
            f"The model steps by {described(facts['step'])}, but the record by "
            f"{described(step_of(river))}. A finer record can be averaged with --step."
        )
    if (length := rows[-1] - rows[0] + 1 if len(rows) else 0) < settings["lookback"]:
        raise HydrolibError(
            f"A forecast needs the last {settings['lookback']} steps, not {length}."
        )
    return series[rows[0] : rows[-1] + 1]


def _ages(saved: SavedModel, series: xr.DataArray, log: Log) -> dict[int, int]:
    """For each gauge that can be forecast, the steps since its last value."""
    lookback, horizon, ages = saved.model.lookback, saved.model.horizon, {}
    for node, seen in enumerate(series.notnull().values[::-1].T):
        age, gauge = int(seen.argmax()), series["node"].values[node]
        window = seen[age : age + lookback]
        if age >= horizon or len(window) < lookback or window.mean() < 0.5:
            log(f"No forecast for {gauge}: too few recent values. The others may suffer too.")
            continue
        if age:
            log(f"{gauge} has no value in the last {age} rows, so it gets {horizon - age} leads.")
        ages[node] = age
    if not ages:
        raise HydrolibError(f"No gauge has values at half of the last {lookback} steps.")
    return ages


@torch.no_grad()
def _bounds(saved: SavedModel, z: np.ndarray, issued: xr.DataArray) -> np.ndarray:
    """(bound, lead, node) in the model's units, from a standardised record without gaps."""
    model, record = saved.model, torch.tensor(np.ascontiguousarray(z)).float()[None]
    known = [moments(record)] if model.reads_record else [days_of(issued)] * model.reads_time
    output = getattr(model, "quantiles", model)(record[:, -model.lookback :], *known)
    return saved.scaler.invert(saved.intervals.around(as_spread(output.numpy())))[:, 0]
