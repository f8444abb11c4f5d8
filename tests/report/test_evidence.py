import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from hydrolib import metrics, models
from hydrolib.data.model import edges_of
from hydrolib.data.problem import Problem
from hydrolib.errors import HydrolibError
from hydrolib.report.evidence import Evidence
from hydrolib.simulate import random_network, simulate_river
from hydrolib.training.histories import still_improving
from hydrolib.training.member import Progress, Recipe
from hydrolib.training.runs import Run
from hydrolib.training.store import RunStore
from hydrolib.training.summary import forecasts, summarise

LEADS = [1, 7]


@pytest.fixture(scope="module")
def fits(tmp_path_factory):
    river = simulate_river(random_network(4, branching=0), 4000, noise=0.2)
    river["discharge"][3000:3050, 1] = np.nan
    problem, store = Problem(river), RunStore(tmp_path_factory.mktemp("store"), "cpu")
    seeds = [
        Run(problem, models.CNN, {"hidden": 4}, Recipe(30, 64, 1e-2), seed) for seed in range(3)
    ]
    return {"ridge": store.fits([Run(problem, models.VARRidge)]), "cnn": store.fits(seeds)}


@pytest.fixture(scope="module")
def evidence(fits):
    problem = fits["cnn"][0].run.problem
    summary = summarise(fits, problem.split.test, LEADS, edges_of(problem.dataset), detailed=fits)
    return Evidence(summary, problem.dataset)


@pytest.mark.parametrize(
    ("metric", "sign"),
    [("nse", 1), ("kge", 1), ("flood_nse", 1), ("low_flow_nse", 1)]
    + [(name, -1) for name in ("mae", "rmse", "peak_mae", "dvr", "mbr")],
)
def test_block_sums_give_the_scores_of_the_forecasts(fits, evidence, metric, sign):
    arguments = {"obs": evidence.observed} if metric != "dvr" else {}
    if metric in ("dvr", "mbr"):
        arguments["edges"] = evidence.edges
    if metric in ("flood_nse", "low_flow_nse"):
        arguments["train"] = evidence.problem.training.series
    direct = {}
    for name, seeds in fits.items():
        score = getattr(metrics, metric)(sim=forecasts(seeds, evidence.origins, LEADS), **arguments)
        direct[name] = score.mean(set(score.dims) - {"lead"}).values
        assert_allclose(evidence.score(name, metric), direct[name], rtol=1e-5)
    gains = list(evidence.gain("ridge", "cnn", metric).values())
    assert_allclose(
        [g.estimate for g in gains], sign * (direct["ridge"] - direct["cnn"]), rtol=1e-3
    )
    assert all(gain.low < gain.estimate < gain.high for gain in gains)


def test_percent_gains_and_a_run_against_itself(evidence):
    expected = 100 * (1 - evidence.score("ridge", "mae") / evidence.score("cnn", "mae"))
    gains = evidence.gain("ridge", "cnn", "mae", percent=True)
    assert_allclose([gain.estimate for gain in gains.values()], expected, rtol=1e-4)
    assert evidence.gain("cnn", "cnn", "nse")[1] == (0, 0, 0)


def test_regime_share(evidence):
    assert evidence.regime_share("peak") == pytest.approx(0.05, abs=0.002)


def test_summaries_of_other_data_are_refused(evidence):
    with pytest.raises(HydrolibError, match="other simulated data"):
        Evidence(evidence.summary, evidence.dataset.fillna(1)).score("cnn", "nse")


def test_doubts(evidence):
    def doubt(our_budget, **changes):
        flags = {name: xr.DataArray([value] * 4, dims="run") for name, value in changes.items()}
        return Evidence(evidence.summary.assign(flags), evidence.dataset).doubt(
            "cnn", our_budget=our_budget
        )

    assert doubt(False, status="diverged") == "cnn diverged"
    assert "still improving" in doubt(True, improving=True)
    assert doubt(False, improving=True) == ""


@pytest.mark.parametrize(
    ("last", "status", "expected"),
    [(0.98, "finished", True), (0.995, "finished", False), (0.5, "stopped early", False)],
)
def test_still_improving(last, status, expected):
    curves = {"step": list(range(10, 101, 10)), "validation": [2] * 8 + [1, last]}
    assert still_improving(Progress(100, status, curves=curves)) is expected


def test_centred_error_is_the_taylor_distance(evidence):
    r, alpha = (evidence.by_gauge("cnn", part) for part in ("r", "alpha"))
    distances = [np.sqrt(1 + alpha**2 - 2 * alpha * r).mean(["run", "node"])]
    r, alpha = (evidence.by_gauge("ridge", part) for part in ("r", "alpha"))
    distances.append(np.sqrt(1 + alpha**2 - 2 * alpha * r).mean(["run", "node"]))
    gains = evidence.gain("ridge", "cnn", "centred_error").values()
    assert_allclose([gain.estimate for gain in gains], distances[0] - distances[1], rtol=1e-3)


def test_an_interval_whose_sums_were_not_kept_is_refused(fits, evidence):
    brief = summarise(fits, evidence.origins, LEADS, evidence.edges)
    with pytest.raises(HydrolibError, match="No kge sums"):
        Evidence(brief, evidence.dataset).gain("ridge", "cnn", "kge")
