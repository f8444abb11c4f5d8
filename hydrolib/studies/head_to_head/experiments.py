"""The chapter's parts. Each summary is named after its part and its basin."""

from collections.abc import Callable, Mapping
from functools import partial

import xarray as xr

from hydrolib.studies.head_to_head import lineup
from hydrolib.studies.head_to_head.contest import (
    Contest,
    Runs,
    problem_of,
    train_all,
    validation_mae,
)
from hydrolib.studies.head_to_head.lineup import FRESHET, MEDIAN, ONE_GAUGE, PERSISTENCE, VAR
from hydrolib.studies.head_to_head.settings import FRESH, Settings
from hydrolib.studies.head_to_head.summary import Fits, summarise, summarise_intervals
from hydrolib.studies.study import Basins, Part
from hydrolib.training.histories import named_histories
from hydrolib.training.store import RunStore

SQUARED, NO_CALENDAR = f"{FRESHET}, squared loss", f"{FRESHET}, no calendar"


class Contests:
    """A `Contest` on every basin. `main` names those of the benchmark."""

    def __init__(self, settings: Settings, basins: Basins, store: RunStore) -> None:
        self.settings, self.store = settings, store
        self.on = {
            name: Contest(problem_of(basin), settings.effort, store)
            for name, basin in basins.items()
        }
        self.main = {name: contest for name, contest in self.on.items() if name not in FRESH}

    def part(
        self, part: str, runs: Mapping[str, Runs], summary: Callable[[Fits], xr.Dataset] = summarise
    ) -> Part:
        """Train each basin's runs, and summarise them."""
        train_all(self.store, runs.values())
        return {f"{part}_{basin}": summary(self.store.named_fits(runs[basin])) for basin in runs}


def benchmark(contests: Contests) -> Part:
    """Every model on every basin, and how its candidates did in validation."""
    tried = {
        basin: {name: contest.candidates(name) for name in lineup.BENCHMARK}
        for basin, contest in contests.main.items()
    }
    tuning = contests.part("tuning", tried, _tuning)
    chosen = {basin: contest.runs(lineup.BENCHMARK) for basin, contest in contests.main.items()}
    return tuning | contests.part("benchmark", chosen)


def graphs(contests: Contests) -> Part:
    """Each graph model under each graph, and the two ridges."""
    wanted, runs = contests.settings.graph_basins or contests.main, {}
    for basin in filter(contests.main.__contains__, wanted):
        runs[basin] = contests.on[basin].runs([VAR, ONE_GAUGE, PERSISTENCE])
        for name in lineup.GRAPH_MODELS:
            runs[basin] |= contests.on[basin].controls(name)
    return contests.part("graphs", runs, partial(summarise, detailed=False))


def ingredients(contests: Contests) -> Part:
    """Freshet without its loss or its calendar, and the linear model with that loss."""
    runs = {
        basin: contest.runs([VAR, MEDIAN, FRESHET])
        | {
            SQUARED: contest.seeded(FRESHET, squared=True),
            NO_CALENDAR: contest.seeded(FRESHET, season=False),
        }
        for basin, contest in contests.main.items()
    }
    return contests.part("ingredients", runs, partial(summarise, detailed=False))


def fresh(contests: Contests) -> Part:
    """Freshet and the simple models on the records that its design never saw."""
    names = [FRESHET, VAR, PERSISTENCE]
    runs = {basin: one.runs(names) for basin, one in contests.on.items() if basin in FRESH}
    return contests.part("benchmark", runs)


def intervals(contests: Contests) -> Part:
    """Freshet's prediction intervals, and those from VAR-Ridge's validation errors."""
    runs = {basin: contest.runs([FRESHET, VAR]) for basin, contest in contests.on.items()}
    return contests.part("intervals", runs, summarise_intervals)


def _tuning(fits: Fits) -> xr.Dataset:
    errors = [validation_mae(fit) for some in fits.values() for fit in some]
    return named_histories(fits).drop_dims("check").assign(mae=("run", errors))
