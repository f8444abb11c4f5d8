"""The chapter's sizes at each profile, its names, its data sets and its margins."""

from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from hydrolib import datasets
from hydrolib.data.model import edges_of
from hydrolib.data.preparation import aggregated, screened
from hydrolib.simulate import random_network, simulate_river
from hydrolib.studies.study import Basins
from hydrolib.training.member import Recipe

FULL = "DynaSTG-Former"
BASELINES = ("LSTM", "GRU", "Transformer", "TGCN", "A3T-GCN")
SIMPLE = ("Persistence", "VAR-Ridge", "One-gauge ridge")
LOOKBACK, STEPS, ABLATION_STEP = 20, (1, 3, 6), 3
#: Of each basin, before its test period. The Rhine's last fifth is all drought.
TRAIN_FRACTIONS, VALIDATION_FRACTION = (0.8, 0.7), 0.15
RATED_SHARE = TRAIN_FRACTIONS[1] * (1 - VALIDATION_FRACTION) - 0.01  # ends before validation

# What counts as no difference. Both were fixed before the first run.
KGE_MARGIN = 0.016  # the paper's own gain from the LTPE branch
RMSE_MARGIN = 2.0  # percent; under half the smallest gain that it claims for a graph


@dataclass(frozen=True)
class Settings:
    """The defaults are the `paper` profile. The paper's own widths are in its supplement."""

    seeds: tuple[int, ...] = (0, 1, 2, 3, 4)  # the first one chooses among candidates
    ablation_seeds: tuple[int, ...] = (0, 1, 2, 3, 4)  # on the main basin
    hidden: int = 64
    recipe: Recipe = Recipe(40_000, 64, weight_decay=0, check_every=60, patience=30)
    learning_rates: tuple[float, ...] = (1e-4, 3e-4, 1e-3, 3e-3)  # the paper's is the first
    alphas: tuple[float, ...] = (0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000)
    thresholds: tuple[float, ...] = (0.5, 1.0)
    original_years: tuple[int, int] = (2010, 2024)
    simulated_years: int = 15
    simulated_gauges: int = 45

    @property
    def work(self) -> float:
        """Roughly in proportion to the time that training takes."""
        return len(self.seeds) * self.hidden * self.recipe.steps**0.5  # most stop early


PROFILES = {
    "quick": Settings(
        seeds=(0, 1),
        ablation_seeds=(0, 1),
        thresholds=(0.5,),
        hidden=8,
        recipe=Recipe(8, 32, weight_decay=0, check_every=4, patience=2),
        learning_rates=(1e-2, 3e-2),
        alphas=(3.0, 30.0),
        original_years=(2023, 2024),
        simulated_years=5,
        simulated_gauges=10,
    ),
    "cpu": Settings(
        seeds=(0, 1, 2),
        hidden=32,
        recipe=replace(Settings.recipe, steps=6000, patience=10),
        learning_rates=(3e-4, 1e-3, 3e-3, 1e-2),
    ),
    "paper": Settings(),
}


def basins(data: str, settings: Settings) -> Basins:
    """The main basin, which is daily unless it is the original, then one aggregated to the paper's
    12 hours. Both pass its screening."""
    if data == "simulated":
        main, fine = _simulated(settings)
    elif data == "open":
        main, fine = map(datasets.load, ("delaware", "rhine"))
    else:
        main = datasets.load("usgs_delaware", settings.original_years)
        main, fine = aggregated(main, "12h", RATED_SHARE), datasets.load("rhine")
    # The original was screened on its raw values, before they were aggregated.
    main = main if data == "original" else screened(main)
    prepared = main, aggregated(screened(fine), "12h", RATED_SHARE)
    return {basin.attrs["name"]: basin for basin in prepared}


def _simulated(settings: Settings) -> tuple[xr.Dataset, xr.Dataset]:
    network = random_network(settings.simulated_gauges, branching=0.5)
    daily = simulate_river(network, 365 * settings.simulated_years + 5, noise=0.05)
    nodes = np.arange(settings.simulated_gauges)
    fed = np.isin(nodes, [target for _, target in edges_of(daily)])
    daily = daily.assign_coords(
        main_stem=("node", 1 * fed), above_reservoir=("node", 1 * (nodes < 2))
    )
    fine = simulate_river(
        random_network(4, seed=1), 73 * settings.simulated_years, hourly=True, seed=1
    )
    fine["water_level"] = 0.3 * fine["discharge"] ** 0.4
    fine["discharge"][500:560, 1] = np.nan
    return daily.assign_attrs(name="sim-daily"), fine.assign_attrs(name="sim-12h")
