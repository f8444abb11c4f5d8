"""Persistence."""

from torch import Tensor

from hydrolib.models.base import Forecaster


class Persistence(Forecaster):
    """Repeats each gauge's last value."""

    def forward(self, history: Tensor) -> Tensor:
        return history[:, -1:].expand(-1, self.horizon, -1)
