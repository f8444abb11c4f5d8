"""Plain `nn.Module`s. A `Forecaster` maps past flows to future ones; a `SegmentModel` maps weather
to the same days' flow or temperature."""

from typing import TYPE_CHECKING

from hydrolib import lazy

if TYPE_CHECKING:  # and for the digest of a study's code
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

_MODULES = {
    "Forecaster": "base",
    "BoostedTrees": "boosted_trees",
    "Climatology": "climatology",
    "CNN": "cnn",
    "DynaSTGFormer": "dynastg_former",
    "RandomForest": "forest",
    "Freshet": "freshet",
    "GRU": "gru",
    "HCGCN": "hcgcn",
    "LSTM": "lstm",
    "MedianRidge": "median_ridge",
    "OneGaugeFormer": "one_gauge_former",
    "CTDG": "open_boundary.ctdg",
    "FAIR": "open_boundary.fair",
    "GraphNODE": "open_boundary.graph_node",
    "GraphSSM": "open_boundary.graph_ssm",
    "PDERefiner": "open_boundary.pde_refiner",
    "PhysicsCorrect": "open_boundary.physics_correct",
    "PRSOBG": "open_boundary.prsobg",
    "STGNN": "open_boundary.stgnn",
    "NodeGRU": "open_boundary.stgnn",
    "STPGNN": "open_boundary.stpgnn",
    "Persistence": "persistence",
    "PIDLGNR": "pi_dlgnr",
    "RGrN": "rgrn",
    "RGrNForecaster": "rgrn_forecaster",
    "GaugeRidge": "ridge",
    "VARRidge": "ridge",
    "RoutingRidge": "routing_ridge",
    "ANN": "segments",
    "LocalLSTMs": "segments",
    "SegmentModel": "segments",
    "STGCN": "stgcn",
    "TCN": "tcn",
    "A3TGCN": "tgcn",
    "TGCN": "tgcn",
    "Transformer": "transformer",
}
__all__ = sorted(_MODULES)
__getattr__, __dir__ = lazy.attributes(__name__, _MODULES)
