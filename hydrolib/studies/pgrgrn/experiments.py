"""The experiments behind the paper's tables and figures, and the controls that it lacks."""

from dataclasses import replace

import xarray as xr

from hydrolib import metrics
from hydrolib.data.model import data_key
from hydrolib.data.reconstruction import Labels, Reconstruction
from hydrolib.studies.pgrgrn import simple
from hydrolib.studies.pgrgrn.basins import best_observed, flow_classes
from hydrolib.studies.pgrgrn.protocols import Plan, Protocols, lowest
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
    Settings,
    row,
)
from hydrolib.studies.pgrgrn.summary import summaries, summarise
from hydrolib.studies.study import Part
from hydrolib.training.guided_runs import Graph
from hydrolib.training.histories import named_histories
from hydrolib.training.store import Fit

PAPER_BUDGET, NOT_TUNED, RESTRICTED = "paper's budget", "Pre-trained only", "restricted"
PACED = ("RNN", "RNN-ptr", FULL)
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
    return {"tuning": xr.Dataset({"rmse": protocols.loss_weights}, attrs={"data_keys": keys})}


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
    done = protocols.store.named_fits(earlier)
    sim = xr.concat([fit.predictions() for some in done.values() for fit in some], "run")
    simulation = problem.dataset[f"simulated_{problem.variable}"][problem.test]
    scores = {
        score.__name__: score(obs=simulation, sim=sim, dim=("time", "node"))
        for score in (metrics.rmse, metrics.nse)
    }
    return named_histories(done).assign(scores)


def unseen(protocols: Protocols, variable: str) -> dict[str, Labels]:
    """The labels of Tables III to VI: each lacks a segment, the lower flow classes or summer."""
    problem = protocols.problems[variable]
    held_out = best_observed(problem, protocols.settings.held_out)
    labels = {f"without {segment}": Labels(without=(segment,)) for segment in held_out}
    if variable == TEMPERATURE:
        return labels | {RESTRICTED: Labels(summer=False)}
    classes = flow_classes(problem)
    return labels | {
        RESTRICTED: Labels(without=tuple(classes.index[classes.isin(FLOW_CLASSES[:2])]))
    }


def simple_models(protocols: Protocols) -> Part:
    """The process model, and regressions on each seed's labels."""
    part = Part()
    for variable, problem in protocols.problems.items():
        predictions = {PROCESS: [problem.dataset[f"simulated_{variable}"][problem.test]]}
        cases: dict[tuple[str, ...], Labels] = {(): Labels()}
        cases |= {(name,): labels for name, labels in unseen(protocols, variable).items()}
        for name, regression in REGRESSIONS.items():
            for share in SHARES[:-1]:
                drawn = [problem.labels(Labels(share=share), s) for s in protocols.settings.seeds]
                predictions[row(name, share)] = [regression(problem, labels) for labels in drawn]
            for variant, labels in cases.items():
                predictions[row(name, 1, *variant)] = [
                    regression(problem, problem.labels(labels, 0))
                ]
        part[f"simple_{variable}"] = summarise(problem, predictions)
    return part


def generalisation(protocols: Protocols) -> Part:
    """Tables III to VI: segments, flow classes and a season that training has not seen."""
    plans = {
        variable: {row(method, 1): Plan(method) for method in METHODS}
        | {
            row(method, 1, name): Plan(method, labels)
            for name, labels in unseen(protocols, variable).items()
            for method in (METHODS if name == RESTRICTED else TRIO)
        }
        for variable in protocols.problems
    }
    return summaries("transfer", protocols.train(plans))


def equal_effort(protocols: Protocols) -> Part:
    """Baselines with their rate tuned, like the full model's, or with as much training in all."""
    labels = Labels(share=SHARES[0])
    grid = {
        (method, pace): Plan(method, labels, pace=pace)
        for method in PACED
        for pace in protocols.settings.paces
    }
    errors, plans = protocols.on_twin(grid, ["model", "pace"]), {}
    for variable in protocols.problems:
        paces = {m: lowest(errors.sel(target=variable, model=m))["pace"] for m in PACED}
        plans[variable] = {row(m, labels.share, "tuned"): grid[m, paces[m]] for m in PACED}
        plans[variable] |= {row(m, 1, "rehearsed"): Plan(m, rehearsed=True) for m in TRIO[:2]}
    return summaries("effort", protocols.train(plans)) | {"paces": xr.Dataset({"rmse": errors})}


def variants(protocols: Protocols) -> Part:
    """Figure 7, each ingredient in turn, other graphs, and pre-training on the training years."""
    # The outlet of a small network has no wrong source to take, so there the segments trade places.
    wrong: dict[str, Graph] = {TEMPERATURE: "shuffled", FLOW: "permuted"}
    plans = {variable: _variants(protocols.settings, wrong[variable]) for variable in wrong}
    return summaries("variants", protocols.train(plans))


def _variants(settings: Settings, wrong: Graph) -> dict[str, Plan]:
    named: dict[str, Plan] = {}
    for share in SHARES:
        labels = Labels(share=share)
        rgrn, full = Plan("RGrN", labels), Plan(FULL, labels)
        named |= {
            row("RGrN", share, "shuffled"): replace(rgrn, graph=wrong),
            row(FULL, share, "shuffled"): replace(full, graph=wrong),
            row(FULL, share, "no edges"): replace(full, graph="none"),
            row(FULL, share, "training years"): replace(full, simulation=Labels("simulated")),
        }
        if share < 1:  # the plain methods with every label are in `generalisation`
            named |= {row(method, share): Plan(method, labels) for method in METHODS[1:]}
            named[row(PRETRAINED, share, "lambda 0")] = Plan(PRETRAINED, labels, lambda_=0.0)
            named[row(FULL, share, "gamma 0")] = replace(full, gamma=0.0)
    rgrn, full = (Plan(method, Labels(share=FEW)) for method in TRIO[1:])
    for gamma in settings.gammas:
        named[row(FULL, FEW, f"gamma {gamma:g}")] = replace(full, gamma=gamma)
    for lambda_ in settings.lambdas:
        named[row(FULL, FEW, f"lambda {lambda_:g}")] = replace(full, lambda_=lambda_)
    for delay in settings.delays:
        for plan in (rgrn, full):
            named[row(plan.method, FEW, f"delay {delay}")] = replace(plan, delay=delay)
    return named
