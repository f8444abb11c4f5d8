import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from hydrolib.data.model import edges_of, river_dataset
from hydrolib.data.preparation import aggregated, keep_gauges, screened
from hydrolib.data.problem import Problem
from hydrolib.errors import HydrolibError

TIME = pd.date_range("2020-01-01 00:15", periods=48 * 40, freq="15min")


def raw():
    """Three gauges in a chain, whose flow is ten times their stage."""
    stage = 2 + np.sin(np.arange(len(TIME))[:, None] / 50 + np.arange(3))
    stations = pd.DataFrame({"downstream": ["b", "c", None], "lon": [1, 2, 3]}, list("abc"))
    river = river_dataset(pd.DataFrame(10 * stage, TIME, list("abc")), stations)
    return river.assign(water_level=(("time", "node"), stage))


def test_a_step_is_the_mean_up_to_its_stamp_and_a_part_of_one_is_dropped():
    means = aggregated(raw().isel(time=slice(5, -5)), "12h", 0.5)
    assert means.indexes["time"][0] == pd.Timestamp("2020-01-02 00:00")
    assert_allclose(
        means["discharge"], raw()["discharge"].values.reshape(40, 48, 3).mean(1)[1:-1], atol=1e-6
    )
    assert means["filled_discharge"].equals(means["discharge"])


def test_a_gauge_with_over_five_percent_missing_goes_and_its_neighbours_are_linked():
    river = raw()
    river["discharge"][:96, 0] = river["water_level"][:97, 1] = np.nan
    kept = screened(river)
    assert (kept["node"].values.tolist(), kept["lon"].values.tolist()) == (["a", "c"], [1, 3])
    assert edges_of(kept) == ((0, 1),)
    assert kept["discharge"].equals(river["discharge"].sel(node=["a", "c"]))
    assert edges_of(keep_gauges(river, {"a"})) == ()


def test_stage_fills_an_input_but_never_a_target():
    river = raw()
    river["discharge"][48 * 30 : 48 * 31, 1] = np.nan
    river["water_level"][48 * 30 + 5 : 48 * 30 + 9, 1] = np.nan
    means, truth = aggregated(river, "12h", 0.5), aggregated(raw(), "12h", 0.5)["discharge"]
    assert np.argwhere(means["discharge"].isnull().values).tolist() == [[30, 1]]
    assert_allclose(means["filled_discharge"], truth, atol=0.01)
    problem = Problem(means, 3, 1, log=False, inputs="filled_discharge")
    history, target = problem.windows(range(29, 31))[torch.arange(2)]
    assert target[0, 0, 1].isnan()
    assert_allclose(problem.training.scaler.invert(history[1, -1].numpy()), truth[30], atol=0.01)


@given(st.integers(21, 38), st.integers(0, 99))
def test_no_mean_knows_a_value_after_its_stamp(step, seed):
    river, rng, end = raw(), np.random.default_rng(seed), 48 * step
    river["discharge"][end - rng.integers(60) : end + rng.integers(60)] = np.nan
    river["water_level"][end - rng.integers(1, 6) : end + rng.integers(6)] = np.nan
    altered = river.copy(deep=True)
    for name in ("discharge", "water_level"):
        altered[name][end:] *= 1.2
    first, second = (aggregated(one, "12h", 0.5).isel(time=slice(step)) for one in (river, altered))
    assert first.identical(second)


def test_a_long_gap_in_stage_and_a_stage_outside_the_rating_are_not_filled():
    river = raw()
    river["discharge"][48 * 30 : 48 * 32] = np.nan
    river["water_level"][48 * 30 : 48 * 31 - 1] = np.nan
    river["water_level"][48 * 31 - 1 : 48 * 32] = 9
    assert aggregated(river, "12h", 0.5)["filled_discharge"][30:32].isnull().all()


def test_unusable_records_are_refused():
    with pytest.raises(HydrolibError, match="Every gauge lacks"):
        screened(raw().shift(time=200))
    with pytest.raises(HydrolibError, match="no whole 20min"):
        aggregated(raw(), "20min", 0.5)
    with pytest.raises(HydrolibError, match="water_level"):
        aggregated(raw().drop_vars("water_level"), "12h", 0.5)
