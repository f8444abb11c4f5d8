"""A real scheduler and two worker processes on loopback, none of which share a store."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace

import distributed
import psutil
import pytest
import torch

from hydrolib import models
from hydrolib.data.problem import Problem
from hydrolib.errors import HydrolibError
from hydrolib.files import SOURCES
from hydrolib.training.cluster import ClusterStore
from hydrolib.training.guided_runs import GuidedRun
from hydrolib.training.levelling import Continued
from hydrolib.training.member import Recipe
from hydrolib.training.rollouts import RolloutRun
from hydrolib.training.runs import Run
from hydrolib.training.store import RunStore, open_store

DRIVER = """
import pickle, sys
from hydrolib.training.store import open_store
with open_store("cpu", scheduler=sys.argv[1]) as store:
    store.fits(pickle.load(sys.stdin.buffer))
"""


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    return [tmp_path_factory.mktemp("worker") for _ in range(2)]


@pytest.fixture(scope="module")
def client(homes):
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    workers = {
        number: {
            "cls": distributed.Nanny,
            "options": local | {"nthreads": 1, "env": {"HYDROLIB_HOME": str(home)}},
        }
        for number, home in enumerate(homes)
    }
    scheduler = {"cls": distributed.Scheduler, "options": local | {"dashboard": False}}
    before = dict(os.environ)
    with (
        distributed.SpecCluster(workers, scheduler, silence_logs="CRITICAL") as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client
    os.environ.clear()  # Dask sets thread counts in its own process
    os.environ.update(before)


@pytest.fixture
def one_thread():
    """As a worker has: the thread count changes the rounding."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def slow_runs(problem, count, first=0):
    recipe = Recipe(60, 32, check_every=30)
    return [Run(problem, models.GRU, {"hidden": 4}, recipe, first + seed) for seed in range(count)]


def finished(*folders):
    return {run.name: run.stat().st_mtime_ns for one in folders for run in one.glob("runs/[!.]*")}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_every_kind_of_run_equals_the_serial_one(client, problem, heat, tmp_path, one_thread):
    first = GuidedRun(heat, models.RGrN, Recipe(2, 1), {"hidden": 4}, "river")
    short = Problem(problem.dataset, 6, 2, validation_fraction=0.15)
    rollout = RolloutRun(short, models.STGNN, {"hidden": 4}, Recipe(4, 4, hold=1, patience=2))
    runs = [
        *(Run(problem, models.PIDLGNR, {"hidden": 4}, Recipe(4, 32), seed) for seed in range(3)),
        Run(problem, models.VARRidge),
        replace(first, start=first),
        rollout,
    ]
    serial, spread = (
        [*(fits := store.fits(runs)), *store.fits([Continued.after(fits[-1], 2)])]
        for store in (RunStore(tmp_path / "a", "cpu"), ClusterStore(client, tmp_path / "b", "cpu"))
    )
    for ours, theirs in zip(serial, spread, strict=True):
        assert theirs.folder.is_relative_to(tmp_path / "b")
        assert ours.predictions().identical(theirs.predictions())
        assert ours.progress.curves == theirs.progress.curves


def test_a_killed_worker_loses_no_finished_run(client, homes, problem, tmp_path):
    runs, before, worker = slow_runs(problem, 6), {}, min(client.run(os.getpid).values())

    def kill():
        wait_until(lambda: finished(tmp_path))
        before.update(finished(tmp_path))
        os.kill(worker, signal.SIGKILL)

    (killer := threading.Thread(target=kill)).start()
    fits = ClusterStore(client, tmp_path, "cpu").fits(runs)
    killer.join()
    assert len(before) < len(runs)
    assert before.items() < finished(tmp_path).items()
    assert [fit.progress.step for fit in fits] == [60] * len(runs)


def test_a_killed_driver_loses_no_finished_run(client, homes, problem, tmp_path, monkeypatch):
    runs = slow_runs(replace(problem), 6, first=100)
    command = [sys.executable, "-c", DRIVER, client.scheduler.address]
    environment = os.environ | {"HYDROLIB_HOME": str(tmp_path)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) as driver:
        pickle.dump(runs, driver.stdin)
        driver.stdin.close()
        wait_until(lambda: finished(tmp_path))
        driver.kill()
    before, on_workers = finished(tmp_path), [finished(home) for home in homes]
    assert len(before) < len(runs)
    ClusterStore(client, tmp_path, "cpu").fits(runs)
    assert before.items() < finished(tmp_path).items()
    shutil.rmtree(tmp_path / "runs")  # as if no run had reached the driver
    monkeypatch.setattr(ClusterStore, "_submit", lambda *arguments: pytest.fail("it trained"))
    ClusterStore(client, tmp_path, "cpu").fits(runs)
    assert all(
        old.items() <= finished(home).items() for old, home in zip(on_workers, homes, strict=True)
    )


def test_a_worker_with_other_code_is_refused(client, problem, tmp_path):
    (run,) = slow_runs(problem, 1)
    vars(run)["key"] = "as other code would make it"
    with pytest.raises(HydrolibError, match="other code than the driver"):
        ClusterStore(client, tmp_path, "cpu").fits([run])


def test_a_local_cluster_is_private_and_fills_the_store(problem, tmp_path, monkeypatch):
    monkeypatch.setenv("HYDROLIB_HOME", str(tmp_path))
    before, me = dict(os.environ), psutil.Process()
    with open_store("cpu", workers=1) as store:
        (fit,) = store.fits(slow_runs(problem, 1))
        sockets = [one for p in (me, *me.children(recursive=True)) for one in p.net_connections()]
        assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}
        assert store.client.scheduler.address.startswith("tls://")
    assert fit.folder.parent == tmp_path / "runs"
    assert dict(os.environ) == before


def test_the_guides_slurm_recipe_asks_for_one_gpu_a_worker(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("dask.config.set", lambda settings: None)
    guide = (SOURCES / "book" / "guide" / "clusters.md").read_text("utf-8")
    recipe = guide.partition("```python")[2].partition("cluster.adapt")[0]
    exec(
        recipe.replace("scheduler_options={", 'scheduler_options={"host": "127.0.0.1", '),
        names := {},
    )
    with names["cluster"] as cluster:
        script = cluster.job_script()
    for words in ("--gres=gpu:1", "--nthreads 1", "--no-nanny", "tls://127.0.0.1", "--tls-key"):
        assert words in script
