"""The experiments behind the paper's own tables and figures, and ours on training budget."""

import math
from dataclasses import replace

import xarray as xr

from hydrolib.models.routing_ridge import RoutingRidge
from hydrolib.studies.pi_dlgnr import diagnostics
from hydrolib.studies.pi_dlgnr.protocols import PAIR, Protocols, inferred_edges
from hydrolib.studies.pi_dlgnr.settings import NEURAL
from hydrolib.studies.study import Part
from hydrolib.training.runs import Run

#: Persistence is drawn too, but its forecasts are observations and so are not recorded.
DRAWN = ("CNN", "Random Forest", "HCGCN", "VAR-Ridge", "PI-DLGNR")
REPLICATED = ("Persistence", "CNN", "Random Forest", "LSTM", "GRU", "HCGCN", *PAIR)
SHORT = ", original budget"


def original(protocols: Protocols) -> Part:
    """Tables 3-4 and Figures 4-11 and 15."""
    fits = protocols.original(protocols.main)
    return {
        "original": protocols.summary(fits, detailed=REPLICATED),
        "original_bootstrap": diagnostics.paper_bootstrap(fits, protocols.settings.replicates),
        "audit": diagnostics.boundary_audit(fits),
        "correction": diagnostics.correction_size(fits),
        "kernels": diagnostics.kernels(fits["PI-DLGNR"]),
        "series": diagnostics.drawn_series(fits, DRAWN),
    }


def twelve_passes(protocols: Protocols) -> Part:
    """The original protocol with epochs matched, not steps: less training on a short record."""
    problem, recipe = protocols.plain[protocols.main], protocols.settings.twelve_epochs
    steps = 12 * math.ceil(len(problem.split.train) / recipe.batch_size)
    runs = {name: protocols.run(name, problem, replace(recipe, steps=steps)) for name in PAIR}
    return {"passes": protocols.summary(protocols.train(runs))}


def selected(protocols: Protocols) -> Part:
    """All eleven models, chosen on validation."""
    fits = protocols.selected(protocols.validated[protocols.main])
    return {
        "selected": protocols.summary(fits, detailed=PAIR),
        "selected_bootstrap": diagnostics.paper_bootstrap(fits, protocols.settings.replicates),
    }


def converged(protocols: Protocols) -> Part:
    """The original settings with only the budget lifted; on the other basins, for the GRU.

    Stopping needs a validation period, so the original budget is run again on that split.
    """

    def summary(basin: str, names: tuple[str, ...]) -> xr.Dataset:
        problem, recipe = protocols.validated[basin], protocols.settings.converged
        runs = {name: protocols.run(name, problem, recipe) for name in names}
        runs |= {f"{name}{SHORT}": protocols.run(name, problem) for name in names}
        return protocols.summary(protocols.train(runs))

    names = {protocols.main: NEURAL} | dict.fromkeys(protocols.others, ("GRU", "PI-DLGNR"))
    return {protocols.group("converged", basin): summary(basin, names[basin]) for basin in names}


def ablation(protocols: Protocols) -> Part:
    """Table 5, with V4 both as intended and with the look-ahead that the paper admits.

    What a leak is worth depends on the river, so the other basins repeat that pair.
    """
    summaries = {}
    for basin, problem in protocols.plain.items():
        routed, peeking = {"edges": inferred_edges(problem)}, replace(problem, peek=1)
        runs = {
            "V1": protocols.run("PI-DLGNR", problem),
            "V2": protocols.run("VAR-Ridge", problem),
            "V3": Run(problem, RoutingRidge),
            "V4": Run(problem, RoutingRidge, routed | {"age": 0}),
            "V4 with look-ahead": Run(peeking, RoutingRidge, routed | {"age": -1}),
            "V5": Run(problem, RoutingRidge, routed),
            "V6": Run(problem, RoutingRidge, routed | {"regimes": True}),
            "V7": Run(problem, RoutingRidge, routed | {"regimes": True, "ordered": True}),
        }
        if basin != protocols.main:
            runs = {name: run for name, run in runs.items() if name.startswith(("V1", "V4"))}
        summaries[protocols.group("ablation", basin)] = protocols.summary(protocols.train(runs))
    return summaries


def other_basins(protocols: Protocols) -> Part:
    """Figure 14, and the comparison with VAR-Ridge that the paper leaves out there."""
    summaries = {}
    for basin in protocols.others:
        fits = protocols.original(basin, REPLICATED)
        detailed = REPLICATED if basin == "glofas_yellow" else PAIR  # a claim is about that river
        summaries[protocols.group("original", basin)] = protocols.summary(fits, detailed=detailed)
        fits = protocols.selected(protocols.validated[basin], PAIR)
        summaries[protocols.group("selected", basin)] = protocols.summary(fits, detailed=PAIR)
    return summaries
