"""Every forecaster on a small and a large river: `python -m benchmarks.models [FILE]`."""

import sys
import timeit
from functools import partial
from time import perf_counter

import pandas as pd

from hydrolib import models
from hydrolib.data.problem import Problem
from hydrolib.simulate import random_network, simulate_river
from hydrolib.training.fit import fit
from hydrolib.training.forecasting import ForecastTask
from hydrolib.training.member import Member, Recipe

SIZES = {"small": (6, 3), "large": (50, 30)}  # gauges and years
STEPS, BATCH, ORIGINS = 3, 32, 128
#: At their defaults these take minutes on the large river, in proportion to these settings.
SMALLER = {"RandomForest": {"trees": 10}}


def measure(name: str, problem: Problem) -> dict[str, float]:
    """Milliseconds to build the model, to take one gradient step, and to forecast."""
    task, started = ForecastTask(problem), perf_counter()
    model = getattr(models, name).build(problem.training, **SMALLER.get(name, {}))
    seconds = {"build": perf_counter() - started}
    if list(model.parameters()):

        def train() -> None:
            fit([Member(model, Recipe(STEPS, BATCH))], task)

        seconds["step"] = min(timeit.repeat(train, number=1, repeat=2)) / STEPS
    forecast = partial(task.forecast, model.eval(), problem.split.test[:ORIGINS])
    seconds["forecast"] = min(timeit.repeat(forecast, number=1, repeat=2))
    return {what: 1000 * value for what, value in seconds.items()}


def main() -> None:
    """Each model gets a new problem, so that it shares no solve with another."""
    names = [n for n in models.__all__ if issubclass(getattr(models, n), models.Forecaster)]
    names.remove("Forecaster")
    columns: dict[str, pd.Series] = {}
    for size, (gauges, years) in SIZES.items():
        river = simulate_river(random_network(gauges), 365 * years, noise=0.05)
        rows = pd.DataFrame({name: measure(name, Problem(river)) for name in names}).T
        columns |= {f"{what}, {size}": rows[what] for what in ("build", "step", "forecast")}
    table = pd.DataFrame(columns).rename_axis("model")
    table.to_csv(sys.argv[1] if sys.argv[1:] else sys.stdout, float_format="%.0f")


if __name__ == "__main__":
    main()
