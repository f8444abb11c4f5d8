"""The models by their names on the command line, and which of them a record is too large for."""

from collections.abc import Sequence

from hydrolib.data.problem import Problem
from hydrolib.errors import HydrolibError
from hydrolib.studies.head_to_head import lineup

#: The others take minutes each; `all` adds them.
DEFAULTS = (
    lineup.FRESHET,
    lineup.PI_DLGNR,
    lineup.TREES,
    lineup.LSTM,
    lineup.VAR,
    lineup.ONE_GAUGE,
    lineup.PERSISTENCE,
    lineup.CLIMATOLOGY,
)
#: As the benchmark, but with six of its ridge penalties: with gaps, each is hundreds of solves.
EFFORT = lineup.Effort(alphas=(0.003, 0.1, 3, 30, 300, 3000))
MOST_RIDGE_INPUTS, MOST_PRODUCTS, MOST_TARGETS, MOST_PAIRED = 1800, 1e11, 5e7, 400


def slug(name: str) -> str:
    """As in `var-ridge`."""
    return name.lower().replace(" ", "-")


def known() -> dict[str, str]:
    """Every model's name by its `slug`, with any that were added to `lineup.RIVALS`."""
    names = dict.fromkeys([*lineup.BENCHMARK, *lineup.RIVALS])
    return {slug(name): name for name in names if name != lineup.MEDIAN}


def named(models: str | Sequence[str]) -> list[str]:
    """From slugs, in a list or parted by commas. `all` is every model."""
    asked = [
        slug(one.strip()) for one in (models.split(",") if isinstance(models, str) else models)
    ]
    names = known()
    if unknown := [one for one in asked if one not in (*names, "all")]:
        raise HydrolibError(f"There is no model {unknown[0]!r}; choose from {', '.join(names)}.")
    return list(dict.fromkeys(names[one] for one in (names if "all" in asked else asked)))


def too_large(name: str, problem: Problem) -> str:
    """Why a model cannot be trained on this problem; empty if it can."""
    gauges, windows = problem.dataset.sizes["node"], len(problem.split.train)
    inputs = gauges * problem.lookback
    if name in (lineup.VAR, lineup.PI_DLGNR) and (
        inputs > MOST_RIDGE_INPUTS or windows * inputs**2 > MOST_PRODUCTS
    ):
        return f"its regression would have {inputs:,} inputs on {windows:,} windows"
    if name == lineup.ONE_GAUGE and gauges * windows * problem.horizon > MOST_TARGETS:
        return f"it would hold the gaps of {gauges * windows * problem.horizon:,} targets at once"
    if name in (lineup.DYNASTG, lineup.RGRN) and gauges > MOST_PAIRED:
        return f"its graph has an entry for every pair of the {gauges:,} gauges"
    return ""
