"""The experiments of the PGRGrN chapter."""

from hydrolib.studies.pgrgrn import experiments
from hydrolib.studies.pgrgrn.basins import basins
from hydrolib.studies.pgrgrn.protocols import Protocols
from hydrolib.studies.pgrgrn.settings import PROFILES
from hydrolib.studies.study import Study

STUDY = Study(
    "pgrgrn",
    PROFILES,
    basins,
    Protocols,
    parts={
        "tuning": experiments.tuning,
        "sparse": experiments.sparse_labels,
        "simple": experiments.simple_models,
        "transfer": experiments.generalisation,
        "variants": experiments.variants,
        "effort": experiments.equal_effort,
    },
)
