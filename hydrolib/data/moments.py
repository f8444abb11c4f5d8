"""Sums of products between gauges, from which correlations at any time follow."""

import math

import torch
from torch import Tensor

MOST_STORED = 2**26  # values: half a gigabyte


def moments(series: Tensor) -> Tensor:
    """Σ u uᵀ over time with u = (the gauges, 1), from (..., time, node), in double precision.

    The last row holds each gauge's sum, and then the count.
    """
    extended = torch.nn.functional.pad(series.double(), (0, 1), value=1.0)
    return extended.mT @ extended


class RunningMoments:
    """`moments` of a (time, node) series from its first step through any origin.

    One pass stores them every 32 steps, or less often if that would pass `MOST_STORED`. An origin
    adds the steps since, so no time × node × node array is ever made.
    """

    def __init__(self, series: Tensor) -> None:
        length, nodes = series.shape
        self.stride = max(32, math.ceil(length * (nodes + 1) ** 2 / MOST_STORED))
        extended = torch.nn.functional.pad(series.double(), (0, 1), value=1.0)
        padded = torch.nn.functional.pad(extended, (0, 0, self.stride, -length % self.stride))
        # The first block is all zero, so that running totals stop short of each real block.
        self._blocks = padded.unflatten(0, (-1, self.stride))
        self._before = (self._blocks.mT @ self._blocks).cumsum_(0)

    def __getitem__(self, origins: Tensor) -> Tensor:
        block, step = origins // self.stride, origins % self.stride
        known = torch.arange(self.stride, device=origins.device) <= step[:, None]
        since = self._blocks[block + 1] * known[..., None]
        return torch.baddbmm(self._before[block], since.mT, since)
