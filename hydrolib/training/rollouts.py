"""PRSOBG's protocol: pooled error in standard deviations, on a sample of the held-out windows."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
import xarray as xr
from torch import Tensor, nn

from hydrolib.data.problem import Problem
from hydrolib.data.splits import Split
from hydrolib.fingerprint import source_digest
from hydrolib.models.base import Forecaster, masked_mse
from hydrolib.models.open_boundary.rollout import Rollout
from hydrolib.training.forecasting import ForecastTask
from hydrolib.training.runs import Run

SHUFFLED_SHARE = 0.15  # of the windows, for validation and again for the test


@dataclass(frozen=True)
class Sampling:
    """At most so many windows are scored, drawn at random. Neighbours say much the same.

    `shuffled` is a leak, there to measure what it is worth. It deals the test period's overlapping
    windows out at random for training, validation and test, as PRSOBG's released code does with
    its year. Its test windows are among the first that the honest split draws.
    """

    validation: int = 256
    test: int = 2048
    shuffled: bool = False

    def origins(self, split: Split) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Those for training, validation and test, each in order."""
        train = np.array(split.train)
        validation, test = (
            np.random.default_rng(0).permutation(part) for part in (split.validation, split.test)
        )
        if self.shuffled:
            share = max(1, int(SHUFFLED_SHARE * len(test)))
            test, validation, train = np.split(test, [share, 2 * share])
        return np.sort(train), np.sort(validation[: self.validation]), np.sort(test[: self.test])


class RolloutTask(ForecastTask):
    """With `true_boundary`, a leak for controls, rollouts are fed the boundary's future values."""

    def __init__(
        self, problem: Problem, sampling: Sampling, true_boundary: bool = False, device: str = "cpu"
    ) -> None:
        self.problem, self.device, self.true_boundary = problem, device, true_boundary
        # Every window, so that a row is an origin less the first one.
        self.windows = problem.windows(range(problem.lookback - 1, problem.split.test.stop)).to(
            device
        )
        self.train, self.validation, self.test = (
            torch.from_numpy(origins) for origins in sampling.origins(problem.split)
        )
        time = problem.dataset.indexes["time"]
        angle = torch.Tensor(2 * np.pi * (time.hour + time.minute / 60).to_numpy() / 24)
        self._clock = torch.stack([angle.sin(), angle.cos()]).to(device)

    def __len__(self) -> int:
        return len(self.train)

    def batch(self, rows: Tensor) -> tuple[Tensor, ...]:
        return self.at(self.train[rows])

    def at(self, origins: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The history, targets and clock of the windows at `origins`."""
        rows, span = (
            origins - self.windows.origins.start,
            self.problem.lookback + self.problem.horizon,
        )
        clock = self._clock.unfold(1, span, 1)[:, rows.to(self.device)].permute(1, 2, 0)
        return *self.windows[rows], clock

    def loss_terms(self, model: nn.Module, *batch: Tensor) -> dict[str, Tensor]:
        assert isinstance(model, Forecaster)
        history, target, clock = batch
        return model.loss_terms(history, target, *self._given(model, target, clock))

    def validation_loss(self, model: nn.Module) -> float:
        forecast = self.sampled(model, self.validation)
        return float(masked_mse(forecast, self.at(self.validation)[1][:, : forecast.shape[1]]))

    def held_out(self, model: nn.Module) -> xr.DataArray:
        """Forecasts from the validation and test samples."""
        origins = torch.cat([self.validation, self.test]).sort().values
        values = self.problem.training.scaler.invert(self.sampled(model, origins).cpu().numpy())
        return self.problem.label(values, origins.tolist())

    @torch.no_grad()
    def sampled(self, model: nn.Module, origins: Tensor) -> Tensor:
        """Forecasts (origin, lead, node) as the model gives them."""
        pieces = map(self.at, origins.split(getattr(model, "rows_a_pass", 512)))
        return torch.cat([model(x, *self._given(model, y, clock)) for x, y, clock in pieces])

    def _given(self, model: nn.Module, target: Tensor, clock: Tensor) -> tuple[Tensor, ...]:
        return (clock, *[target] * self.true_boundary) if isinstance(model, Rollout) else ()


@dataclass(frozen=True, eq=False)
class RolloutRun(Run):
    """A run under `RolloutTask`."""

    sampling: Sampling = Sampling()
    true_boundary: bool = False

    @cached_property
    def description(self) -> dict[str, Any]:
        return super().description | {
            "sampling": asdict(self.sampling),
            "true_boundary": self.true_boundary,
            "code": source_digest(__name__, self.model.__module__),
        }

    def task(self, device: str) -> RolloutTask:
        return RolloutTask(self.problem, self.sampling, self.true_boundary, device)
