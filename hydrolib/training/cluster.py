"""Training on a Dask cluster. Its workers need the same code as the driver, but not its disk."""

import functools
import io
import os
import pickle
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import dask
import distributed
import torch
from tqdm import tqdm

from hydrolib.data.problem import Problem
from hydrolib.data.reconstruction import Reconstruction
from hydrolib.errors import HydrolibError
from hydrolib.files import atomic
from hydrolib.training.provenance import choose_device
from hydrolib.training.store import Job, RunStore

#: Finished runs by key, each as its files' names and contents.
Folders = dict[str, dict[str, bytes]]
_ONE_AT_A_TIME = threading.Lock()  # seeds are set for a whole process


class ClusterStore(RunStore):
    """A store whose missing runs the workers of `client` train, each on its own `device`.

    A worker also keeps them, in `workers_folder` or else its own `HYDROLIB_HOME`. So a run that
    finishes while the driver is down is not lost.
    """

    def __init__(
        self,
        client: distributed.Client,
        folder: Path | str | None = None,
        device: str = "auto",
        workers_folder: Path | None = None,
    ) -> None:
        super().__init__(folder, "cpu" if device == "cpu" else "auto")
        self.client, self._theirs = client, (workers_folder, device)
        self._problems: dict[object, distributed.Future] = {}

    @functools.cached_property
    def _kind(self) -> str:
        """The workers' kind of device, which decides what is stacked."""
        return self.client.submit(choose_device, self._theirs[1]).result().partition(":")[0]

    def _fill(self, runs: list[Job]) -> None:
        finished = distributed.as_completed(loop=self.client.loop)
        try:
            keys = [run.key for run in runs]
            for kept in self.client.run(_kept, keys, self._theirs[0], on_error="ignore").values():
                _write(self, kept)
            missing = [run for run in runs if run not in self]
            waiting = self._stacks(missing, self._kind) if missing else []
            for _ in tqdm(range(len(waiting)), "runs", unit="stack", disable=None, leave=False):
                # Dask blames a worker's death on all that it was given, so each gets little.
                while waiting and finished.count() <= len(self.client.nthreads()):
                    finished.add(self._submit(waiting.pop(0)))
                _write(self, next(finished).result())
        except distributed.KilledWorker:
            raise HydrolibError(
                "Workers keep dying on one run: give them more memory or time. Run again to resume."
            ) from None
        except distributed.client.FutureCancelledError:
            raise HydrolibError("The Dask scheduler has gone. Run again to resume.") from None
        finally:
            finished.clear()

    def _submit(self, stack: list[Job]) -> distributed.Future:
        packer = _Packer(packed := io.BytesIO(), self.runs)
        packer.dump(stack)
        needed = packer.runs | {earlier.key for run in stack for earlier in run.needs}
        with warnings.catch_warnings():
            # Scattered data would die with its worker; the scheduler keeps what is submitted.
            warnings.filterwarnings("ignore", "Sending large graph")
            for problem in packer.problems:
                if problem not in self._problems:
                    bare = pickle.dumps(replace(problem))  # without what it has cached
                    self._problems[problem] = self.client.submit(bytes, bare, pure=False)
            problems = [self._problems[problem] for problem in packer.problems]
            sent = packed.getvalue(), problems, _read(self, needed)
            return self.client.submit(_train, *sent, *self._theirs, pure=False)


@contextmanager
def local_store(workers: int, device: str = "auto") -> Iterator[ClusterStore]:
    """A cluster on this machine. With 0 `workers`, it has one for each GPU, or else each core."""
    store, cores = RunStore(device=device), dask.system.CPU_COUNT
    workers = workers or (cores if store.device == "cpu" else torch.cuda.device_count())
    threads = dict.fromkeys(("OMP", "MKL", "OPENBLAS"), max(1, cores // workers))
    # This replaces Dask's own variables, one of which makes torch's allocations slow.
    environment = {f"{name}_NUM_THREADS": count for name, count in threads.items()}
    before = dict(os.environ)
    with (
        dask.config.set({"distributed.nanny.pre-spawn-environ": environment}),
        distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            security=True,  # else any user of this machine could run code as you
            memory_limit=0,
            silence_logs="ERROR",
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        try:
            yield ClusterStore(client, store.folder, device, store.folder)
        finally:
            for name in environment:  # Dask leaves them set in this process
                os.environ.pop(name, None)
            os.environ.update(before)


@contextmanager
def joined_store(scheduler: str, device: str = "auto") -> Iterator[ClusterStore]:
    """A running cluster, by its scheduler's address."""
    try:
        client = distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise HydrolibError(f"Could not join the Dask scheduler at {scheduler}: {error}") from None
    with client:
        if not client.nthreads():
            tqdm.write(f"Waiting for a worker to join {scheduler}.", sys.stderr)
        yield ClusterStore(client, device=device)


class _Packer(pickle.Pickler):
    """Leaves out problems, which are sent once, and finished runs, which are sent as files."""

    def __init__(self, file: io.BytesIO, runs_folder: Path) -> None:
        super().__init__(file)
        self.runs_folder, self.runs = runs_folder, set[str]()
        self.problems: dict[Problem | Reconstruction, int] = {}

    def persistent_id(self, value: Any) -> int | str | None:
        if isinstance(value, Problem | Reconstruction):
            return self.problems.setdefault(value, len(self.problems))
        if isinstance(value, Path) and value.parent == self.runs_folder:
            self.runs.add(value.name)
            return value.name
        return None


class _Unpacker(pickle.Unpickler):
    def __init__(self, packed: bytes, problems: list[bytes], runs_folder: Path) -> None:
        super().__init__(io.BytesIO(packed))
        self.problems, self.runs_folder = [*map(_problem, problems)], runs_folder

    def persistent_load(self, name: int | str) -> Any:
        return self.problems[name] if isinstance(name, int) else self.runs_folder / name


@functools.lru_cache(maxsize=4)
def _problem(packed: bytes) -> Any:
    """Kept, so that runs share its windows and its ridge solve."""
    return pickle.loads(packed)


def _train(
    packed: bytes, problems: list[bytes], needed: Folders, folder: Path | None, device: str
) -> Folders:
    """What a worker does. Those that are numbered take the GPUs in turn."""
    number, gpus = distributed.get_worker().name, torch.cuda.device_count()
    if device in ("auto", "cuda") and gpus and isinstance(number, int):
        device = f"cuda:{number % gpus}"
    store = RunStore(folder, device)
    with _ONE_AT_A_TIME:
        _write(store, needed)
        stack = _Unpacker(packed, problems, store.runs).load()
        if any(replace(run).key != run.key for run in stack):
            raise HydrolibError(
                "A worker has other code than the driver: install the same on both."
            )
        store.fits(stack)
    return _read(store, {run.key for run in stack})


def _kept(keys: list[str], folder: Path | None) -> Folders:
    """What a worker finished for an earlier driver."""
    store = RunStore(folder, "cpu")
    return _read(store, {key for key in keys if (store.runs / key).is_dir()})


def _read(store: RunStore, keys: set[str]) -> Folders:
    return {
        key: {file.name: file.read_bytes() for file in (store.runs / key).iterdir()} for key in keys
    }


def _write(store: RunStore, folders: Folders) -> None:
    for key, files in folders.items():
        target = store.runs / key
        with store.lock(key):
            if not target.exists():
                with atomic(target) as scratch:
                    scratch.mkdir()
                    for name, content in files.items():
                        (scratch / Path(name).name).write_bytes(content)
