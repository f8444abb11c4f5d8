"""The chapter's runs, and how validation chooses their settings."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from hydrolib import models
from hydrolib.data.problem import Problem
from hydrolib.data.series import series_of
from hydrolib.studies.prsobg import rows
from hydrolib.studies.prsobg.settings import (
    DAILY,
    HORIZONS,
    LOOKBACK,
    RIVER,
    ROLES,
    TRAIN_FRACTION,
    VALIDATION_FRACTION,
    Budget,
    Settings,
)
from hydrolib.studies.prsobg.summary import summarise, validation_rmse
from hydrolib.studies.study import Basins, Part
from hydrolib.training.levelling import levelled
from hydrolib.training.rollouts import RolloutRun
from hydrolib.training.selection import varied
from hydrolib.training.store import Fit, RunStore

Runs = dict[str, list[RolloutRun]]
Fits = dict[str, list[Fit[RolloutRun]]]


class Protocols:
    """Builds and trains runs on the data set of each role.

    The hourly river's validation period chooses each row's learning rate. The other data sets take
    it over, unless their budget has one rate for all.
    """

    def __init__(self, settings: Settings, basins: Basins, store: RunStore) -> None:
        self.settings, self.store = settings, store
        self.problems = {
            role: Problem(
                basin,
                LOOKBACK,
                max(HORIZONS),
                TRAIN_FRACTION,
                VALIDATION_FRACTION,
                str(series_of(basin).name),
                log=False,
                one_scale="water_level" in basin,
            )
            for role, basin in zip(ROLES, basins.values(), strict=True)
        }
        self.rates = cache(self._rates)

    def budget(self, role: str) -> Budget:
        """What every network gets on a data set."""
        return getattr(self.settings, role)

    def candidates(self) -> Fits:
        """Each row of Table I at each learning rate, with the first seed."""
        rates = self.settings.learning_rates
        return self.store.named_fits(
            {name: [self._run(RIVER, name, rate) for rate in rates] for name in rows.TABLE_1}
        )

    def seeded(self, role: str, name: str, **settings: Any) -> list[RolloutRun]:
        """A row as chosen, for each seed, with some of its model's settings changed."""
        tuned_as = name if name in rows.TABLE_1 else rows.GHOST
        run = self._run(role, name, self.budget(role).learning_rate or self.rates()[tuned_as])
        run = varied(run, **settings)
        return [replace(run, seed=seed) for seed in self.budget(role).seeds]

    def table(self, role: str, names: Iterable[str]) -> Runs:
        """Some rows, with persistence and the tuned ridges."""
        problem, sampling = self.problems[role], self.budget(role).sampling
        runs = {name: self.seeded(role, name) for name in names}
        runs[rows.PERSISTENCE] = [RolloutRun(problem, models.Persistence, sampling=sampling)]
        # On hundreds of nodes VAR-Ridge would have more inputs than there are windows.
        ridges = {rows.ONE_GAUGE: models.GaugeRidge, rows.VAR: models.VARRidge}
        for name in [rows.ONE_GAUGE, *[rows.VAR] * (role in (RIVER, DAILY))]:
            tried = (
                RolloutRun(problem, ridges[name], {"alpha": alpha}, sampling=sampling)
                for alpha in self.settings.alphas
            )
            runs[name] = [_best(self.store.fits(tried))]
        return runs

    def train(self, runs: Mapping[str, list[RolloutRun]]) -> Fits:
        """Each until its validation loss has levelled off, or its extra rounds are spent."""
        return levelled(self.store, runs, self.settings.extra_rounds)

    def fits(self, runs: Mapping[str, list[RolloutRun]], horizon: int) -> Fits:
        """The models to score at a horizon."""
        if not self.settings.train_once and horizon < max(HORIZONS):
            runs = {
                name: [trained_for(horizon, run) for run in some] for name, some in runs.items()
            }
        return self.train(runs)

    def summaries(self, name: str, runs: Runs) -> Part:
        """One summary for each horizon."""
        return {f"{name}_{h}": summarise(self.fits(runs, h), h) for h in HORIZONS}

    def _run(self, role: str, name: str, rate: float) -> RolloutRun:
        (model, own), budget = rows.ROWS[name], self.budget(role)
        settings = own | {
            "hidden": self.settings.hidden,
            "coupling": self.settings.coupling,
            "teacher_forcing": budget.teacher_forcing,
        }
        return RolloutRun(
            self.problems[role],
            model,
            settings,
            budget.recipe(rate),
            budget.seeds[0],
            budget.sampling,
        )

    def _rates(self) -> dict[str, float]:
        chosen = {name: _best(fits).recipe for name, fits in self.candidates().items()}
        return {name: recipe.learning_rate for name, recipe in chosen.items() if recipe}


def with_steps(budget: Budget, steps: int, run: RolloutRun) -> RolloutRun:
    """The run with its schedule stretched or shrunk."""
    assert run.recipe
    return replace(run, recipe=replace(budget, steps=steps).recipe(run.recipe.learning_rate))


def trained_for(horizon: int, run: RolloutRun) -> RolloutRun:
    """A network that rolls out only so far. A ridge fits each lead by itself anyway."""
    return varied(run, leads=horizon) if run.recipe else run


def _best(fits: list[Fit[RolloutRun]]) -> RolloutRun:
    return fits[int(np.argmin([validation_rmse(fit) for fit in fits]))].run
