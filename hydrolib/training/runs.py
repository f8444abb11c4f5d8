"""A run: one model, with its settings and seed, on one problem."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import Any, Self

import torch
import xarray as xr
from torch import nn

from hydrolib.data.problem import Problem
from hydrolib.errors import HydrolibError
from hydrolib.fingerprint import digest, source_digest
from hydrolib.models.base import Forecaster
from hydrolib.training.fit import fit
from hydrolib.training.forecasting import ForecastTask
from hydrolib.training.member import Member, Progress, Recipe

#: Batch rows × gauges in one stack. A CPU gains only while the stack fits in its cache.
STACK_ROWS = {"cpu": 8192, "cuda": 2**21}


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

    @property
    def needs(self) -> list["Run"]:
        """A forecasting run builds on no other."""
        return []

    def stacking(self, device: str) -> tuple[object, int]:
        """What runs must share to train as one stack, and how many may."""
        if not (self.recipe and self.model.stackable):
            return self, 1
        rows = self.recipe.batch_size * self.problem.dataset.sizes["node"]
        return (self.problem, self.model, self.recipe.batch_size), STACK_ROWS[device] // rows

    def build(self) -> Forecaster:
        """The model before any gradient step. It is made on the CPU, so a seed means one thing."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed)
            model = self.model.build(self.problem.training, **self.settings)
        if bool(list(model.parameters())) != bool(self.recipe):
            need = "takes no gradient steps, so no" if self.recipe else "must be trained: give it a"
            raise HydrolibError(f"{self.model.__name__} {need} recipe.")
        return model

    def task(self, device: str) -> ForecastTask:
        """What the model learns from, and is tested on."""
        return ForecastTask(self.problem, device)

    @classmethod
    def train(
        cls,
        runs: Sequence[Self],
        checkpoints: Sequence[Path],
        device: str,
        trained: Callable[[Any], nn.Module],
    ) -> list[tuple[nn.Module, Progress, xr.DataArray]]:
        """Train runs on one problem together, and forecast what they were not trained on."""
        task = runs[0].task(device)
        started = perf_counter()
        models = [run.build().to(device).eval() for run in runs]
        building = (perf_counter() - started) / len(runs)
        members = {
            run: Member(model, run.recipe, run.seed, checkpoint)
            for run, model, checkpoint in zip(runs, models, checkpoints, strict=True)
            if run.recipe
        }
        fit(list(members.values()), task, description=runs[0].model.__name__)
        results: list[tuple[nn.Module, Progress, xr.DataArray]] = []
        for run, model in zip(runs, models, strict=True):
            progress = members[run].progress if run.recipe else Progress(status="finished")
            progress.seconds += building
            results.append((model, progress, task.held_out(model)))
        return results
