"""Our adaptation of STPGNN (Kong, Guo and Liu, 2024)."""

from typing import Any

import numpy as np
import scipy.sparse
from torch import nn

from hydrolib.data.domain import Domain
from hydrolib.models.open_boundary.layers import Linear
from hydrolib.models.open_boundary.operators import Operator
from hydrolib.models.open_boundary.rollout import Layer
from hydrolib.models.open_boundary.stgnn import STGNN

PIVOTAL_SHARE = 0.2


class STPGNN(STGNN):
    """The best-connected fifth of the nodes get a convolution of their own, beside the backbone's:
    each gathers from its neighbours on both sides, and the result goes back to it and to them."""

    def __init__(self, domain: Domain, lookback: int, horizon: int, **settings: Any) -> None:
        super().__init__(domain, lookback, horizon, **settings)
        arcs = domain.matrix(domain.weights(self.coupling))
        around = (arcs + arcs.T + scipy.sparse.eye_array(domain.nodes)).tocsr()
        count = max(1, round(PIVOTAL_SHARE * domain.nodes))
        self.pivotal = np.lexsort((-around.sum(axis=1), -np.diff(around.indptr)))[:count]
        rows = around[self.pivotal]
        self.gather = Operator(scipy.sparse.diags_array(1 / rows.sum(axis=1)) @ rows)
        self.convolution = nn.Sequential(Linear(self.hidden, self.hidden), nn.ReLU())

    def encoder(self) -> Layer:
        ordinary = super().encoder()
        return lambda state: (
            ordinary(state) + self.gather(self.convolution(self.gather(state)), transposed=True)
        )
