"""The head-to-head protocol: no leaks, sums that give the plain scores, and honest intervals."""

import numpy as np
import pytest
import torch

from hydrolib import metrics, models
from hydrolib.report.comparison import averaged
from hydrolib.report.head_to_head.standings import Standings, corrected
from hydrolib.simulate import random_network, simulate_river
from hydrolib.studies.head_to_head import lineup
from hydrolib.studies.head_to_head.contest import Contest, problem_of, validation_mae
from hydrolib.studies.head_to_head.settings import PROFILES
from hydrolib.studies.head_to_head.summary import calibrated, summarise, summarise_intervals
from hydrolib.training.entries import Entry, thinned
from hydrolib.training.store import RunStore

QUICK = PROFILES["quick"].effort


@pytest.fixture(scope="module")
def contest(gappy_river):
    return Contest(problem_of(gappy_river), QUICK, RunStore(device="cpu"))


@pytest.mark.parametrize("name", [*lineup.BENCHMARK, lineup.MEDIAN])
def test_the_test_period_changes_no_choice_and_no_weight(contest, gappy_river, name):
    changed = gappy_river.copy(deep=True)
    changed["discharge"][contest.problem.split.test.start + 1 :] *= 3
    other = Contest(problem_of(changed), QUICK, contest.store)
    ours, theirs = contest.store.fits([contest.chosen(name), other.chosen(name)])
    assert (ours.run.settings, ours.run.recipe) == (theirs.run.settings, theirs.run.recipe)
    torch.testing.assert_close(ours.model().state_dict(), theirs.model().state_dict())
    assert np.isfinite(ours.predictions()).all()


def test_every_network_has_three_candidates_and_the_best_is_chosen(contest):
    for name in (*lineup.RIVALS, lineup.TREES):
        assert len({run.key for run in contest.candidates(name)}) == 3
    fits = contest.store.fits(contest.candidates(lineup.LSTM))
    assert contest.chosen(lineup.LSTM).key == min(fits, key=validation_mae).run.key


@pytest.mark.parametrize("name", lineup.GRAPH_MODELS)
def test_each_question_about_the_graph_has_its_runs(contest, name):
    controls, links = contest.controls(name), set(contest.problem.training.links)
    assert {run for pair in lineup.pairs(name).values() for run in pair} <= set(controls)
    first, second = (set(run.settings["edges"]) for run in controls[f"{name}, shuffled edges"])
    assert len(first) == len(links) and links != first != second
    if name == lineup.PI_DLGNR:
        assert {run.settings["direction"] for runs in controls.values() for run in runs} == {0}


def test_standings_give_the_plain_scores(contest):
    fits = contest.store.named_fits(contest.runs([lineup.VAR, lineup.PERSISTENCE]))
    one, problem = Standings(summarise(fits), contest.problem), contest.problem
    obs = problem.observed(problem.split.test)
    ridge, last = (seeds[0].forecast(problem.split.test) for seeds in fits.values())
    flood = obs > problem.training.series.quantile(0.9, "time")
    headwaters = sorted(set(range(6)) - {target for _, target in problem.training.links})
    expected = [
        (one.mae(lineup.VAR), abs(ridge - obs).mean()),
        (one.mae(lineup.VAR, "flood", 3), abs(ridge - obs).where(flood).sel(lead=3).mean()),
        (one.mae(lineup.VAR, "headwater"), abs(ridge - obs)[..., headwaters].mean()),
        (
            one.saving(lineup.VAR, lineup.PERSISTENCE),
            100 * (1 - abs(ridge - obs).mean() / abs(last - obs).mean()),
        ),
        *(
            (
                one.gauge_mean(lineup.VAR, m.__name__),
                m(obs=obs, sim=ridge, dim=["time", "lead"]).mean(),
            )
            for m in (metrics.nse, metrics.kge)
        ),
    ]
    for scored, plain in expected:
        assert scored.mean == pytest.approx(float(plain), rel=1e-3)
    saving = expected[3][0]
    assert corrected(saving, 10).low < saving.interval().low < saving.mean
    assert averaged([saving, saving - saving]).mean == pytest.approx(saving.mean / 2)


@pytest.mark.parametrize("name", [lineup.FRESHET, lineup.PERSISTENCE])
def test_intervals_cover_nine_tenths_of_the_validation_period(contest, name):
    (fit,), origins = contest.store.fits([contest.chosen(name)]), contest.problem.split.validation
    low, forecast, high = calibrated(fit)(origins)
    obs = contest.problem.observed(origins)
    np.testing.assert_allclose(forecast, fit.forecast(origins), rtol=1e-4)
    assert ((low <= obs) & (obs <= high)).sum() / obs.count() == pytest.approx(0.9, abs=0.02)


def test_a_trained_freshet_beats_the_ridge_and_its_intervals_hold():
    problem = problem_of(simulate_river(random_network(4, seed=5), 4000, noise=0.05, seed=5))
    contest = Contest(problem, lineup.Effort((0,), steps=0.2, alphas=(1, 30, 300)), RunStore())
    fits = contest.store.named_fits(contest.runs([lineup.FRESHET, lineup.VAR]))
    assert Standings(summarise(fits), problem).saving(lineup.FRESHET, lineup.VAR).mean > 0
    intervals = Standings(summarise_intervals(fits), problem)
    assert intervals.mean(lineup.FRESHET, "covered").mean == pytest.approx(0.9, abs=0.04)
    low, median, high = calibrated(fits[lineup.VAR][0])(problem.split.test)
    obs = problem.observed(problem.split.test)
    losses = [
        np.maximum(q * (obs - value), (q - 1) * (obs - value)).mean()
        for q, value in ((0.05, low), (0.5, median), (0.95, high))
    ]
    assert intervals.mean(lineup.VAR, "pinball").mean == pytest.approx(np.mean(losses), rel=1e-4)


@pytest.mark.parametrize(("count", "most"), [(100, 100), (1000, 500), (50_000, 781), (10, 0)])
def test_thinned_origins_meet_every_hour_of_the_week(count, most):
    some = thinned(range(count), most)
    assert 1 <= len(some) <= max(1, most)
    assert len({origin % 168 for origin in some}) == min(168, len(some))


def test_a_missing_forecast_is_the_worst_and_not_a_gap(contest, monkeypatch):
    (fit,) = contest.store.fits([Entry(contest.problem, models.Persistence)])
    broken = fit.predictions()
    broken[-1, 0, 0] = np.nan
    monkeypatch.setattr(type(fit), "predictions", lambda self: broken)
    with pytest.warns(RuntimeWarning, match="no finite prediction"):
        summary = summarise({"broken": [fit]})
    assert np.isinf(summary["pooled"].sel(subset="all").sum())
