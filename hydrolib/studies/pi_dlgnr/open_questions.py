"""The experiments that the paper's §5.3 calls outstanding."""

from dataclasses import replace

import numpy as np
import xarray as xr

from hydrolib.data.graphs import shuffle_sources
from hydrolib.data.model import edges_of
from hydrolib.data.problem import Problem
from hydrolib.models.ridge import GaugeRidge
from hydrolib.simulate import random_network, simulate_river
from hydrolib.studies.pi_dlgnr.diagnostics import kernels
from hydrolib.studies.pi_dlgnr.protocols import (
    PAIR,
    VALIDATION_FRACTION,
    Protocols,
    inferred_edges,
)
from hydrolib.studies.study import Part
from hydrolib.training.runs import Run
from hydrolib.training.selection import varied

SUPPORTS = (1, 3, 14, 30)  # around the nominal 7; a support of 1 is the instantaneous message
FOLD_ENDS, FOLD_TEST = (0.55, 0.7, 0.85, 1.0), 0.15  # as shares of the record
TRAVEL_DAYS = (1, 2, 3, 4, 5, 6) * 2


def structure(protocols: Protocols) -> Part:
    """Change the graph or the kernel support, and nothing else, on each basin.

    VAR-Ridge already reads every gauge, so the same is done on a backbone that reads one. There
    the message is the only way in which another gauge can help. The direction penalty is off: it
    follows the edges too, and would punish a wrong graph for a reason other than its messages.
    """
    summaries = {}
    for basin, problem in protocols.validated.items():
        true, nodes = edges_of(problem.dataset), problem.dataset.sizes["node"]
        nominal = protocols.run("PI-DLGNR", problem, protocols.settings.controls)
        nominal = varied(nominal, direction=0.0)
        runs: dict[str, Run | list[Run]] = {
            "all/backbone": protocols.tuned(protocols.run("VAR-Ridge", problem)),
            "own/backbone": protocols.tuned(Run(problem, GaugeRidge, seed=nominal.seed)),
        }
        for scope, run in {"all": nominal, "own": varied(nominal, own_gauge_backbone=True)}.items():
            run = protocols.tuned(protocols.on_tuned_backbone(run))
            runs |= {
                f"{scope}/inferred": run,
                f"{scope}/true": varied(run, edges=true),
                f"{scope}/none": varied(run, edges=()),
                f"{scope}/shuffled": [
                    replace(varied(run, edges=shuffle_sources(true, nodes, seed)), seed=seed)
                    for seed in protocols.settings.seeds
                ],
            }
            if scope == "all":
                runs |= {f"all/K={support}": varied(run, support=support) for support in SUPPORTS}
            else:
                runs["own/true, K=1"] = varied(run, edges=true, support=1)
        summaries[protocols.group("structure", basin)] = protocols.summary(protocols.train(runs))
    return summaries


def rolling_origin(protocols: Protocols) -> Part:
    """Repeat the validation-selected comparison with four successive test periods."""
    river, summaries = protocols.plain[protocols.main].dataset, {}
    for fold, end in enumerate(FOLD_ENDS, 1):
        problem = Problem(
            river.isel(time=slice(round(end * river.sizes["time"]))),
            train_fraction=round(1 - FOLD_TEST / end, 6),
            validation_fraction=VALIDATION_FRACTION,
        )
        fits = protocols.selected(problem, ["Persistence", *PAIR])
        summaries[f"fold_{fold}"] = protocols.summary(fits)
    return summaries


def lag_recovery(protocols: Protocols) -> Part:
    """Learn kernels on a simulated chain whose travel times are unrelated to its distances."""
    stations = random_network(len(TRAVEL_DAYS) + 1, branching=0, seed=7)
    stations["travel_time"] = [0, *np.random.default_rng(7).permutation(TRAVEL_DAYS)]
    river = simulate_river(stations, 365 * protocols.settings.simulated_years, noise=0.01, seed=7)
    problem = Problem(river, validation_fraction=VALIDATION_FRACTION)
    assert inferred_edges(problem) == edges_of(river)

    def until_level(problem: Problem, **changes: object) -> Run:
        run = protocols.run("PI-DLGNR", problem, protocols.settings.controls)
        return protocols.tuned(protocols.on_tuned_backbone(varied(run, **changes)))

    free = {"start_at_prior": False, "delay": 0.0}
    alone = free | {"own_gauge_backbone": True}
    fits = protocols.train(
        {
            "as published": protocols.run("PI-DLGNR", problem),
            "tuned": until_level(problem),
            "and no prior": until_level(problem, **free),
            "and a one-gauge backbone": until_level(problem, **alone),
            "and Step 1 only": until_level(replace(problem, horizon=1), **alone),
        }
    )
    learned = xr.concat([kernels(seeds) for seeds in fits.values()], "name", ["kernel", "mean_lag"])
    return {
        "lags": learned.assign(travel_time=("edge", river["travel_time"].values)).assign_coords(
            name=list(fits)
        ),
        "lag_runs": protocols.summary(dict(list(fits.items())[:-1])),
        "lag_runs_step_1": protocols.summary(dict(list(fits.items())[-1:])),
    }
