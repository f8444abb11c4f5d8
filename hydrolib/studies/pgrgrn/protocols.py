"""How each of the paper's methods becomes a chain of runs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import pandas as pd
import xarray as xr

from hydrolib import metrics
from hydrolib.data.reconstruction import Labels, Reconstruction
from hydrolib.models.rgrn import RGrN
from hydrolib.models.segments import ANN, LocalLSTMs
from hydrolib.simulate.process import with_simulation
from hydrolib.studies.pgrgrn.basins import twin
from hydrolib.studies.pgrgrn.settings import FEW, FLOW, FULL, PRETRAINED, TEMPERATURE, Settings
from hydrolib.studies.study import Basins
from hydrolib.training.guided_runs import Graph, GuidedRun
from hydrolib.training.member import Recipe
from hydrolib.training.store import Fit, RunStore

#: A small network needs two years a step to fill a processor's vector registers.
YEARS_A_STEP = {TEMPERATURE: 1, FLOW: 2}


@dataclass(frozen=True)
class Plan:
    """A method with its labels and options. γ and λ default to the chosen ones.

    `pace` scales the last run's learning rate. `rehearsed` gives a method without pre-training as
    much training first, on its own labels.
    """

    method: str
    labels: Labels = Labels()
    paper_budget: bool = False
    graph: Graph = "river"
    delay: int = 1
    gamma: float | None = None
    lambda_: float | None = None
    simulation: Labels = Labels("simulated throughout")
    fine_tuned: bool = True
    pace: float = 1.0
    rehearsed: bool = False


#: For each variable, named plans; and the fits of each, one for every seed.
Plans = Mapping[str, Mapping[str, Plan]]
Fits = dict[str, dict[str, list[Fit[GuidedRun]]]]


def problems_of(basins: Basins, settings: Settings) -> dict[str, Reconstruction]:
    """The problem for temperature and the one for flow, each with its simulation."""
    years = settings.train_years, settings.test_years
    return {
        variable: Reconstruction(with_simulation(basin), variable, *years)
        for variable, basin in zip((TEMPERATURE, FLOW), basins.values(), strict=True)
    }


class Protocols:
    """Makes and trains the chapter's runs."""

    def __init__(self, settings: Settings, basins: Basins, store: RunStore) -> None:
        self.settings, self.basins, self.store = settings, basins, store

    @cached_property
    def problems(self) -> dict[str, Reconstruction]:
        """By variable."""
        return problems_of(self.basins, self.settings)

    @cached_property
    def twins(self) -> dict[str, Reconstruction]:
        """Each problem's `twin`."""
        return {variable: twin(problem) for variable, problem in self.problems.items()}

    def on_twin(self, plans: Mapping[tuple, Plan], names: list[str]) -> xr.DataArray:
        """The RMSE of a grid of plans on each twin, by variable and the grid's `names`.

        Segments count by their training observations, as they roughly will in the real score.
        """
        runs = {
            (variable, *place): replace(
                self.run(variable, plan, self.settings.seeds[0]), problem=problem
            )
            for variable, problem in self.twins.items()
            for place, plan in plans.items()
        }
        errors = {}
        for place, fit in zip(runs, self.store.fits(runs.values()), strict=True):
            problem = fit.run.problem
            truth = problem.dataset[problem.variable]
            squared = metrics.rmse(obs=truth[problem.test], sim=fit.predictions()) ** 2
            errors[place] = (
                float(squared.weighted(truth[problem.train].count("time")).mean()) ** 0.5
            )
        return pd.Series(errors).rename_axis(["target", *names]).to_xarray()

    @cached_property
    def loss_weights(self) -> xr.DataArray:
        """`on_twin` for every γ and λ, with few labels."""
        plans = {
            (gamma, lambda_): Plan(FULL, Labels(share=FEW), gamma=gamma, lambda_=lambda_)
            for gamma, lambda_ in product(self.settings.gammas, self.settings.lambdas)
        }
        return self.on_twin(plans, ["gamma", "lambda"])

    def chosen(self, variable: str) -> dict[str, float]:
        """The `gamma` and `lambda` that did best on the twin."""
        return lowest(self.loss_weights.sel(target=variable))

    def recipe(self, variable: str, paper_budget: bool) -> Recipe:
        """Plain Adam for a fixed number of epochs. No label is set aside to stop it."""
        settings, batch = self.settings, YEARS_A_STEP[variable]
        epochs = settings.epochs[variable == FLOW]
        epoch = math.ceil(settings.train_years / batch)
        recipe = Recipe(epochs * epoch, batch, settings.learning_rate, 0, None, check_every=epoch)
        if paper_budget or settings.shortening == 1:
            return recipe
        rate = 2 * settings.shortening * settings.learning_rate
        return replace(
            recipe, steps=recipe.steps // settings.shortening, learning_rate=rate, decay=True
        )

    def run(self, variable: str, plan: Plan, seed: int) -> GuidedRun:
        """The last run of a plan, with those before it as its `start` and `local`."""
        settings, problem, method = self.settings, self.problems[variable], plan.method
        recipe, width = self.recipe(variable, plan.paper_budget), {"hidden": settings.hidden}
        recipe = replace(recipe, learning_rate=plan.pace * recipe.learning_rate)
        if method == "ANN":
            return GuidedRun(problem, ANN, recipe, width, labels=plan.labels, seed=seed)
        graph = "none" if method.startswith("RNN") else plan.graph
        run = GuidedRun(
            problem, RGrN, recipe, width | {"delay": plan.delay}, graph, plan.labels, seed
        )
        pretraining = replace(settings.pretraining, batch_size=recipe.batch_size)
        if method in ("RNN", "RGrN"):
            return replace(run, start=replace(run, recipe=pretraining)) if plan.rehearsed else run

        start = replace(run, recipe=pretraining, labels=plan.simulation)
        if method in (PRETRAINED, FULL):
            lambda_ = self.chosen(variable)["lambda"] if plan.lambda_ is None else plan.lambda_
            start = replace(start, transfer=lambda_)
        if method == FULL:
            local = GuidedRun(
                problem, LocalLSTMs, settings.local, width, "none", plan.simulation, seed
            )
            gamma = self.chosen(variable)["gamma"] if plan.gamma is None else plan.gamma
            start, run = replace(start, local=local), replace(run, local=local, contrast=gamma)
        return replace(run, start=start) if plan.fine_tuned else start

    def train(self, plans: Plans) -> Fits:
        """Train every plan with every seed, all in one go so that they can share stacks."""
        fits = self.store.named_fits(
            {
                (variable, name): [self.run(variable, plan, seed) for seed in self.settings.seeds]
                for variable, named in plans.items()
                for name, plan in named.items()
            }
        )
        return {
            variable: {name: fits[variable, name] for name in named}
            for variable, named in plans.items()
        }


def lowest(errors: xr.DataArray) -> dict[str, float]:
    """The place of the lowest of some `on_twin` errors."""
    best = errors.isel(errors.argmin(...))
    return {str(name): best[name].item() for name in errors.dims}
