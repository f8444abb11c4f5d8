"""A forecasting problem as a task for the fit loop."""

import numpy as np
import torch
import xarray as xr
from torch import Tensor, nn

from hydrolib import metrics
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
        return self._train[rows]

    def loss_terms(self, model: nn.Module, *batch: Tensor) -> dict[str, Tensor]:
        assert isinstance(model, Forecaster)
        return model.loss_terms(*batch)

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

    @torch.no_grad()
    def _predict(self, model: nn.Module, windows: Windows) -> np.ndarray:
        z = torch.cat([model(history) for history, _ in windows.batches()])
        return self.problem.training.scaler.invert(z.cpu().numpy())
