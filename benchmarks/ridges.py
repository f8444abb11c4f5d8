"""Tuning a ridge regression, against scikit-learn."""

import numpy as np
import torch
from sklearn.linear_model import Ridge

from benchmarks.case import Case
from hydrolib.data.problem import Problem
from hydrolib.models import VARRidge
from hydrolib.simulate import random_network, simulate_river
from hydrolib.studies.head_to_head.lineup import ALPHAS


def ridge(gauges: int, years: int) -> Case:
    """Every penalty of the head-to-head chapter, on a record without gaps."""
    river = simulate_river(random_network(gauges), 365 * years, noise=0.05)
    windows = Problem(river).training.windows
    x, y = (part.flatten(1).double().numpy() for part in windows[torch.arange(len(windows))])

    def ours() -> list[np.ndarray]:
        train = Problem(river).training  # a new one, so that nothing is kept from the last round
        return [VARRidge.build(train, alpha).weight[0].numpy() for alpha in ALPHAS]

    def theirs() -> list[np.ndarray]:
        return [Ridge(alpha).fit(x, y).coef_.T for alpha in ALPHAS]

    np.testing.assert_allclose(ours(), theirs(), atol=1e-5)
    size = f"{len(ALPHAS)} penalties, {gauges} gauges × {years} years"
    return "ridge", size, "scikit-learn", ours, theirs
