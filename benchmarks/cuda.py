"""A training step on one CPU core and on a GPU: `python -m benchmarks.cuda [FILE]`."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter

import pandas as pd
import torch
from torch import nn

from hydrolib import models
from hydrolib.data.problem import Problem
from hydrolib.data.reconstruction import Labels, Reconstruction
from hydrolib.simulate import random_network, simulate_river
from hydrolib.simulate.process import with_simulation
from hydrolib.studies.pgrgrn.basins import basins
from hydrolib.studies.pgrgrn.settings import TEMPERATURE, Settings
from hydrolib.training.fit import Task, fit
from hydrolib.training.forecasting import ForecastTask
from hydrolib.training.guided import GuidedTask
from hydrolib.training.guided_runs import GuidedRun
from hydrolib.training.member import Member, Recipe

#: Each forecaster's batch, as in its chapter.
BATCHES = dict.fromkeys(("PIDLGNR", "LSTM", "Transformer", "STGCN"), 1024)
BATCHES |= {"TGCN": 64, "DynaSTGFormer": 64, "Freshet": 32, "PRSOBG": 32}
UNTIMED, TIMED = 3, {"cpu": 2, "cuda": 10}  # steps
Builder = Callable[[], nn.Module]


def cases() -> Iterator[tuple[str, list[Builder], int, Callable[[str], Task]]]:
    """A name, the models of one stack, their batch, and their task on a device."""
    problem = Problem(simulate_river(random_network(42), 3000, noise=0.05))
    for name, batch in BATCHES.items():
        build = partial(getattr(models, name).build, problem.training)
        yield f"{name}, batch {batch}", [build], batch, partial(ForecastTask, problem)
    basin = basins("simulated", Settings(train_years=4, test_years=1))["sim-heat"]
    heat = Reconstruction(with_simulation(basin), TEMPERATURE, 4, 1)
    run = GuidedRun(heat, models.RGrN, Recipe(1), graph="river")
    for count in (1, 10, 60):
        task = partial(GuidedTask, heat, heat.labels(Labels(), 0))
        yield f"RGrN, a stack of {count}", [run.build] * count, 1, task


def step(builders: list[Builder], batch: int, task: Task, device: str, replay: bool) -> float:
    """Milliseconds for a step of the whole stack, once it is under way."""
    recipe = Recipe(UNTIMED + TIMED[device], batch, check_every=100)
    members, times = [Member(build().to(device), recipe) for build in builders], []
    for member in members:
        vars(member.model)["replayable"] = replay and getattr(member.model, "replayable", False)

    def note(*_: object) -> None:
        if members[-1].progress.step + 1 in (UNTIMED, recipe.steps):
            torch.cuda.synchronize()
            times.append(perf_counter())

    members[-1].optimizer.register_step_post_hook(note)
    fit(members, task)
    return 1000 * (times[1] - times[0]) / TIMED[device]


def main() -> None:
    """All on 42 gauges or segments, at each model's default settings."""
    torch.set_num_threads(1)
    ways = {"one core": ("cpu", False), "GPU": ("cuda", False), "GPU, replayed": ("cuda", True)}
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):  # as the run store trains
        rows = {
            name: {way: step(stack, batch, task(how[0]), *how) for way, how in ways.items()}
            for name, stack, batch, task in cases()
        }
    table = pd.DataFrame(rows).T.rename_axis("model")
    table.to_csv(sys.argv[1] if sys.argv[1:] else sys.stdout, float_format="%.1f")


if __name__ == "__main__":
    main()
