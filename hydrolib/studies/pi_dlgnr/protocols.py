"""The paper's models and its training protocols, from which every experiment is put together."""

import inspect
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import xarray as xr

from hydrolib import models
from hydrolib.data.graphs import Edges, infer_edges
from hydrolib.data.problem import Problem
from hydrolib.studies.pi_dlgnr.settings import LEADS, NEURAL, Settings
from hydrolib.studies.study import Basins, group_name
from hydrolib.training.member import Recipe
from hydrolib.training.runs import Run
from hydrolib.training.selection import best, varied
from hydrolib.training.store import Fit, RunStore
from hydrolib.training.summary import Fits, summarise

#: The paper's eleven models, in the order of its Table 3.
MODELS: dict[str, type[models.Forecaster]] = {
    "Persistence": models.Persistence,
    "CNN": models.CNN,
    "Random Forest": models.RandomForest,
    "LSTM": models.LSTM,
    "GRU": models.GRU,
    "TCN": models.TCN,
    "Transformer": models.Transformer,
    "ST-GCN": models.STGCN,
    "HCGCN": models.HCGCN,
    "VAR-Ridge": models.VARRidge,
    "PI-DLGNR": models.PIDLGNR,
}
PAIR = ("VAR-Ridge", "PI-DLGNR")
VALIDATION_FRACTION = 0.15
#: PI-DLGNR's nominal settings, which are its defaults.
NOMINAL = {
    name: parameter.default
    for function in (models.PIDLGNR, models.PIDLGNR.build)
    for name, parameter in inspect.signature(function).parameters.items()
    if parameter.default is not parameter.empty
}
PENALTIES = {name: NOMINAL[name] for name in ("direction", "curvature", "delay")}


def inferred_edges(problem: Problem, **thresholds: float) -> Edges:
    """The paper's graph, from the training period."""
    train = problem.training
    return infer_edges(train.positions[0], train.series.mean("time").values, **thresholds)


class Protocols:
    """Builds and trains runs. `plain` and `validated` hold each basin's two problems."""

    def __init__(self, settings: Settings, basins: Basins, store: RunStore) -> None:
        self.settings, self.store = settings, store
        self.main, *self.others = basins
        self.plain = {name: Problem(basin) for name, basin in basins.items()}
        self.validated = {
            name: Problem(basin, validation_fraction=VALIDATION_FRACTION)
            for name, basin in basins.items()
        }

    def run(self, name: str, problem: Problem, recipe: Recipe | None = None) -> Run:
        """A model with its nominal settings, and by default its original fixed budget."""
        settings, model_settings = self.settings, dict[str, Any]()
        if name in ("ST-GCN", "HCGCN", "PI-DLGNR"):
            model_settings["edges"] = inferred_edges(problem)
        if name == "Random Forest":
            model_settings["trees"] = settings.trees
        if name not in NEURAL:
            return Run(problem, MODELS[name], model_settings, seed=settings.seeds[0])
        model_settings["hidden"] = settings.hidden[name]
        fixed = settings.twelve_epochs if name in ("PI-DLGNR", "LSTM") else settings.eight_epochs
        return Run(problem, MODELS[name], model_settings, recipe or fixed, settings.seeds[0])

    def train(self, runs: Mapping[str, Run | Sequence[Run]]) -> dict[str, list[Fit]]:
        """Train them all at once. A single run with any randomness is repeated for each seed."""
        seeded = {
            name: self._each_seed(run) if isinstance(run, Run) else run
            for name, run in runs.items()
        }
        return self.store.named_fits(seeded)

    def candidates(self, run: Run) -> list[Run]:
        """The settings among which validation chooses: as many for each trainable model."""
        if run.recipe:
            rates = self.settings.learning_rates
            return [replace(run, recipe=replace(run.recipe, learning_rate=rate)) for rate in rates]
        if run.model is models.RandomForest:
            return [varied(run, leaf=leaf) for leaf in self.settings.leaves]
        if run.model is models.Persistence:
            return [run]
        return [varied(run, alpha=alpha) for alpha in self.settings.alphas]

    def tuned(self, run: Run) -> Run:
        """The best of a run's candidates on validation."""
        return best(self.store.fits(self.candidates(run))).run

    def on_tuned_backbone(self, run: Run) -> Run:
        """A PI-DLGNR run whose backbone is the ridge that validation chose."""
        kind = models.GaugeRidge if run.settings.get("own_gauge_backbone") else models.VARRidge
        ridge = self.tuned(Run(run.problem, kind, seed=run.seed))
        return varied(run, alpha=ridge.settings["alpha"])

    def original(self, basin: str, names: Iterable[str] = MODELS) -> Fits:
        """The original protocol: nominal settings, fixed budgets and no validation."""
        return self.train({name: self.run(name, self.plain[basin]) for name in names})

    def selected(self, problem: Problem, names: Iterable[str] = MODELS) -> Fits:
        """The validation-selected protocol of the paper's §4.1."""
        runs = {name: self.run(name, problem, self.settings.selected) for name in names}
        if "PI-DLGNR" in runs:
            runs["PI-DLGNR"] = self.on_tuned_backbone(runs["PI-DLGNR"])
        candidates = self.train({name: self.candidates(run) for name, run in runs.items()})
        return self.train({name: best(fits).run for name, fits in candidates.items()})

    def summary(
        self, fits: Fits, period: str = "test", detailed: Collection[str] = ()
    ) -> xr.Dataset:
        """Summarise runs at the paper's three steps, on the first run's problem and graph."""
        problem = next(iter(fits.values()))[0].run.problem
        leads = [lead for lead in LEADS if lead <= problem.horizon]
        origins = getattr(problem.split, period)
        return summarise(fits, origins, leads, inferred_edges(problem), detailed)

    def group(self, experiment: str, basin: str) -> str:
        """The name of an experiment's summary on one basin."""
        return group_name(experiment, basin, self.main)

    def _each_seed(self, run: Run) -> list[Run]:
        random = run.recipe or run.model is models.RandomForest
        return [replace(run, seed=seed) for seed in self.settings.seeds] if random else [run]
