"""The experiments behind the paper's tables and figures, and the controls that it lacks."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
import xarray as xr

from hydrolib.data.graphs import relabelled
from hydrolib.studies.prsobg import rows
from hydrolib.studies.prsobg.protocols import Fits, Protocols, Runs, trained_for, with_steps
from hydrolib.studies.prsobg.rows import BACKBONE, FULL
from hydrolib.studies.prsobg.settings import BAY, DAILY, HORIZONS, RIVER, TREE
from hydrolib.studies.prsobg.summary import standardised, summarise, validation_rmse
from hydrolib.studies.study import Part
from hydrolib.training.rollouts import RolloutRun
from hydrolib.training.selection import varied

PAIR = BACKBONE, FULL
TRUE_BOUNDARY = f"{BACKBONE}, true boundary"
LEAKY = f"{BACKBONE}, shuffled split"
LONGEST = max(HORIZONS)


def river(protocols: Protocols) -> Part:
    """Tables I and V, and Figures 1 and 3a."""
    runs = protocols.table(RIVER, rows.TABLE_1)
    tried = {name: [*map(validation_rmse, fits)] for name, fits in protocols.candidates().items()}
    grid = {"model": list(tried), "rate": list(protocols.settings.learning_rates)}
    fits = protocols.fits(runs, LONGEST)
    return protocols.summaries(RIVER, runs) | {
        "rates": xr.Dataset({"rmse": (list(grid), list(tried.values()))}, grid),
        "learned": xr.concat([_learned(fit.model()) for fit in fits[FULL]], "seed"),
        "flood": _flood({name: fits[name] for name in (*PAIR, rows.VAR)}),
    }


def sensitivity(protocols: Protocols) -> Part:
    """Table VI. It is scored at the shortest horizon alone, so its models are trained for that."""
    runs = {FULL: protocols.seeded(RIVER, FULL)}
    runs |= {name: protocols.seeded(RIVER, FULL, physics=v) for name, v in rows.STARTS.items()}
    for name, (times, depth) in rows.PROXIES.items():
        width = times * protocols.settings.hidden
        runs[name] = protocols.seeded(RIVER, FULL, proxy_width=width, proxy_depth=depth)
    runs[BACKBONE] = protocols.seeded(RIVER, BACKBONE)
    shrunk = partial(with_steps, protocols.budget(RIVER), protocols.settings.sensitivity_steps)
    short = {k: [shrunk(trained_for(HORIZONS[0], run)) for run in v] for k, v in runs.items()}
    return {f"sensitivity_{HORIZONS[0]}": summarise(protocols.train(short), HORIZONS[0])}


def controls(protocols: Protocols) -> Part:
    """A skip, the true boundary, other graphs and couplings, and the released code's split."""
    plain = {name: protocols.seeded(RIVER, name) for name in PAIR}
    runs = plain | _true_boundary(plain)
    gentle = protocols.budget(RIVER).recipe(protocols.settings.skip_rate)
    runs[f"{BACKBONE}, no edges"] = protocols.seeded(RIVER, BACKBONE, edges=[])
    for name in PAIR:
        runs[f"{name}, skip"] = [
            replace(run, recipe=gentle) for run in protocols.seeded(RIVER, name, skip=True)
        ]
        runs[f"{name}, shuffled edges"] = [*map(_shuffled, plain[name])]
        for coupling in protocols.settings.other_couplings:
            runs[f"{name}, coupling {coupling:g}"] = protocols.seeded(
                RIVER, name, coupling=coupling
            )
    dealt = replace(protocols.budget(RIVER).sampling, shuffled=True)
    leaky = {
        BACKBONE: plain[BACKBONE],
        LEAKY: [replace(r, sampling=dealt) for r in plain[BACKBONE]],
    }
    return protocols.summaries("controls", runs) | protocols.summaries("split", leaky)


def longer(protocols: Protocols) -> Part:
    """The backbone and the full model with several times the steps."""
    budget = protocols.budget(RIVER)
    stretched = partial(with_steps, budget, protocols.settings.longer * budget.steps)
    runs = {name: [*map(stretched, protocols.seeded(RIVER, name))] for name in PAIR}
    return protocols.summaries("longer", runs)


def daily(protocols: Protocols) -> Part:
    """The main rows on a daily river."""
    return protocols.summaries(DAILY, protocols.table(DAILY, rows.MAIN))


def tree(protocols: Protocols) -> Part:
    """The main rows on a simulated river of the paper's size."""
    runs = protocols.table(TREE, rows.MAIN)
    return protocols.summaries(TREE, runs | _true_boundary(runs))


def bay(protocols: Protocols) -> Part:
    """Table II and Figure 3b. `spread` has the first seed's RMSE at every lead and node."""
    runs = protocols.table(BAY, rows.TABLE_2)
    runs |= _true_boundary(runs)
    fits = protocols.fits({name: runs[name][:1] for name in PAIR}, LONGEST)
    origins = protocols.budget(BAY).sampling.origins(protocols.problems[BAY].split)[2]
    pairs = [standardised(fits[name][0], origins, LONGEST) for name in PAIR]
    spread = xr.concat([((sim - obs) ** 2).mean("time") ** 0.5 for obs, sim in pairs], "name")
    return protocols.summaries(BAY, runs) | {
        "spread": xr.Dataset({"rmse": spread.astype("float32")}, {"name": list(PAIR)}),
    }


def _true_boundary(runs: Runs) -> Runs:
    return {TRUE_BOUNDARY: [replace(run, true_boundary=True) for run in runs[BACKBONE]]}


def _shuffled(run: RolloutRun) -> RolloutRun:
    """The same tree, in which every gauge has taken another's place."""
    edges = relabelled(run.problem.training.links, run.problem.dataset.sizes["node"], run.seed)
    return varied(run, edges=edges)


def _learned(model: torch.nn.Module) -> xr.Dataset:
    """The physical scales that training ended with."""
    weights = model.state_dict()
    step, gravity = weights["refiner.log_scales"].exp().tolist()
    smoothing = weights["refiner.log_smoothing"].exp().item()
    return xr.Dataset({"step": step, "gravity": gravity, "smoothing": smoothing})


def _flood(fits: Fits, days: int = 10) -> xr.Dataset:
    """The first seed's forecasts, about one a day, up to the test period's peak at the outlet."""
    run = fits[FULL][0].run
    origins = run.sampling.origins(run.problem.split)[2]
    peak = origins[np.nanargmax(run.problem.dataset[run.problem.variable].values[origins, -1])]
    wanted = peak + 24 * np.arange(3 - days, 3)
    nearest = np.unique(origins[np.abs(origins - wanted[:, None]).argmin(1)])
    issued = run.problem.dataset["time"].values[nearest]
    forecasts = xr.concat(
        [some[0].predictions().sel(time=issued) for some in fits.values()], "name"
    )
    return xr.Dataset({"forecast": forecasts}, {"name": list(fits)})
