"""A forecasting problem as a task for the fit loop."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
import xarray as xr
from torch import Tensor, nn

from hydrolib import metrics
from hydrolib.data.moments import RunningMoments
from hydrolib.data.problem import Problem, days_of
from hydrolib.data.windows import Windows
from hydrolib.models.base import Forecaster


class ForecastTask:
    """Holds a problem's series on a device. Validation loss is 1 - NSE over gauges and leads."""

    def __init__(self, problem: Problem, device: str = "cpu") -> None:
        self.problem, self.device = problem, device
        self._train = problem.training.windows.to(device)

    def __len__(self) -> int:
        return len(self._train)

    def batch(self, rows: Tensor) -> tuple[Tensor, ...]:
        return *self._train[rows], self._train.origins_of(rows)

    def loss_terms(self, model: nn.Module, *batch: Tensor) -> dict[str, Tensor]:
        assert isinstance(model, Forecaster)
        history, target, origins = batch
        return model.loss_terms(history, target, *self._known(model, origins))

    def checked_origins(self) -> range:
        """Those on which the validation loss is taken."""
        return self.problem.split.validation

    def criterion(self, obs: xr.DataArray, sim: xr.DataArray) -> float:
        """The validation loss of some forecasts."""
        return 1 - float(np.nanmean(metrics.nse(obs=obs, sim=sim).values))

    def validation_loss(self, model: nn.Module) -> float | None:
        if not (origins := self.checked_origins()):
            return None
        return self.criterion(self.problem.observed(origins), self.forecast(model, origins))

    def forecast(self, model: nn.Module, origins: range) -> xr.DataArray:
        """Forecasts (time, lead, node) in the series' own units."""
        z = self.standardised(model, origins)
        return self.problem.label(self.problem.training.scaler.invert(z), origins)

    def held_out(self, model: nn.Module) -> xr.DataArray:
        """The forecasts to store: one from every origin after training."""
        split = self.problem.split
        return self.forecast(model, range(split.train.stop, split.test.stop))

    @torch.no_grad()
    def standardised(
        self, model: nn.Module, origins: range, method: Callable[..., Tensor] | None = None
    ) -> np.ndarray:
        """What the model, or another `method` of it, gives at each origin."""
        pieces = torch.tensor(origins, device=self.device).split(getattr(model, "rows_a_pass", 512))
        outputs = (
            (method or model)(self._record.history(some), *self._known(model, some))
            for some in pieces
        )
        return torch.cat([output.cpu() for output in outputs]).numpy()

    def _known(self, model: nn.Module, origins: Tensor) -> tuple[Tensor, ...]:
        if getattr(model, "reads_record", False):
            return (self._moments[origins],)
        return (self._days[origins],) if getattr(model, "reads_time", False) else ()

    @cached_property
    def _record(self) -> Windows:
        return self.problem.windows(self.problem.split.test).to(self.device)

    @cached_property
    def _moments(self) -> RunningMoments:
        return RunningMoments(self._record.inputs)

    @cached_property
    def _days(self) -> Tensor:
        return days_of(self.problem.dataset["time"]).to(self.device)
