import json
import shutil
import threading
import time
from dataclasses import replace

import filelock
import numpy as np
import pytest
import xarray as xr

from hydrolib import models
from hydrolib.errors import HydrolibError
from hydrolib.training.forecasting import ForecastTask
from hydrolib.training.member import Recipe
from hydrolib.training.runs import Run
from hydrolib.training.selection import best
from hydrolib.training.store import RunStore


@pytest.fixture
def run(problem):
    return Run(problem, models.GRU, {"hidden": 4}, Recipe(4, 32), seed=1)


@pytest.fixture
def trained(monkeypatch):
    """The runs that have really been trained."""
    runs, real = [], Run.train
    monkeypatch.setattr(Run, "train", lambda r, *rest: runs.extend(r) or real(r, *rest))
    return runs


def test_a_run_is_trained_once_and_its_model_comes_back(run, tmp_path, trained):
    first, again = RunStore(tmp_path, "cpu").fits([run, replace(run)])
    RunStore(tmp_path).fits([replace(run)])
    assert len(trained) == 1
    test = run.problem.split.test
    rebuilt = ForecastTask(run.problem).forecast(again.model(), test)
    xr.testing.assert_allclose(first.forecast(test), rebuilt)
    assert {file.suffix for file in first.folder.iterdir()} == {".json", ".nc", ".safetensors"}


@pytest.mark.parametrize("kind", [models.GRU, models.RandomForest])
def test_the_same_seed_gives_the_same_forecast_and_another_does_not(run, tmp_path, kind):
    if kind is models.RandomForest:
        run = Run(run.problem, kind, {"trees": 5}, seed=1)
    first, again, other = (
        RunStore(tmp_path / str(n), "cpu")
        .fits([replace(run, seed=seed)])[0]
        .forecast(run.problem.split.test)
        for n, seed in enumerate([1, 1, 2])
    )
    assert first.equals(again)
    assert not np.allclose(first, other)


def test_everything_that_decides_the_result_is_in_the_key(run, river):
    variants = [
        run,
        replace(run, seed=2),
        replace(run, model=models.LSTM),
        replace(run, settings={"hidden": 5}),
        replace(run, recipe=Recipe(4, 32, 1e-2)),
        replace(run, problem=replace(run.problem, lookback=20)),
        replace(run, problem=replace(run.problem, dataset=river)),
    ]
    assert len({variant.key for variant in variants}) == len(variants)


def test_test_data_changes_no_weight_and_no_choice(run, tmp_path):
    altered = run.problem.dataset.copy(deep=True)
    altered["discharge"][run.problem.split.test[0] + 1 :] *= 10
    chosen = []
    for problem in (run.problem, replace(run.problem, dataset=altered)):
        recipes = [Recipe(9, 32, rate, check_every=3, patience=1) for rate in (1e-3, 1e-1)]
        candidates = [replace(run, problem=problem, recipe=recipe) for recipe in recipes]
        chosen.append(best(RunStore(tmp_path, "cpu").fits(candidates)))
    assert chosen[0].folder != chosen[1].folder
    assert len({(fit.folder / "weights.safetensors").read_bytes() for fit in chosen}) == 1


def test_stores_merge_by_copying(run, tmp_path, trained):
    runs = [run, replace(run, seed=2)]
    for host, own in zip("ab", runs, strict=True):
        RunStore(tmp_path / host).fits([own])
    shutil.copytree(tmp_path / "a", tmp_path / "b", dirs_exist_ok=True)
    assert [fit.record["seed"] for fit in RunStore(tmp_path / "b").fits(runs)] == [1, 2]
    assert len(trained) == 2


def test_a_run_that_another_worker_holds_is_left_to_it(run, tmp_path, trained):
    other, store = replace(run, seed=2), RunStore(tmp_path / "shared")
    (elsewhere,) = RunStore(tmp_path / "elsewhere").fits([run])
    worker = threading.Thread(target=store.fits, args=([run, other],), daemon=True)
    with filelock.FileLock(store.folder / "unfinished" / f"{run.key}.lock"):
        worker.start()
        while other not in store and worker.is_alive():
            time.sleep(0.01)
        assert worker.is_alive()
        shutil.copytree(elsewhere.folder, store.folder / "runs" / run.key)
    worker.join()
    assert trained == [run, other]


def test_a_failed_write_leaves_no_run(run, tmp_path, monkeypatch):
    def full_disk(*args, **kwargs):
        raise OSError("No space left on device")

    monkeypatch.setattr(xr.DataArray, "to_netcdf", full_disk)
    with pytest.raises(OSError, match="No space"):
        RunStore(tmp_path).fits([run])
    assert list((tmp_path / "runs").iterdir()) == []


def test_a_newer_format_and_an_absent_device_are_refused(run, tmp_path):
    (fit,) = RunStore(tmp_path).fits([run])
    (fit.folder / "run.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(HydrolibError, match="newer"):
        _ = fit.progress
    with pytest.raises(HydrolibError, match="no device 'cuda:99'"):
        RunStore(tmp_path, "cuda:99")


def test_a_model_and_its_recipe_must_fit_together(run, tmp_path):
    with pytest.raises(HydrolibError, match="GRU must be trained"):
        RunStore(tmp_path).fits([replace(run, recipe=None)])
    with pytest.raises(HydrolibError, match="VARRidge takes no gradient steps"):
        RunStore(tmp_path).fits([replace(run, model=models.VARRidge, settings={})])


def test_numpy_settings_and_a_folder_as_text_work(run, tmp_path):
    plain = Run(run.problem, models.VARRidge, {"alpha": 3})
    (fit,) = RunStore(str(tmp_path)).fits([replace(plain, settings={"alpha": np.int64(3)})])
    assert fit.run.key == plain.key
    with pytest.raises(HydrolibError, match="after the training period"):
        fit.forecast(run.problem.split.train)
