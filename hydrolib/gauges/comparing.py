"""`compare`: the head-to-head benchmark on a record of your own."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from hydrolib.data.reading.description import as_text
from hydrolib.data.reading.record import read
from hydrolib.gauges import choosing, outputs
from hydrolib.gauges.contesting import contested, train_ahead
from hydrolib.gauges.preparing import Prepared, prepare
from hydrolib.studies.head_to_head.summary import Fits
from hydrolib.training.entries import scored
from hydrolib.training.store import RunStore

FILES = ("forecasts.nc", "scores.csv", "ranking.csv", "report.html")
Log = Callable[[str], None]


def compare(
    flows: Path | str,
    network: Path | str | None = None,
    *,
    out: Path | str,
    models: str | Sequence[str] | None = None,
    horizon: int | None = None,
    device: str = "auto",
    log: Log = lambda message: None,
    **reading: Any,
) -> Path:
    """Train and score models on a record, write the results to `out`, and return the report.

    Persistence is always among the `models`. `reading` takes the options of `data.read`.
    """
    from hydrolib.report.gauges import document, findings  # `fit` needs no plotting library

    out, names = Path(out).expanduser(), choosing.named(models or choosing.DEFAULTS)
    outputs.check_free(out, FILES)
    prepared = prepare(read(flows, network, **reading), horizon, infer=not network)
    for name in names.copy():
        if reason := choosing.too_large(name, prepared.problem):
            prepared.notes.append(f"{name} was skipped: {reason}.")
            names.remove(name)
    for note in prepared.notes:
        log(note)
    with tempfile.TemporaryDirectory() as folder:
        store = RunStore(folder, device)
        train_ahead(prepared.problem, names, choosing.EFFORT, store, log)
        fits, summaries = contested(prepared.problem, names, choosing.EFFORT, store)
        found = findings.Findings(prepared, summaries)
        with outputs.filling(out, FILES) as scratch:
            _forecasts(prepared, fits).to_netcdf(scratch / "forecasts.nc", engine="h5netcdf")
            _write(found.scores(), scratch / "scores.csv")
            _write(found.flat_ranking(), scratch / "ranking.csv")
            (scratch / "report.html").write_text(document.html(found), "utf-8")
    log(found.recommendation())
    return out / "report.html"


def _forecasts(prepared: Prepared, fits: Fits) -> xr.Dataset:
    """The first seed's test forecasts, and what they should have been."""
    problem, units = prepared.problem, {"units": prepared.series.attrs["units"]}
    origins = scored(problem)[1]
    forecast = xr.concat([seeds[0].forecast(origins) for seeds in fits.values()], "model")
    forecast = forecast.assign_coords(model=[*map(choosing.slug, fits)])
    forecast["time"].attrs["long_name"] = "time of issue"
    observed = problem.observed(origins).astype("float32")
    return xr.Dataset(
        {"forecast": forecast.assign_attrs(units), "observed": observed.assign_attrs(units)}
    )


def _write(table: pd.DataFrame, path: Path) -> None:
    table = table.reset_index()
    table["model"] = table["model"].map(choosing.slug)
    for column in table.columns.intersection(["node", "units"]):
        table[column] = table[column].map(as_text)
    table.to_csv(path, index=False, float_format="%.6g", lineterminator="\n")
