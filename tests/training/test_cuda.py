from dataclasses import replace

import pytest
import torch
import xarray as xr
from torch.utils._python_dispatch import TorchDispatchMode

from hydrolib import models
from hydrolib.training import fit as fit_module
from hydrolib.training.forecasting import ForecastTask
from hydrolib.training.guided_runs import GuidedRun
from hydrolib.training.member import Member, Recipe
from hydrolib.training.runs import Run
from hydrolib.training.store import RunStore

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
RECIPE = Recipe(8, 32, 1e-3, check_every=2)
KINDS = [getattr(models, name) for name in models.__all__ if name != "Forecaster"]
FORECASTERS = [kind for kind in KINDS if issubclass(kind, models.Forecaster)]
REPLAYABLE = [kind for kind in FORECASTERS if kind.replayable]
#: These draw at random as they train, and a seed gives other draws on each kind of device.
RANDOM = models.DynaSTGFormer, models.OneGaugeFormer, models.PDERefiner


def run_of(problem, kind):
    return Run(
        problem, kind, recipe=RECIPE if [*kind.build(problem.training).parameters()] else None
    )


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        self.names.append(operation.overloadpacket.__name__)
        return operation(*arguments, **options or {})


@pytest.mark.parametrize("kind", REPLAYABLE)
def test_a_replayable_step_is_always_the_same_and_needs_no_host(problem, kind):
    member, steps = Member(run_of(problem, kind).build(), RECIPE), []
    backpropagate = fit_module._pass([member], {member: ForecastTask(problem)})
    for rows in torch.arange(24).view(3, 1, 8):
        with Operations() as seen:
            terms = backpropagate(rows)
        member.update(terms)
        steps.append(seen.names)
    assert steps[1] == steps[2]
    assert not {"_local_scalar_dense", "nonzero", "lift_fresh", "masked_select"} & {*steps[1]}


@needs_cuda
@pytest.mark.parametrize("kind", FORECASTERS)
def test_cuda_agrees_with_the_cpu(problem, kind, tmp_path):
    run = run_of(problem, kind)
    (there,) = RunStore(tmp_path / "cuda", "cuda").fits([run])
    same_weights = run.task("cpu").held_out(there.model())
    xr.testing.assert_allclose(there.predictions(), same_weights, rtol=1e-3)
    if kind not in RANDOM:
        (here,) = RunStore(tmp_path / "cpu", "cpu").fits([run])
        xr.testing.assert_allclose(there.predictions(), here.predictions(), rtol=1e-2)


def assert_replay_changes_nothing(runs, folder, monkeypatch):
    replayed = RunStore(folder / "replayed", "cuda").fits(runs)
    monkeypatch.setattr(runs[0].model, "replayable", False)
    for one, other in zip(replayed, RunStore(folder / "plain", "cuda").fits(runs), strict=True):
        assert one.progress.curves["data"] == pytest.approx(other.progress.curves["data"], rel=1e-4)
        xr.testing.assert_allclose(one.predictions(), other.predictions(), rtol=1e-3, atol=1e-3)


@needs_cuda
@pytest.mark.parametrize("kind", REPLAYABLE)
def test_replay_changes_nothing_as_members_drop_out(problem, kind, tmp_path, monkeypatch):
    runs = [Run(problem, kind, {}, replace(RECIPE, steps=4 + 4 * n), n) for n in range(3)]
    assert_replay_changes_nothing(runs, tmp_path, monkeypatch)


@needs_cuda
def test_replay_changes_nothing_for_rgrn(heat, tmp_path, monkeypatch):
    run = GuidedRun(heat, models.RGrN, replace(RECIPE, batch_size=1), graph="river", transfer=0.1)
    assert_replay_changes_nothing([run, replace(run, seed=1)], tmp_path, monkeypatch)
