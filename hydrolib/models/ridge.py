"""Ridge regressions from past to future flows, solved in closed form."""

import functools
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from hydrolib.data.problem import TrainingSet
from hydrolib.data.windows import Windows
from hydrolib.errors import HydrolibError
from hydrolib.models.base import Forecaster

_ROWS, _VALUES = 1024, 2**25  # the most windows, and values in them, that are in memory at once
_NONE = np.empty(0, np.intp)


class Ridge(Forecaster):
    """One regression for all gauges, or one for each, on a subclass's `features`."""

    weight: Tensor
    bias: Tensor
    #: Whether `features` has no settings, so that every penalty can use the same `sums`.
    shares_sums = False

    def __init__(self, nodes: int, lookback: int, horizon: int, groups: int, inputs: int) -> None:
        super().__init__(nodes, lookback, horizon)
        outputs = horizon * nodes // groups
        self.register_buffer("weight", torch.zeros(groups, inputs, outputs))
        self.register_buffer("bias", torch.zeros(groups, 1, outputs))

    def features(self, history: Tensor) -> Tensor:
        """The regressors, (group, batch, input)."""
        raise NotImplementedError

    def forward(self, history: Tensor) -> Tensor:
        outputs = self.features(history) @ self.weight + self.bias
        return outputs.permute(1, 2, 0).reshape(-1, self.horizon, self.nodes)

    @classmethod
    def build(cls, train: TrainingSet, alpha: float = 10.0, **settings: Any) -> Self:
        return cls(*train.shape, **settings).fit(train, alpha)

    def fit(self, train: TrainingSet, alpha: float) -> Self:
        """Set the weights to `solve`'s."""
        solution = self.solve(train, alpha)
        self.weight.copy_(solution[:, :-1])
        self.bias.copy_(solution[:, -1:])
        return self

    def solve(self, train: TrainingSet, alpha: float) -> Tensor:
        """Minimise squared error + alpha ‖weight‖², each output on the rows where it is observed.

        Returns (group, input + 1, output) in double precision, the unpenalised bias last.
        """
        if not alpha > 0:
            raise HydrolibError(f"The ridge penalty must be positive, not {alpha}.")
        groups, inputs, outputs = self.weight.shape
        kind: Any = type(self)
        gram, moment = _kept_sums(kind, train) if self.shares_sums else self.sums(train)
        penalty = torch.tensor([alpha] * inputs + [0.0], dtype=torch.float64)
        solution, windows = torch.empty_like(moment), train.windows
        absent = windows.targets.isnan().T.contiguous().numpy()
        gappy, first_targets = np.asarray(absent.any(axis=1)), np.array(windows.origins) + 1

        # Outputs that lack the same rows share a solve, with those rows taken out again.
        for group in range(groups):
            alike: dict[bytes, list[int]] = {}
            for output in range(outputs):
                lead, node = divmod(output * groups + group, self.nodes)
                rows = absent[node, first_targets + lead].nonzero()[0] if gappy[node] else _NONE
                if len(rows) == len(windows):
                    gauge = train.series["node"].values[node]
                    raise HydrolibError(f"Gauge {gauge} has no training target.")
                alike.setdefault(rows.tobytes(), []).append(output)
            for lacking, columns in alike.items():
                reduced = gram[group].clone()
                reduced.diagonal().add_(penalty)
                for some in torch.tensor(np.frombuffer(lacking, np.intp)).split(_ROWS):
                    if len(some):
                        x = _with_ones(self.features_of(group, windows, some))
                        reduced.addmm_(x.T, x, alpha=-1)
                factor = torch.linalg.cholesky(reduced)
                solution[group][:, columns] = torch.cholesky_solve(
                    moment[group][:, columns], factor
                )
        return solution

    def sums(self, train: TrainingSet) -> tuple[Tensor, Tensor]:
        """Each group's XᵀX and XᵀY over all windows, with zero for a missing target."""
        groups, inputs, outputs = self.weight.shape
        gram = torch.zeros(groups, inputs + 1, inputs + 1, dtype=torch.float64)
        moment = torch.zeros(groups, inputs + 1, outputs, dtype=torch.float64)
        a_window = self.nodes * (self.lookback + self.horizon)
        for history, target in train.windows.batches(max(1, min(_ROWS, _VALUES // a_window))):
            x = _with_ones(self.features(history))
            y = target.reshape(len(target), outputs, groups).permute(2, 0, 1).double()
            gram.baddbmm_(x.mT, x)
            moment.baddbmm_(x.mT, y.nan_to_num())
        return gram, moment

    def features_of(self, group: int, windows: Windows, rows: Tensor) -> Tensor:
        """One group's regressors in some windows."""
        return self.features(windows.history(windows.origins_of(rows)))[group]


def _with_ones(features: Tensor) -> Tensor:
    return torch.nn.functional.pad(features.double(), (0, 1), value=1.0)


@functools.lru_cache(maxsize=1)
def _kept_sums(kind: Any, train: TrainingSet) -> tuple[Tensor, Tensor]:
    return kind(*train.shape).sums(train)


class VARRidge(Ridge):
    """Every lead at every gauge from the whole history of all gauges (PI-DLGNR's Eqs. 9-10)."""

    shares_sums = True

    def __init__(self, nodes: int, lookback: int, horizon: int) -> None:
        super().__init__(nodes, lookback, horizon, groups=1, inputs=lookback * nodes)

    def features(self, history: Tensor) -> Tensor:
        return history.flatten(1)[None]


class GaugeRidge(Ridge):
    """Each gauge from its own history alone."""

    shares_sums = True

    def __init__(self, nodes: int, lookback: int, horizon: int) -> None:
        super().__init__(nodes, lookback, horizon, groups=nodes, inputs=lookback)

    def features(self, history: Tensor) -> Tensor:
        return history.permute(2, 0, 1)

    def features_of(self, group: int, windows: Windows, rows: Tensor) -> Tensor:
        return super().features_of(0, replace(windows, inputs=windows.inputs[:, group, None]), rows)
