"""Uncertainty of scores: the circular block bootstrap, and intervals over time and seeds."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import scipy.sparse
import scipy.special
import xarray as xr

from hydrolib.errors import HydrolibError

_PICKS = 1 << 16  # blocks drawn in one piece of work


class Interval(NamedTuple):
    """An estimate and its bounds."""

    estimate: float
    low: float
    high: float


def bootstrap_sums(
    values: np.ndarray, *, block: int, replicates: int = 5000, seed: int = 0
) -> np.ndarray:
    """Sum circular block resamples of `values` along the first axis: (replicates, ...).

    The draws depend only on the length, `block` and `seed`, so arrays resampled with the same
    arguments are paired. The last block is cut to keep the length.
    """
    length = len(values)
    if not 1 <= block <= length:
        raise HydrolibError(f"A block of {block} does not fit a series of {length} values.")
    whole, rest = divmod(length, block)
    starts = np.random.default_rng(seed).integers(
        length, size=(replicates, whole + bool(rest)), dtype=np.int32
    )
    # A resample is a sum of ready-made block totals, picked by a sparse product.
    flat = values.reshape(length, -1)
    running = np.zeros((length + block + 1, flat.shape[1]))
    running[1 : length + 1], running[length + 1 :] = flat, flat[:block]
    np.cumsum(running, axis=0, out=running)
    totals = running[block:-1] - running[:length]
    sums = np.empty((replicates, flat.shape[1]))
    rows = max(1, _PICKS // whole)
    ones, bounds = np.ones(rows * whole), np.arange(rows + 1, dtype=np.int32) * whole

    def fill(first: int) -> None:
        drawn, into = starts[first : first + rows], sums[first : first + rows]
        picks = ones[: len(drawn) * whole], drawn[:, :whole].ravel(), bounds[: len(drawn) + 1]
        into[:] = scipy.sparse.csr_array(picks, shape=(len(drawn), length)) @ totals
        if rest:
            into += running[drawn[:, -1] + rest] - running[drawn[:, -1]]

    with ThreadPoolExecutor(os.cpu_count()) as pool:  # the product releases the GIL
        list(pool.map(fill, range(0, replicates, rows)))
    return sums.reshape(replicates, *values.shape[1:])


def resample(
    sums: xr.Dataset, dim: str, *, block: int = 1, replicates: int = 5000, seed: int = 0
) -> xr.Dataset:
    """`bootstrap_sums` of every variable with the same draws; `replicate` replaces `dim`."""
    return xr.apply_ufunc(
        lambda values: np.moveaxis(
            bootstrap_sums(
                np.moveaxis(values, -1, 0), block=block, replicates=replicates, seed=seed
            ),
            0,
            -1,
        ),
        sums,
        input_core_dims=[[dim]],
        output_core_dims=[["replicate"]],
    )


def combined_interval(
    by_seed: np.ndarray, by_replicate: np.ndarray, blocks: int, level: float = 0.95
) -> Interval:
    """An interval for a paired difference that varies over both time and seeds.

    `by_seed` is the difference on the whole record for each seed, and `by_replicate` its mean
    over seeds in each bootstrap resample of `blocks` blocks. The two variances are added, and
    the t quantile has Welch-Satterthwaite degrees of freedom.
    """
    estimate, seeds = float(np.mean(by_seed)), len(by_seed)
    parts = [(np.var(by_seed, ddof=1) / seeds, seeds - 1)] if seeds > 1 else []
    if blocks > 1:
        parts.append((np.var(by_replicate) * blocks / (blocks - 1), blocks - 1))
    if not parts:
        return Interval(estimate, np.nan, np.nan)
    variance = sum(part for part, _ in parts)
    if variance == 0:
        return Interval(estimate, estimate, estimate)
    freedom = 1 / sum((part / variance) ** 2 / count for part, count in parts)
    half = float(scipy.special.stdtrit(freedom, (1 + level) / 2) * np.sqrt(variance))
    return Interval(estimate, estimate - half, estimate + half)
