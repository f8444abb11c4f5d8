"""Scores and their bootstrap, against other libraries."""

import numpy as np
import scores.continuous
import xarray as xr
from arch.bootstrap import CircularBlockBootstrap

from benchmarks.case import Case
from hydrolib import metrics, stats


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


def _size(shape: tuple[int, ...]) -> str:
    return " × ".join(map(str, shape))
