"""Paired comparisons of any score that follows from sums over time blocks."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import xarray as xr

from hydrolib import stats
from hydrolib.errors import HydrolibError

REPLICATES = 1000


class Spread(NamedTuple):
    """A mean over seeds, and the standard deviation; NaN for a single run."""

    mean: float
    sd: float


def with_resamples(
    sums: xr.Dataset, score: Callable[[xr.Dataset], xr.DataArray], dim: str
) -> tuple[xr.DataArray, xr.DataArray]:
    """A score of the totals over the blocks along `dim`, and of every resample of them."""
    resampled = stats.resample(sums, dim, replicates=REPLICATES)
    return score(sums.sum(dim, skipna=False)), score(resampled)


@dataclass(frozen=True)
class Scored:
    """One score of each run on the whole period (run), and on resamples of it (run, replicate).

    Scores on the same number of `blocks` have the same resamples, so they are paired.
    """

    by_seed: np.ndarray
    by_replicate: np.ndarray
    blocks: int

    @classmethod
    def of(cls, sums: xr.Dataset, score: Callable[[xr.Dataset], xr.DataArray], dim: str) -> Self:
        """`score` takes totals over the blocks along `dim`, and leaves one value for each run."""
        return cls.paired(*with_resamples(sums, score, dim), sums.sizes[dim])

    @classmethod
    def paired(cls, whole: xr.DataArray, resampled: xr.DataArray, blocks: int) -> Self:
        """From `with_resamples`, once only the runs and the replicates are left."""
        return cls(whole.values, resampled.transpose("run", "replicate").values, blocks)

    @property
    def mean(self) -> float:
        """Over seeds."""
        return float(self.by_seed.mean())

    @property
    def spread(self) -> Spread:
        """Over seeds."""
        several = len(self.by_seed) > 1
        return Spread(self.mean, float(self.by_seed.std(ddof=1)) if several else np.nan)

    def __sub__(self, other: "Scored") -> "Scored":
        """Seeds pair up. A model without randomness has one run, which pairs with all."""
        difference = self.by_seed - other.by_seed, self.by_replicate - other.by_replicate
        return Scored(*difference, self.blocks)

    def percent_of(self, other: "Scored") -> "Scored":
        """As a percentage of another score's mean over seeds."""
        resampled = 100 * self.by_replicate / other.by_replicate.mean(axis=0)
        return Scored(100 * self.by_seed / other.mean, resampled, self.blocks)

    def interval(self, level: float = 0.95) -> stats.Interval:
        """Over time and seeds."""
        resampled = self.by_replicate.mean(axis=0)
        return stats.combined_interval(self.by_seed, resampled, self.blocks, level)


def gain(ours: Scored, theirs: Scored, lower_is_better: bool, percent: bool) -> Scored:
    """How much better `ours` is, perhaps as a percentage of `theirs`."""
    difference = theirs - ours if lower_is_better else ours - theirs
    return difference.percent_of(theirs) if percent else difference


def runs_named(summary: xr.Dataset, name: str) -> xr.Dataset:
    """The part of any summary that holds one name's seeds."""
    if name not in (names := dict.fromkeys(summary["name"].values.tolist())):
        raise HydrolibError(f"There are no runs named {name!r}, only {', '.join(names)}.")
    return summary.isel(run=summary["name"].values == name)


def doubt_about(runs: Mapping[str, xr.Dataset], our_budget: bool) -> str:
    """Why a comparison of some names' runs can settle nothing; empty if it can."""
    for name, seeds in runs.items():
        if (seeds["status"] == "diverged").any():
            return f"{name} diverged"
        if our_budget and seeds["improving"].any():
            return f"our budget stopped {name} while it was still improving"
    return ""


def averaged(scores: Iterable[Scored]) -> Scored:
    """The mean of several, seed by seed."""
    each = list(scores)
    by_seed = np.stack(np.broadcast_arrays(*(one.by_seed for one in each))).mean(0)
    by_replicate = np.stack(np.broadcast_arrays(*(one.by_replicate for one in each))).mean(0)
    return Scored(by_seed, by_replicate, min(one.blocks for one in each))
