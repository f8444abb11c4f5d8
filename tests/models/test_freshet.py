"""Freshet, and the models that share its features or join it in the benchmark."""

import numpy as np
import pytest
import torch
from sklearn.ensemble import HistGradientBoostingRegressor

from hydrolib import models
from hydrolib.data.problem import Problem
from hydrolib.models.changes import Changes
from hydrolib.models.climatology import YEAR
from hydrolib.models.rgrn import affinity
from hydrolib.simulate import random_network, simulate_river


def batch(problem, rows=16):
    train, some = problem.training, torch.arange(rows) * 7
    return *train.windows[some], train.days[train.windows.origins_of(some)]


def stirred(model):
    """Heads start at zero, which would hide what the layers before them read."""
    torch.manual_seed(0)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.05 * torch.randn_like(parameter))
    return model.eval()


def heard_by(model, problem, gauge):
    """The gauges whose forecast moves when one gauge's history does."""
    history, _, days = batch(problem)
    other = history.clone()
    other[..., gauge] += 0.3 * torch.randn_like(other[..., gauge])
    known = [days] * model.reads_time
    moved = (model(other, *known) - model(history, *known)).abs().amax((0, 1))
    return set(np.flatnonzero(moved.detach() > 1e-6))


def test_an_untrained_freshet_is_persistence(problem):
    history, _, days = batch(problem)
    forecast = models.Freshet.build(problem.training)(history, days)
    torch.testing.assert_close(forecast, history[:, -1:].expand_as(forecast), atol=1e-4, rtol=0)


def test_the_working_scale_is_asinh_of_flow_over_a_twentieth_of_its_mean(problem):
    train = problem.training
    expected = np.arcsinh(train.series / (0.05 * train.series.mean("time")))
    np.testing.assert_allclose(Changes(train).bend(train.windows.targets), expected, atol=1e-4)


@pytest.mark.parametrize("log", [True, False])
def test_freshet_is_the_same_in_any_unit(river, log):
    forecasts = []
    for factor in (1, 35.3):
        problem = Problem(river.assign(discharge=factor * river["discharge"]), log=log)
        torch.manual_seed(0)
        model, (history, _, days) = stirred(models.Freshet.build(problem.training)), batch(problem)
        forecasts.append(
            problem.training.scaler.invert(model(history, days).detach().numpy()) / factor
        )
    np.testing.assert_allclose(*forecasts, rtol=2e-3)


def test_freshets_loss_is_the_weighted_pinball_loss_on_observed_targets(problem):
    model, (history, target, days) = (
        stirred(models.Freshet.build(problem.training)),
        batch(problem, 64),
    )
    assert target.isnan().any()
    changes = model.changes
    low, median, high = changes.bend(model.quantiles(history, days)).unbind(1)
    wanted, last = changes.bend(target), changes.bend(history[:, -1:])
    weight = (changes.knee * last.cosh()).sqrt()
    usual = (changes.usual * (changes.knee[:, None, None] * changes.centre.cosh()).sqrt()).mean()

    def pinball(forecast, q):
        error = wanted - forecast
        return (weight * torch.maximum(q * error, (q - 1) * error)).nan_to_num().mean() / usual

    terms = model.loss_terms(history, target, days)
    torch.testing.assert_close(terms["data"], 2 * pinball(median, 0.5), rtol=1e-3, atol=0)
    expected = pinball(low, 0.05) + pinball(high, 0.95)
    torch.testing.assert_close(terms["interval"], expected, rtol=0.05, atol=0)  # bounds are capped
    assert (low <= median).all() and (median <= high).all()


def test_who_hears_whom(problem):
    train, nodes = problem.training, problem.dataset.sizes["node"]
    source, target = train.links[0]
    below, gauge = dict(train.links), source
    downstream = {source}
    while gauge in below:
        downstream.add(gauge := below[gauge])
    cases = [
        (models.Freshet, {"edges": ()}, set(range(nodes))),
        (models.Freshet, {"edges": (), "slots": 0}, {source}),
        (models.Freshet, {"slots": 0}, {source, target}),
        (models.RGrNForecaster, {}, downstream),
        (models.RGrNForecaster, {"edges": ()}, {source}),
        (models.RGrNForecaster, {"edges": [(b, a) for a, b in train.links]}, {source}),
        (models.OneGaugeFormer, {"hidden": 8}, {source}),
    ]
    for model, settings, expected in cases:
        assert heard_by(stirred(model.build(train, **settings)), problem, source) == expected


def test_without_the_season_freshet_ignores_the_date(problem):
    history, _, days = batch(problem)
    for season in (True, False):
        model = stirred(models.Freshet.build(problem.training, season=season))
        assert torch.equal(model(history, days), model(history, days + 100.5)) != season


def test_a_forecast_stops_at_twice_the_highest_known_flow(problem):
    model, (history, _, days) = models.Freshet.build(problem.training), batch(problem)
    with torch.no_grad():
        model.head.bias += 1e4
    flows = problem.training.scaler.invert(model(history, days).detach().numpy())
    np.testing.assert_allclose(flows[0, 0], 2 * problem.training.series.max("time"), rtol=1e-3)


def test_freshets_size_is_linear_in_the_gauges():
    def size(gauges):
        train = Problem(simulate_river(random_network(gauges), 200)).training
        return sum(one.numel() for one in models.Freshet.build(train).state_dict().values())

    small, middle, large = map(size, (4, 8, 16))
    assert large - middle == 2 * (middle - small)


def test_climatology_recovers_a_seasonal_curve_through_gaps():
    days = torch.arange(3000, dtype=torch.float64)

    def curve(days):
        return 2 + (2 * np.pi * days / YEAR).sin() - 0.5 * (4 * np.pi * days / YEAR).cos()

    values = curve(days)[:, None].float()
    values[100:400] = torch.nan
    model, issued = models.Climatology(1, 30, 7).fit(days, values), days[-1:] + 50
    expected = curve(issued + torch.arange(1, 8)).float()
    torch.testing.assert_close(model(None, issued).flatten(), expected, atol=0.04, rtol=0)
    short = models.Climatology(1, 30, 7).fit(days[400:800], values[400:800])
    torch.testing.assert_close(short.at(days).std(), torch.tensor(0.0))


def test_the_copied_trees_predict_as_scikit_learn_does(problem):
    model = models.BoostedTrees(Changes(problem.training), trees=12, depth=4)
    rows, wanted, weight = model.examples(problem.training, 4000)
    booster = HistGradientBoostingRegressor(
        loss="absolute_error", max_iter=12, max_depth=4, min_samples_leaf=300, early_stopping=False
    )
    training = rows[:3000], wanted[:3000], weight[:3000]
    ours = model.learn(booster, *training).predict(torch.from_numpy(rows))
    assert ours.std() > 0.01
    np.testing.assert_allclose(ours, booster.fit(*training).predict(rows), atol=1e-5)


def test_the_rgrn_forecaster_weighs_gauges_by_river_distance(river):
    chain = river.isel(node=[0, 1, 2]).drop_dims("edge").assign_coords(length=("node", [5.0, 1, 3]))
    chain = chain.assign(edge_source=("edge", [0, 1]), edge_target=("edge", [1, 2]))
    model = models.RGrNForecaster.build(Problem(chain).training)
    torch.testing.assert_close(
        model.network.adjacency, affinity({(0, 1): 1, (1, 2): 3, (0, 2): 4}, 3)
    )


@pytest.mark.parametrize("model", [models.LSTM, models.DynaSTGFormer, models.RGrNForecaster])
def test_a_model_with_a_skip_starts_as_persistence(problem, model):
    history = batch(problem)[0]
    forecast = model.build(problem.training, hidden=8, skip=True).eval()(history)
    torch.testing.assert_close(forecast, history[:, -1:].expand_as(forecast))


def test_the_median_ridge_starts_as_the_ridge_and_stays_linear(problem):
    history, train = batch(problem)[0], problem.training
    model = models.MedianRidge.build(train, alpha=3)
    torch.testing.assert_close(model(history), models.VARRidge.build(train, 3)(history))
    model, other = stirred(model), history.flip(0)
    mean = (model(history) + model(other)) / 2
    torch.testing.assert_close(model((history + other) / 2), mean, atol=1e-4, rtol=0)
