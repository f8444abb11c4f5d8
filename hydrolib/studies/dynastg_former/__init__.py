"""The experiments of the DynaSTG-Former chapter."""

from hydrolib.studies.dynastg_former import experiments
from hydrolib.studies.dynastg_former.protocols import Protocols
from hydrolib.studies.dynastg_former.settings import PROFILES, basins
from hydrolib.studies.study import Study

STUDY = Study(
    "dynastg_former",
    PROFILES,
    basins,
    Protocols,
    parts={
        "comparison": experiments.main_basin,
        "ablation": experiments.ablation,
        "second_basin": experiments.second_basin,
    },
)
