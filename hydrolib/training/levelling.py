"""Training on, from where a run stopped, until its validation loss has levelled off."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import xarray as xr
from torch import nn

from hydrolib.fingerprint import source_digest
from hydrolib.training.fit import fit
from hydrolib.training.histories import still_improving
from hydrolib.training.member import Member, Progress
from hydrolib.training.rollouts import RolloutRun
from hydrolib.training.store import Fit, RunStore


@dataclass(frozen=True, eq=False, kw_only=True)
class Continued(RolloutRun):
    """Goes on from the best weights of `start`, with a new optimiser, and adds to its history."""

    start: Fit[RolloutRun]

    @classmethod
    def after(cls, start: Fit[RolloutRun], steps: int) -> Self:
        """So many more `steps` at the held learning rate."""
        same = {field.name: getattr(start.run, field.name) for field in fields(RolloutRun)}
        recipe = same["recipe"]
        longer = replace(recipe, steps=recipe.steps + steps, hold=recipe.hold + steps)
        return cls(**same | {"recipe": longer}, start=start)

    @cached_property
    def description(self) -> dict[str, Any]:
        code = source_digest(__name__, self.model.__module__)
        return super().description | {"start": self.start.run.key, "code": code}

    @classmethod
    def train(
        cls,
        runs: Sequence[Self],
        checkpoints: Sequence[Path],
        device: str,
        trained: Callable[[Any], nn.Module],
    ) -> list[tuple[nn.Module, Progress, xr.DataArray]]:
        (run,), (checkpoint,) = runs, checkpoints
        assert run.recipe
        task, model, before = run.task(device), run.start.model().to(device), run.start.progress
        member = Member(model, run.recipe, run.seed, checkpoint)
        if not member.progress.step:
            member.progress = replace(deepcopy(before), status="training")
        fit([member], task, description=run.model.__name__)
        if member.progress.best_step == before.best_step:
            model = run.start.model().to(device)
        return [(model, member.progress, task.held_out(model))]


def levelled(
    store: RunStore, runs: Mapping[str, Iterable[RolloutRun]], rounds: int
) -> dict[str, list[Fit[RolloutRun]]]:
    """Train the runs. Any that is still improving repeats its held steps, up to `rounds` times."""
    first = fits = store.named_fits(runs)
    for _ in range(rounds):
        more = {
            (name, index): [Continued.after(last, recipe.hold)]
            for name in fits
            for index, last in enumerate(fits[name])
            if (recipe := first[name][index].run.recipe) and recipe.hold
            if still_improving(last.progress)
        }
        done = store.named_fits(more)
        fits = {
            name: [done.get((name, index), [last])[0] for index, last in enumerate(some)]
            for name, some in fits.items()
        }
    return fits
