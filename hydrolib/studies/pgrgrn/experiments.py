"""The experiments behind the paper's tables and figures, and the controls that it lacks."""

from dataclasses import replace

import xarray as xr

from hydrolib import metrics
from hydrolib.data.model import data_key
from hydrolib.data.reconstruction import Labels, Reconstruction
from hydrolib.studies.pgrgrn import simple
from hydrolib.studies.pgrgrn.basins import best_observed, flow_classes
from hydrolib.studies.pgrgrn.protocols import Plan, Protocols
from hydrolib.studies.pgrgrn.settings import (
    FEW,
    FLOW,
    FLOW_CLASSES,
    FULL,
    METHODS,
    PRETRAINED,
    PROCESS,
    SHARES,
    TEMPERATURE,
    TRIO,
    row,
)
from hydrolib.studies.pgrgrn.summary import summaries, summarise
from hydrolib.studies.study import Part
from hydrolib.training.histories import histories
from hydrolib.training.store import Fit

PAPER_BUDGET, NOT_TUNED = "paper's budget", "Pre-trained only"
REGRESSIONS = {
    "Corrected process model": simple.corrected_process,
    "Weather regression": simple.weather_regression,
}
DRAWN = (
    NOT_TUNED,
    row(PRETRAINED, FEW, PAPER_BUDGET),
    *(row(method, 1, PAPER_BUDGET) for method in ("RNN", "RGrN", PRETRAINED, FULL)),
)


def tuning(protocols: Protocols) -> Part:
    """The search for γ and λ on the simulated twin."""
    keys = [data_key(basin) for basin in protocols.basins.values()]
    return {"tuning": xr.Dataset({"rmse": protocols.twin_errors}, attrs={"data_keys": keys})}


def sparse_labels(protocols: Protocols) -> Part:
    """Tables I and II and Figures 3 to 6, on the paper's own budget."""
    plans = {
        row(method, share, PAPER_BUDGET): Plan(method, Labels(share=share), paper_budget=True)
        for method in METHODS
        for share in SHARES
    } | {NOT_TUNED: Plan(PRETRAINED, fine_tuned=False)}
    fits = protocols.train(dict.fromkeys(protocols.problems, plans))
    part = summaries("sparse", fits)
    for variable, problem in protocols.problems.items():
        drawn = xr.concat([fits[variable][name][0].predictions() for name in DRAWN], "name")
        drawn = drawn.assign_coords(name=list(DRAWN)).sel(node=drawn_segments(problem))
        part[f"series_{variable}"] = drawn.to_dataset(name="predicted")
        part[f"emulation_{variable}"] = _emulation(protocols, problem, fits[variable])
    return part


def drawn_segments(problem: Reconstruction) -> list[str]:
    """The two best observed segments; for flow, the largest and the smallest gauge."""
    if problem.variable == TEMPERATURE:
        return best_observed(problem, 2)
    return flow_classes(problem).index[[-1, 0]].tolist()


def _emulation(
    protocols: Protocols, problem: Reconstruction, fits: dict[str, list[Fit]]
) -> xr.Dataset:
    """How well each model that learns from the simulation reproduces it, in the test years."""
    earlier = {
        "RNN-ptr": [fit.run.start for fit in fits[row("RNN-ptr", 1, PAPER_BUDGET)]],
        PRETRAINED: [fit.run for fit in fits[NOT_TUNED]],
        FULL: [fit.run.start for fit in fits[row(FULL, 1, PAPER_BUDGET)]],
        "Local LSTMs": [fit.run.local for fit in fits[row(FULL, 1, PAPER_BUDGET)]],
    }
    done = protocols.store.fits(run for runs in earlier.values() for run in runs)
    sim = xr.concat([fit.predictions() for fit in done], "run")
    simulation = problem.dataset[f"simulated_{problem.variable}"][problem.test]
    scores = {
        score.__name__: score(obs=simulation, sim=sim, dim=("time", "node"))
        for score in (metrics.rmse, metrics.nse)
    }
    names = [name for name, runs in earlier.items() for _ in runs]
    return histories(done).assign(scores).assign_coords(name=("run", names))


def simple_models(protocols: Protocols) -> Part:
    """The process model, and regressions on each seed's labels."""
    part = Part()
    for variable, problem in protocols.problems.items():
        predictions = {PROCESS: [problem.dataset[f"simulated_{variable}"][problem.test]]}
        for share in SHARES:
            drawn = [problem.labels(Labels(share=share), seed) for seed in protocols.settings.seeds]
            for name, regression in REGRESSIONS.items():
                predictions[row(name, share)] = [regression(problem, labels) for labels in drawn]
        part[f"simple_{variable}"] = summarise(problem, predictions)
    return part


def generalisation(protocols: Protocols) -> Part:
    """Tables III to VI: segments, flow classes and a season that training has not seen."""
    plans = {}
    for variable, problem in protocols.problems.items():
        named = {row(method, 1): Plan(method) for method in METHODS}
        for segment in best_observed(problem, protocols.settings.held_out):
            labels = Labels(without=(segment,))
            named |= {row(m, 1, f"without {segment}"): Plan(m, labels) for m in TRIO}
        if variable == FLOW:
            classes = flow_classes(problem)
            labels = Labels(without=tuple(classes.index[classes.isin(FLOW_CLASSES[:2])]))
        else:
            labels = Labels(summer=False)
        plans[variable] = named | {row(m, 1, "restricted"): Plan(m, labels) for m in METHODS}
    return summaries("transfer", protocols.train(plans))


def variants(protocols: Protocols) -> Part:
    """Figure 7, other graphs, and pre-training that does not see the test years."""
    settings, named = protocols.settings, dict[str, Plan]()
    for share in SHARES:
        rnn, rgrn, full = (Plan(method, Labels(share=share)) for method in TRIO)
        if share < 1:  # the others are in `generalisation`
            named |= {row(plan.method, share): plan for plan in (rnn, rgrn, full)}
        named |= {
            row("RGrN", share, "shuffled"): replace(rgrn, graph="shuffled"),
            row(FULL, share, "shuffled"): replace(full, graph="shuffled"),
            row(FULL, share, "no edges"): replace(full, graph="none"),
            row(FULL, share, "training years"): replace(full, simulation=Labels("simulated")),
        }
    rgrn, full = (Plan(method, Labels(share=FEW)) for method in TRIO[1:])
    for gamma in (0.0, *settings.gammas):
        named[row(FULL, FEW, f"gamma {gamma:g}")] = replace(full, gamma=gamma)
    for lambda_ in settings.lambdas:
        named[row(FULL, FEW, f"lambda {lambda_:g}")] = replace(full, lambda_=lambda_)
    for delay in settings.delays:
        for plan in (rgrn, full):
            named[row(plan.method, FEW, f"delay {delay}")] = replace(plan, delay=delay)
    return summaries("variants", protocols.train(dict.fromkeys(protocols.problems, named)))
