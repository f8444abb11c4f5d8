"""Ordinary layers, by whichever call a CPU computes fastest."""

from itertools import pairwise

import torch
from torch import Tensor, nn

_MINUS_ONE = torch.tensor(-1.0)


def tanh(x: Tensor) -> Tensor:
    """By way of the sigmoid, which is several times faster."""
    return torch.add(_MINUS_ONE, (x + x).sigmoid_(), alpha=2)


def _is_large(x: Tensor) -> bool:
    return x.numel() >= 2**17 and x.shape[1] >= 64 and x.is_cpu


def _as_convolution(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """A 1 × 1 convolution goes to oneDNN, which on AMD processors has twice MKL's speed."""
    image = nn.functional.conv2d(x[None, None].permute(0, 3, 1, 2), weight[..., None, None], bias)
    return image.permute(0, 2, 3, 1).view(len(x), -1)


def addmm(plus: Tensor, x: Tensor, matrix: Tensor) -> Tensor:
    """`torch.addmm`."""
    if not _is_large(x):
        return torch.addmm(plus, x, matrix)
    if plus.ndim == 1:
        return _as_convolution(x, matrix.T, plus)
    return _as_convolution(x, matrix.T, None) + plus


class Linear(nn.Linear):
    """For (row, feature) inputs."""

    def forward(self, x: Tensor) -> Tensor:
        function = _as_convolution if _is_large(x) else nn.functional.linear
        return function(x, self.weight, self.bias)


def mlp(inputs: int, width: int, outputs: int, depth: int) -> nn.Sequential:
    """`depth` linear layers with ReLUs between them."""
    layers = [Linear(*sizes) for sizes in pairwise([inputs, *[width] * (depth - 1), outputs])]
    return nn.Sequential(*[part for layer in layers for part in (nn.ReLU(), layer)][1:])
