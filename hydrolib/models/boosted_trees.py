"""The gradient-boosted trees baseline."""

from typing import Any, Self

import numpy as np
import torch
from sklearn.ensemble import HistGradientBoostingRegressor
from torch import Tensor

from hydrolib.data.problem import TrainingSet
from hydrolib.models.base import Forecaster
from hydrolib.models.changes import Changes

LEADERS, RECENT = 3, 3  # other gauges that a gauge reads, and their latest changes
BINS = 255


class BoostedTrees(Forecaster):
    """One ensemble for all gauges and leads, on Freshet's features and with its loss.

    It knows no edges. Each gauge reads the `LEADERS` whose last change best foretold its next
    ones in training. The fitted trees are kept as tensors, so they are saved like any weights.
    """

    reads_time = True
    leaders: Tensor
    feature: Tensor
    threshold: Tensor
    leaf: Tensor

    def __init__(self, changes: Changes, trees: int = 100, depth: int = 6) -> None:
        usual = changes.climatology
        super().__init__(usual.nodes, usual.lookback, usual.horizon)
        self.changes, self.depth = changes, depth
        self.rows_a_pass = max(1, 2**15 // (self.nodes * self.horizon))
        # Complete binary trees: the children of place p are 2p and 2p + 1, and the root is 1.
        self.register_buffer("feature", torch.zeros(trees, 2**depth, dtype=torch.int32))
        self.register_buffer("threshold", torch.zeros(trees, 2**depth))
        self.register_buffer("leaf", torch.zeros(trees, 2 ** (depth + 1)))
        others = min(LEADERS, self.nodes - 1)
        self.register_buffer("leaders", torch.zeros(self.nodes, others, dtype=torch.long))

    @classmethod
    def build(
        cls, train: TrainingSet, rate: float = 0.1, examples: int = 200_000, **settings: Any
    ) -> Self:
        """`examples` are drawn from the training windows, gauges and leads."""
        model = cls(Changes(train), **settings)
        rows, wanted, weight = model.examples(train, examples)
        booster = HistGradientBoostingRegressor(
            loss="absolute_error",
            learning_rate=rate,
            max_iter=len(model.leaf),
            max_depth=model.depth,
            max_leaf_nodes=None,
            min_samples_leaf=100,
            max_features=0.5,
            early_stopping=False,
            random_state=int(torch.randint(2**31, ())),
        )
        return model.learn(booster, rows, wanted, weight)

    def examples(self, train: TrainingSet, count: int) -> tuple[np.ndarray, ...]:
        """Rows of features, the scaled changes to learn, and their weights. Sets the leaders."""
        changes, windows = self.changes, train.windows
        some = torch.randperm(len(windows))[: max(512, count // self.nodes)]
        history, target = windows[some]
        features, last, scale = changes(history, train.days[windows.origins_of(some)])
        wanted = (changes.bend(target).permute(2, 0, 1) - last) / scale
        coming = wanted.clamp(-3, 3).nanmean(-1).nan_to_num()
        foretold = torch.cat([coming, features[..., 0]]).corrcoef()[: self.nodes, self.nodes :]
        ranked = foretold.nan_to_num().fill_diagonal_(-torch.inf).argsort(descending=True)
        self.leaders.copy_(ranked[:, : self.leaders.shape[1]])
        observed = (~wanted.isnan()).nonzero()
        node, row, lead = observed[torch.randperm(len(observed))[:count]].T
        weight = (scale * changes.worth(last).sqrt())[node, row, lead]
        rows = torch.cat([self._described(features)[node, row], lead[:, None]], 1)
        return rows.numpy(), wanted[node, row, lead].numpy(), (weight / weight.mean()).numpy()

    def learn(
        self,
        booster: HistGradientBoostingRegressor,
        rows: np.ndarray,
        wanted: np.ndarray,
        weight: np.ndarray,
    ) -> Self:
        """Fit an ensemble and copy it. Its trees are private to scikit-learn, so a test checks."""
        binned, tops = _binned(rows, weight)
        booster.fit(binned, wanted, weight)
        for tree, (predictor,) in enumerate(booster._predictors):
            start = booster._baseline_prediction.item() / len(self.leaf)
            waiting = [(0, 1, 0)]
            for index, place, depth in waiting:
                node, below = predictor.nodes[index], self.depth - depth
                if node["is_leaf"]:
                    self.leaf[tree, place << below : (place + 1) << below] = node["value"] + start
                    continue
                feature, split = int(node["feature_idx"]), node["num_threshold"]
                split = tops[feature][int(split)] if feature in tops else split
                self.feature[tree, place] = feature
                self.threshold[tree, place] = _rounded_down(split)
                waiting += [
                    (node[side], 2 * place + i, depth + 1)
                    for i, side in enumerate(("left", "right"))
                ]
        return self

    def predict(self, rows: Tensor) -> Tensor:
        """The ensemble's value for each (row, feature)."""
        first = torch.arange(len(rows), dtype=torch.int32, device=rows.device) * rows.shape[1]
        flat, total = rows.flatten(), rows.new_zeros(len(rows))
        for feature, threshold, leaf in zip(self.feature, self.threshold, self.leaf, strict=True):
            place = torch.ones_like(first)
            for _ in range(self.depth):
                value = flat.index_select(0, feature.index_select(0, place).add_(first))
                place = (value > threshold.index_select(0, place)).int().add_(place, alpha=2)
            total += leaf.index_select(0, place)
        return total

    def forward(self, history: Tensor, days: Tensor) -> Tensor:
        features, last, scale = self.changes(history, days)
        described = self._described(features)[:, :, None].expand(-1, -1, self.horizon, -1)
        leads = torch.arange(self.horizon).to(scale).expand_as(scale)[..., None]
        change = self.predict(torch.cat([described, leads], -1).flatten(0, 2)).view_as(scale)
        return self.changes.standardised(last + scale * change, history)

    def _described(self, features: Tensor) -> Tensor:
        """Adds the leaders' changes, the basin's, and the gauge's usual size and pace."""
        recent, changes = features[..., :RECENT], self.changes
        usual = torch.cat([changes.worth(changes.centre), changes.usual[..., :1]], -1)
        parts = [
            features,
            recent[self.leaders].transpose(1, 2).flatten(2),
            recent.mean(0).expand_as(recent),
            usual.expand(-1, features.shape[1], -1),
        ]
        return torch.cat(parts, -1)


def _binned(rows: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """Each continuous feature as the number of its bin, and each bin's highest value.

    These are scikit-learn's own weighted bins, which take it longer to find than all the trees.
    """
    binned, tops, shares = rows.copy(), {}, np.arange(1, BINS) / BINS
    for feature, values in enumerate(rows.T):
        if len(np.unique(values)) > BINS:
            found = np.quantile(values, shares, weights=weight.astype(float), method="inverted_cdf")
            tops[feature] = np.unique(found)
            binned[:, feature] = tops[feature].searchsorted(values)
    return binned, tops


def _rounded_down(value: float) -> float:
    """The highest single-precision number not above `value`: it splits features as that does."""
    single = np.float32(value)
    return float(single if single <= value else np.nextafter(single, np.float32(-np.inf)))
