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
from hydrolib.data.reading.units import UNITS
from hydrolib.data.windows import fill_gaps
from hydrolib.errors import HydrolibError
from hydrolib.gauges.preparing import step_of, variable_of
from hydrolib.gauges.saved import SavedModel
from hydrolib.training.intervals import as_spread

Log = Callable[[str], None]


def forecast(
    model: Path | str, flows: Path | str, *, log: Log = lambda message: None, **reading: Any
) -> pd.DataFrame:
    """Forecast from the last row of `flows` that has a value, with 90% intervals.

    The columns are `node`, `time` (that the forecast is for), `lead`, `forecast`, `lower` and
    `upper`, in each gauge's units in `flows`. `reading` takes the options of `data.read`; those
    that the model was fitted with are the defaults.
    """
    saved = SavedModel.load(Path(model).expanduser())
    given = {option: value for option, value in reading.items() if value not in (None, (), [])}
    river = read(flows, **saved.description["reading"] | given)
    for note in river.attrs["notes"].splitlines():
        log(note)
    series = _inputs(saved, river, log)
    horizon = saved.description["problem"]["horizon"]
    age = series.notnull().values[::-1].argmax(0)
    stale = (age > horizon) | series.isnull().all("time").values
    gauges = series["node"].values
    if (late := (age > 0) & ~stale).any():
        log(f"The last value of {some(gauges[late].tolist())} was carried on to the last row.")
    if stale.any():
        log(f"No forecast for {some(gauges[stale].tolist())}: no value for over {horizon} steps.")

    factors = [UNITS[unit].factor if unit in UNITS else 1 for unit in series["source_units"].values]
    lower, median, upper = _bounds(saved, series) / np.array(factors)
    if not np.isfinite([lower, upper]).all():
        raise HydrolibError(
            f"The model gives no finite forecast from {flows}: check its last rows."
        )
    leads = np.arange(1, horizon + 1)
    index = pd.MultiIndex.from_product([gauges[~stale], leads], names=["node", "lead"])
    columns = {"forecast": median, "lower": lower, "upper": upper}
    table = pd.DataFrame({k: v.T[~stale].ravel() for k, v in columns.items()}, index).reset_index()
    step = pd.Timedelta(seconds=saved.description["step"])
    table.insert(1, "time", series.indexes["time"][-1] + table["lead"] * step)
    return table


def as_csv(table: pd.DataFrame) -> str:
    """What `forecast` returns, as the command prints it."""
    safe, dates = table.assign(node=table["node"].map(as_text)), date_format(table["time"])
    return safe.to_csv(index=False, date_format=dates, float_format="%.6g", lineterminator="\n")


def _inputs(saved: SavedModel, river: xr.Dataset, log: Log) -> xr.DataArray:
    """The model's gauges in its order, up to the last row that has a value."""
    facts, series = saved.description, variable_of(river)
    settings, wanted = facts["problem"], saved.gauges["node"].values.tolist()
    if (series.name, series.attrs["units"]) != (settings["variable"], facts["units"]):
        raise HydrolibError(
            f"The model was fitted on {settings['variable']} in {facts['units']} units, "
            f"but this is {series.name} in {series.attrs['units']} units. "
            "Give --units to `fit` or `forecast` where a file states none."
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
    series = series[rows[0] : rows[-1] + 1]
    if settings["log"] and (series[-settings["lookback"] :] < 0).any():
        log("The model has seen no negative flow, and reads those in the record as zero.")
    return series.clip(min=0) if settings["log"] else series


@torch.no_grad()
def _bounds(saved: SavedModel, series: xr.DataArray) -> np.ndarray:
    """(bound, lead, node), in the model's units."""
    model, lookback = saved.model, saved.description["problem"]["lookback"]
    z = torch.tensor(np.ascontiguousarray(fill_gaps(saved.scaler.transform(series)))).float()[None]
    known = (
        [moments(z)] if model.reads_record else [days_of(series["time"][-1:])] * model.reads_time
    )
    output = getattr(model, "quantiles", model)(z[:, -lookback:], *known)
    return saved.scaler.invert(saved.intervals.around(as_spread(output.numpy())))[:, 0]
