"""The models that meet head to head, the candidates of each, and its graph controls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hydrolib import models
from hydrolib.data.graphs import relabelled
from hydrolib.data.problem import Problem
from hydrolib.training.entries import Entry
from hydrolib.training.member import Recipe
from hydrolib.training.selection import varied

FRESHET, VAR, ONE_GAUGE, TREES = "Freshet", "VAR-Ridge", "One-gauge ridge", "Boosted trees"
PERSISTENCE, CLIMATOLOGY, LSTM, MEDIAN = "Persistence", "Climatology", "LSTM", "VAR-Ridge, our loss"
PAPERS = PI_DLGNR, DYNASTG, RGRN, PRSOBG = "PI-DLGNR", "DynaSTG-Former", "RGrN", "PRSOBG"
BENCHMARK = (FRESHET, *PAPERS, TREES, LSTM, VAR, ONE_GAUGE, PERSISTENCE, CLIMATOLOGY)
GRAPH_MODELS = (FRESHET, *PAPERS)
UNDIRECTED = (FRESHET, DYNASTG)  # they read each edge both ways
TRUE, REVERSED, SHUFFLED, NO_EDGES, ALONE = (
    "true edges",
    "reversed edges",
    "shuffled edges",
    "no edges",
    "one gauge",
)
QUESTIONS = OTHERS, MAP = "other gauges", "the true links"
#: These hear another gauge only along an edge, so wrong edges are how they do without the map.
EDGES_ONLY = (RGRN, PRSOBG)
ALPHAS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1e3, 3e3, 1e4, 3e4)


@dataclass(frozen=True)
class Effort:
    """`steps` and `batch` multiply those in `RIVALS`. Freshet's defaults only ever shrink."""

    seeds: tuple[int, ...] = (0, 1, 2)  # the first one chooses among candidates
    hidden: int = 32
    steps: float = 1.0
    batch: int = 1
    alphas: tuple[float, ...] = ALPHAS
    trees: int = 100
    examples: int = 150_000

    @property
    def work(self) -> float:
        """Roughly in proportion to the time that training takes."""
        return len(self.seeds) * self.hidden * self.steps * self.batch


@dataclass(frozen=True)
class Rival:
    """A network. Each candidate is a learning rate and some settings.

    `steps` are for a horizon of seven; one that `rolls_out` further takes fewer, dearer ones.
    """

    model: type[models.Forecaster]
    steps: int
    batch_size: int
    candidates: tuple[tuple[float, Mapping[str, Any]], ...]
    settings: Mapping[str, Any] = field(default_factory=dict)
    rolls_out: bool = False


SKIP, AS_PUBLISHED, NO_PENALTY = {"skip": True}, {"skip": False}, {"direction": 0}
RIVALS = {
    PI_DLGNR: Rival(models.PIDLGNR, 2000, 64, ((1e-3, {}), (1e-3, NO_PENALTY), (5e-3, NO_PENALTY))),
    DYNASTG: Rival(
        models.DynaSTGFormer,
        1000,
        32,
        ((6e-3, AS_PUBLISHED), (1e-3, SKIP), (4e-3, SKIP)),
        {"expanding": True},
        rolls_out=True,
    ),
    RGRN: Rival(models.RGrNForecaster, 1200, 32, ((3e-3, SKIP), (1e-2, SKIP), (3e-2, SKIP))),
    PRSOBG: Rival(models.PRSOBG, 1100, 8, ((1e-2, AS_PUBLISHED), (7e-4, SKIP), (2e-3, SKIP))),
    LSTM: Rival(models.LSTM, 2000, 64, ((6e-3, AS_PUBLISHED), (1e-3, SKIP), (6e-3, SKIP))),
    MEDIAN: Rival(models.MedianRidge, 1500, 64, ((1e-3, {}), (4e-3, {}), (1.6e-2, {}))),
}
RIDGES = {VAR: models.VARRidge, ONE_GAUGE: models.GaugeRidge}
UNTUNED = {PERSISTENCE: models.Persistence, CLIMATOLOGY: models.Climatology}
#: Given a ridge's name, the penalty that validation chose for it.
Penalty = Callable[[str], float]


def freshet_recipe(problem: Problem, share: float = 1.0) -> Recipe:
    """Freshet's one recipe, or a `share` of it. Short records get fewer steps and more decay."""
    windows = len(problem.split.train)
    steps = max(2, round(share * min(max(windows, 200), 1800)))
    decay = min(500 * problem.horizon / windows, 16.0)
    every, schedule = max(1, steps // 12), {"warmup": steps // 36, "average": steps // 6}
    return Recipe(steps, 32, 1e-2, decay, 1, every, 12, True, **schedule)


def model_of(name: str) -> type[models.Forecaster]:
    """The class behind a name."""
    others = {**RIDGES, **UNTUNED, FRESHET: models.Freshet, TREES: models.BoostedTrees}
    return others.get(name) or RIVALS[name].model


def candidates(name: str, problem: Problem, effort: Effort, penalty: Penalty) -> list[Entry]:
    """The runs among which validation chooses."""
    seed = effort.seeds[0]
    if name in UNTUNED:
        return [Entry(problem, UNTUNED[name])]
    if name in RIDGES:
        return [Entry(problem, RIDGES[name], {"alpha": alpha}) for alpha in effort.alphas]
    if name == FRESHET:
        recipe = freshet_recipe(problem, min(1, effort.steps))
        return [Entry(problem, models.Freshet, {}, recipe, seed)]
    if name == TREES:
        sizes = {"trees": effort.trees, "examples": effort.examples}
        rates = (0.05, 0.12, 0.3)
        return [Entry(problem, models.BoostedTrees, sizes | {"rate": r}, seed=seed) for r in rates]

    rival = RIVALS[name]
    settings = {**rival.settings} | ({} if name == MEDIAN else {"hidden": effort.hidden})
    if name in (PI_DLGNR, MEDIAN):
        settings["alpha"] = penalty(VAR)
    if name == PI_DLGNR:  # its lag prior and kernels count steps, which its paper has as days
        a_day = np.timedelta64(1, "D") / np.diff(problem.dataset["time"].values[:2])[0]
        support = int(np.clip(a_day, min(7, problem.lookback), problem.lookback))
        settings |= {"speed": float(80 / a_day), "support": support}
    fewer = min(1, 7 / problem.horizon) ** (1 / 3) if rival.rolls_out else 1
    steps = max(2, round(rival.steps * effort.steps * fewer))
    every = max(1, steps // 12)
    recipe = Recipe(steps, rival.batch_size * effort.batch, 0, 0, 1, every, 12, True)
    recipe = replace(recipe, warmup=steps // 20, hold=steps // 6, average=steps // 12)
    return [
        Entry(problem, rival.model, settings | {**own}, replace(recipe, learning_rate=rate), seed)
        for rate, own in rival.candidates
    ]


def graph_controls(name: str, run: Entry, penalty: Penalty) -> dict[str, Entry]:
    """The run under each graph. Shuffling depends on its seed.

    RGrN and PRSOBG hear other gauges only along edges, so for them no edges is one gauge.
    DynaSTG-Former keeps the graphs that it makes from the flows.
    """

    def changed(**settings: Any) -> Entry:
        return varied(run, **settings)

    if name == PI_DLGNR:  # left on, a penalty along wrong edges would do harm by itself
        run = changed(**NO_PENALTY)
    links, nodes = run.problem.training.links, run.problem.dataset.sizes["node"]
    controls = {
        TRUE: run,
        REVERSED: changed(edges=[(target, source) for source, target in links]),
        SHUFFLED: changed(edges=relabelled(links, nodes, run.seed)),
        NO_EDGES: changed(edges=()),
        ALONE: changed(edges=()),
    }
    if name == FRESHET:
        controls[ALONE] = changed(edges=(), slots=0)
    elif name == PI_DLGNR:
        controls[ALONE] = changed(edges=(), own_gauge_backbone=True, alpha=penalty(ONE_GAUGE))
    elif name == DYNASTG:
        kept = {setting: run.settings[setting] for setting in ("hidden", "skip")}
        controls[ALONE] = replace(run, model=models.OneGaugeFormer, settings=kept)
    if name in UNDIRECTED:
        del controls[REVERSED]
    return controls


def pairs(name: str) -> dict[str, tuple[str, str]]:
    """For each question about a model, the runs that answer it and those that they must beat."""
    if name == VAR:
        return {OTHERS: (VAR, ONE_GAUGE)}
    no_map = SHUFFLED if name in EDGES_ONLY else NO_EDGES
    asked = {OTHERS: (no_map, ALONE), MAP: (TRUE, no_map)}
    asked |= {f"over {graph}": (TRUE, graph) for graph in (NO_EDGES, SHUFFLED, REVERSED)}
    if name in UNDIRECTED:
        del asked[f"over {REVERSED}"]
    return {question: (f"{name}, {a}", f"{name}, {b}") for question, (a, b) in asked.items()}
