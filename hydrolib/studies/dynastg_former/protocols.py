"""The paper's models, and how validation chooses their settings."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import xarray as xr

from hydrolib import models
from hydrolib.data.model import edges_of
from hydrolib.data.problem import Problem
from hydrolib.studies.dynastg_former.settings import (
    ABLATION_STEP,
    BASELINES,
    FULL,
    LOOKBACK,
    STEPS,
    TRAIN_FRACTIONS,
    VALIDATION_FRACTION,
    Settings,
)
from hydrolib.studies.study import Basins
from hydrolib.training.runs import Run
from hydrolib.training.selection import best, validation_nse
from hydrolib.training.store import Fit, RunStore
from hydrolib.training.summary import Fits, summarise

#: As in the paper, the Transformer baseline is the full model less its two new parts.
MODELS: dict[str, tuple[type[models.Forecaster], dict[str, Any]]] = {
    "LSTM": (models.LSTM, {}),
    "GRU": (models.GRU, {}),
    "Transformer": (models.DynaSTGFormer, {"channels": [], "kernels": []}),
    "TGCN": (models.TGCN, {}),
    "A3T-GCN": (models.A3TGCN, {}),
    FULL: (models.DynaSTGFormer, {"expanding": True, "threshold": 0.5}),
}
RIDGES = {"VAR-Ridge": models.VARRidge, "One-gauge ridge": models.GaugeRidge}
WINDOWS = {"Expanding": True, "Sliding": False}


class Protocols:
    """Builds and trains runs. `problems` holds one for each basin and horizon."""

    def __init__(self, settings: Settings, basins: Basins, store: RunStore) -> None:
        self.settings, self.store = settings, store
        self.main, self.second = basins
        self.problems = {
            (name, step): Problem(
                basin,
                LOOKBACK,
                step,
                fraction,
                VALIDATION_FRACTION,
                log=False,
                inputs="filled_discharge" if "filled_discharge" in basin else None,
            )
            for (name, basin), fraction in zip(basins.items(), TRAIN_FRACTIONS, strict=True)
            for step in STEPS
        }
        self.chosen = cache(self._choose)

    def candidates(self, basin: str) -> dict[str, list[Fit]]:
        """Each network at each learning rate, at the ablation's horizon."""
        settings, problem, runs = self.settings, self.problems[basin, ABLATION_STEP], {}
        for name in (*BASELINES, FULL):
            model, fixed = MODELS[name]
            run = Run(problem, model, fixed | {"hidden": settings.hidden}, seed=settings.seeds[0])
            recipes = (replace(settings.recipe, learning_rate=r) for r in settings.learning_rates)
            runs[name] = [replace(run, recipe=recipe) for recipe in recipes]
        return self.store.named_fits(runs)

    def readings(self, full: Run) -> dict[str, list[Fit]]:
        """The full model under each reading of its graphs' window and threshold."""
        return self.store.named_fits(
            {
                f"{window}, threshold {cut:g}": self.seeded(full, expanding=flag, threshold=cut)
                for window, flag in WINDOWS.items()
                for cut in self.settings.thresholds
            }
        )

    def runs(self, basin: str, step: int) -> dict[str, list[Run]]:
        """Every model as chosen. The ridges are cheap enough to be tuned for each horizon."""
        problem = self.problems[basin, step]
        runs = {
            k: self.seeded(replace(run, problem=problem)) for k, run in self.chosen(basin).items()
        }
        runs["Persistence"] = [Run(problem, models.Persistence)]
        for name, ridge in RIDGES.items():
            tried = (Run(problem, ridge, {"alpha": alpha}) for alpha in self.settings.alphas)
            runs[name] = [best(self.store.fits(tried)).run]
        return runs

    def seeded(self, run: Run, seeds: Iterable[int] = (), **changes: Any) -> list[Run]:
        """A run for each seed, with some of the model's settings changed."""
        settings = {**run.settings, **changes}
        return [replace(run, settings=settings, seed=s) for s in seeds or self.settings.seeds]

    def test_origins(self, basin: str) -> range:
        """Those that every horizon can test, so that horizons can be compared too."""
        tests = [self.problems[basin, step].split.test for step in STEPS]
        return range(max(test.start for test in tests), min(test.stop for test in tests))

    def summary(self, fits: Fits, origins: range | None = None) -> xr.Dataset:
        """Summarise runs of one horizon at every step up to it, by default in the test period."""
        problem = next(iter(fits.values()))[0].run.problem
        origins = origins or self.test_origins(problem.dataset.attrs["name"])
        leads = range(1, problem.horizon + 1)
        return summarise(fits, origins, leads, edges_of(problem.dataset), detailed=fits)

    def _choose(self, basin: str) -> dict[str, Run]:
        runs = {name: best(fits).run for name, fits in self.candidates(basin).items()}
        readings = self.readings(runs[FULL]).values()
        runs[FULL] = max(readings, key=lambda fits: np.mean([*map(validation_nse, fits)]))[0].run
        return runs
