"""The paper's claims. Most are orderings, since our copy of it has lost its tables' values."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hydrolib import stats
from hydrolib.report.claims import (
    Claim,
    Finding,
    beats,
    for_scale,
    least_favourable,
    lies_within,
)
from hydrolib.report.comparison import gain
from hydrolib.report.page import Page
from hydrolib.report.pgrgrn.errors import SNTEMP, Errors, Nodes, pooled_rmse
from hydrolib.report.pgrgrn.tables import held_out, in_classes, paper_row, restricted_scope
from hydrolib.studies.pgrgrn.experiments import NOT_TUNED, RESTRICTED
from hydrolib.studies.pgrgrn.protocols import lowest
from hydrolib.studies.pgrgrn.settings import (
    CELL_MARGIN,
    EMULATION_MARGIN,
    FEW,
    FLOW,
    FULL,
    METHODS,
    PRETRAINED,
    PROCESS,
    ROBUST_MARGIN,
    SHARES,
    TRIO,
    row,
)

SAVED = "RMSE saved (%)"


def judge(page: Page, variables: Sequence[Errors]) -> pd.DataFrame:
    """Every claim, for each variable that it is made for."""
    groups = (
        _headline,
        _orderings,
        _flow_classes,
        _unseen_segments,
        _maps,
        _restricted,
        _pretraining,
        _sensitivity,
        _absolute,
    )
    claims = [claim for group in groups for errors in variables for claim in group(page, errors)]
    return page.judged(claims)


def labelled(share: float) -> str:
    """A share of the labels, as a case of a claim."""
    return f"{100 * share:g}% labels"


def _beats(
    errors: Errors,
    name: str,
    over: str,
    reported: float = math.nan,
    nodes: Nodes = None,
    season: str | None = None,
) -> Finding:
    return beats(errors.saved(name, over, nodes, season), reported).doubted(
        errors.doubt(name, over)
    )


def _if_small(errors: Errors, finding: Finding) -> Finding:
    return finding if errors.has_small_streams else finding.untested("no small stream is gauged")


def _headline(page: Page, errors: Errors) -> Iterator[Claim]:
    reported, few = page.reported("text", "name")[errors.variable], SHARES[0]
    full, case = paper_row(FULL, few), labelled(few)
    over_guide = _beats(errors, full, PROCESS, reported["over_process"])
    if errors.sntemp_segments:
        found = _beats(errors, full, SNTEMP, reported["over_process"], errors.sntemp_segments)
        guide = errors.saved(PROCESS, SNTEMP, errors.sntemp_segments).estimate
        if not errors.guided_by_sntemp:
            found = replace(found, reason=found.reason or f"our guide alone saves {guide:.0f}")
    else:
        found = for_scale(math.nan, reported["over_process"]).untested("no PRMS output here")
    claim = "With very few labels, the full method beats PRMS-SNTemp."
    yield Claim(
        "over-prms",
        "Abstract",
        claim,
        f"{SAVED}, where we have its output",
        errors.basin,
        {case: found},
    )
    whose = "" if errors.guided_by_sntemp else " (here, ours)"
    claim = f"With very few labels, it beats the process model that guided it{whose}."
    yield Claim("over-guide", "Abstract", claim, SAVED, errors.basin, {case: over_guide})
    found = _beats(errors, full, paper_row("RNN", few), reported["over_rnn"])
    claim = "With very few labels, it beats an LSTM."
    yield Claim("over-lstm", "Abstract", claim, SAVED, errors.basin, {case: found})


def _orderings(page: Page, errors: Errors) -> Iterator[Claim]:
    for key, method, rivals, shares, claim in (
        (
            "over-baselines",
            FULL,
            METHODS[:3],
            SHARES,
            "The full method beats ANN, RNN and RNN-ptr.",
        ),
        ("memory", "RNN", ["ANN"], SHARES, "Memory helps: RNN beats ANN."),
        ("graph", "RGrN", ["RNN"], SHARES, "The graph helps: RGrN beats RNN."),
        (
            "guidance",
            PRETRAINED,
            ["RGrN"],
            SHARES[:2],
            "Pre-training helps: PGRGrN-ptr beats RGrN.",
        ),
        (
            "contrast",
            FULL,
            [PRETRAINED],
            SHARES,
            "The contrastive loss, with its shared output layer, improves on PGRGrN-ptr.",
        ),
        ("pretrained-rnn", "RNN-ptr", ["RNN"], SHARES, "Pre-training helps the RNN too."),
    ):
        found = {}
        for share in shares:
            each = {
                r: _beats(errors, paper_row(method, share), paper_row(r, share)) for r in rivals
            }
            found[labelled(share)] = least_favourable(each) if len(each) > 1 else each[rivals[0]]
        yield Claim(key, "§V-B", claim, SAVED, errors.basin, found)


def _flow_classes(page: Page, errors: Errors) -> Iterator[Claim]:
    if errors.variable != FLOW:
        return
    high, low = in_classes(errors, "medium-high", "high"), in_classes(errors, "low")
    found = {
        method: least_favourable(
            {
                rival: _beats(errors, paper_row(method, 1), paper_row(rival, 1), nodes=high)
                for rival in (PROCESS, *METHODS[:3])
            }
        )
        for method in ("RGrN", PRETRAINED)
    }
    claim = "Where flows are high, these two generally beat the methods without a graph."
    yield Claim("high-flow", "Figure 4", claim, SAVED, errors.basin, found)
    pairs = {
        "RNN over RGrN": (paper_row("RNN", 1), paper_row("RGrN", 1)),
        "Process over RGrN": (PROCESS, paper_row("RGrN", 1)),
        "Contrast over none": (paper_row(FULL, 1), paper_row(PRETRAINED, 1)),
    }
    found = {k: _if_small(errors, _beats(errors, *pair, nodes=low)) for k, pair in pairs.items()}
    claim = "In low-flow segments RGrN does badly, and the contrastive loss partly mends that."
    yield Claim("low-flow", "Figure 4", claim, f"{SAVED} in our lowest class", errors.basin, found)


def _unseen_segments(page: Page, errors: Errors) -> Iterator[Claim]:
    segments, source = list(held_out(errors).values()), "Tables III and IV"
    rises, doubts = {}, {}
    for method in TRIO:
        names = {segment: row(method, 1, f"without {segment}") for segment in segments}
        each = [errors.sums(names[one], [one]).sum("node", skipna=False) for one in segments]
        rises[method] = pooled_rmse(sum(each[1:], each[0])) - errors.rmse(row(method, 1), segments)
        doubts[method] = errors.doubt(*names.values())
    found = {method: beats(rises[method].interval()).doubted(doubts[method]) for method in TRIO}
    claim = "Without a segment's own observations, every model's error there rises."
    measure = "RMSE added, held-out segments pooled (°C or m³/s)"
    yield Claim("unseen", source, claim, measure, errors.basin, found)

    smaller = beats((rises["RNN"] - rises[FULL]).interval()).doubted(doubts["RNN"] or doubts[FULL])
    claim = "That rise is often much smaller for the full method than for the RNN."
    measure = "difference in the pooled rise (°C or m³/s)"
    yield Claim("unseen-rise", source, claim, measure, errors.basin, {"Pooled": smaller})


def _maps(page: Page, errors: Errors) -> Iterator[Claim]:
    if errors.variable == FLOW:
        return
    rnn = errors.segment_mean(paper_row("RNN", 1))
    found = {
        method: beats(gain(errors.segment_mean(paper_row(method, 1)), rnn, True, True).interval())
        for method in TRIO[1:]
    }
    claim = "In many segments, these two predict temperature better than the RNN."
    yield Claim(
        "segments", "Figure 6", claim, f"mean of the segments' {SAVED}", errors.basin, found
    )

    trained = errors.problem.dataset[errors.variable][errors.problem.train].count("time")
    segment = (errors.observed.count("time") - trained).idxmax("node").item()
    saved = _beats(errors, paper_row("RGrN", 1), paper_row("RNN", 1), nodes=[segment])
    if labels := trained.sel(node=segment).item():
        saved = saved.untested(f"our nearest case has {labels} training labels")
    claim = "In a segment with test data but no training data, RGrN greatly improves on the RNN."
    yield Claim("unlabelled", "Figure 6", claim, SAVED, errors.basin, {f"Segment {segment}": saved})


def _restricted(page: Page, errors: Errors) -> Iterator[Claim]:
    def against(method: str, rivals: Sequence[str]) -> Finding:
        ours, scope = row(method, 1, RESTRICTED), restricted_scope(errors)
        return least_favourable(
            {r: _beats(errors, ours, row(r, 1, RESTRICTED), math.nan, *scope) for r in rivals}
        )

    best = against(FULL, METHODS[:-1])
    if errors.variable == FLOW:
        claim = "Trained on high-flow segments, the full method is the best on low-flow ones."
        found = {"Lowest class": _if_small(errors, best)}
        yield Claim("to-low-flow", "Table V", claim, SAVED, errors.basin, found)
        return
    claim = "Trained without summers, the full method is the best in summer."
    yield Claim("to-summer", "Table VI", claim, SAVED, errors.basin, {"Summer": best})
    claim = "Trained without summers, RGrN beats ANN and RNN in summer."
    found = {"Summer": against("RGrN", ["ANN", "RNN"])}
    yield Claim("graph-to-summer", "Table VI", claim, SAVED, errors.basin, found)


def _pretraining(page: Page, errors: Errors) -> Iterator[Claim]:
    emulation = errors.group("emulation")
    nse = emulation["nse"].values[emulation["name"] == PRETRAINED]
    found = lies_within(stats.combined_interval(nse, np.empty(0), blocks=1), low=EMULATION_MARGIN)
    claim, measure = (
        "The pre-trained model matches the simulation.",
        f"NSE against it, at least {EMULATION_MARGIN}",
    )
    yield Claim("emulation", "§V-D", claim, measure, errors.basin, {"No labels": found})
    claim = "Fine-tuning on a few labels brings it nearer to the observations."
    found = _beats(errors, paper_row(PRETRAINED, FEW), NOT_TUNED)
    yield Claim("fine-tuning", "§V-D", claim, SAVED, errors.basin, {labelled(FEW): found})


def _sensitivity(page: Page, errors: Errors) -> Iterator[Claim]:
    settings, full = page.results.settings, row(FULL, FEW)
    chosen, found = lowest(page.results["tuning"]["rmse"].sel(target=errors.variable)), {}
    for name, values in (("gamma", settings.gammas), ("lambda", settings.lambdas)):
        at = values.index(chosen[name])
        near = {}
        for value in values[max(0, at - 1) : at] + values[at + 1 : at + 2]:
            other = row(FULL, FEW, f"{name} {value:g}")
            change = lies_within(errors.saved(other, full), -ROBUST_MARGIN, ROBUST_MARGIN)
            near[f"at {value:g}"] = change.doubted(errors.doubt(other))
        found[name.capitalize()] = least_favourable(near, by_size=True)
    measure = f"{SAVED} at the neighbouring values offered, within ±{ROBUST_MARGIN:g}"
    yield Claim(
        "robust", "§V-G", "The result is fairly robust to γ and λ.", measure, errors.basin, found
    )

    first, *_, last = settings.delays
    found = {
        method: _beats(
            errors, row(method, FEW, f"delay {first}"), row(method, FEW, f"delay {last}")
        )
        for method in TRIO[1:]
    }
    claim = "A longer delay between segments raises the error."
    yield Claim("delay", "§V-G", claim, f"{SAVED} by {first} day over {last}", errors.basin, found)


def _absolute(page: Page, errors: Errors) -> Iterator[Claim]:
    reported, first = page.reported("text", "name")[errors.variable], held_out(errors)["Seg A"]
    ours = {
        "RNN at Seg A": (errors.rmse(row("RNN", 1), [first]), "segment_a"),
        "ANN, restricted": (
            errors.rmse(row("ANN", 1, RESTRICTED), *restricted_scope(errors)),
            "restricted_ann",
        ),
    }
    found = {}
    for case, (rmse, key) in ours.items():
        found[case] = for_scale(rmse.mean, cell := reported[key])
        if page.results.data == "original":
            low, high = (cell * (1 + sign * CELL_MARGIN / 100) for sign in (-1, 1))
            found[case] = lies_within(rmse.interval(), low, high, cell)
    claim = "The errors are those of the four table cells that survive in our copy."
    yield Claim("cells", "Tables III to VI", claim, "RMSE (°C or m³/s)", errors.basin, found)
