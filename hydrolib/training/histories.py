"""How runs trained, as rows of a summary."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr

from hydrolib.fingerprint import to_json
from hydrolib.training.member import Progress
from hydrolib.training.store import Fit


def still_improving(progress: Progress) -> bool:
    """Whether the budget ran out with validation loss at its lowest, and down over 1%, in the
    last tenth of the steps."""
    if progress.status != "finished" or "validation" not in progress.curves:
        return False
    loss = np.array(progress.curves["validation"])
    late = np.array(progress.curves["step"]) > 0.9 * progress.step
    return bool(late.all() or loss[late].min() < 0.99 * loss[~late].min())


def histories(fits: Sequence[Fit]) -> xr.Dataset:
    """The status, provenance and learning curves of each fit, along `run`."""
    rows = []
    for fit in fits:
        progress, recipe = fit.progress, fit.run.recipe
        facts = {
            "key": fit.run.key,
            "seed": fit.run.seed,
            "status": progress.status,
            "improving": still_improving(progress),
            "steps": progress.step,
            "best_step": progress.kept_step,
            "seconds": progress.seconds,
            "learning_rate": recipe.learning_rate if recipe else np.nan,
            "settings": to_json({k: v for k, v in fit.run.settings.items() if k != "edges"}),
        } | {name: fit.record[name] for name in ("commit", "device", "made")}
        curves = {
            f"curve_{name}": ("check", np.array(values, "float32"))
            for name, values in progress.curves.items()
        }
        checks = np.arange(len(progress.curves.get("step", [])))
        rows.append(xr.Dataset(facts | curves, {"check": checks}))
    return xr.concat(rows, "run", join="outer", data_vars="all")


def named_histories(fits: Mapping[str, Sequence[Fit]]) -> xr.Dataset:
    """`histories` of each name's seeds, with the `name` of each run."""
    names = [name for name, seeds in fits.items() for _ in seeds]
    every = [fit for seeds in fits.values() for fit in seeds]
    return histories(every).assign_coords(name=("run", names))
