"""The chapter's sizes at each profile, its data sets, and its margins."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from hydrolib import datasets
from hydrolib.simulate import random_network, simulate_river
from hydrolib.studies.study import Basins
from hydrolib.training.member import Recipe

LEADS = (1, 3, 7)
NEURAL = ("CNN", "LSTM", "GRU", "TCN", "Transformer", "ST-GCN", "HCGCN", "PI-DLGNR")

# What counts as no difference. Both were fixed before the first run.
NSE_MARGIN = 0.001  # the last digit that the paper reports
MAE_MARGIN = 0.5  # percent; under the smallest gain that the paper claims


@dataclass(frozen=True)
class Settings:
    """The defaults are the `paper` profile. Budgets are gradient steps, not epochs.

    The paper's epoch is 11 steps in its original protocol and 10 with a validation period, so
    matching steps gives every record, long or short, the paper's amount of training.
    """

    seeds: tuple[int, ...] = (42, 17, 73)  # the first one chooses among candidates
    hidden: Mapping[str, int] = field(default_factory=lambda: dict.fromkeys(NEURAL, 64))
    trees: int = 300
    # The paper's protocols.
    twelve_epochs: Recipe = Recipe(132, check_every=11)
    eight_epochs: Recipe = Recipe(88, check_every=11)
    selected: Recipe = Recipe(400, check_every=10, patience=6)
    # Ours: the original settings until validation levels off, and the same for the controls.
    converged: Recipe = Recipe(20_000, check_every=20, patience=15)
    controls: Recipe = Recipe(20_000, batch_size=256, check_every=50, patience=10)
    # The four candidates of each trainable model.
    learning_rates: tuple[float, ...] = (2.5e-4, 8e-4, 2.5e-3, 8e-3)
    alphas: tuple[float, ...] = (0.3, 3.0, 30.0, 300.0)
    leaves: tuple[int, ...] = (1, 2, 5, 10)
    replicates: int = 5000
    rewirings: int = 20
    shapley_samples: int = 32  # background windows for each origin, and as many permutations
    original_years: tuple[int, int] = (1981, 2024)
    simulated_years: int = 44
    simulated_gauges: int = 25

    @property
    def work(self) -> float:
        """Roughly in proportion to the time that training takes."""
        return (
            len(self.seeds) * self.hidden["PI-DLGNR"] * self.converged.steps**0.5
        )  # most stop early


PROFILES = {
    "quick": Settings(
        seeds=(42, 17),
        hidden=dict.fromkeys(NEURAL, 8),
        trees=5,
        twelve_epochs=Recipe(12, 64, check_every=6),
        eight_epochs=Recipe(8, 64, check_every=4),
        selected=Recipe(12, 64, check_every=4, patience=2),
        converged=Recipe(24, 64, check_every=8, patience=2),
        controls=Recipe(8, 64, check_every=4, patience=2),
        learning_rates=(8e-4, 8e-3),
        alphas=(3.0, 30.0),
        leaves=(2, 10),
        replicates=200,
        rewirings=2,
        shapley_samples=2,
        original_years=(2015, 2021),
        simulated_years=7,
        simulated_gauges=6,
    ),
    "cpu": Settings(
        hidden=dict.fromkeys(NEURAL, 32) | {"LSTM": 64, "GRU": 64, "TCN": 64, "ST-GCN": 16},
        trees=100,
        converged=replace(Settings.converged, steps=4000),
        controls=replace(Settings.controls, steps=6000),
        shapley_samples=16,
        simulated_years=20,
        simulated_gauges=15,
    ),
    "paper": Settings(),
}


def basins(data: str, settings: Settings) -> Basins:
    """The main basin, then the two on which the paper's replication is repeated."""
    if data == "original":
        names = "glofas_yangtze", "glofas_pearl", "glofas_yellow"
        return {name: datasets.load(name, settings.original_years) for name in names}
    if data == "open":
        return {name: datasets.load(name) for name in ("yellow", "danube", "niger")}
    rivers = {"sim-chain": (0.0, 0.05), "sim-tree": (0.4, 0.05), "sim-smooth": (0.0, 0.0)}
    return {
        name: simulate_river(
            random_network(settings.simulated_gauges, branching=branching, seed=seed),
            365 * settings.simulated_years,
            noise=noise,
            seed=seed,
        ).assign_attrs(name=name)
        for seed, (name, (branching, noise)) in enumerate(rivers.items())
    }
