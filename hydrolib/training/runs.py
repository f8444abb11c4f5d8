"""A run: one model, with its settings and seed, on one problem."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import Any

import torch
import xarray as xr

from hydrolib.data.problem import Problem
from hydrolib.errors import HydrolibError
from hydrolib.fingerprint import digest, source_digest
from hydrolib.models.base import Forecaster
from hydrolib.training.fit import fit
from hydrolib.training.forecasting import ForecastTask
from hydrolib.training.member import Member, Progress, Recipe


@dataclass(frozen=True, eq=False)
class Run:
    """`settings` go to the model's `build`. A model without gradient steps has no `recipe`."""

    problem: Problem
    model: type[Forecaster]
    settings: Mapping[str, Any] = field(default_factory=dict)
    recipe: Recipe | None = None
    seed: int = 0

    @cached_property
    def description(self) -> dict[str, Any]:
        """All that decides the result, with the data and the code as digests."""
        if self.model.__module__ == "__main__":
            raise HydrolibError(
                f"Move {self.model.__name__} to a module and import it: "
                "runs are stored under their model's source, which needs a file."
            )
        return {
            "problem": self.problem.settings,
            "model": f"{self.model.__module__}.{self.model.__qualname__}",
            "settings": dict(self.settings),
            "recipe": self.recipe and asdict(self.recipe),
            "seed": self.seed,
            "code": source_digest(__name__, self.model.__module__),
        }

    @cached_property
    def key(self) -> str:
        """The run's name in the store."""
        return digest(self.description)

    def build(self) -> Forecaster:
        """The model before any gradient step. It is made on the CPU, so a seed means one thing."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed)
            model = self.model.build(self.problem.training, **self.settings)
        if bool(list(model.parameters())) != bool(self.recipe):
            need = "takes no gradient steps, so no" if self.recipe else "must be trained: give it a"
            raise HydrolibError(f"{self.model.__name__} {need} recipe.")
        return model


def train(
    runs: Sequence[Run], checkpoints: Sequence[Path], device: str
) -> list[tuple[Forecaster, Progress, xr.DataArray]]:
    """Train runs on one problem together, and forecast from every origin after training."""
    problem = runs[0].problem
    task = ForecastTask(problem, device)
    started = perf_counter()
    models = [run.build().to(device).eval() for run in runs]
    building = (perf_counter() - started) / len(runs)
    members = {
        run: Member(model, run.recipe, run.seed, checkpoint)
        for run, model, checkpoint in zip(runs, models, checkpoints, strict=True)
        if run.recipe
    }
    fit(list(members.values()), task, description=runs[0].model.__name__)
    later = range(problem.split.train.stop, problem.split.test.stop)
    results = []
    for run, model in zip(runs, models, strict=True):
        progress = members[run].progress if run.recipe else Progress(status="finished")
        progress.seconds += building
        results.append((model, progress, task.forecast(model, later)))
    return results
