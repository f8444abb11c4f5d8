"""Run the benchmarks and write them as CSV: `python -m benchmarks [FILE]`."""

import sys
import timeit
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import scores.continuous
import xarray as xr
from arch.bootstrap import CircularBlockBootstrap

from hydrolib import metrics, stats
from hydrolib.data.model import edges_of
from hydrolib.data.problem import Problem
from hydrolib.models import PIDLGNR
from hydrolib.simulate import random_network, simulate_river
from hydrolib.training.fit import fit
from hydrolib.training.forecasting import ForecastTask
from hydrolib.training.member import Member, Recipe
from hydrolib.training.provenance import provenance

Work = Callable[[], object]
Case = tuple[str, str, str, Work, Work]  # task, size, baseline, our call, the baseline's


def scoring(shape: tuple[int, int, int], gaps: float = 0.0) -> Case:
    """NSE and KGE for every gauge and lead."""
    rng = np.random.default_rng(0)
    obs = xr.DataArray(rng.lognormal(3, 1, shape), dims=("time", "node", "lead"))
    sim, obs = obs * rng.lognormal(0, 0.2, shape), obs.where(rng.random(shape) >= gaps)

    def ours() -> list[xr.DataArray]:
        return [score(obs=obs, sim=sim) for score in (metrics.nse, metrics.kge)]

    def theirs() -> list[object]:
        peers = scores.continuous.nse, scores.continuous.kge
        return [score(sim, obs, reduce_dims=["time"]) for score in peers]

    np.testing.assert_allclose(np.array(ours()), np.array(theirs()))
    return "metrics", _size(shape) + f", {gaps:.0%} gaps" * bool(gaps), "scores", ours, theirs


def bootstrap(shape: tuple[int, int, int]) -> Case:
    """5,000 circular 30-step block replicates of the mean error at every gauge and lead."""
    errors = np.random.default_rng(0).random(shape)

    def ours() -> np.ndarray:
        return stats.bootstrap_sums(errors, block=30, replicates=5000) / len(errors)

    def theirs() -> np.ndarray:
        sampler = CircularBlockBootstrap(30, errors.reshape(len(errors), -1), seed=0)
        return sampler.apply(lambda sample: sample.mean(axis=0), 5000)

    return "bootstrap", _size(shape), "arch", ours, theirs


def stack(gauges: int, batch: int, seeds: int) -> Case:
    """40 gradient steps of PI-DLGNR for each seed."""
    problem = Problem(simulate_river(random_network(gauges), 3000))
    task, edges = ForecastTask(problem), edges_of(problem.dataset)

    def members() -> list[Member]:
        models = (PIDLGNR.build(problem.training, edges, hidden=32) for _ in range(seeds))
        return [Member(model, Recipe(40, batch), seed) for seed, model in enumerate(models)]

    def one_by_one() -> None:
        for member in members():
            fit([member], task)

    size = f"{seeds} seeds, {gauges} gauges, batch {batch}"
    return "stack", size, "one fit at a time", lambda: fit(members(), task), one_by_one


def cases() -> Iterator[Case]:
    """The sizes that the book needs, then smaller and larger ones."""
    yield scoring((4811, 358, 7))
    yield scoring((4811, 358, 7), gaps=0.05)
    yield scoring((365, 5, 1))
    yield bootstrap((4811, 25, 3))
    yield bootstrap((365, 5, 1))
    yield stack(gauges=6, batch=32, seeds=32)
    yield stack(gauges=21, batch=1024, seeds=3)


def _size(shape: tuple[int, ...]) -> str:
    return " × ".join(map(str, shape))


def main() -> None:
    """Time each side five times, taking turns, and keep its fastest."""
    rows = []
    for task, size, baseline, *sides in cases():
        rounds = [[timeit.timeit(side, number=1) for side in sides] for _ in range(5)]
        ours, theirs = np.min(rounds, axis=0)
        rows.append((task, size, baseline, theirs / ours, ours, theirs))
    columns = ["task", "size", "baseline", "ratio", "seconds", "baseline_seconds"]
    table = pd.DataFrame(rows, columns=columns).assign(hardware=provenance("cpu")["device"])
    table.to_csv(sys.argv[1] if sys.argv[1:] else sys.stdout, index=False, float_format="%.3g")


if __name__ == "__main__":
    main()
