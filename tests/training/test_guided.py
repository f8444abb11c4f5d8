from dataclasses import replace

import numpy as np
import pytest
import torch
import xarray as xr
from torch.testing import assert_close

from hydrolib.data.reconstruction import Labels
from hydrolib.errors import HydrolibError
from hydrolib.models import ANN, LocalLSTMs, RGrN
from hydrolib.training import fit as fit_module
from hydrolib.training.guided import GuidedTask
from hydrolib.training.guided_runs import GuidedRun
from hydrolib.training.member import Recipe
from hydrolib.training.store import RunStore

RECIPE = Recipe(4, 1, 1e-2, 0, None, check_every=2, decay=True)
SIMULATED = Labels("simulated throughout")


def chain(problem, seed=0, simulation=SIMULATED):
    """The full method: local models, pre-training, then contrastive fine-tuning."""
    local = GuidedRun(problem, LocalLSTMs, RECIPE, {"hidden": 4}, labels=simulation, seed=seed)
    start = replace(local, model=RGrN, graph="river", local=local, transfer=0.5)
    return replace(start, labels=Labels(share=0.1), start=start, transfer=None, contrast=0.1)


def test_a_pass_over_the_years_averages_to_the_loss_over_all_labels(heat):
    model, labels = (
        GuidedRun(heat, RGrN, RECIPE, graph="river").build(),
        heat.labels(Labels(share=0.01), 0),
    )
    task = GuidedTask(heat, labels, transfer=0.3)
    years = [task.loss_terms(model, *task.batch(torch.tensor([year]))) for year in range(len(task))]
    assert len(years) == 2

    train = heat.scored & (np.arange(4) < 2)[:, None]
    states = model.states(torch.tensor(heat.drivers[heat.windows]))
    errors = model.read(states)[train].detach().numpy() - heat.scaler.transform(labels)[heat.train]
    inner = model.transfer_error(states, torch.tensor(heat.intermediates[heat.windows]))[train]
    assert sum(y["data"] for y in years).item() / 2 == pytest.approx(np.nanmean(errors**2), 1e-4)
    assert_close(sum(y["transfer"] for y in years) / 2, 0.3 * inner.mean())


@pytest.mark.parametrize("kind", ["ann", "rnn", "rgrn", "full"])
def test_a_run_in_a_stack_matches_the_same_run_alone(heat, tmp_path, monkeypatch, kind):
    runs = [GuidedRun(heat, ANN if kind == "ann" else RGrN, RECIPE, seed=n) for n in range(3)]
    if kind == "rgrn":
        runs = [replace(run, graph="river", settings={"delay": run.seed + 1}) for run in runs]
        runs[1] = replace(runs[1], graph="shuffled")
    if kind == "full":
        runs = [replace(chain(heat, n), contrast=0.1**n) for n in range(3)]
    runs[2] = replace(runs[2], labels=Labels(share=0.02, summer=False))
    widths, real = [], fit_module._pass_stack
    monkeypatch.setattr(fit_module, "_pass_stack", lambda m, t: widths.append(len(m)) or real(m, t))
    stacked = RunStore(tmp_path / "stack", "cpu").fits(runs)
    assert set(widths) == {3}
    for fit in stacked:
        (alone,) = RunStore(tmp_path / "alone", "cpu").fits([fit.run])
        assert_close(fit.model().state_dict(), alone.model().state_dict(), atol=2e-5, rtol=0)
        xr.testing.assert_allclose(fit.predictions(), alone.predictions(), atol=1e-3)


def test_fine_tuning_starts_from_pretraining_and_keeps_the_local_output_layer(heat, tmp_path):
    run = chain(heat)
    still = replace(run, recipe=replace(RECIPE, learning_rate=0))
    tuned, unmoved, start, local = (
        fit.model() for fit in RunStore(tmp_path).fits([run, still, run.start, run.local])
    )
    assert_close(unmoved.state_dict(), start.state_dict())
    assert_close(tuned.head.state_dict(), local.head.state_dict())
    assert not torch.equal(tuned.gates, start.gates)
    assert tuned.similarity.weight.any()


def test_nothing_of_the_test_years_reaches_a_run_that_is_kept_to_the_training_years(heat, tmp_path):
    def weights(simulation, *names):
        altered = heat.dataset.copy(deep=True)
        for name in names:
            altered[name][heat.test] += 3
        run = chain(replace(heat, dataset=altered), simulation=simulation)
        return RunStore(tmp_path, "cpu").fits([run])[0].model().gates

    later = heat.variable, "air_temperature", "simulated_water_temperature"
    assert torch.equal(weights(Labels("simulated")), weights(Labels("simulated"), *later))
    assert torch.equal(weights(SIMULATED), weights(SIMULATED, heat.variable))
    assert not torch.equal(weights(SIMULATED), weights(SIMULATED, *later))


def test_predictions_line_up_with_their_days(heat):
    task = GuidedTask(heat, heat.labels(Labels(), 0))
    predicted = task.predict(lambda drivers: drivers[:, :, 1])
    air = heat.dataset["air_temperature"][heat.test]
    assert xr.corr(predicted, air).item() == pytest.approx(1)
    assert predicted["time"].equals(air["time"])


def test_shuffling_keeps_what_each_segment_receives_in_all(heat):
    true, shuffled = (GuidedRun(heat, RGrN, RECIPE, graph=g).build() for g in ("river", "shuffled"))
    assert_close(true.adjacency.sum(0), shuffled.adjacency.sum(0))
    assert not torch.equal(true.adjacency > 0, shuffled.adjacency > 0)


def test_an_earlier_run_is_part_of_the_key(heat):
    run = chain(heat)
    assert run.key != replace(run, start=replace(run.start, transfer=0.6)).key


def test_parts_that_do_not_fit_together_are_refused(heat):
    for changes in ({"local": None}, {"model": ANN}, {"start": chain(heat).local}):
        with pytest.raises(HydrolibError):
            replace(chain(heat), **changes)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_agrees_with_the_cpu(heat, tmp_path):
    runs = [chain(heat, seed) for seed in range(2)]
    predicted = (RunStore(tmp_path / d, d).fits(runs)[1].predictions() for d in ("cpu", "cuda"))
    xr.testing.assert_allclose(*predicted, atol=0.05)
