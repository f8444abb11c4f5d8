from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

from hydrolib import metrics, studies
from hydrolib.data.reconstruction import Labels
from hydrolib.errors import HydrolibError
from hydrolib.report.pgrgrn.errors import both
from hydrolib.studies.pgrgrn import simple
from hydrolib.studies.pgrgrn.basins import basins, best_observed, twin
from hydrolib.studies.pgrgrn.protocols import Plan, Protocols, lowest
from hydrolib.studies.pgrgrn.settings import FLOW, FULL, PRETRAINED, PROFILES, TEMPERATURE
from hydrolib.training.store import RunStore


@pytest.fixture(scope="module")
def results():
    return studies.load("pgrgrn").results("quick", "simulated", device="cpu")


@pytest.fixture(scope="module")
def protocols(results):
    return Protocols(results.settings, results.basins, RunStore(device="cpu"))


def test_the_stored_sums_give_the_rmse_of_the_predictions(results, protocols):
    errors = both(results)[0]
    fits = protocols.train({TEMPERATURE: {"": Plan("RGrN", Labels(share=0.02))}})[TEMPERATURE][""]
    sim = xr.concat([fit.predictions() for fit in fits], "run")
    segment, summer = best_observed(errors.problem, 1), sim["time.season"] == "JJA"
    for scope, obs in (
        ((), errors.observed),
        ((segment, "summer"), errors.observed.sel(node=segment).where(summer)),
    ):
        direct = metrics.rmse(obs=obs, sim=sim, dim=("time", "node"))
        assert errors.rmse("RGrN, 2%", *scope).by_seed == pytest.approx(direct.values, rel=1e-5)


def test_a_short_run_is_doubted_only_where_the_papers_budget_is_surely_better(results):
    errors = both(results)[0]
    squared, name = errors._squared, "RNN, 100%"
    for factor, doubted in ((1.0, False), (0.99, False), (0.8, True)):
        squared[f"{name}, paper's budget"] = factor * (squared[name][[0, 0]])
        squared[name] = squared[name][[0, 0]]
        assert bool(errors.doubt(f"{name}, restricted")) is doubted
        assert not errors.doubt(f"{name}, paper's budget")


def test_summaries_of_other_data_are_refused(results):
    altered = {name: basin.fillna(3) for name, basin in results.basins.items()}
    with pytest.raises(HydrolibError, match="other data"):
        both(replace(results, basins=altered))


def test_the_twin_has_no_real_value_but_the_real_places_of_labels(heat):
    altered = heat.dataset.assign({TEMPERATURE: heat.dataset[TEMPERATURE] + 9})
    altered[TEMPERATURE][heat.test] = np.nan
    first, second = twin(heat), twin(replace(heat, dataset=altered))
    assert first.dataset.equals(second.dataset)
    real, stand_in = (problem.labels(Labels(share=0.02), 3) for problem in (heat, first))
    assert real.notnull().equals(stand_in.notnull())


def test_each_method_has_the_papers_ingredients(protocols):
    def ingredients(method):
        run = protocols.run(TEMPERATURE, Plan(method, gamma=0.1, lambda_=0.2), 0)
        return run.graph, run.start and (run.start.labels.source, run.start.transfer), run.contrast

    simulated = "simulated throughout"
    assert ingredients("RNN") == ("none", None, None)
    assert ingredients("RNN-ptr") == ("none", (simulated, None), None)
    assert ingredients("RGrN") == ("river", None, None)
    assert ingredients(PRETRAINED) == ("river", (simulated, 0.2), None)
    assert ingredients(FULL) == ("river", (simulated, 0.2), 0.1)


def test_the_budgets_are_the_papers_and_a_shortened_one_has_the_same_total_rate():
    protocols = Protocols(PROFILES["cpu"], {}, None)
    for variable, epochs in ((TEMPERATURE, 200), (FLOW, 300)):
        full, short = (protocols.recipe(variable, flag) for flag in (True, False))
        assert (full.steps * full.batch_size, full.learning_rate, full.patience) == (
            24 * epochs,
            5e-4,
            None,
        )
        assert short.steps * short.learning_rate / 2 == pytest.approx(full.steps * 5e-4)


def test_the_regressions_recover_a_known_line_from_three_labels(heat):
    for regression, series in (
        (simple.corrected_process, "simulated_water_temperature"),
        (simple.weather_regression, "air_temperature"),
    ):
        truth = 2 + 0.7 * heat.dataset[series]
        labels = truth.where(heat.labels(Labels(share=0.001), 0).notnull())
        assert labels.count() == 3
        xr.testing.assert_allclose(regression(heat, labels), truth[heat.test])


def test_the_lowest_place_of_a_grid():
    errors = xr.DataArray([[3, 1], [2, np.nan]], {"gamma": [0.1, 1], "lambda": [5, 6]})
    assert lowest(errors) == {"gamma": 0.1, "lambda": 6}


def test_a_thousandth_of_the_christinas_labels_is_27(open_data):
    settings = PROFILES["paper"]
    problems = Protocols(settings, basins("open", settings), None).problems
    assert problems[TEMPERATURE].labels(Labels(share=0.001), 0).count() == 27
    starts = [
        str(p.dataset["time"][part.start].values)[:10]
        for p in problems.values()
        for part in (p.train, p.test)
    ]
    assert starts == ["1980-10-01", "2004-10-01", "1966-10-01", "1990-10-01"]
