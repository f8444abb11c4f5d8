"""Our adaptation of PhysicsCorrect (Huang and Perdikaris, 2025)."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import scipy.optimize
import scipy.sparse
import scipy.sparse.linalg
import torch
from torch import Tensor

from hydrolib.data.graphs import Edges
from hydrolib.data.problem import TrainingSet
from hydrolib.errors import HydrolibError
from hydrolib.models.open_boundary.stgnn import STGNN


class PhysicsCorrect(STGNN):
    """The backbone, each of whose steps is moved the least way onto a discrete equation.

    The correction takes no part in training. It needs an equation, and the paper does not say
    which it had. Ours is the paper's own semi-implicit form, at each interior node:
    Δy = γ Δy_before − β (D y) + c, with D the upwind difference, or on a mesh the Laplacian.
    γ, β and c are fitted to the training period by least squares.
    """

    @classmethod
    def build(
        cls,
        train: TrainingSet,
        edges: Edges | None = None,
        leads: int | None = None,
        **settings: Any,
    ) -> Self:
        model = super().build(train, edges, leads, **settings)
        model.fit_equation(train.windows.targets.double().numpy())
        return model

    def fit_equation(self, levels: np.ndarray) -> None:
        """Fit to standardised (time, node) `levels`, and factorise for the pseudoinverse."""
        self.interior = np.setdiff1d(range(self.nodes), self.domain.boundary)
        differences = self.domain.upwind(self.domain.weights(self.coupling))[self.interior]
        gradients, changes = differences @ levels[2:].T, np.diff(levels.T[self.interior])
        coefficients = np.zeros((len(self.interior), 3))
        for row, (change, gradient) in enumerate(zip(changes, gradients, strict=True)):
            table = np.column_stack([change[:-1], -gradient, np.ones(len(gradient)), change[1:]])
            table = table[np.isfinite(table).all(1)]
            stable = [-1, 0, -np.inf], [1, np.inf, np.inf]
            coefficients[row] = scipy.optimize.lsq_linear(
                table[:, :3], table[:, 3], stable, "bvls"
            ).x
        self.inertia, speed, self.drift = coefficients.T[:, :, None]
        own = scipy.sparse.eye_array(self.nodes, format="csr")[self.interior]
        self.jacobian = own + scipy.sparse.diags_array(speed[:, 0]) @ differences
        self._solve = scipy.sparse.linalg.splu((self.jacobian @ self.jacobian.T).tocsc()).solve

    def residual(self, level: np.ndarray, last: np.ndarray, before: np.ndarray) -> np.ndarray:
        """By how much (node, batch) values miss the equation at each interior node."""
        last, before = last[self.interior], before[self.interior]
        return self.jacobian @ level - last - self.inertia * (last - before) - self.drift

    def correction(self, state: Tensor) -> Callable[[int, Tensor, Tensor, list[Tensor]], Tensor]:
        if not hasattr(self, "jacobian"):
            raise HydrolibError("PhysicsCorrect has no equation: use `build` or `fit_equation`.")
        if self.training or not len(self.interior):
            return super().correction(state)

        def correct(lead: int, state: Tensor, level: Tensor, earlier: list[Tensor]) -> Tensor:
            steps = (level, earlier[-1], earlier[-2:][0])
            residual = self.residual(*(step.double().numpy(force=True) for step in steps))
            return level - torch.from_numpy(self.jacobian.T @ self._solve(residual)).to(level)

        return correct
