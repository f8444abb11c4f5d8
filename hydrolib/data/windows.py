"""Input and target windows as views of one array: only a batch is ever copied."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor


def fill_gaps(z: np.ndarray) -> np.ndarray:
    """Carry the last value over each gap, so that no input looks past its own time.

    Before a gauge's first value, the standardised series is 0: its training mean.
    """
    return pd.DataFrame(z).ffill().fillna(0).to_numpy()


@dataclass(frozen=True)
class Windows:
    """The windows at `origins` of standardised (time, node) series.

    `inputs` has its gaps filled; `targets` keeps them as NaN, so filled values are never scored.
    """

    inputs: Tensor
    targets: Tensor
    origins: range
    lookback: int
    horizon: int

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """History (batch, lookback, node) and targets (batch, horizon, node) of some windows."""
        origins = self.origins_of(rows)
        future = self.targets.unfold(0, self.horizon, 1).mT
        return self.history(origins), future.index_select(0, origins + 1)

    def history(self, origins: Tensor) -> Tensor:
        """The inputs (batch, lookback, node) that end at any positions in the series."""
        steps = origins[:, None] + torch.arange(1 - self.lookback, 1, device=origins.device)
        return self.inputs[steps]

    def origins_of(self, rows: Tensor) -> Tensor:
        """The position in the series of some windows' last input step."""
        return rows.to(self.inputs.device) * self.origins.step + self.origins.start

    def batches(self, size: int = 512) -> Iterator[tuple[Tensor, Tensor]]:
        """Every window, in order."""
        return (self[rows] for rows in torch.arange(len(self)).split(size))

    def to(self, device: str) -> Self:
        """The same windows, held on `device`."""
        return replace(self, inputs=self.inputs.to(device), targets=self.targets.to(device))
