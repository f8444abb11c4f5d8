from dataclasses import replace

import numpy as np
import pytest
import torch
import xarray as xr

from hydrolib import metrics, models
from hydrolib.data.model import edge_lengths, edges_of
from hydrolib.data.preparation import hourly_stage
from hydrolib.data.problem import Problem
from hydrolib.models.open_boundary import rollout
from hydrolib.studies.prsobg import rows, summary
from hydrolib.studies.prsobg.protocols import Protocols
from hydrolib.studies.prsobg.settings import BAY, PROFILES, RIVER, basins
from hydrolib.training import levelling
from hydrolib.training.fit import fit
from hydrolib.training.levelling import Continued
from hydrolib.training.member import Member, Recipe
from hydrolib.training.rollouts import RolloutRun, Sampling
from hydrolib.training.runs import Run
from hydrolib.training.store import RunStore

QUICK = PROFILES["quick"]


@pytest.fixture(scope="module")
def protocols():
    return Protocols(QUICK, basins("simulated", QUICK), RunStore(device="cpu"))


@pytest.fixture(scope="module")
def run(gappy_river):
    problem = Problem(gappy_river, 24, 30, 0.7, 1 / 7, log=False)
    return RolloutRun(
        problem, models.PRSOBG, {"hidden": 6}, Recipe(3, 8), sampling=Sampling(20, 90)
    )


def targets(origins):
    return {origin + lead for origin in origins for lead in range(1, 31)}


def test_our_split_shares_no_target_and_the_shuffled_one_shares_nearly_all(run):
    train, validation, test = run.sampling.origins(run.problem.split)
    assert (len(validation), len(test)) == (20, 90)
    assert max(targets(train)) < min(targets(validation))
    assert max(targets(validation)) < min(targets(test))
    leaky = replace(run.sampling, shuffled=True).origins(run.problem.split)
    assert len(set().union(*leaky)) == sum(map(len, leaky))
    assert set(leaky[2]) < set(test)
    assert len(targets(leaky[2]) - targets(leaky[0])) <= 3


@pytest.mark.parametrize("model", [models.PRSOBG, models.PhysicsCorrect, models.PDERefiner])
def test_later_values_change_no_weight_and_no_earlier_forecast(run, model):
    cut = run.problem.split.test.start + 100
    altered = run.problem.dataset.copy(deep=True)
    altered["discharge"][cut + 1 :] *= 3
    runs = [
        replace(run, model=model, problem=replace(run.problem, dataset=d))
        for d in (run.problem.dataset, altered)
    ]
    first, second = RunStore(device="cpu").fits(runs)
    torch.testing.assert_close(
        first.model().state_dict(), second.model().state_dict(), atol=0, rtol=0
    )
    same = (first.predictions() == second.predictions()).all(["lead", "node"])
    assert same.equals(same["time"] <= altered["time"].values[cut])


def test_a_batch_in_pieces_trains_as_a_whole_one_does(run, monkeypatch):
    whole, pieces = run.build(), run.build()
    fit([first := Member(whole, run.recipe)], run.task("cpu"))
    monkeypatch.setitem(rollout.STATE_SIZE, "cpu", 3 * 6 * 6)
    assert pieces.rows_a_pass == 3
    fit([second := Member(pieces, run.recipe)], run.task("cpu"))
    torch.testing.assert_close(pieces.state_dict(), whole.state_dict(), atol=1e-4, rtol=0)
    assert second.progress.curves["data"] == pytest.approx(first.progress.curves["data"], rel=1e-4)


def test_the_clock_is_the_time_of_day_of_each_step(protocols):
    task = RolloutRun(protocols.problems[BAY], models.Persistence).task("cpu")
    clock = task.at(torch.tensor([48 + 12]))[2][0]  # issued at 06:00
    torch.testing.assert_close(clock[[23, 35]], torch.tensor([[1.0, 0], [0, -1]]))


def test_a_summary_gives_the_scores_of_the_forecasts_themselves(run):
    (done,) = RunStore(device="cpu").fits([run])
    summed, problem = summary.summarise({"": [done]}, 6).isel(run=0), run.problem
    origins = run.sampling.origins(problem.split)[2]
    flows, train = problem.dataset["discharge"].values, problem.training.series.values
    forecast = done.predictions().sel(time=problem.dataset["time"].values[origins]).values[:, :6]
    squared = ((forecast - flows[origins[:, None] + np.arange(1, 7)]) / np.nanstd(train, 0)) ** 2
    assert np.isnan(squared).any()
    totals = summed[["squared", "count", "weighted"]].sum("block")
    fed = sorted({target for _, target in problem.training.links})
    for place, nodes in (("all", slice(None)), ("interior", fed)):
        ours = (totals["squared"] / totals["count"]).sel(place=place)
        assert ours == pytest.approx(np.nanmean(squared[..., nodes]), rel=1e-5)
    assert summed["by_node"].values == pytest.approx(np.nanmean(squared, (0, 1)), rel=1e-5)
    obs, sim = summary.standardised(done, origins, 6)
    weight = summary.importance(problem, origins).sel(reading="rescaled")
    direct = metrics.iw_rmse(obs=obs, sim=sim, weight=weight, dim=obs.dims)
    ours = totals["weighted"].sel(reading="rescaled") / totals["count"].sel(place="all")
    assert float(ours) ** 0.5 == pytest.approx(float(direct), rel=1e-5)


def test_a_diverged_run_has_infinite_error_everywhere(run):
    (done,) = RunStore(device="cpu").fits([replace(run, recipe=Recipe(3, 8, 1e30, check_every=1))])
    with pytest.warns(RuntimeWarning, match="no finite prediction"):
        summed = summary.summarise({"": [done]}, 6)
    assert summed["status"] == "diverged"
    assert np.isinf(summed["squared"].sum("block")).all()


def test_iw_rmse_is_the_papers_formula():
    ramps = xr.DataArray(1 + np.outer([0, 0.1, 1], np.arange(24)), dims=("node", "step"))
    weight = metrics.importance(ramps)
    assert weight.values == pytest.approx([0, 0.01 * 23 * 2.15, 23 * 12.5])
    obs = xr.DataArray([[0.0, 0, 0], [0, 0, np.nan]], dims=("time", "node"))
    score = metrics.iw_rmse(obs=obs, sim=obs.fillna(0) + 2, weight=weight, dim=obs.dims)
    assert score == pytest.approx(np.sqrt(4 * (2 * 0.1 + 2 * 0.4945 + 10) / 5))


@pytest.mark.parametrize(("role", "names"), [(RIVER, rows.TABLE_1), (BAY, rows.TABLE_2)])
def test_every_row_has_the_same_budget(protocols, role, names):
    runs = [protocols.seeded(role, name) for name in names]
    budgets = {
        (
            replace(one.recipe, learning_rate=0),
            one.sampling,
            len(seeds),
            *tuple(one.settings[key] for key in ("hidden", "coupling", "teacher_forcing")),
        )
        for seeds in runs
        for one in seeds
    }
    assert len(budgets) == 1


def test_the_paper_profile_trains_a_model_for_each_horizon(protocols):
    each = Protocols(replace(QUICK, train_once=False), basins("simulated", QUICK), protocols.store)
    runs = {"": each.seeded(RIVER, rows.BACKBONE)[:1]}
    assert [each.fits(runs, h)[""][0].model().horizon for h in (6, 16, 30)] == [6, 16, 30]
    assert protocols.fits(runs, 6)[""][0].model().horizon == 30


def test_the_rhine_has_hourly_medians_and_river_distances(open_data):
    raw = open_data("rhine")
    hourly = hourly_stage(raw)
    hour = raw["water_level"].sel(time=slice("2017-03-01 11:15", "2017-03-01 12:00"))
    assert hourly["water_level"].sel(time="2017-03-01 12:00").values == pytest.approx(
        hour.median("time").values
    )
    assert raw["water_level"].max() > 10 > hourly["water_level"].max()
    names = raw["name"].values
    km = dict(
        zip((names[a] for a, _ in edges_of(raw)), edge_lengths(raw, edges_of(raw)), strict=True)
    )
    assert km["Mainz"] == pytest.approx(591.49 - 498.27)
    assert km["Lauffen"] == pytest.approx(125.43 - 26.5)
    assert km["Raunheim"] == pytest.approx(
        12.4, abs=0.1
    )  # into another river, so as the crow flies


@pytest.mark.parametrize("improves", [True, False])
def test_a_continued_run_adds_to_its_history_and_keeps_the_best_weights(run, improves):
    store = RunStore(device="cpu")
    recipe = Recipe(10, 8, 0.01, check_every=2, patience=40, decay=True, hold=4)
    # These few steps only help where the validation windows are like the training ones.
    (start,) = store.fits([replace(run, recipe=recipe, sampling=Sampling(20, 90, improves))])
    (later,) = store.fits([Continued.after(start, 6)])
    curve = later.progress.curves["validation"]
    assert later.progress.curves["step"] == list(range(2, 17, 2))
    assert curve[:5] == start.progress.curves["validation"]
    assert summary.validation_rmse(later) ** 2 == pytest.approx(min(curve), rel=1e-4)
    assert (min(curve) < min(curve[:5])) == improves


def test_only_runs_that_are_still_improving_train_on(run, monkeypatch):
    monkeypatch.setattr(levelling, "still_improving", lambda progress: progress.step in (5, 7, 9))
    recipes = {
        "level": Recipe(6, 4, hold=2),
        "once": Recipe(5, 4, hold=3),
        "capped": Recipe(5, 4, hold=2),
    }
    runs = {name: [replace(run, recipe=recipe)] for name, recipe in recipes.items()}
    fits = levelling.levelled(RunStore(device="cpu"), runs, rounds=2)
    assert [some[0].progress.step for some in fits.values()] == [6, 8, 9]


def test_on_a_river_it_trains_as_an_ordinary_run_does(run):
    store, origins = RunStore(device="cpu"), run.problem.split.test
    (ordinary,) = store.fits([Run(run.problem, run.model, run.settings, run.recipe)])
    (sampled,) = store.fits([run])
    ours = ordinary.forecast(origins)
    shared = sampled.predictions().sel(time=slice(ours["time"][0], None))
    np.testing.assert_allclose(ours.sel(time=shared["time"]), shared, rtol=1e-4)
