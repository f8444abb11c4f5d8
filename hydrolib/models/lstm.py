"""The LSTM baseline."""

from torch import nn

from hydrolib.models.recurrent import Recurrent


class LSTM(Recurrent):
    """`Recurrent` with long short-term memory cells."""

    layer = nn.LSTM
