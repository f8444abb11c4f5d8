"""The chapter's sizes at each profile, its data sets and its margins."""

from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from hydrolib import datasets
from hydrolib.data.mesh import clusters, coarsened
from hydrolib.data.model import with_recipe
from hydrolib.data.preparation import hourly_stage
from hydrolib.datasets.original import coast
from hydrolib.simulate import random_network, simulate_river
from hydrolib.simulate.estuary import rectangular_bay, simulate_bay, simulate_chain
from hydrolib.studies.study import Basins
from hydrolib.training.member import Recipe
from hydrolib.training.rollouts import Sampling

LOOKBACK, HORIZONS = 24, (6, 16, 30)
TRAIN_FRACTION, VALIDATION_FRACTION = 0.7, 1 / 7  # 60/10/30
#: The data sets' parts in the study, in the order in which `basins` returns them.
RIVER, DAILY, TREE, BAY, CHAIN = ROLES = "river", "daily", "tree", "bay", "chain"

# What counts as no difference, in percent of RMSE. It was fixed before the first run, at about
# twice the largest change that the paper's Table VI calls robust.
RMSE_MARGIN = 5.0


@dataclass(frozen=True)
class Budget:
    """What every network gets on one data set. `learning_rate`, if given, is not tuned."""

    steps: int
    batch_size: int = 32
    seeds: tuple[int, ...] = (0, 1, 2, 3, 4)  # the first one chooses among candidates
    sampling: Sampling = Sampling(1024, 8192)
    learning_rate: float | None = None
    teacher_forcing: float = 0.0

    def recipe(self, learning_rate: float) -> Recipe:
        """The rate rises, falls, and is low for the last fifth. The best of 20 checks is kept."""
        every = max(1, self.steps // 20)
        schedule = {"warmup": every, "hold": self.steps // 5}
        return Recipe(self.steps, self.batch_size, learning_rate, 0, 1, every, 40, True, **schedule)


@dataclass(frozen=True)
class Settings:
    """The defaults are the `paper` profile: about the released backbone's 200 epochs of steps."""

    hidden: int = 128
    river: Budget = Budget(38_200)
    daily: Budget = Budget(38_200)
    tree: Budget = Budget(38_200, sampling=Sampling(256, 1024))
    bay: Budget = Budget(38_200, 4, (0, 1, 2), Sampling(32, 128), 1e-3, 0.2)
    chain: Budget = Budget(5000)
    #: Whether one model, trained on the longest horizon, is scored at all three.
    train_once: bool = False
    learning_rates: tuple[float, ...] = (1e-3, 3e-3)  # the released code's is the first
    #: The released code's weights, 1/km, give about half of this on its own river.
    coupling: float = 0.1
    other_couplings: tuple[float, ...] = (0.01, 1.0)
    alphas: tuple[float, ...] = (0.001, 0.01, 0.1, 1, 10, 100, 1000)
    skip_rate: float = 2e-3  # at the rows' own rates, a model with a skip stays at persistence
    sensitivity_steps: int = 38_200  # on the river
    extra_rounds: int = 3  # of a fifth of the steps, for a run that is still improving
    longer: int = 3  # times the steps, in the control on the budget
    original_years: tuple[int, int] = (2000, 2017)
    tree_size: tuple[int, int] = (358, 209)  # gauges and headwaters
    tree_days: int = 730
    bay_nodes: int | None = None
    bay_days: int = 90
    chain_steps: int = 6000
    timed: tuple[int, int] = (128, 32)  # Table III's width and batch

    @property
    def work(self) -> float:
        """Roughly in proportion to the time that training takes."""
        river = self.river
        windows = river.steps * river.batch_size
        return len(river.seeds) * self.hidden * windows * (1 if self.train_once else 1.7)


_QUICK = Budget(2, 4, (0, 1), Sampling(8, 40))
PROFILES = {
    "quick": Settings(
        hidden=8,
        river=_QUICK,
        daily=replace(_QUICK, seeds=(0,)),
        tree=replace(_QUICK, seeds=(0,)),
        bay=replace(_QUICK, seeds=(0,), teacher_forcing=0.2),
        chain=_QUICK,
        train_once=True,
        learning_rates=(1e-2,),
        other_couplings=(1.0,),
        alphas=(0.1, 10),
        sensitivity_steps=2,
        longer=2,
        original_years=(2017, 2017),
        tree_size=(14, 8),
        tree_days=60,
        bay_nodes=24,
        bay_days=30,
        chain_steps=800,
        timed=(8, 2),
    ),
    "cpu": Settings(
        hidden=32,
        river=Budget(1400, 16, (0, 1, 2), Sampling(256, 2048)),
        daily=Budget(800, 8, (0, 1, 2), Sampling(128, 1024)),
        tree=Budget(500, 2, (0,), Sampling(32, 256), 3e-3),
        bay=Budget(800, 2, (0,), Sampling(32, 128), 2e-3, 0.2),
        chain=Budget(1000, 16, (0, 1, 2), Sampling(128, 1024)),
        train_once=True,
        learning_rates=(6e-3, 2e-2),
        other_couplings=(1.0,),
        sensitivity_steps=800,
        longer=2,
        bay_nodes=200,
        bay_days=60,
    ),
    "paper": Settings(),
}


def basins(data: str, settings: Settings) -> Basins:
    """An hourly river, a daily one, and three simulations: a tree, a bay and a chain.

    Among the original data, the reader's own bay takes the place of the simulated one.
    """
    if data == "original":
        river, daily = datasets.load("lamah", settings.original_years), datasets.load("danube")
    elif data == "open":
        river, daily = hourly_stage(datasets.load("rhine")), datasets.load("danube")
    else:
        river = _tree(8, 3, 90, 1).assign_attrs(name="sim-hourly")
        daily = simulate_river(random_network(6), 2000, noise=0.05).assign_attrs(name="sim-daily")
    tree = _tree(*settings.tree_size, settings.tree_days, 0).assign_attrs(name="sim-tree")
    bay = whole_mesh(data)
    if "water_level" not in bay:
        bay = simulate_bay(bay, settings.bay_days, settings.bay_nodes).assign_attrs(name="sim-bay")
    else:
        chosen = owner = np.arange(bay.sizes["node"])
        if settings.bay_nodes and settings.bay_nodes < len(chosen):
            chosen, owner = clusters(bay, settings.bay_nodes)
        bay = coarsened(bay, chosen, owner).assign(cluster=("mesh_node", owner))
    chain = simulate_chain(settings.chain_steps).assign_attrs(name="sim-chain")
    return {basin.attrs["name"]: basin for basin in (river, daily, tree, bay, chain)}


def whole_mesh(data: str) -> xr.Dataset:
    """The bay before it is coarsened. Only the reader's own has water levels."""
    if data == "simulated":
        return rectangular_bay(20, 6)
    return datasets.load("coast" if data == "original" and coast.is_supplied() else "chesapeake")


def _tree(gauges: int, sources: int, days: int, seed: int) -> xr.Dataset:
    """Reaches of 10 to 34 km, which water passes in hours."""
    network = random_network(gauges, sources=sources, scale=0.2, seed=seed)
    river = simulate_river(network, days, hourly=True, noise=0.005, seed=seed)
    flows = river.drop_vars(["precipitation", "air_temperature", "runoff"])
    return with_recipe(flows, river.attrs["recipe"])
