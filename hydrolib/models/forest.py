"""The random forest baseline."""

from typing import Any, Self

import numpy as np
import torch
from sklearn.ensemble import RandomForestRegressor
from torch import Tensor

from hydrolib.data.problem import TrainingSet
from hydrolib.errors import HydrolibError
from hydrolib.models.base import Forecaster

AGES = (0, 1, 2, 6, 13, 29)  # steps before the issue time


class RandomForest(Forecaster):
    """One forest for every lead and gauge, from a few lags of all gauges.

    It learns from the windows whose targets are all observed.
    """

    def __init__(
        self, nodes: int, lookback: int, horizon: int, trees: int = 100, leaf: int = 2
    ) -> None:
        super().__init__(nodes, lookback, horizon)
        self.steps = [lookback - 1 - age for age in AGES if age < lookback]
        self.forest = RandomForestRegressor(
            trees,
            min_samples_leaf=leaf,
            max_features="sqrt",
            random_state=int(torch.randint(2**31, ())),
            n_jobs=torch.get_num_threads(),
        )

    @classmethod
    def build(cls, train: TrainingSet, **settings: Any) -> Self:
        model = super().build(train, **settings)
        batches = [(model._features(x), y.flatten(1).numpy()) for x, y in train.windows.batches()]
        features, targets = (np.concatenate(part) for part in zip(*batches, strict=True))
        complete = ~np.isnan(targets).any(axis=1)
        if not complete.any():
            raise HydrolibError("The random forest needs windows in which every gauge is observed.")
        model.forest.fit(features[complete], targets[complete])
        model.forest.n_jobs = 1  # threads would add the trees up in varying order
        return model

    def forward(self, history: Tensor) -> Tensor:
        forecast = torch.from_numpy(self.forest.predict(self._features(history)))
        return forecast.to(history).reshape(-1, self.horizon, self.nodes)

    def _features(self, history: Tensor) -> np.ndarray:
        return history[:, self.steps].flatten(1).cpu().numpy()
