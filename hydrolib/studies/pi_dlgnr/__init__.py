"""The experiments of the PI-DLGNR chapter."""

from hydrolib.studies.pi_dlgnr import attribution, benchmark, open_questions, sensitivity
from hydrolib.studies.pi_dlgnr.protocols import Protocols
from hydrolib.studies.pi_dlgnr.settings import PROFILES, basins
from hydrolib.studies.study import Study

STUDY = Study(
    "pi_dlgnr",
    PROFILES,
    basins,
    Protocols,
    parts={
        "original": benchmark.original,
        "passes": benchmark.twelve_passes,
        "selected": benchmark.selected,
        "converged": benchmark.converged,
        "ablation": benchmark.ablation,
        "basins": benchmark.other_basins,
        "graph": sensitivity.graph,
        "priors": sensitivity.priors,
        "attribution": attribution.shapley,
        "structure": open_questions.structure,
        "rolling": open_questions.rolling_origin,
        "lags": open_questions.lag_recovery,
    },
)
