import hydroeval
import numpy as np
import pytest
import scores.continuous
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from hydrolib import metrics
from hydrolib.errors import HydrolibError

BASIC = [metrics.nse, metrics.kge, metrics.rmse, metrics.mae]


def series(*values):
    return xr.DataArray(np.array(values, float), dims="time")


def record(seed=0, shape=(700, 30, 3), gaps=0.0):
    rng = np.random.default_rng(seed)
    obs = xr.DataArray(rng.lognormal(3, 1, shape), dims=("time", "node", "lead"))
    return obs.where(rng.random(shape) >= gaps), obs * rng.lognormal(0.1, 0.3, shape)


def test_hand_worked_case():
    pair = {"obs": series(1, 2, 3, 6), "sim": series(2, 2, 5, 7)}
    assert metrics.nse(**pair) == pytest.approx(1 - 6 / 14)
    assert metrics.rmse(**pair) == pytest.approx(1.5**0.5)
    assert metrics.mae(**pair) == pytest.approx(1)
    r, alpha, beta = 15 / (14 * 18) ** 0.5, (18 / 14) ** 0.5, 4 / 3
    kge = 1 - np.hypot(np.hypot(r - 1, alpha - 1), beta - 1)
    assert_allclose(metrics.kge_parts(**pair).to_dataarray(), [kge, r, alpha, beta])


@pytest.mark.parametrize("metric", BASIC)
@pytest.mark.parametrize("dim", [["time"], ["time", "node"], ["time", "node", "lead"]])
@pytest.mark.parametrize("order", [("time", "node", "lead"), ("lead", "time", "node")])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_agrees_with_scores(metric, dim, order, gaps):
    obs, sim = record(gaps=gaps)
    expected = getattr(scores.continuous, metric.__name__)(sim, obs, reduce_dims=dim)
    ours = metric(obs=obs.transpose(*order), sim=sim, dim=dim)
    assert_allclose(ours.transpose(*expected.dims), expected, rtol=1e-9)


def test_kge_parts_agree_with_hydroeval():
    obs, sim = (values[:, 0, 0] for values in record())
    parts = metrics.kge_parts(obs=obs, sim=sim).to_dataarray()
    assert_allclose(parts, hydroeval.kge(sim.values, obs.values).ravel())
    assert_allclose(metrics.kge_cv(obs=obs, sim=sim), hydroeval.kgeprime(sim.values, obs.values)[0])


def test_missing_observations_are_skipped_and_counted():
    pair = {"obs": series(np.nan, 1, 2, 3, 6), "sim": series(np.nan, 2, 2, 5, 7)}
    assert metrics.nse(**pair) == pytest.approx(1 - 6 / 14)
    assert metrics.pairs(**pair) == 4


@pytest.mark.parametrize(
    ("metric", "worst"),
    list(zip([metrics.kge_cv, *BASIC], [-np.inf, -np.inf, -np.inf, np.inf, np.inf], strict=True)),
)
def test_a_missing_prediction_gives_the_worst_score_even_after_a_mean(metric, worst):
    obs, sim = record()
    sim[5, 0, 0] = np.nan
    with pytest.warns(RuntimeWarning, match="no finite prediction"):
        assert metric(obs=obs, sim=sim).mean() == worst


def test_predictions_are_matched_by_label_and_absent_ones_are_missing():
    obs = series(1, 2, 3, 6).assign_coords(time=[0, 1, 2, 3])
    sim = series(9, 7, 5, 2, 2).assign_coords(time=[4, 3, 2, 1, 0])
    assert metrics.mae(obs=obs, sim=sim) == 1
    with pytest.warns(RuntimeWarning, match="no finite prediction"):
        assert metrics.mae(obs=obs, sim=sim[:-1]) == np.inf


@pytest.mark.parametrize("metric", [metrics.nse, metrics.kge, metrics.kge_cv])
@pytest.mark.parametrize("value", [0, 0.1, 2673.73, np.nan])
def test_a_constant_or_empty_record_gives_nan_and_a_warning(metric, value):
    with pytest.warns(RuntimeWarning, match="constant or empty"):
        assert np.isnan(metric(obs=series(*[value] * 7), sim=series(*range(7))))


def test_the_observed_mean_scores_its_known_values():
    pair = {"obs": series(1, 2, 3, 6), "sim": series(3, 3, 3, 3)}
    assert metrics.nse(**pair) == pytest.approx(0)
    assert metrics.kge(**pair) == pytest.approx(1 - 2**0.5)


@given(st.integers(0, 99), st.floats(1e-3, 1e3), st.floats(0, 1e7))
def test_nse_ignores_units_and_datum(seed, scale, datum):
    obs, sim = record(seed, (40, 2, 1), gaps=0.1)
    moved = metrics.nse(obs=scale * (obs + datum), sim=scale * (sim + datum))
    assert_allclose(moved, metrics.nse(obs=obs, sim=sim), atol=1e-7)


def test_regimes_use_training_thresholds_and_their_own_mean():
    train = series(*range(101))  # percentiles 10 and 90; mean 50; mean low flow 4.5
    pair = {"obs": series(2, 8, 10, 50, 90, 100, 120), "sim": series(3, 6, 0, 0, 0, 105, 110)}
    assert metrics.flood_nse(**pair, train=train) == pytest.approx(1 - 125 / 200)
    assert metrics.low_flow_nse(**pair, train=train) == pytest.approx(1 - 5 / 18)
    assert metrics.low_flow_nmae(**pair, train=train) == pytest.approx(1.5 / 4.5)
    logs = {name: np.log(values + 0.5) for name, values in pair.items()}
    expected = scores.continuous.nse(logs["sim"], logs["obs"])
    assert metrics.log_nse(**pair, train=train) == pytest.approx(float(expected))


def test_peak_mae_takes_the_top_twentieth():
    obs = series(*range(1, 101))
    assert metrics.peak_mae(obs=obs, sim=obs * 0) == np.mean([96, 97, 98, 99, 100])


def test_log_nse_at_intermittent_and_dry_gauges():
    obs = series(0, 0, 4, 0)
    assert metrics.log_nse(obs=obs, sim=series(-1, 0, 4, 0), train=obs) == 1
    with pytest.warns(RuntimeWarning, match="constant or empty"):
        assert np.isnan(metrics.log_nse(obs=obs * 0, sim=obs, train=obs * 0))


def test_ordering_scores_by_hand():
    labels = {"dims": ("time", "node"), "coords": {"node": list("abc")}}
    sim = xr.DataArray([[5, 3, 9], [1, 1 - 1e-7, 0.5]], **labels)  # the near tie is no violation
    obs = xr.DataArray([[1.0, 2, 3], [4, 5, 10]], **labels)
    edges = [(0, 1), (1, 2)]
    assert metrics.dvr(sim=sim, edges=edges) == 0.5
    assert metrics.mbr(obs=obs, sim=sim, edges=edges) == pytest.approx(2.5 / 20)
    assert_allclose(
        metrics.mbr(obs=obs, sim=sim, edges=edges, dim="time"), [2 / 7, 0.5 / 13], rtol=1e-5
    )
    obs[0, 1] = np.nan
    assert metrics.mbr(obs=obs, sim=sim, edges=edges) == pytest.approx(0.5 / 18)
    sim[0, 2] = np.nan
    assert metrics.dvr(sim=sim, edges=edges) == 0.75


def test_bad_arguments_are_named():
    with pytest.raises(HydrolibError, match="'date'"):
        metrics.nse(obs=series(1, 2), sim=series(1, 2), dim="date")
    with pytest.raises(TypeError, match="DataArray"):
        metrics.nse(obs=[1, 2], sim=[1, 2])
