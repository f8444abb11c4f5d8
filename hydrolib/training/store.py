"""The run store: a folder of finished runs, each named by its key and written in one step."""

import importlib
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, Self

import filelock
import safetensors.torch
import torch
import xarray as xr
from torch import nn
from tqdm import tqdm

from hydrolib.errors import HydrolibError
from hydrolib.files import atomic, home
from hydrolib.fingerprint import to_json
from hydrolib.training.member import Progress
from hydrolib.training.provenance import choose_device, provenance
from hydrolib.training.runs import Run

FORMAT = 1


class Job(Protocol):
    """What the store asks of a run; `Run` and `GuidedRun` explain each part."""

    @property
    def description(self) -> dict[str, Any]: ...

    @property
    def key(self) -> str: ...

    @property
    def needs(self) -> Sequence["Job"]: ...

    def stacking(self, device: str) -> tuple[object, int]: ...

    def build(self) -> nn.Module: ...

    @classmethod
    def train(
        cls,
        runs: Sequence[Self],
        checkpoints: Sequence[Path],
        device: str,
        trained: Callable[[Any], nn.Module],
    ) -> list[tuple[nn.Module, Progress, xr.DataArray]]: ...


@dataclass(frozen=True)
class Fit[AnyRun: Job]:
    """A finished run, read from its folder when asked."""

    run: AnyRun
    folder: Path

    @cached_property
    def record(self) -> dict[str, Any]:
        """The run's description, training history and provenance."""
        record = json.loads((self.folder / "run.json").read_text("utf-8"))
        if record["format"] > FORMAT:
            raise HydrolibError(f"{self.folder} was written by a newer hydrolib-book: upgrade.")
        return record

    @property
    def progress(self) -> Progress:
        """How training went."""
        return Progress(**self.record["progress"])

    def predictions(self) -> xr.DataArray:
        """All that the run predicted after its training period."""
        return xr.load_dataarray(self.folder / "forecast.nc", engine="scipy")

    def forecast(self: "Fit[Run]", origins: range) -> xr.DataArray:
        """Forecasts (time, lead, node) issued at `origins`, which must follow training."""
        if origins.start < self.run.problem.split.train.stop:
            raise HydrolibError("Only forecasts issued after the training period are stored.")
        issued = self.run.problem.dataset["time"].values[origins]
        return self.run.problem.label(self.predictions().sel(time=issued).values, origins)

    def model(self) -> nn.Module:
        """The trained model, on the CPU."""
        model = self.run.build()
        model.load_state_dict(safetensors.torch.load_file(self.folder / "weights.safetensors"))
        return model.eval()


class RunStore:
    """Trains the runs that it lacks. Several processes may fill one store, and share the work."""

    def __init__(self, folder: Path | str | None = None, device: str = "auto") -> None:
        self.folder, self.device = Path(folder or home()), choose_device(device)
        self.runs = self.folder / "runs"

    def __contains__(self, run: Job) -> bool:
        return self._folder(run).is_dir()

    def fits[OneRun: Job](self, runs: Iterable[OneRun]) -> list[Fit[OneRun]]:
        """The finished runs, in order. Any earlier runs that they build on are trained first."""
        runs = list(runs)
        for stage in self._stages(runs):
            self._fill(stage)
        return [Fit(run, self._folder(run)) for run in runs]

    def named_fits[Name, OneRun: Job](
        self, runs: Mapping[Name, Iterable[OneRun]]
    ) -> dict[Name, list[Fit[OneRun]]]:
        """`fits` for named groups, all at once: they share stacks, and other processes can help."""
        groups = {name: list(group) for name, group in runs.items()}
        fits = iter(self.fits(run for group in groups.values() for run in group))
        return {name: [next(fits) for _ in group] for name, group in groups.items()}

    def lock(self, key: str) -> filelock.FileLock:
        """Held by whoever is making that run."""
        return filelock.FileLock(self.folder / "unfinished" / f"{key}.lock")

    def _fill(self, runs: list[Job]) -> None:
        # First whatever no other process is working on; then wait for the rest.
        for wait in (False, True):
            missing = [run for run in runs if run not in self]
            if stacks := self._stacks(missing, self.device.partition(":")[0]):
                for stack in tqdm(stacks, "runs", unit="stack", disable=None, leave=False):
                    self._train(stack, wait)

    def _folder(self, run: Job) -> Path:
        return self.runs / run.key

    def _stages(self, runs: Sequence[Job]) -> Iterator[list[Job]]:
        """The missing runs in stages, each of which needs only those before it."""
        missing: dict[str, Job] = {}
        waiting = list(runs)
        for run in waiting:
            if run.key not in missing and run not in self:
                missing[run.key] = run
                waiting += run.needs
        while missing:
            stage = [r for r in missing.values() if all(n.key not in missing for n in r.needs)]
            yield [missing.pop(run.key) for run in stage]

    def _stacks(self, runs: list[Job], device: str) -> list[list[Job]]:
        groups: dict[tuple[object, int], list[Job]] = {}
        for run in runs:
            groups.setdefault(run.stacking(device), []).append(run)
        stacks = []
        for (_, most), group in groups.items():
            count = math.ceil(len(group) / max(1, most))
            stacks += [group[first::count] for first in range(count)]
        return stacks

    def _train(self, stack: list[Job], wait: bool) -> None:
        work = self.folder / "unfinished"
        with ExitStack() as locks:
            held = set()
            for key in sorted(run.key for run in stack):  # one order for all, so no deadlock
                with suppress(filelock.Timeout):
                    locks.enter_context(self.lock(key).acquire(blocking=wait))
                    held.add(key)
            runs = [run for run in stack if run.key in held and run not in self]
            if not runs:
                return
            checkpoints = [work / f"{run.key}.safetensors" for run in runs]
            # By default, cuDNN rounds what it multiplies to three digits.
            with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
                results = type(runs[0]).train(
                    runs, checkpoints, self.device, lambda run: Fit(run, self._folder(run)).model()
                )
            for run, checkpoint, result in zip(runs, checkpoints, results, strict=True):
                self._save(run, *result)
                checkpoint.unlink(missing_ok=True)

    def _save(self, run: Job, model: nn.Module, progress: Progress, forecast: xr.DataArray) -> None:
        record = {"format": FORMAT, **run.description, "progress": asdict(progress)}
        weights = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
        with atomic(self._folder(run)) as folder:
            folder.mkdir()
            (folder / "run.json").write_text(to_json(record | provenance(self.device)), "utf-8")
            safetensors.torch.save_file(weights, folder / "weights.safetensors")
            forecast.astype("float32").to_netcdf(folder / "forecast.nc", engine="scipy")


def open_store(
    device: str = "auto", workers: int | None = None, scheduler: str | None = None
) -> AbstractContextManager[RunStore]:
    """The store, filled by this process, by so many local `workers`, or by a `scheduler`'s."""
    if workers is None and scheduler is None:
        return nullcontext(RunStore(device=device))
    if workers is not None and scheduler is not None:
        raise HydrolibError("Give --workers or --scheduler, not both.")
    cluster = importlib.import_module("hydrolib.training.cluster")  # no part of any key
    if scheduler is not None:
        return cluster.joined_store(scheduler, device)
    return cluster.local_store(workers, device)
