"""Ridge regressions from past to future flows, solved in closed form."""

from typing import Any, Self

import torch
from torch import Tensor

from hydrolib.data.problem import TrainingSet
from hydrolib.errors import HydrolibError
from hydrolib.models.base import Forecaster

_ROWS = 1024  # windows whose features are in memory at once


class Ridge(Forecaster):
    """One regression for all gauges, or one for each, on a subclass's `features`."""

    weight: Tensor
    bias: Tensor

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

        def design(rows: Tensor) -> tuple[Tensor, Tensor]:
            history, target = train.windows[rows]
            x = torch.nn.functional.pad(self.features(history).double(), (0, 1), value=1.0)
            return x, target.reshape(len(rows), outputs, groups).permute(2, 0, 1).double()

        gram = torch.diag(torch.tensor([alpha] * inputs + [0.0], dtype=torch.float64))
        moment, gaps = torch.zeros(groups, inputs + 1, outputs, dtype=torch.float64), []
        for rows in torch.arange(len(train.windows)).split(_ROWS):
            x, y = design(rows)
            gram = gram + x.mT @ x
            moment += x.mT @ y.nan_to_num()
            gaps.append(y.isnan())

        # Outputs that lack the same rows share a solve, with those rows taken out again.
        for group, missing in enumerate(torch.cat(gaps, dim=1)):
            alike: dict[bytes, list[int]] = {}
            for output, pattern in enumerate(missing.T.numpy()):
                alike.setdefault(pattern.tobytes(), []).append(output)
            for columns in alike.values():
                lacking = missing[:, columns[0]].nonzero()[:, 0]
                if len(lacking) == len(missing):
                    gauge = train.series["node"].values[(columns[0] * groups + group) % self.nodes]
                    raise HydrolibError(f"Gauge {gauge} has no training target.")
                reduced = gram[group].clone()
                for rows in lacking.split(_ROWS) if len(lacking) else ():
                    x = design(rows)[0][group]
                    reduced -= x.T @ x
                factor = torch.linalg.cholesky(reduced)
                moment[group][:, columns] = torch.cholesky_solve(moment[group][:, columns], factor)
        return moment


class VARRidge(Ridge):
    """Every lead at every gauge from the whole history of all gauges (PI-DLGNR's Eqs. 9-10)."""

    def __init__(self, nodes: int, lookback: int, horizon: int) -> None:
        super().__init__(nodes, lookback, horizon, groups=1, inputs=lookback * nodes)

    def features(self, history: Tensor) -> Tensor:
        return history.flatten(1)[None]


class GaugeRidge(Ridge):
    """Each gauge from its own history alone."""

    def __init__(self, nodes: int, lookback: int, horizon: int) -> None:
        super().__init__(nodes, lookback, horizon, groups=nodes, inputs=lookback)

    def features(self, history: Tensor) -> Tensor:
        return history.permute(2, 0, 1)
