"""Training steps, against the way that each model is usually written."""

import torch
from torch import Tensor, nn

from benchmarks.case import Case, Work
from hydrolib.data.graphs import Edges
from hydrolib.data.model import edges_of
from hydrolib.data.problem import Problem
from hydrolib.data.reconstruction import Labels, Reconstruction
from hydrolib.models import PIDLGNR, PRSOBG, TGCN, DynaSTGFormer, RGrN
from hydrolib.simulate import random_network, simulate_river
from hydrolib.simulate.process import with_simulation
from hydrolib.studies.pgrgrn.basins import basins
from hydrolib.studies.pgrgrn.settings import TEMPERATURE, Settings
from hydrolib.training.fit import fit
from hydrolib.training.forecasting import ForecastTask
from hydrolib.training.guided import GuidedTask
from hydrolib.training.guided_runs import GuidedRun
from hydrolib.training.member import Member, Recipe
from hydrolib.training.rollouts import RolloutTask, Sampling
from tests.reference import dynastg_former as usual
from tests.reference import prsobg as literal
from tests.reference.pgrgrn import fused_loop, plain_loop


def stack(gauges: int, batch: int, seeds: int) -> Case:
    """40 gradient steps of PI-DLGNR for each seed."""
    problem = Problem(simulate_river(random_network(gauges), 3000))
    task, edges = ForecastTask(problem), edges_of(problem.dataset)

    def members() -> list[Member]:
        models = (PIDLGNR.build(problem.training, edges, hidden=32) for _ in range(seeds))
        return [Member(model, Recipe(40, batch), seed) for seed, model in enumerate(models)]

    def one_by_one() -> None:
        for member in members():
            fit([member], task)

    size = f"{seeds} seeds, {gauges} gauges, batch {batch}"
    return "stack", size, "one fit at a time", lambda: fit(members(), task), one_by_one


def rgrn(segments: int, models: int, years: int = 24, tuned: bool = False) -> Case:
    """One epoch for each model of a grid, a year a step. A `tuned` baseline fuses its gates."""
    day_by_day = fused_loop if tuned else plain_loop
    basin = basins(
        "simulated", Settings(train_years=years, test_years=1, simulated_segments=segments)
    )
    problem = Reconstruction(with_simulation(basin["sim-heat"]), TEMPERATURE, years, 1)
    task = GuidedTask(problem, problem.labels(Labels(), 0))
    recipe = Recipe(years, 1, 5e-4, 0, None, check_every=years)
    runs = [GuidedRun(problem, RGrN, recipe, graph="river", seed=seed) for seed in range(models)]
    drivers, model = task.batch(torch.tensor([0]))[0], runs[0].build()
    torch.testing.assert_close(model(drivers)[0], day_by_day(model, drivers[0].mT))

    def one_by_one() -> None:
        for run in runs:
            model = run.build()
            optimizer = torch.optim.Adam(model.parameters(), recipe.learning_rate, fused=True)
            for year in torch.arange(years).split(1):
                drivers, targets, weights = (part[0] for part in task.batch(year))
                optimizer.zero_grad()
                (weights * (day_by_day(model, drivers.mT) - targets).square()).sum().backward()
                optimizer.step()

    def stacked() -> None:
        fit([Member(run.build(), recipe, run.seed) for run in runs], task)

    size = f"{models} × {segments} segments × {years} years"
    return "rgrn", size, "a fused loop" if tuned else "a loop over days", stacked, one_by_one


def tgcn(nodes: int, batch: int, hidden: int) -> Case:
    """Five training steps on 20-step windows."""
    edges, history = _edges(nodes), torch.randn(batch, 20, nodes)
    theirs = usual.TGCN(nodes, 1, edges, hidden)
    ours = theirs.folded_into(TGCN(nodes, 20, 1, edges, hidden))
    size = f"{nodes} nodes, batch {batch}, width {hidden}"
    return "tgcn", size, "a GCNConv a gate", *_steps(ours, theirs, history)


def dynastg(nodes: int, batch: int, hidden: int, horizon: int) -> Case:
    """Five training steps on 20-step windows, with sliding graphs."""
    edges, history = _edges(nodes), torch.randn(batch, 20, nodes)
    ours = DynaSTGFormer(nodes, 20, horizon, edges, hidden, no_flow=[-3.0] * nodes)
    size = f"{nodes} nodes, batch {batch}, width {hidden}, {horizon} ahead"
    return "dynastg", size, "edge lists", *_steps(ours, usual.DynaSTGFormer(ours, edges), history)


def prsobg(nodes: int, sources: int, batch: int, hidden: int) -> Case:
    """One training step of the full model, 24 steps in and 6 out."""
    river = simulate_river(random_network(nodes, sources=sources), 200)
    problem = Problem(river, 24, 6, validation_fraction=0.1, log=False)
    task = RolloutTask(problem, Sampling(validation=1))
    ours = PRSOBG.build(problem.training, hidden=hidden)
    theirs = literal.PRSOBG(ours)
    history, target, _ = task.batch(torch.arange(batch))
    with torch.no_grad():
        torch.testing.assert_close(ours(history[:1]), theirs(history[:1]), atol=1e-3, rtol=0)
    optimizer = torch.optim.Adam(theirs.parameters(), 1e-4, fused=True)

    def step() -> None:
        optimizer.zero_grad()
        (theirs(history) - target).square().mean().backward()
        optimizer.step()

    def fitted() -> None:
        fit([Member(ours, Recipe(1, batch, 1e-4))], task)

    size = f"{nodes} nodes, batch {batch}, width {hidden}"
    return "prsobg", size, "its equations in PyG", fitted, step


def _edges(nodes: int) -> Edges:
    return edges_of(simulate_river(random_network(nodes), 2))


def _steps(ours: nn.Module, theirs: nn.Module, history: Tensor) -> tuple[Work, Work]:
    torch.testing.assert_close(ours.eval()(history), theirs.eval()(history), atol=1e-3, rtol=0)

    def work(model: nn.Module) -> Work:
        optimizer = torch.optim.Adam(model.train().parameters(), 1e-4, fused=True)

        def steps() -> None:
            for _ in range(5):
                optimizer.zero_grad()
                model(history).square().mean().backward()
                optimizer.step()

        return steps

    return work(ours), work(theirs)
