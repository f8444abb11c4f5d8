from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from hydrolib import metrics
from hydrolib.data.model import edges_of
from hydrolib.models import GaugeRidge, RoutingRidge, VARRidge
from hydrolib.training.forecasting import ForecastTask


@pytest.mark.parametrize("model", [VARRidge, GaugeRidge])
def test_each_output_is_scikit_learns_ridge_on_its_observed_rows(problem, model):
    history, target = problem.training.windows[torch.arange(len(problem.training.windows))]
    ours = model.build(problem.training, alpha=3.0)(history)
    for lead in (0, 6):
        for node in range(6):
            x = (history.flatten(1) if model is VARRidge else history[:, :, node]).double().numpy()
            y = target[:, lead, node].double().numpy()
            theirs = Ridge(alpha=3.0).fit(x[~np.isnan(y)], y[~np.isnan(y)]).predict(x)
            assert_allclose(ours[:, lead, node], theirs, atol=1e-4)


def forecast(problem, **settings):
    model = RoutingRidge.build(problem.training, edges=edges_of(problem.dataset), **settings)
    return ForecastTask(problem).forecast(model, problem.split.test)


@pytest.mark.parametrize(("peek", "age"), [(0, 0), (0, None), (1, -1)])
def test_only_the_look_ahead_control_sees_tomorrow_and_only_upstream(problem, peek, age):
    source, target = edges_of(problem.dataset)[0]
    altered = problem.dataset.copy(deep=True)
    altered["discharge"][problem.split.test[20] + 1, source] *= 3
    before, after = (
        forecast(replace(problem, dataset=river, peek=peek), age=age)[20]
        for river in (problem.dataset, altered)
    )
    assert np.flatnonzero((before != after).any("lead")).tolist() == [target] * peek


def test_the_projection_removes_every_violation_and_lowers_nothing(problem):
    halved = problem.dataset.copy(deep=True)
    halved["discharge"][:, -1] /= 3
    losing, edges = replace(problem, dataset=halved), edges_of(halved)
    free, ordered = (forecast(losing, regimes=True, ordered=flag) for flag in (False, True))
    assert metrics.dvr(sim=free, edges=edges).min() > 0.05
    assert metrics.dvr(sim=ordered, edges=edges).max() == 0
    assert (ordered >= free * (1 - 1e-5)).all()
