"""The run store: a folder of finished runs, each named by its key and written in one step."""

import json
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import filelock
import safetensors.torch
import xarray as xr
from tqdm import tqdm

from hydrolib.errors import HydrolibError
from hydrolib.files import atomic, home
from hydrolib.fingerprint import to_json
from hydrolib.models.base import Forecaster
from hydrolib.training.member import Progress
from hydrolib.training.provenance import choose_device, provenance
from hydrolib.training.runs import Run, train

FORMAT = 1
#: Batch rows × gauges in one stack. A CPU gains only while the stack fits in its cache.
STACK_ROWS = {"cpu": 8192, "cuda": 2**21}


@dataclass(frozen=True)
class Fit:
    """A finished run, read from its folder when asked."""

    run: Run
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

    def forecast(self, origins: range) -> xr.DataArray:
        """Forecasts (time, lead, node) issued at `origins`, which must follow training."""
        if origins.start < self.run.problem.split.train.stop:
            raise HydrolibError("Only forecasts issued after the training period are stored.")
        stored = xr.load_dataarray(self.folder / "forecast.nc", engine="scipy")
        issued = self.run.problem.dataset["time"].values[origins]
        return self.run.problem.label(stored.sel(time=issued).values, origins)

    def model(self) -> Forecaster:
        """The trained model, on the CPU."""
        model = self.run.build()
        model.load_state_dict(safetensors.torch.load_file(self.folder / "weights.safetensors"))
        return model.eval()


class RunStore:
    """Trains the runs that it lacks. Several processes may fill one store, and share the work."""

    def __init__(self, folder: Path | str | None = None, device: str = "auto") -> None:
        self.folder, self.device = Path(folder or home()), choose_device(device)

    def __contains__(self, run: Run) -> bool:
        return self._folder(run).is_dir()

    def fits(self, runs: Iterable[Run]) -> list[Fit]:
        """The finished runs, in order."""
        runs = list(runs)
        missing = list({run.key: run for run in runs if run not in self}.values())
        # First whatever no other process is working on; then wait for the rest.
        for wait in (False, True):
            stacks = self._stacks([run for run in missing if run not in self])
            if stacks:
                for stack in tqdm(stacks, "runs", unit="stack", disable=None, leave=False):
                    self._train(stack, wait)
        return [Fit(run, self._folder(run)) for run in runs]

    def _folder(self, run: Run) -> Path:
        return self.folder / "runs" / run.key

    def _stacks(self, runs: list[Run]) -> list[list[Run]]:
        alike: dict[object, list[Run]] = {}
        for run in runs:
            batch = run.recipe.batch_size if run.recipe and run.model.stackable else 0
            alike.setdefault((run.problem, run.model, batch), []).append(run)
        stacks = []
        for group in alike.values():
            first, size = group[0], 1
            if first.recipe and first.model.stackable:
                rows = first.recipe.batch_size * first.problem.dataset.sizes["node"]
                size = max(1, STACK_ROWS[self.device.partition(":")[0]] // rows)
            stacks += [group[start : start + size] for start in range(0, len(group), size)]
        return stacks

    def _train(self, stack: list[Run], wait: bool) -> None:
        work = self.folder / "unfinished"
        work.mkdir(parents=True, exist_ok=True)
        with ExitStack() as locks:
            held = set()
            for key in sorted(run.key for run in stack):  # one order for all, so no deadlock
                with suppress(filelock.Timeout):
                    locks.enter_context(
                        filelock.FileLock(work / f"{key}.lock").acquire(blocking=wait)
                    )
                    held.add(key)
            runs = [run for run in stack if run.key in held and run not in self]
            if not runs:
                return
            checkpoints = [work / f"{run.key}.safetensors" for run in runs]
            results = train(runs, checkpoints, self.device)
            for run, checkpoint, result in zip(runs, checkpoints, results, strict=True):
                self._save(run, *result)
                checkpoint.unlink(missing_ok=True)

    def _save(
        self, run: Run, model: Forecaster, progress: Progress, forecast: xr.DataArray
    ) -> None:
        record = {"format": FORMAT, **run.description, "progress": asdict(progress)}
        weights = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
        with atomic(self._folder(run)) as folder:
            folder.mkdir()
            (folder / "run.json").write_text(to_json(record | provenance(self.device)), "utf-8")
            safetensors.torch.save_file(weights, folder / "weights.safetensors")
            forecast.astype("float32").to_netcdf(folder / "forecast.nc", engine="scipy")
