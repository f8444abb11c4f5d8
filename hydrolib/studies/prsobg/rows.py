"""The rows of the paper's tables, and ours beside them, as models with their settings."""

from typing import Any

from hydrolib import models

Row = tuple[type[models.Forecaster], dict[str, Any]]

BACKBONE, GRU, GHOST, REFINED = "STGNN", "GRU", "Ghost only", "Ghost + boundary refiner"
EXPLICIT, FULL = "PRSOBG explicit", "PRSOBG convexified"
VIRTUAL = "Virtual node"


def _ghost(kind: str) -> Row:
    return models.PRSOBG, {"ghost": kind, "boundary_refiner": False, "refiner": None}


GRAPH_BASELINES: dict[str, Row] = {
    "GraphNODE": (models.GraphNODE, {}),
    "GraphSSM": (models.GraphSSM, {}),
    "CTDG": (models.CTDG, {}),
    "STPGNN": (models.STPGNN, {}),
}
PHYSICS_BASELINES: dict[str, Row] = {
    "FAIR": (models.FAIR, {}),
    "PDE-Refiner": (models.PDERefiner, {}),
    "PhysicsCorrect": (models.PhysicsCorrect, {}),
}
VARIANTS = {
    "Ghost variant 1": _ghost("implicit"),
    "Ghost variant 2": _ghost("mirror"),
    "Ghost variant 3": _ghost("learnable"),
}
ROWS: dict[str, Row] = {
    BACKBONE: (models.STGNN, {}),
    GRU: (models.NodeGRU, {}),
    GHOST: _ghost("upstream"),
    **GRAPH_BASELINES,
    **VARIANTS,
    **PHYSICS_BASELINES,
    REFINED: (models.PRSOBG, {"refiner": None}),
    EXPLICIT: (models.PRSOBG, {"refiner": "explicit"}),
    FULL: (models.PRSOBG, {}),
    VIRTUAL: _ghost("virtual"),
}
TABLE_1 = [name for name in ROWS if name not in (*VARIANTS, VIRTUAL)]
TABLE_2 = [name for name in ROWS if name not in (GHOST, VIRTUAL)]
MAIN = [BACKBONE, GRU, GHOST, REFINED, EXPLICIT, FULL]
SIMPLE = PERSISTENCE, ONE_GAUGE, VAR = "Persistence", "One-gauge ridge", "VAR-Ridge"

#: Table VI(a): the convexified refiner's starting values, all of which are 1 by default.
STARTS = {
    f"{symbol} {change:+.0%}": {name: 1 + change}
    for name, symbol in (("smoothing", "λ"), ("step", "Δt"), ("gravity", "ĝ"))
    for change in (0.2, -0.2)
}
#: Table VI(b): the proxy's width over the model's, and its depth. The first is that table's base.
PROXIES = {
    f"{times}× width, depth {depth}": (times, depth)
    for times, depth in ((1, 3), (2, 2), (3, 2), (2, 3), (3, 3))
}
