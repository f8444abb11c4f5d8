import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from hydrolib.data.problem import Problem
from hydrolib.data.splits import chronological_split
from hydrolib.data.windows import fill_gaps
from hydrolib.errors import HydrolibError


def test_the_papers_counts():
    def sizes(**options):
        split = chronological_split(16_071, 30, 7, **options)
        return len(split.train), len(split.validation), len(split.test)

    assert sizes(guard=0) == (11_224, 0, 4_811)
    assert sum(sizes(guard=0)) == 16_035
    assert sizes() == (11_224, 0, 4_805)
    assert sizes(guard=7) == (11_224, 0, 4_804)
    assert sizes(validation_fraction=0.15) == (9_540, 1_678, 4_805)


def test_the_papers_dates():
    split = chronological_split(16_071, 30, 7, validation_fraction=0.15)
    firsts = np.datetime64("1981-01-01") + np.array([split.validation[1], split.test[1]], "m8[D]")
    assert firsts.astype(str).tolist() == ["2007-03-22", "2011-10-31"]


@given(st.integers(600, 5000), st.integers(1, 40), st.integers(1, 12), st.floats(0.5, 0.9))
def test_no_target_date_is_on_two_sides(length, lookback, horizon, fraction):
    split = chronological_split(length, lookback, horizon, fraction, 0.15)
    assert split.train[-1] + horizon == split.validation[0]
    assert split.validation[-1] + horizon == split.test[0]
    assert (split.train[0], split.test[-1]) == (lookback - 1, length - 1 - horizon)


def test_a_short_record_is_told_a_length_that_works():
    with pytest.raises(HydrolibError, match="has 60 steps") as error:
        chronological_split(60, 30, 7, validation_fraction=0.15)
    needed = int(str(error.value).split()[-1].rstrip("."))
    assert chronological_split(needed, 30, 7, validation_fraction=0.15).validation


def test_gaps_are_filled_from_the_past_only():
    filled = fill_gaps(np.array([[np.nan], [2], [np.nan], [np.nan], [9]]))
    assert filled.ravel().tolist() == [0, 2, 2, 2, 9]


def test_windows_are_the_right_slices_and_targets_keep_their_gaps(problem):
    origins, scaler = problem.split.test, problem.training.scaler
    z = scaler.transform(problem.dataset["discharge"])
    windows = problem.windows(origins)
    history, target = (torch.cat(part) for part in zip(*windows.batches(100), strict=True))
    assert_allclose(history, [fill_gaps(z)[t - 29 : t + 1] for t in origins], atol=1e-6)
    assert_allclose(scaler.invert(target.numpy()), problem.observed(origins), rtol=1e-5)
    assert target.isnan().sum() == 2 * 7
    assert windows.inputs.numel() == problem.dataset["discharge"].size


def test_later_data_changes_nothing_that_a_model_is_built_from(problem):
    altered = problem.dataset.copy(deep=True)
    altered["discharge"][problem.split.validation[0] + 1 :] *= 10
    ours, theirs = problem.training, Problem(altered, validation_fraction=0.15).training
    assert ours.series.equals(theirs.series)
    assert_array_equal([ours.scaler.mean, ours.scaler.std], [theirs.scaler.mean, theirs.scaler.std])
    assert_array_equal(ours.windows.inputs, theirs.windows.inputs)
    assert_allclose(np.nanmean(ours.windows.targets, axis=0), 0, atol=1e-5)
    assert_allclose(np.nanstd(ours.windows.targets, axis=0), 1, atol=1e-5)


def test_a_dead_or_negative_gauge_is_named(river):
    broken = river.copy(deep=True)
    name = broken["node"].values[1]
    broken["discharge"][800, 1] = -3
    with pytest.raises(HydrolibError, match=f"Gauge {name} is negative at 2003-03-12"):
        Problem(broken).windows(range(40, 50))
    assert Problem(broken, log=False).windows(range(40, 50)).inputs.isfinite().all()
    for value in (5, np.nan):
        broken["discharge"][:, 1] = value
        with pytest.raises(HydrolibError, match=f"empty or constant in training: {name}"):
            Problem(broken).windows(range(40, 50))


def test_one_scale_keeps_the_gauges_sizes_apart(river):
    own, shared = (
        Problem(river, log=False, one_scale=flag).training.scaler for flag in (False, True)
    )
    assert shared.mean == pytest.approx(own.mean)
    assert shared.std == pytest.approx([np.sqrt(np.mean(own.std**2))] * 6)
