"""The paper's claims. KGE′ is its Table 1's form, with the ratio of coefficients of variation."""

import math
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from hydrolib.report.claims import (
    Claim,
    Finding,
    beats,
    for_scale,
    least_favourable,
    lies_within,
    reaches,
)
from hydrolib.report.comparison import Scored
from hydrolib.report.dynastg_former import homogeneity
from hydrolib.report.dynastg_former.gauges import GROUPS, Gauges
from hydrolib.report.dynastg_former.scores import KGE, Scores, View
from hydrolib.report.page import Page
from hydrolib.stats import Interval
from hydrolib.studies.dynastg_former.experiments import STATIC
from hydrolib.studies.dynastg_former.settings import BASELINES, FULL, KGE_MARGIN, RMSE_MARGIN, STEPS

NAMES = {KGE: "KGE′", "rmse": "RMSE", "mae": "MAE"}


def judge(page: Page, main: Scores, second: Scores, gauges: Gauges) -> pd.DataFrame:
    """Every claim; those about the whole basin on both basins."""
    claims = [
        claim
        for group in (_over_baselines, _graph)
        for scores in (main, second)
        for claim in group(scores)
    ]
    claims += _ablation(main)
    for group in (_clusters, _generality, _extremes):
        claims += group(main, gauges)
    claims += _absolute(main)
    return page.judged(claims)


def implied(table: pd.DataFrame, name: object, over: object, metric: str) -> float:
    """The gain that one of the paper's tables implies, in the units of `Scores.gain`."""
    ours, theirs = table[metric][name], table[metric][over]
    return ours - theirs if metric == KGE else 100 * (1 - ours / theirs)


def _measure(metric: str) -> str:
    return f"{NAMES[metric]} gained" if metric == KGE else f"{NAMES[metric]} saved (%)"


def _beats(
    scores: Scores, name: str, over: str, metric: str, view: View, size: float = math.nan
) -> Finding:
    return beats(scores.gain(name, over, metric, view), size).doubted(
        scores.doubt(view, name, over)
    )


def _best(scores: Scores, metric: str, view: View, paper: pd.DataFrame | None = None) -> Finding:
    """Whether the full model beats every baseline, by the paper's margin over its best one."""
    size = math.nan
    if paper is not None:
        size = min(implied(paper, (FULL, view.step), (r, view.step), metric) for r in BASELINES)
    return least_favourable({r: _beats(scores, FULL, r, metric, view, size) for r in BASELINES})


def _over_baselines(scores: Scores) -> Iterator[Claim]:
    paper = scores.page.reported("table_6", "model", "step")
    for metric, steps, claim in (
        (KGE, STEPS, "DynaSTG-Former has a higher basin-wide KGE than all five baselines."),
        ("rmse", STEPS, "It has a lower basin-wide RMSE than all five baselines."),
        ("mae", STEPS[1:], "From three steps ahead, it has a lower basin-wide MAE than all five."),
    ):
        found = {f"Step {step}": _best(scores, metric, View(step), paper) for step in steps}
        yield Claim(f"best-{metric}", "Table 6", claim, _measure(metric), scores.basin, found)


def _removal(scores: Scores, name: str, over: str, *metrics: str) -> dict[str, Finding]:
    paper, view = scores.page.reported("table_4", "model"), View.ablation()
    return {
        _measure(metric): _beats(
            scores, name, over, metric, view, implied(paper, name, over, metric)
        )
        for metric in metrics
    }


def _graph(scores: Scores) -> Iterator[Claim]:
    for key, name, over, claim in (
        ("graph", FULL, "w/o Graph", "The graph module improves the forecast."),
        ("dynamic", FULL, STATIC, "The dynamic graphs improve on the river's topology alone."),
        ("topology", STATIC, "w/o Graph", "The river's topology alone is better than no graph."),
    ):
        found = _removal(scores, name, over, *NAMES)
        yield Claim(key, "Table 4", claim, "at Step 3", scores.basin, found)


def _ablation(scores: Scores) -> Iterator[Claim]:
    for key, name, over, metrics, claim in (
        ("pearson", FULL, "w/o Pearson", NAMES, "The Pearson graph helps."),
        ("cosine", FULL, "w/o Cosine", [KGE, "rmse"], "The cosine graph helps."),
        (
            "dominant",
            "w/o Cosine",
            "w/o Pearson",
            ["rmse", "mae"],
            "Pearson's does more to cut the error than the cosine graph.",
        ),
        (
            "ltpe-alone",
            "Transformer",
            "w/o Graph",
            [KGE, "mae"],
            "Without the graph, LTPE does harm. (Our two rows have their own learning rates.)",
        ),
    ):
        yield Claim(
            key, "Table 4", claim, "at Step 3", scores.basin, _removal(scores, name, over, *metrics)
        )

    view, paper = View.ablation(), scores.page.reported("table_4", "model")
    change, size = (
        scores.gain(FULL, "w/o LTPE", "rmse", view),
        implied(paper, FULL, "w/o LTPE", "rmse"),
    )
    unchanged = lies_within(change, -RMSE_MARGIN, RMSE_MARGIN, size)
    found = _removal(scores, FULL, "w/o LTPE", KGE)
    found[_measure("rmse")] = unchanged.doubted(scores.doubt(view, FULL, "w/o LTPE"))
    claim = "With the graph, the LTPE branch raises KGE and leaves RMSE as it is."
    yield Claim(
        "ltpe", "Table 4", claim, f"at Step 3; RMSE within ±{RMSE_MARGIN:g}%", scores.basin, found
    )


def _clusters(scores: Scores, gauges: Gauges) -> Iterator[Claim]:
    def view(members: tuple[str, ...]) -> View:
        return replace(View.ablation(members), across="mean")

    found = {
        over: least_favourable(
            {
                f"cluster {cluster}": _beats(scores, FULL, over, KGE, view(members))
                for cluster, members in gauges.members("cluster").items()
            }
        )
        for over in (STATIC, "w/o Graph")
    }
    claim = "Every cluster of gauges loses without the dynamic graphs, or without any."
    yield Claim("clusters", "Table 5", claim, "KGE′ gained at Step 3", scores.basin, found)
    stem, flashy = view(gauges.members("main_stem")[1]), view(gauges.members("group")[GROUPS[0]])
    found = {
        "Main stem": _beats(scores, "w/o Cosine", "w/o Pearson", KGE, stem),
        "Flashy": _beats(scores, "w/o Pearson", "w/o Cosine", KGE, flashy),
    }
    claim = "Pearson's graph matters more on the main stem, and the cosine on flashy brooks."
    yield Claim(
        "which-graph", "Table 5", claim, "difference in KGE′ at Step 3", scores.basin, found
    )


def _generality(scores: Scores, gauges: Gauges) -> Iterator[Claim]:
    views = {step: View(step, gauges=gauges.representatives, across="median") for step in STEPS}
    found = {f"Step {step}": _best(scores, KGE, view) for step, view in views.items()}
    claim = "Over the representative gauges, it has the highest median KGE."
    yield Claim("representatives", "Figure 8", claim, _measure(KGE), scores.basin, found)

    first, *later = views.values()

    def decay(name: str, view: View) -> Scored:
        start = scores.of(name, KGE, first)
        return (start - scores.of(name, KGE, view)).percent_of(start)

    found = {
        f"To Step {view.step}": least_favourable(
            {
                rival: beats((decay(rival, view) - decay(FULL, view)).interval()).doubted(
                    scores.doubt(first, FULL, rival) or scores.doubt(view, FULL, rival)
                )
                for rival in BASELINES
            }
        )
        for view in later
    }
    claim = "That median falls less with lead time than any baseline's."
    yield Claim(
        "decay",
        "Figure 9",
        claim,
        "more of its Step 1 KGE′ kept (percentage points)",
        scores.basin,
        found,
    )

    found = {
        f"Step {step}": lies_within(
            scores.gain("A3T-GCN", "TGCN", KGE, view), -KGE_MARGIN, KGE_MARGIN
        ).doubted(scores.doubt(view, "A3T-GCN", "TGCN"))
        for step, view in views.items()
    }
    claim, measure = (
        "Over those gauges, TGCN and A3T-GCN score almost alike.",
        f"median KGE′ gained, within ±{KGE_MARGIN}",
    )
    yield Claim("attention", "Figure 9", claim, measure, scores.basin, found)

    found = {}
    for step in STEPS[1:]:
        each = {
            str(group): _best(scores, KGE, View(step, gauges=members, across="median"))
            for group, members in gauges.members("group").items()
        }
        found[f"Step {step}"] = least_favourable(
            {f"{k}, {f.reason}": replace(f, reason="") for k, f in each.items()}
        )
    claim = "From three steps ahead, it has the highest median KGE in all four groups of gauges."
    yield Claim("groups", "Figure 10", claim, _measure(KGE), scores.basin, found)


def _extremes(scores: Scores, gauges: Gauges) -> Iterator[Claim]:
    three = tuple(gauges.extremes.values())
    found = {f"Step {step}": _best(scores, "rmse", View(step, gauges=three[:1])) for step in STEPS}
    claim = "At the outlet it has the lowest RMSE."
    yield Claim("outlet", "Figure 11", claim, _measure("rmse"), scores.basin, found)
    found = {
        f"Step {s}": _best(scores, "bias", View(s, gauges=three, across="mean")) for s in STEPS
    }
    claim = "At the three extreme gauges it has the least bias."
    yield Claim("bias", "Figure 12", claim, "mean |β − 1| saved", scores.basin, found)


def _absolute(scores: Scores) -> Iterator[Claim]:
    paper = scores.page.reported("table_6", "model", "step")[KGE]
    data = scores.page.results.data
    found = {
        f"Step {s}": reaches(scores.of(FULL, KGE, View(s)).interval(), paper[FULL, s], data)
        for s in STEPS
    }
    yield Claim(
        "headline",
        "Abstract",
        "Basin-wide KGE is high at all three horizons.",
        "KGE′",
        scores.basin,
        found,
    )
    tests = homogeneity.summary(scores.river)
    found = {
        f"{kind} in {series}": for_scale(tests[f"{kind.lower()} (%)"].iloc[place], 0)
        for series, place in (("means", 1), ("RAPS", 0))
        for kind in ("Trend", "Break")
    }
    if data == "original":  # one test in twenty fires by chance
        found = {
            case: lies_within(Interval(*[one.ours] * 3), high=5, reported=0)
            for case, one in found.items()
        }
    claim = "No gauge's record shows a trend or a break."
    yield Claim("homogeneous", "§2.3", claim, "% of gauges with p < 0.05", scores.basin, found)
