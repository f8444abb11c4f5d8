"""The chapter's sizes at each profile, its data sets, and the targets for our own forecaster."""

from dataclasses import dataclass

from hydrolib import datasets
from hydrolib.data.model import with_recipe
from hydrolib.data.preparation import aggregated, hourly_stage
from hydrolib.simulate import random_network, simulate_river
from hydrolib.studies.head_to_head.lineup import Effort
from hydrolib.studies.study import Basins

# Set before Freshet was designed: percent of VAR-Ridge's MAE saved, and percent covered.
MEAN_GAIN, LEAST_GAIN, COVERAGE_LIMITS = 10.0, 5.0, (87.0, 93.0)
#: Records that no other chapter uses, and that were first scored once Freshet's design was fixed.
FRESH = ("delaware_early", "juniata_early", "sim-fresh")


@dataclass(frozen=True)
class Settings:
    """The defaults are the `paper` profile. Without `graph_basins`, all get the graph controls."""

    effort: Effort = Effort((0, 1, 2, 3, 4), 128, 20, 4, trees=500, examples=2_000_000)
    graph_basins: tuple[str, ...] = ()
    original_years: int = 44  # the last so many of each record
    simulated_years: int = 20
    simulated_gauges: int = 15

    @property
    def work(self) -> float:
        """Roughly in proportion to the time that training takes."""
        return self.effort.work


PROFILES = {
    "quick": Settings(
        Effort((0, 1), 4, 0.001, alphas=(1, 100), trees=2, examples=2000),
        ("danube", "glofas_yangtze", "sim-tree"),
        original_years=1,
        simulated_years=2,
        simulated_gauges=5,
    ),
    "cpu": Settings(Effort(), ("danube", "rhine", "glofas_yangtze", "lamah")),
    "paper": Settings(),
}


def basins(data: str, settings: Settings) -> Basins:
    """The daily basins, the hourly one, and the `FRESH` records, which are never the original."""
    if data == "simulated":
        found = _simulated(settings)
    else:
        found = (_open() if data == "open" else _original(settings.original_years)) | {
            "delaware_early": datasets.load("delaware_early"),
            "juniata_early": datasets.load("juniata").sel(time=slice("1965-12-31")),
        }
    return {name: basin.assign_attrs(name=name) for name, basin in found.items()}


def _open() -> Basins:
    daily = {name: datasets.load(name) for name in ("yellow", "danube", "niger", "delaware")}
    return daily | {"rhine": hourly_stage(datasets.load("rhine"))}


def _original(years: int) -> Basins:
    """The forecasting papers' own rivers."""
    found = {}
    for name in ("glofas_yangtze", "glofas_pearl", "glofas_yellow", "usgs_delaware", "lamah"):
        first, last = datasets.ORIGINALS[name].years or (0, 0)
        if name.startswith("glofas") and years <= last - first:
            last = 2021  # a short span must lie within Open-Meteo's
        found[name] = datasets.load(name, (max(first, last + 1 - years), last))
    return found | {"usgs_delaware": aggregated(found["usgs_delaware"], "24h", 0)}


def _simulated(settings: Settings) -> Basins:
    tree, days = random_network(settings.simulated_gauges, branching=0.5), 365
    days *= settings.simulated_years
    hourly = simulate_river(random_network(3, scale=0.2), days // 24, hourly=True, noise=0.005)
    stage = hourly.assign(water_level=(0.3 * hourly["discharge"] ** 0.4).assign_attrs(units="m"))
    return {
        "sim-tree": simulate_river(tree, days, noise=0.05),
        "sim-hourly": with_recipe(stage, hourly.attrs["recipe"], "stage"),
        "sim-fresh": simulate_river(tree, days, noise=0.05, seed=1),
    }
