"""The paper's claims."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from hydrolib.report.claims import (
    Claim,
    Finding,
    beats,
    for_scale,
    least_favourable,
    lies_within,
)
from hydrolib.report.comparison import averaged, doubt_about, gain, runs_named
from hydrolib.report.page import Page
from hydrolib.report.prsobg.errors import Errors, probed
from hydrolib.report.prsobg.tables import change, cost
from hydrolib.studies.prsobg import rows
from hydrolib.studies.prsobg.experiments import TRUE_BOUNDARY
from hydrolib.studies.prsobg.rows import BACKBONE, EXPLICIT, FULL, GHOST, GRU, REFINED, VIRTUAL
from hydrolib.studies.prsobg.settings import BAY, CHAIN, DAILY, HORIZONS, RIVER, RMSE_MARGIN, TREE

SAVED, SHORT, IW = "RMSE saved (%)", HORIZONS[0], "rescaled"
BASELINES = [BACKBONE, GRU, *rows.GRAPH_BASELINES, "FAIR", "PDE-Refiner"]
#: An id, the claimed winner, its rivals, and the claim.
Comparison = tuple[str, str, Sequence[str], str]
ON_RIVERS: list[Comparison] = [
    ("full", FULL, [BACKBONE], "PRSOBG, with the convexified refiner, beats its STGNN backbone."),
    ("gru", GRU, [BACKBONE], "A GRU without a graph beats the backbone."),
    ("ghost", GHOST, [BACKBONE], "Ghost nodes alone improve the backbone."),
    ("boundary-refiner", REFINED, [GHOST], "The boundary refiner improves on ghosts alone."),
    ("explicit", EXPLICIT, [GHOST, REFINED], "The explicit refiner improves on both of those."),
    ("convexified", FULL, [EXPLICIT], "The convexified refiner beats the explicit one."),
]
OVER_BASELINES: list[Comparison] = [
    ("best", FULL, BASELINES, "PRSOBG beats eight baselines. (Six are our adaptations.)"),
    ("correct", FULL, ["PhysicsCorrect"], "It beats the ninth, PhysicsCorrect. (Our adaptation.)"),
]


def judge(page: Page) -> pd.DataFrame:
    """Every claim; those about the main rows on both real rivers."""
    results = page.results
    river, daily, bay = (Errors(results, role) for role in (RIVER, DAILY, BAY))
    paper = page.reported("table_1", "model")
    claims = [_compared(one, paper, *claim) for claim in ON_RIVERS for one in (river, daily)]
    claims += [_compared(river, paper, *claim) for claim in OVER_BASELINES]
    claims += [
        _downstream(river),
        _downstream(daily),
        _premise(page),
        _inside(river),
        _average(river, paper),
    ]
    claims += [claim for one in (river, daily) for claim in _high_flows(page, one)]
    claims += [*_sensitivity(page), _ghost_signal(page), *_mesh(page, bay), _cost(page)]
    return page.judged(claims)


def implied(paper: pd.DataFrame, name: str, over: str, column: str) -> float:
    """The percentage saving that one of the paper's tables implies."""
    return 100 * (1 - paper[column][name] / paper[column][over])


def _beats(
    errors: Errors, name: str, over: str, horizon: int, size: float = math.nan, where: str = "all"
) -> Finding:
    found = beats(errors.gain(name, over, horizon, where), size)
    return found.doubted(errors.doubt(horizon, name, over))


def _compared(
    errors: Errors, paper: pd.DataFrame, key: str, name: str, rivals: Sequence[str], claim: str
) -> Claim:
    found = {}
    for horizon in HORIZONS:
        size = min(implied(paper, name, rival, f"RMSE {horizon}") for rival in rivals)
        each = {rival: _beats(errors, name, rival, horizon, size) for rival in rivals}
        found[f"T = {horizon}"] = least_favourable(each) if rivals[1:] else each[rivals[0]]
    source = "Table II" if errors.experiment == BAY else "Table I"
    return Claim(key, source, claim, SAVED, errors.basin, found)


def _downstream(errors: Errors) -> Claim:
    found = {}
    for horizon in HORIZONS:
        edge, inside = (errors.rmse(BACKBONE, horizon, place) for place in ("boundary", "interior"))
        excess = (inside - edge).percent_of(edge).interval()
        found[f"T = {horizon}"] = beats(excess).doubted(errors.doubt(horizon, BACKBONE))
    claim = "The backbone's error is larger downstream than at the boundary."
    return Claim("downstream", "Figure 1", claim, "excess RMSE inside (%)", errors.basin, found)


def _inside(errors: Errors) -> Claim:
    found = {f"T = {h}": _beats(errors, FULL, BACKBONE, h, where="interior") for h in HORIZONS}
    claim = "PRSOBG suppresses the backbone's error downstream."
    return Claim("drift", "Figure 3", claim, "interior RMSE saved (%)", errors.basin, found)


def _average(errors: Errors, paper: pd.DataFrame) -> Claim:
    each = [errors.saved(FULL, BACKBONE, horizon) for horizon in HORIZONS]
    size = np.mean([implied(paper, FULL, BACKBONE, f"RMSE {horizon}") for horizon in HORIZONS])
    found = beats(averaged(each).interval(), float(size))
    doubt = next(filter(None, (errors.doubt(h, FULL, BACKBONE) for h in HORIZONS)), "")
    claim = "It saves 38.3% on average, over river and mesh. (We test the river's part.)"
    return Claim("average", "§I", claim, SAVED, errors.basin, {"Mean": found.doubted(doubt)})


def _premise(page: Page) -> Claim:
    errors = Errors(page.results, RIVER, "controls")
    found = {
        f"T = {horizon}": _beats(errors, TRUE_BOUNDARY, BACKBONE, horizon, where="interior")
        for horizon in HORIZONS
    }
    failed = "true values cannot hurt a well-trained model, so our control is at fault"
    found = {case: one.doubted(failed * (one.high < 0)) for case, one in found.items()}
    claim = "The error inside comes in part from the boundary."
    measure = "interior RMSE that the true boundary values save (%)"
    return Claim("premise", "§I", claim, measure, errors.basin, found)


def _high_flows(page: Page, errors: Errors) -> Iterator[Claim]:
    paper = page.reported("table_5", "model")
    found = {
        name: _beats(errors, name, BACKBONE, SHORT, paper["IW saved (%)"][name], IW)
        for name in (GHOST, FULL)
    }
    claim = "Ghosts and the full model beat the backbone where flows are high and changing."
    yield Claim("iw", "Table V", claim, "IW-RMSE saved at T = 6 (%)", errors.basin, found)
    found = {
        name: beats(
            (
                errors.saved(name, BACKBONE, SHORT, IW) - errors.saved(name, BACKBONE, SHORT)
            ).interval(),
            paper["IW saved (%)"][name] - paper["saved (%)"][name],
        ).doubted(errors.doubt(SHORT, name, BACKBONE))
        for name in (GHOST, FULL)
    }
    claim = "They gain more there than on average."
    yield Claim("iw-larger", "Table V", claim, "percentage points at T = 6", errors.basin, found)


def _sensitivity(page: Page) -> Iterator[Claim]:
    errors, paper = Errors(page.results, RIVER, "sensitivity"), page.reported("table_6", "change")
    first, *others = rows.PROXIES
    found = {}
    for case, base, names in (("Starting values", FULL, rows.STARTS), ("Proxy MLP", first, others)):
        largest = np.abs(paper["change (%)"][list(names)]).max()
        each = {
            name: lies_within(
                change(errors, name, base).interval(), -RMSE_MARGIN, RMSE_MARGIN, largest
            ).doubted(errors.doubt(SHORT, name, base))
            for name in names
        }
        found[case] = least_favourable(each, by_size=True)
    claim = "The result hardly depends on the refiner's starting values or the proxy's size."
    measure = f"change in RMSE at T = 6, within ±{RMSE_MARGIN:g}%"
    yield Claim("insensitive", "Table VI", claim, measure, errors.basin, found)


def _ghost_signal(page: Page) -> Claim:
    results, paper = page.results, page.reported("table_4", "model")
    doubt = doubt_about({name: runs_named(results[CHAIN], name) for name in (GHOST, VIRTUAL)}, True)
    sizes = {
        (SAVED, "rmse"): implied(paper, GHOST, VIRTUAL, "RMSE"),
        ("Correlation gained", "r"): paper["correlation"][GHOST] - paper["correlation"][VIRTUAL],
    }
    found = {}
    for (case, metric), size in sizes.items():
        ours, theirs = (probed(results, name, metric) for name in (GHOST, VIRTUAL))
        better = gain(ours, theirs, metric == "rmse", metric == "rmse")
        found[case] = beats(better.interval(), size).doubted(doubt)
    claim = "A ghost follows a known forcing better than a virtual node does."
    measure = "simulated, as in the paper; see Table 4 for what an untrained ghost does"
    return Claim("signal", "Table IV", claim, measure, Errors(results, CHAIN).basin, found)


def _mesh(page: Page, bay: Errors) -> Iterator[Claim]:
    paper = page.reported("table_2", "model")
    for claim in (
        ("mesh-full", FULL, [BACKBONE], "On a coastal mesh, PRSOBG beats its backbone."),
        ("mesh-ghost", "Ghost variant 1", [BACKBONE], "So does the default ghost alone."),
        (
            "mesh-correct",
            FULL,
            ["PhysicsCorrect"],
            "On it, PRSOBG beats PhysicsCorrect. (See Table 2.)",
        ),
    ):
        judged = _compared(bay, paper, *claim)
        found = judged.findings
        if page.kinds(bay.basin) == ["simulated"]:
            found = {case: one.untested("simulated levels") for case, one in found.items()}
        yield Claim(judged.id, judged.source, judged.claim, SAVED, bay.basin, found)


def _cost(page: Page) -> Claim:
    ours, paper = cost(page.results).loc[FULL], page.reported("table_3", "model").loc[FULL]
    found = {
        what.capitalize(): for_scale(ours[what], reported).untested("depends on code and hardware")
        for what, reported in zip(paper.index, paper, strict=True)
    }
    claim, basin = (
        "The full model costs little more than its backbone.",
        Errors(page.results, TREE).basin,
    )
    return Claim("cost", "Table III", claim, "times the backbone's", basin, found)
