"""Forecasting models: plain `nn.Module`s from (batch, lookback, node) to (batch, horizon, node)."""

from hydrolib.models.base import Forecaster
from hydrolib.models.cnn import CNN
from hydrolib.models.forest import RandomForest
from hydrolib.models.gru import GRU
from hydrolib.models.hcgcn import HCGCN
from hydrolib.models.lstm import LSTM
from hydrolib.models.persistence import Persistence
from hydrolib.models.pi_dlgnr import PIDLGNR
from hydrolib.models.ridge import GaugeRidge, VARRidge
from hydrolib.models.routing_ridge import RoutingRidge
from hydrolib.models.stgcn import STGCN
from hydrolib.models.tcn import TCN
from hydrolib.models.transformer import Transformer

__all__ = [
    "CNN",
    "GRU",
    "HCGCN",
    "LSTM",
    "PIDLGNR",
    "STGCN",
    "TCN",
    "Forecaster",
    "GaugeRidge",
    "Persistence",
    "RandomForest",
    "RoutingRidge",
    "Transformer",
    "VARRidge",
]
