"""Plain `nn.Module`s. A `Forecaster` maps past flows to future ones; a `SegmentModel` maps weather
to the same days' flow or temperature."""

from hydrolib.models.base import Forecaster
from hydrolib.models.boosted_trees import BoostedTrees
from hydrolib.models.climatology import Climatology
from hydrolib.models.cnn import CNN
from hydrolib.models.dynastg_former import DynaSTGFormer
from hydrolib.models.forest import RandomForest
from hydrolib.models.freshet import Freshet
from hydrolib.models.gru import GRU
from hydrolib.models.hcgcn import HCGCN
from hydrolib.models.lstm import LSTM
from hydrolib.models.median_ridge import MedianRidge
from hydrolib.models.one_gauge_former import OneGaugeFormer
from hydrolib.models.open_boundary.ctdg import CTDG
from hydrolib.models.open_boundary.fair import FAIR
from hydrolib.models.open_boundary.graph_node import GraphNODE
from hydrolib.models.open_boundary.graph_ssm import GraphSSM
from hydrolib.models.open_boundary.pde_refiner import PDERefiner
from hydrolib.models.open_boundary.physics_correct import PhysicsCorrect
from hydrolib.models.open_boundary.prsobg import PRSOBG
from hydrolib.models.open_boundary.stgnn import STGNN, NodeGRU
from hydrolib.models.open_boundary.stpgnn import STPGNN
from hydrolib.models.persistence import Persistence
from hydrolib.models.pi_dlgnr import PIDLGNR
from hydrolib.models.rgrn import RGrN
from hydrolib.models.rgrn_forecaster import RGrNForecaster
from hydrolib.models.ridge import GaugeRidge, VARRidge
from hydrolib.models.routing_ridge import RoutingRidge
from hydrolib.models.segments import ANN, LocalLSTMs, SegmentModel
from hydrolib.models.stgcn import STGCN
from hydrolib.models.tcn import TCN
from hydrolib.models.tgcn import A3TGCN, TGCN
from hydrolib.models.transformer import Transformer

__all__ = [
    "A3TGCN",
    "ANN",
    "CNN",
    "CTDG",
    "FAIR",
    "GRU",
    "HCGCN",
    "LSTM",
    "PIDLGNR",
    "PRSOBG",
    "STGCN",
    "STGNN",
    "STPGNN",
    "TCN",
    "TGCN",
    "BoostedTrees",
    "Climatology",
    "DynaSTGFormer",
    "Forecaster",
    "Freshet",
    "GaugeRidge",
    "GraphNODE",
    "GraphSSM",
    "LocalLSTMs",
    "MedianRidge",
    "NodeGRU",
    "OneGaugeFormer",
    "PDERefiner",
    "Persistence",
    "PhysicsCorrect",
    "RGrN",
    "RGrNForecaster",
    "RandomForest",
    "RoutingRidge",
    "SegmentModel",
    "Transformer",
    "VARRidge",
]
