"""The GRU baseline."""

from torch import nn

from hydrolib.models.recurrent import Recurrent


class GRU(Recurrent):
    """`Recurrent` with gated recurrent units."""

    layer = nn.GRU
