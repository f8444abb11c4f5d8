"""The experiments of the PRSOBG chapter."""

from hydrolib.studies.prsobg import cost, experiments, probe
from hydrolib.studies.prsobg.protocols import Protocols
from hydrolib.studies.prsobg.settings import PROFILES, basins
from hydrolib.studies.study import Study

STUDY = Study(
    "prsobg",
    PROFILES,
    basins,
    Protocols,
    parts={
        "river": experiments.river,
        "sensitivity": experiments.sensitivity,
        "controls": experiments.controls,
        "longer": experiments.longer,
        "daily": experiments.daily,
        "tree": experiments.tree,
        "bay": experiments.bay,
        "chain": probe.chain,
        "cost": cost.cost,
    },
)
