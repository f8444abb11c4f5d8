"""One protocol for any river: its split, and each model as validation chooses it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import xarray as xr

from hydrolib.data.problem import Problem
from hydrolib.data.series import series_of
from hydrolib.studies.head_to_head import lineup
from hydrolib.training.entries import Entry, pooled_mae, scored
from hydrolib.training.selection import varied
from hydrolib.training.store import Fit, RunStore

LOOKBACK, DAILY_LEADS, FINER_LEADS = 30, 7, 30
TRAIN_FRACTION, VALIDATION_FRACTION = 0.7, 0.15  # the second is of the first
Runs = dict[str, list[Entry]]


def default_horizon(dataset: xr.Dataset) -> int:
    """Seven steps of a day or more, and thirty shorter ones."""
    finer = (np.diff(dataset["time"].values[:2]) < np.timedelta64(1, "D")).any()
    return FINER_LEADS if finer else DAILY_LEADS


def problem_of(dataset: xr.Dataset, **changes: Any) -> Problem:
    """Water levels if there are any, on one scale; else the logarithm of flows."""
    levels = "water_level" in dataset
    settings: dict[str, Any] = {
        "lookback": LOOKBACK,
        "horizon": default_horizon(dataset),
        "train_fraction": TRAIN_FRACTION,
        "validation_fraction": VALIDATION_FRACTION,
        "variable": series_of(dataset).name,
        "log": not levels,
        "one_scale": levels,
    }
    return Problem(dataset, **settings | changes)


def validation_mae(fit: Fit[Entry]) -> float:
    """Over the validation period's origins, leads and gauges."""
    problem = fit.run.problem
    origins = scored(problem)[0]
    return pooled_mae(problem.observed(origins), fit.forecast(origins))


class Contest:
    """The runs on one problem. Asking for a choice trains the candidates that the store lacks."""

    def __init__(self, problem: Problem, effort: lineup.Effort, store: RunStore) -> None:
        self.problem, self.effort, self.store = problem, effort, store
        self.chosen = cache(self._chosen)

    def candidates(self, name: str) -> list[Entry]:
        """A model's candidates."""
        return lineup.candidates(name, self.problem, self.effort, self._penalty)

    def seeded(self, name: str, **settings: Any) -> list[Entry]:
        """A model as chosen, for each seed if it has any randomness, with some settings changed."""
        run = varied(self.chosen(name), **settings)
        if name in (*lineup.RIDGES, *lineup.UNTUNED):
            return [run]
        return [replace(run, seed=seed) for seed in self.effort.seeds]

    def runs(self, names: Iterable[str]) -> Runs:
        """`seeded`, by name."""
        return {name: self.seeded(name) for name in names}

    def controls(self, name: str) -> Runs:
        """A graph model under each graph, as in "Freshet, no edges"."""
        of = partial(lineup.graph_controls, name, penalty=self._penalty)
        by_seed = [of(run) for run in self.seeded(name)]
        return {f"{name}, {graph}": [one[graph] for one in by_seed] for graph in by_seed[0]}

    def _penalty(self, ridge: str) -> float:
        return self.chosen(ridge).settings["alpha"]

    def _chosen(self, name: str) -> Entry:
        runs = self.candidates(name)
        if len(runs) == 1:
            return runs[0]
        return runs[int(np.argmin([validation_mae(fit) for fit in self.store.fits(runs)]))]


def train_all(store: RunStore, groups: Iterable[Mapping[str, Sequence[Entry]]]) -> None:
    """In one queue, so that processes which share the store do not wait for each other."""
    store.fits(run for group in groups for runs in group.values() for run in runs)
