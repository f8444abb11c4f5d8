"""A fixed number of preconditioned conjugate-gradient steps, as a differentiable layer."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

Times = Callable[[Tensor], Tensor]
FLOOR = 1e-6  # the ε of the preconditioner


class PCG(nn.Module):
    """The preconditioner is a learned positive number for each node, starting at `diagonal`.

    Every column is a system of its own, with its own step lengths, so that no window of a batch
    affects another.
    """

    def __init__(self, diagonal: np.ndarray, iterations: int) -> None:
        super().__init__()
        self.iterations = iterations
        self.log_diagonal = nn.Parameter(torch.Tensor(np.log(diagonal))[:, None])

    def forward(self) -> Callable[[Times, Tensor, Tensor], Tensor]:
        """The solver. It takes K as a function, then y − K x and x at the start, (node, column)."""
        inverse = 1 / (self.log_diagonal.exp() + FLOOR)
        tiny = torch.finfo(inverse.dtype).eps ** 2  # a solved column has 0 / 0 for its step

        def solve(times: Times, residual: Tensor, x: Tensor) -> Tensor:
            direction = inverse * residual
            size = (residual * direction).sum(0)
            for left in reversed(range(self.iterations)):
                change = times(direction)
                step = size / ((direction * change).sum(0) + tiny)
                x = torch.addcmul(x, step, direction)
                if left:
                    residual = torch.addcmul(residual, step, change, value=-1)
                    scaled, before = inverse * residual, size
                    size = (residual * scaled).sum(0)
                    direction = torch.addcmul(scaled, size / (before + tiny), direction)
            return x

        return solve
