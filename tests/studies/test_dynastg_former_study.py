import numpy as np
import pandas as pd
import pytest

from hydrolib import metrics, studies
from hydrolib.report.dynastg_former import homogeneity
from hydrolib.report.dynastg_former.gauges import GROUPS, Gauges
from hydrolib.report.dynastg_former.scores import Scores, View
from hydrolib.report.page import Page
from hydrolib.studies.dynastg_former.protocols import Protocols
from hydrolib.studies.dynastg_former.settings import FULL, PROFILES, RATED_SHARE, STEPS, basins
from hydrolib.training.store import RunStore
from hydrolib.training.summary import forecasts


@pytest.fixture(scope="module")
def scores():
    page = Page(studies.load("dynastg_former").results("quick", "simulated", device="cpu"))
    return Scores(page, page.main)


@pytest.fixture(scope="module")
def protocols(scores):
    results = scores.page.results
    return Protocols(results.settings, results.basins, RunStore(device="cpu"))


@pytest.mark.parametrize("metric", ["kge_cv", "kge", "rmse", "mae"])
def test_every_view_gives_the_score_of_the_forecasts(scores, protocols, metric):
    fits, origins = (
        protocols.store.named_fits(protocols.runs(scores.basin, 3))[FULL],
        protocols.test_origins(scores.basin),
    )
    obs, sim = fits[0].run.problem.observed(origins), forecasts(fits, origins, [1, 2, 3])
    some, score = tuple(obs["node"].values[2:5]), getattr(metrics, metric)
    last = obs.sel(lead=[3])
    direct = {
        View(3): score(obs=last, sim=sim, dim=("time", "node", "lead")),
        View(3, cumulative=True): score(obs=obs, sim=sim, dim=("time", "node", "lead")),
        View(3, gauges=some, across="median"): score(
            obs=last.sel(node=list(some)), sim=sim, dim=("time", "lead")
        ).median("node"),
    }
    for view, expected in direct.items():
        assert scores.of(FULL, metric, view).by_seed == pytest.approx(expected.values, rel=1e-3)


def test_no_horizon_is_tested_on_a_date_that_it_was_validated_on(protocols):
    for (basin, step), problem in protocols.problems.items():
        assert protocols.test_origins(basin)[0] + 1 > problem.split.validation[-1] + step


def test_no_test_score_picks_a_gauge(scores):
    blind = Scores(scores.page, scores.basin)
    blind._sums = lambda name, group: (
        scores._sums(name, group) if "validation" in group else pytest.fail(group)
    )
    gauges = Gauges(blind)
    assert gauges.table.equals(Gauges(scores).table)
    assert gauges.table.loc[list(gauges.representatives), "cluster"].tolist() == [
        1,
        2,
        3,
        4,
        5,
        6,
        7,
    ]
    assert len(set(gauges.extremes.values())) == 3


def test_the_groups_are_what_their_names_say(scores):
    groups = Gauges(scores).table.groupby("group")
    low, high = groups.min(numeric_only=True), groups.max(numeric_only=True)
    assert high["mean"][list(GROUPS[:2])].max() < low["mean"][list(GROUPS[2:])].min()
    assert low["cv"]["LF-HV"] > high["cv"]["LF-MV"]
    assert low["cv"]["HF-MV"] > high["cv"]["HF-LV"]


def test_the_rhines_rating_ends_before_validation_and_it_keeps_six_gauges(open_data):
    protocols = Protocols(PROFILES["cpu"], basins("open", PROFILES["cpu"]), None)
    for step in STEPS:
        problem = protocols.problems["rhine", step]
        assert problem.dataset.sizes["node"] == 6
        assert problem.split.train.stop > RATED_SHARE * (problem.dataset.sizes["time"] + 1)


def test_pettitts_test_equals_its_definition_and_finds_a_break():
    values = pd.Series(np.random.default_rng(0).normal(size=40) + 2 * (np.arange(40) > 17))
    signs = np.sign(np.subtract.outer(*[values.to_numpy()] * 2))
    statistic = max(abs(signs[:split, split:].sum()) for split in range(40))
    assert homogeneity.pettitt_p(values) == pytest.approx(
        2 * np.exp(-6 * statistic**2 / (40**3 + 40**2))
    )
    assert homogeneity.pettitt_p(values) < 0.001


def test_raps_and_sens_slope_on_known_series():
    series = pd.DataFrame({"rising": [1.0, 3.0, 5.0]})
    assert homogeneity.raps(series)["rising"].tolist() == [-1, -1, 0]
    assert homogeneity.trend_tests(series)["slope"].item() == 2


def test_a_month_that_doubles_stands_out_in_the_trend_polygon(scores):
    river = scores.river.copy(deep=True)
    wet = (river["time.month"] == 3) & (river["time.year"] > 2003)
    river["discharge"] = 0 * river["discharge"] + 1 + wet
    first, second = homogeneity.polygons(river)
    assert (second / first).iloc[:, 0].tolist() == pytest.approx([1, 1, 2, *[1] * 9])
