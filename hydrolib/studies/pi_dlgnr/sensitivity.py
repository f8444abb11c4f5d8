"""The supplementary analyses that the paper's main text describes: graph, priors and weights."""

import copy
import itertools
from dataclasses import replace

import torch
import xarray as xr

from hydrolib import metrics
from hydrolib.data.graphs import Edges, jaccard, shuffle_sources
from hydrolib.models.base import edge_index
from hydrolib.models.pi_dlgnr import PIDLGNR
from hydrolib.studies.pi_dlgnr.diagnostics import trained, with_mean_lag
from hydrolib.studies.pi_dlgnr.protocols import PENALTIES, Protocols, inferred_edges
from hydrolib.studies.pi_dlgnr.settings import LEADS
from hydrolib.studies.study import Part
from hydrolib.training.forecasting import ForecastTask
from hydrolib.training.runs import Run
from hydrolib.training.selection import varied
from hydrolib.training.store import Fit

WEST_TOLERANCES = (0.0, 0.05, 0.1, 0.2, 0.5)
FLOW_RATIOS = (0.8, 0.9, 0.95, 0.98, 1.0, 1.02, 1.05, 1.1)
SPEEDS = (40, 60, 120, 160)  # km/day, around the nominal 80
ETAS = (0.0, 0.03, 0.06, 0.24, 0.48)


def graph(protocols: Protocols) -> Part:
    """Refit on the graphs that other thresholds give, and rewire the fitted model."""
    problem = protocols.plain[protocols.main]
    nominal, reference = protocols.run("PI-DLGNR", problem), inferred_edges(problem)
    grid = {
        pair: inferred_edges(problem, west_tolerance=pair[0], flow_ratio=pair[1])
        for pair in itertools.product(WEST_TOLERANCES, FLOW_RATIOS)
    }
    names = {reference: "nominal"}
    for (west, ratio), edges in grid.items():
        names.setdefault(edges, f"{west:g}° and {ratio:g}")
    fits = protocols.train({name: varied(nominal, edges=edges) for edges, name in names.items()})
    columns = {
        "west_tolerance": [west for west, _ in grid],
        "flow_ratio": [ratio for _, ratio in grid],
        "graph": [names[edges] for edges in grid.values()],
        "edges": [len(edges) for edges in grid.values()],
        "jaccard": [jaccard(edges, reference) for edges in grid.values()],
    }
    return {
        "thresholds": protocols.summary(fits),
        "threshold_grid": xr.Dataset({name: ("setting", cells) for name, cells in columns.items()}),
        "rewiring": xr.concat(
            [_rewired(fit, protocols.settings.rewirings) for fit in fits["nominal"]], "seed"
        ),
    }


def _rewired(fit: Fit, draws: int) -> xr.Dataset:
    """With the weights fixed, give every edge a wrong source, or remove one edge."""
    problem, model = fit.run.problem, trained(fit)
    task, test, edges = ForecastTask(problem), problem.split.test, fit.run.settings["edges"]
    every = list(range(len(edges)))
    obs = problem.observed(test).sel(lead=list(LEADS))
    base = task.forecast(model, test).sel(lead=list(LEADS))
    base_mae = metrics.mae(obs=obs, sim=base)

    def effect(new_edges: Edges, kept: list[int]) -> xr.DataArray:
        sim = task.forecast(_with_edges(model, new_edges, kept), test)
        change = metrics.mae(obs=obs, sim=sim) - base_mae
        moved = metrics.rmse(obs=base, sim=sim, dim=("time", "node"))
        return xr.Dataset({"moved": moved, "mae": change.mean("node")}).to_dataarray("effect")

    shuffles = [effect(shuffle_sources(edges, model.nodes, n), every) for n in range(draws)]
    removals = [effect(edges, every[:n] + every[n + 1 :]) for n in every]
    return xr.Dataset(
        {"shuffled": xr.concat(shuffles, "draw"), "removed": xr.concat(removals, "edge")}
    )


def _with_edges(model: PIDLGNR, edges: Edges, kept: list[int]) -> PIDLGNR:
    changed = copy.deepcopy(model)
    changed.message.edges = edge_index(edges)[:, kept]
    changed.message.logits = torch.nn.Parameter(model.message.logits.detach()[kept])
    return changed


def priors(protocols: Protocols) -> Part:
    """The speed prior; η and λ, scored on validation as in the paper; and each penalty off."""
    nominal = protocols.run("PI-DLGNR", protocols.plain[protocols.main])
    speed = protocols.train(
        {"nominal": nominal}
        | {f"{speed} km/day": varied(nominal, speed=speed) for speed in SPEEDS}
        | {
            "no delay penalty": varied(nominal, delay=0.0),
            "flat start": varied(nominal, start_at_prior=False),
            "flat start, no penalty": varied(nominal, start_at_prior=False, delay=0.0),
        }
    )
    inner = protocols.run("PI-DLGNR", protocols.validated[protocols.main])
    weights = protocols.train(
        {"nominal": inner}
        | {f"η = {eta:g}": varied(inner, eta=eta) for eta in ETAS}
        | {
            f"{name} × {factor:g}": varied(inner, **{name: factor * weight})
            for name, weight in PENALTIES.items()
            for factor in (0, 0.1, 10)
        }
    )
    chosen = protocols.selected(inner.problem, ["PI-DLGNR"])["PI-DLGNR"]
    switched_off = {f"no {name}": {name: 0.0} for name in PENALTIES}
    switched_off["no penalty"] = dict.fromkeys(PENALTIES, 0.0)
    penalties = {"nominal": chosen} | protocols.train(
        {
            name: [varied(_at_best_step(fit), **zeros) for fit in chosen]
            for name, zeros in switched_off.items()
        }
    )
    return {
        "speed": with_mean_lag(protocols.summary(speed), speed),
        "weights": protocols.summary(weights, "validation"),
        "penalties": with_mean_lag(protocols.summary(penalties), penalties),
    }


def _at_best_step(fit: Fit) -> Run:
    """The run with its length fixed at the step that validation chose."""
    assert fit.run.recipe
    steps = fit.progress.kept_step
    return replace(fit.run, recipe=replace(fit.run.recipe, steps=steps, patience=None))
