"""The chapter's summaries, by part and basin."""

from hydrolib.data.model import data_key
from hydrolib.errors import HydrolibError
from hydrolib.report.head_to_head.standings import Standings
from hydrolib.studies.head_to_head.contest import DAILY_LEADS, problem_of
from hydrolib.studies.head_to_head.settings import FRESH
from hydrolib.studies.study import Results

ByBasin = dict[str, Standings]


class Basins:
    """Each attribute holds one part's `Standings` on the basins that have it."""

    def __init__(self, results: Results) -> None:
        self.problems = {name: problem_of(basin) for name, basin in results.basins.items()}
        for name, basin in results.basins.items():
            if results[f"benchmark_{name}"].attrs["data_key"] != data_key(basin):
                raise HydrolibError(f"These summaries were made from other {name} data: retrain.")

        def part(name: str) -> ByBasin:
            return {
                basin: Standings(results[group], problem)
                for basin, problem in self.problems.items()
                if (group := f"{name}_{basin}") in results.groups
            }

        self.tuning, self.graphs, self.ingredients, self.intervals, self.every = map(
            part, ("tuning", "graphs", "ingredients", "intervals", "benchmark")
        )
        self.main = {name: one for name, one in self.every.items() if name not in FRESH}
        self.fresh = {name: one for name, one in self.every.items() if name in FRESH}
        self.daily = {n: one for n, one in self.main.items() if one.problem.horizon == DAILY_LEADS}
