"""`fit`: train one model on all of a record, and save it."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hydrolib.data.reading.record import read
from hydrolib.data.series import step_of
from hydrolib.errors import HydrolibError
from hydrolib.gauges import choosing, outputs, saved
from hydrolib.gauges.preparing import prepare
from hydrolib.models.base import Forecaster
from hydrolib.studies.head_to_head.contest import Contest
from hydrolib.training.intervals import Intervals
from hydrolib.training.provenance import provenance
from hydrolib.training.store import RunStore

#: Options that say what the values are, and so hold for later files too.
KEPT_OPTIONS = ("variable", "units", "timezone", "step", "missing")
PROBLEM_SETTINGS = ("lookback", "horizon", "variable", "log", "one_scale", "relative")


def fit(
    flows: Path | str,
    network: Path | str | None = None,
    *,
    out: Path | str,
    model: str = "freshet",
    horizon: int | None = None,
    device: str = "auto",
    log: Callable[[str], None] = lambda message: None,
    **reading: Any,
) -> Path:
    """Save a model for `forecast` in the folder `out`, and return that.

    The last 15% of the record choose its settings and its last step, and calibrate its intervals.
    `reading` takes the options of `data.read`.
    """
    out, (name, *others) = Path(out).expanduser(), choosing.named(model)
    if others:
        raise HydrolibError(f"Name one model to fit, not {model!r}.")
    outputs.check_free(out, saved.FILES)
    prepared = prepare(read(flows, network, **reading), horizon, test=False, infer=not network)
    problem = prepared.problem
    if reason := choosing.too_large(name, problem):
        raise HydrolibError(f"{name} cannot be fitted: {reason}. Freshet can.")
    for note in (*prepared.notes, f"Training {name}"):
        log(note)
    with tempfile.TemporaryDirectory() as folder:
        store = RunStore(folder, device)
        (done,) = store.fits([run := Contest(problem, choosing.EFFORT, store).chosen(name)])
        if done.progress.status == "diverged":
            raise HydrolibError(f"{name} diverged on this record; try another model.")
        trained = done.model()
    assert isinstance(trained, Forecaster)
    description = {
        "name": choosing.slug(name),
        "class": f"{run.model.__module__}.{run.model.__qualname__}",
        "settings": run.settings,
        "problem": {setting: getattr(problem, setting) for setting in PROBLEM_SETTINGS},
        "step": step_of(problem.dataset),
        "units": prepared.series.attrs["units"],
        "reading": {
            option: reading[option] for option in KEPT_OPTIONS if reading.get(option) is not None
        },
        "notes": prepared.notes,
    } | provenance(store.device)
    intervals = Intervals.calibrate(run.task("cpu"), trained)
    gauges, scaler = problem.dataset.drop_dims("time"), problem.training.scaler
    with outputs.filling(out, saved.FILES) as scratch:
        saved.SavedModel(trained, scaler, intervals, gauges, description).save(scratch)
    return out
