import numpy as np
import pytest
import scipy.stats
import xarray as xr
from arch.bootstrap import CircularBlockBootstrap
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from hydrolib import stats
from hydrolib.errors import HydrolibError


def autocorrelated(rng, *shape):
    return lfilter([1], [1, -0.8], rng.standard_normal(shape), axis=0)


@given(st.integers(1, 40), st.integers(1, 40))
@example(30_001, 2)  # worked on in several pieces
def test_sums_are_those_of_literal_circular_resamples(length, block):
    block = min(block, length)
    values = np.random.default_rng(1).random((length, 2, 3))
    starts = np.random.default_rng(5).integers(
        length, size=(9, -(-length // block)), dtype=np.int32
    )
    rows = ((starts[:, :, None] + np.arange(block)) % length).reshape(9, -1)[:, :length]
    assert_allclose(
        stats.bootstrap_sums(values, block=block, replicates=9, seed=5), values[rows].sum(1)
    )


def test_spread_agrees_with_arch():
    values = autocorrelated(np.random.default_rng(0), 1000)
    theirs = CircularBlockBootstrap(30, values, seed=0).apply(np.mean, 4000)
    ours = stats.bootstrap_sums(values, block=30, replicates=4000) / len(values)
    assert scipy.stats.ks_2samp(ours, theirs.ravel()).pvalue > 0.01


def test_variables_are_resampled_in_pairs():
    first = xr.DataArray(np.random.default_rng(0).random((3, 50)), dims=("node", "time"))
    drawn = stats.resample(
        xr.Dataset({"a": first, "b": first.T + 1}), "time", block=7, replicates=20
    )
    assert_allclose(drawn["b"] - drawn["a"], 50)
    assert drawn["a"].std("replicate").min() > 0


def test_a_block_longer_than_the_series_is_refused():
    with pytest.raises(HydrolibError, match="block of 365"):
        stats.bootstrap_sums(np.ones(100), block=365)


def test_with_seeds_alone_it_is_the_t_interval():
    values = np.array([1.0, 2.5, 1.8])
    expected = scipy.stats.ttest_1samp(values, 0).confidence_interval()
    assert_allclose(stats.combined_interval(values, np.array([]), blocks=1)[1:], expected)


def test_it_is_welchs_interval_when_both_parts_are_means():
    seeds, blocks = np.array([1.0, 2.5, 1.8]), np.array([-2.0, -1, 0, 0.5, 2.5])
    expected = scipy.stats.ttest_ind(seeds, blocks, equal_var=False).confidence_interval()
    exact_bootstrap = np.array([-1, 1]) * blocks.std() / len(blocks) ** 0.5
    assert_allclose(stats.combined_interval(seeds, exact_bootstrap, len(blocks))[1:], expected)


@pytest.mark.parametrize("seed_spread", [0, 0.1, 1])
def test_equal_models_are_told_apart_about_one_time_in_twenty(seed_spread):
    rng, trials, false = np.random.default_rng(0), 1000, 0
    for trial in range(trials):
        daily = autocorrelated(rng, 1800, 1) + rng.standard_normal((1800, 3))
        blocks = (daily + seed_spread * rng.standard_normal(3)).reshape(30, 60, 3).mean(1)
        drawn = stats.bootstrap_sums(blocks, block=1, replicates=200, seed=trial) / 30
        interval = stats.combined_interval(blocks.mean(0), drawn.mean(1), blocks=30)
        false += not interval.low <= 0 <= interval.high
    assert 0.02 < false / trials < 0.09
