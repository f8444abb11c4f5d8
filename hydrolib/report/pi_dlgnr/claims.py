"""The paper's claims on skill, and the list of all its claims."""

from collections.abc import Iterator, Sequence

import pandas as pd

from hydrolib.report.claims import (
    Claim,
    Findings,
    beats,
    beats_by_step,
    for_all,
    for_scale,
    lies_within,
    reaches,
)
from hydrolib.report.evidence import LOWER_IS_BETTER
from hydrolib.report.page import Page
from hydrolib.report.pi_dlgnr.common import BASIN_RIVALS, FULL, RIDGE, reported_steps
from hydrolib.report.pi_dlgnr.robustness import (
    across_basins,
    attribution,
    boundary_audit,
    insensitivity,
)
from hydrolib.studies.pi_dlgnr.settings import LEADS, MAE_MARGIN, NEURAL

FEWEST_LOW_FLOWS = 0.025  # of test days, at the median gauge: a quarter of their share in training


def judge(page: Page) -> pd.DataFrame:
    """Every claim, at each step that it is made for."""
    groups = (
        _over_backbone,
        _over_baselines,
        _where_the_backbone_wins,
        _low_flows,
        across_basins,
        insensitivity,
        boundary_audit,
        attribution,
        _absolute,
    )
    claims = [claim for group in groups for claim in group(page)]
    return page.judged(claims)


def _table_gain(page: Page, name: str, over: str, metric: str, percent: bool = False) -> pd.Series:
    """The gain that the paper's Table 3 implies."""
    scores = page.reported("table_3", "model", "step")[metric]
    gain = (scores[name] - scores[over]) * (-1 if metric in LOWER_IS_BETTER else 1)
    return 100 * gain / scores[over] if percent else gain


def _over_backbone(page: Page) -> Iterator[Claim]:
    """The paper's central claims, on every basin."""
    basins = page.results.basins
    for metric, source, words, measure in (
        ("mae", "Abstract", "a lower MAE", "% lower"),
        ("rmse", "Abstract", "a lower RMSE", "% lower"),
        ("nse", "§6", "a higher NSE", "NSE gained"),
    ):
        claim = f"PI-DLGNR has {words} than its VAR-Ridge backbone."
        reported = reported_steps(page, f"{metric}_gain")
        for basin in basins:
            evidence = page.evidence("original", basin)
            found = beats_by_step(evidence, FULL, RIDGE, metric, reported, metric != "nse")
            yield Claim(f"{metric}-gain", source, claim, measure, basin, found)

    claim = "When both are selected on validation data, PI-DLGNR has no MAE advantage to speak of."
    reported = reported_steps(page, "selected_mae_gain")
    for basin in basins:
        selected = page.evidence("selected", basin)
        found = {
            step: lies_within(gain, high=MAE_MARGIN, reported=reported[step]).doubted(
                selected.doubt(FULL)
            )
            for step, gain in selected.gain(FULL, RIDGE, "mae", percent=True).items()
        }
        yield Claim(
            "selected-no-gain", "Abstract", claim, f"% lower, at most {MAE_MARGIN}", basin, found
        )


def _low_flows(page: Page) -> Iterator[Claim]:
    reported = _table_gain(page, FULL, RIDGE, "low_flow_nse")[7]
    for basin in page.results.basins:
        original, selected = (page.evidence(group, basin) for group in ("original", "selected"))
        first, refit = (e.gain(FULL, RIDGE, "low_flow_nse")[7] for e in (original, selected))
        findings = [
            beats(first, reported).doubted(original.doubt(FULL)),
            lies_within(refit, high=reported / 2).doubted(selected.doubt(FULL)),
        ]
        if (rate := original.regime_share("low")) < FEWEST_LOW_FLOWS:
            reason = f"only {rate:.1%} of test days are low flows"
            findings = [f.untested(reason) for f in findings]
        claim = "The correction raises low-flow NSE a week ahead."
        yield Claim("low-flow-gain", "§6", claim, "LowFlow-NSE gained", basin, {7: findings[0]})
        claim = "That low-flow gain does not carry over to refits."
        measure = f"LowFlow-NSE gained when selected on validation, at most {reported / 2:.3f}"
        yield Claim("low-flow-refit", "Abstract", claim, measure, basin, {7: findings[1]})


def _where_the_backbone_wins(page: Page) -> Iterator[Claim]:
    dvr = reported_steps(page, "dvr_pi_dlgnr") - reported_steps(page, "dvr_var_ridge")
    flood = _table_gain(page, RIDGE, FULL, "flood_nse")[[7]]
    peak = _table_gain(page, RIDGE, FULL, "peak_mae", percent=True)[[7]]
    for metric, source, words, measure, reported in (
        ("kge", "Abstract", "a higher KGE", "KGE gained", reported_steps(page, "kge_loss")),
        ("dvr", "§6", "a lower violation rate", "DVR saved", dvr),
        ("mbr", "§6", "a lower deficit ratio", "MBR saved", _table_gain(page, RIDGE, FULL, "mbr")),
        ("flood_nse", "§6", "a higher flood NSE a week ahead", "Flood-NSE gained", flood),
        ("peak_mae", "§6", "a lower error on peaks a week ahead", "% lower", peak),
    ):
        found = beats_by_step(
            page.evidence("original"), RIDGE, FULL, metric, reported, metric == "peak_mae"
        )
        name, claim = f"ridge-{metric.replace('_', '-')}", f"VAR-Ridge has {words} than PI-DLGNR."
        yield Claim(name, source, claim, measure, page.main, found)


def _over_baselines(page: Page) -> Iterator[Claim]:
    original = page.evidence("original")

    def beats_all(name: str, rivals: Sequence[str], metric: str) -> Findings:
        percent = metric == "mae"
        sizes = {rival: _table_gain(page, name, rival, metric, percent) for rival in rivals}
        return for_all(
            {r: beats_by_step(original, name, r, metric, sizes[r], percent) for r in rivals}
        )

    rivals = [name for name in original.names if name not in (FULL, RIDGE)]
    for metric, words, measure in (
        ("nse", "higher NSE", "NSE gained"),
        ("mae", "lower MAE", "% lower"),
    ):
        claim = f"PI-DLGNR has a {words} than each of the other nine models."
        yield Claim(
            f"best-{metric}", "§6", claim, measure, page.main, beats_all(FULL, rivals, metric)
        )
    claim = "Persistence has a higher NSE than the CNN."
    found = beats_all("Persistence", ["CNN"], "nse")
    yield Claim("persistence-beats-cnn", "§4.3, §6", claim, "NSE gained", page.main, found)
    claim = "One day ahead, persistence has a higher NSE than the neural baselines."
    found = {1: beats_all("Persistence", [name for name in NEURAL if name != FULL], "nse")[1]}
    yield Claim("persistence-beats-neural", "§6", claim, "NSE gained", page.main, found)

    claim = "On the Yellow River, PI-DLGNR is closer to the Taylor reference than six baselines."
    yellow = "glofas_yellow" if page.results.data == "original" else page.main
    there = page.evidence("original", yellow)
    found = for_all({r: beats_by_step(there, FULL, r, "centred_error", None) for r in BASIN_RIVALS})
    yield Claim("taylor-closest", "§6", claim, "normalised centred RMSE saved", yellow, found)


def _absolute(page: Page) -> Iterator[Claim]:
    original, paper = page.evidence("original"), page.reported("table_3", "model", "step")
    data = page.results.data
    for metric, source, words, steps in (
        ("nse", "Abstract", "NSE", LEADS),
        ("flood_nse", "Abstract", "Flood-NSE", [7]),
        ("low_flow_nse", "§6", "LowFlow-NSE", [7]),
    ):
        found = {
            step: reaches(
                original.scored(FULL, step, metric).interval(), paper[metric][FULL, step], data
            )
            for step in steps
        }
        claim = f"On GloFAS for the Yangtze, PI-DLGNR reaches the stated {words}."
        name = f"headline-{metric.replace('_', '-')}"
        yield Claim(name, source, claim, f"mean {words}", page.main, found)
    highest, reported = (
        max(original.names, key=lambda name: original.score(name, "flood_nse")[7]),
        paper["flood_nse"][:, 7].max(),
    )
    found = {7: for_scale(original.score(highest, "flood_nse")[7], reported)}
    if data == "original":
        ours = original.scored(highest, 7, "flood_nse").interval()
        found = {7: lies_within(ours, high=0, reported=reported)}
    claim = "A week ahead, every model's flood NSE is negative."
    yield Claim("flood-nse-negative", "Abstract", claim, "highest Flood-NSE", page.main, found)
