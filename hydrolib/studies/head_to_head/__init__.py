"""The experiments of the head-to-head chapter."""

from hydrolib.studies.head_to_head import experiments
from hydrolib.studies.head_to_head.settings import PROFILES, basins
from hydrolib.studies.study import Study

STUDY = Study(
    "head_to_head",
    PROFILES,
    basins,
    experiments.Contests,
    parts={
        "benchmark": experiments.benchmark,
        "graphs": experiments.graphs,
        "ingredients": experiments.ingredients,
        "fresh": experiments.fresh,
        "intervals": experiments.intervals,
    },
)
