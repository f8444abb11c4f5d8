import pytest
import torch
import xarray as xr

from hydrolib import models
from hydrolib.training.member import Recipe
from hydrolib.training.runs import Run
from hydrolib.training.store import RunStore

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
RECIPE = Recipe(8, 32, 1e-3, check_every=2)
KINDS = [getattr(models, name) for name in models.__all__ if name != "Forecaster"]
FORECASTERS = [kind for kind in KINDS if issubclass(kind, models.Forecaster)]
#: These draw at random as they train, and a seed gives other draws on each kind of device.
RANDOM = models.DynaSTGFormer, models.OneGaugeFormer, models.PDERefiner


def run_of(problem, kind):
    return Run(
        problem, kind, recipe=RECIPE if [*kind.build(problem.training).parameters()] else None
    )


@pytest.mark.parametrize("kind", FORECASTERS)
def test_cuda_agrees_with_the_cpu(problem, kind, tmp_path):
    run = run_of(problem, kind)
    (there,) = RunStore(tmp_path / "cuda", "cuda").fits([run])
    same_weights = run.task("cpu").held_out(there.model())
    xr.testing.assert_allclose(there.predictions(), same_weights, rtol=1e-3)
    if kind not in RANDOM:
        (here,) = RunStore(tmp_path / "cpu", "cpu").fits([run])
        xr.testing.assert_allclose(there.predictions(), here.predictions(), rtol=1e-2)
