"""The experiments behind the paper's tables and figures, and the controls that it lacks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
import xarray as xr

from hydrolib.data.graphs import derangement, relabelled
from hydrolib.data.moments import RunningMoments, moments
from hydrolib.models.dynamic_graph import CHANNELS
from hydrolib.models.dynastg_former import HEADS, DynaSTGFormer
from hydrolib.models.transformer import Transformer
from hydrolib.studies.dynastg_former.protocols import Protocols
from hydrolib.studies.dynastg_former.settings import BASELINES, FULL, STEPS
from hydrolib.studies.study import Part, group_name
from hydrolib.training.runs import Run
from hydrolib.training.selection import validation_nse, varied
from hydrolib.training.store import Fit
from hydrolib.training.summary import Fits

#: Table 4, less the full model and the Transformer.
ABLATIONS: dict[str, dict[str, Any]] = {
    "w/o LTPE": {"kernels": []},
    "w/o Pearson": {"channels": ["cosine", "static"]},
    "w/o Cosine": {"channels": ["pearson", "static"]},
    "w/o Pearson and Cosine": {"channels": ["static"]},
    "w/o Graph": {"channels": [], "expanding": False},
}
STATIC, OWN_FLOW = "w/o Pearson and Cosine", "TGCN + own flow"
FLOODS = slice("2023-11-04", "2024-02-01")  # the paper's Figure 13


def main_basin(protocols: Protocols) -> Part:
    """Tables 2, 3, 6 and 7, and Figures 5, 6 and 8 to 13."""
    part, fits = _comparison(protocols, protocols.main)
    for step in STEPS:
        full = {FULL: fits[step][FULL]}
        validation = full[FULL][0].run.problem.split.validation
        part[f"validation_{step}"] = protocols.summary(full, validation)
        part[f"series_{step}"] = _series(fits[step], protocols.test_origins(protocols.main), step)
    return part


def ablation(protocols: Protocols) -> Part:
    """Tables 4 and 5 and Figure 7, with the graph controls."""
    return _variants(protocols, protocols.main, ABLATIONS, protocols.settings.ablation_seeds)


def second_basin(protocols: Protocols) -> Part:
    """The main comparison and the graph controls at the paper's own time step."""
    basin, changes = protocols.second, {name: ABLATIONS[name] for name in (STATIC, "w/o Graph")}
    part = _comparison(protocols, basin)[0]
    return part | _variants(protocols, basin, changes, protocols.settings.seeds)


def _comparison(protocols: Protocols, basin: str) -> tuple[Part, dict[int, Fits]]:
    fits: dict[int, Fits] = {
        step: protocols.store.named_fits(protocols.runs(basin, step)) for step in STEPS
    }
    part = {f"step_{step}": protocols.summary(fits[step]) for step in STEPS}
    return {group_name(name, basin, protocols.main): one for name, one in part.items()}, fits


def _variants(
    protocols: Protocols, basin: str, changes: dict[str, dict[str, Any]], seeds: Sequence[int]
) -> Part:
    chosen = protocols.chosen(basin)
    full, tgcn, base = chosen[FULL], chosen["TGCN"], chosen["Transformer"]
    direct = {"hidden": protocols.settings.hidden, "heads": HEADS}
    runs = {name: protocols.seeded(full, seeds, **settings) for name, settings in changes.items()}
    runs |= {name: protocols.seeded(chosen[name], seeds) for name in (FULL, "Transformer", "TGCN")}
    runs |= {
        "No edges": protocols.seeded(full, seeds, channels=["static"], edges=[]),
        "TGCN, no edges": protocols.seeded(tgcn, seeds, edges=[]),
        OWN_FLOW: protocols.seeded(tgcn, seeds, own_flow=True),
        "Transformer, direct": protocols.seeded(
            replace(base, model=Transformer, settings=direct), seeds
        ),
    }
    runs |= {
        f"{name}, shuffled": [*map(_shuffled, runs[name])] for name in (FULL, STATIC, OWN_FLOW)
    }
    readings, origins = protocols.readings(full), protocols.test_origins(basin)
    graphs = [xr.concat([_graph(f, origins) for f in fits], "seed") for fits in readings.values()]
    part = {
        "ablation": protocols.summary(protocols.store.named_fits(runs)),
        "readings": protocols.summary(readings),
        "graphs": xr.concat(graphs, "reading").assign_coords(reading=list(readings)),
    }
    return {group_name(name, basin, protocols.main): one for name, one in part.items()}


def _shuffled(run: Run) -> Run:
    """The same graph, in which every gauge has taken another's place."""
    nodes = run.problem.dataset.sizes["node"]
    if run.model is DynaSTGFormer:
        return varied(run, order=derangement(nodes, run.seed))
    edges = relabelled(run.problem.training.links, nodes, run.seed)
    return varied(run, edges=edges)


@torch.no_grad()
def _graph(fit: Fit, origins: range) -> xr.Dataset:
    """What a trained model's graph does over the test period."""
    model, windows = fit.model(), fit.run.problem.windows(origins)
    assert isinstance(model, DynaSTGFormer)
    assert model.graph
    rows = torch.arange(len(windows))
    running = RunningMoments(windows.inputs)
    sums = running[windows.origins_of(rows)] if model.reads_record else moments(windows[rows][0])
    fused, pearson = model.graph(sums), model.graph.raw("pearson", sums)
    typical, order = fused.mean(0), derangement(model.nodes, fit.run.seed)
    others = typical.clone().fill_diagonal_(0)
    facts = {
        "weight": ("channel", model.graph.logits.softmax(0).numpy()),
        "moved": ("origin", ((fused - typical).abs().sum((1, 2)) / typical.sum()).numpy()),
        "overlap": float(torch.minimum(others, others[order][:, order]).sum() / others.sum()),
        "kept": float((fused > 0).float().mean()),
        "cancelling": float((pearson.sum(-1).abs() < 0.1 * pearson.abs().sum(-1)).float().mean()),
        "validation_nse": validation_nse(fit),
    }
    return xr.Dataset(facts, {"channel": list(CHANNELS)})


def _series(fits: Fits, origins: range, step: int) -> xr.Dataset:
    """The first seed's forecasts by the time they are for: the full model's, and all in a flood."""
    forecasts = xr.concat([fits[name][0].forecast(origins) for name in (FULL, *BASELINES)], "name")
    time = fits[FULL][0].run.problem.dataset["time"].values[np.array(origins) + step]
    forecasts = forecasts.sel(lead=step, drop=True).assign_coords(
        name=[FULL, *BASELINES], time=time
    )
    flood = forecasts.sel(time=FLOODS)
    if not flood.size:  # a simulated river has other dates
        flood = forecasts.isel(time=slice(-90, None))
    return xr.Dataset(
        {"full": forecasts.sel(name=FULL, drop=True), "flood": flood.rename(time="day")}
    )
