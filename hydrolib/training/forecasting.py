"""A forecasting problem as a task for the fit loop."""

from functools import cached_property

import numpy as np
import torch
import xarray as xr
from torch import Tensor, nn

from hydrolib import metrics
from hydrolib.data.moments import RunningMoments
from hydrolib.data.problem import Problem
from hydrolib.data.windows import Windows
from hydrolib.models.base import Forecaster


class ForecastTask:
    """Holds a problem's series on a device. Validation loss is 1 - NSE over gauges and leads."""

    def __init__(self, problem: Problem, device: str = "cpu") -> None:
        self.problem, self.device = problem, device
        self._train = problem.training.windows.to(device)
        self._validation = None
        if origins := problem.split.validation:
            self._validation = problem.windows(origins).to(device), problem.observed(origins)

    def __len__(self) -> int:
        return len(self._train)

    def batch(self, rows: Tensor) -> tuple[Tensor, ...]:
        return *self._train[rows], self._train.origins_of(rows)

    def loss_terms(self, model: nn.Module, *batch: Tensor) -> dict[str, Tensor]:
        assert isinstance(model, Forecaster)
        history, target, origins = batch
        return model.loss_terms(history, target, *self._record(model, origins))

    def validation_loss(self, model: nn.Module) -> float | None:
        if self._validation is None:
            return None
        windows, obs = self._validation
        sim = obs.copy(data=self._predict(model, windows))
        return 1 - float(np.nanmean(metrics.nse(obs=obs, sim=sim).values))

    def forecast(self, model: nn.Module, origins: range) -> xr.DataArray:
        """Forecasts (time, lead, node) in the series' own units."""
        windows = self.problem.windows(origins).to(self.device)
        return self.problem.label(self._predict(model, windows), origins)

    def held_out(self, model: nn.Module) -> xr.DataArray:
        """The forecasts to store: one from every origin after training."""
        split = self.problem.split
        return self.forecast(model, range(split.train.stop, split.test.stop))

    @torch.no_grad()
    def _predict(self, model: nn.Module, windows: Windows) -> np.ndarray:
        z = torch.cat(
            [
                model(windows[rows][0], *self._record(model, windows.origins_of(rows)))
                for rows in torch.arange(len(windows)).split(getattr(model, "rows_a_pass", 512))
            ]
        )
        return self.problem.training.scaler.invert(z.cpu().numpy())

    def _record(self, model: nn.Module, origins: Tensor) -> tuple[Tensor, ...]:
        return (self._moments[origins],) if getattr(model, "reads_record", False) else ()

    @cached_property
    def _moments(self) -> RunningMoments:
        return RunningMoments(self.problem.windows(self.problem.split.test).inputs.to(self.device))
