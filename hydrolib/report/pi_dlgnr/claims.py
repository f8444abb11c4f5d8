"""The claims of the paper's abstract and conclusions, and the evidence that each is judged on."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from hydrolib import stats
from hydrolib.models.pi_dlgnr import DirectedLag
from hydrolib.report.claims import (
    Claim,
    Finding,
    beats,
    claims_table,
    for_scale,
    least_favourable,
    lies_within,
)
from hydrolib.report.evidence import LOWER_IS_BETTER, Evidence
from hydrolib.report.page import Page
from hydrolib.studies.pi_dlgnr.settings import LEADS, MAE_MARGIN, NEURAL, NSE_MARGIN

FULL, RIDGE = "PI-DLGNR", "VAR-Ridge"
BASIN_RIVALS = ("Persistence", "CNN", "Random Forest", "LSTM", "GRU", "HCGCN")
FEWEST_LOW_FLOWS = 0.025  # of test days, at the median gauge: a quarter of their share in training
Findings = dict[int, Finding]


def reported_steps(page: Page, name: str) -> pd.Series:
    """A number that the paper's text gives for Steps 1, 3 and 7."""
    return page.reported("text", "name").loc[name].iloc[:3].astype(float).set_axis(LEADS)


def judge(page: Page) -> pd.DataFrame:
    """Every claim, at each step that it is made for."""
    groups = (
        _over_backbone,
        _over_baselines,
        _where_the_backbone_wins,
        _low_flows,
        _across_basins,
        _robustness,
        _boundary_audit,
        _attribution,
        _absolute,
    )
    claims = [claim for group in groups for claim in group(page)]
    return claims_table(claims, page.results.profile, page.results.data)


def _table_gain(page: Page, name: str, over: str, metric: str, percent: bool = False) -> pd.Series:
    """The gain that the paper's Table 3 implies."""
    scores = page.reported("table_3", "model", "step")[metric]
    gain = (scores[name] - scores[over]) * (-1 if metric in LOWER_IS_BETTER else 1)
    return 100 * gain / scores[over] if percent else gain


def _beats(
    evidence: Evidence,
    name: str,
    over: str,
    metric: str,
    reported: pd.Series | None,
    percent: bool = False,
) -> Findings:
    """Findings at the steps of `reported`, or at all if the paper gives no size."""
    gains, doubt = evidence.gain(name, over, metric, percent), evidence.doubt(name, over)
    sizes = dict.fromkeys(LEADS, math.nan) if reported is None else reported.to_dict()
    return {step: beats(gains[step], size).doubted(doubt) for step, size in sizes.items()}


def _for_all(findings: dict[str, Findings], by_size: bool = False) -> Findings:
    return {
        step: least_favourable({name: found[step] for name, found in findings.items()}, by_size)
        for step in LEADS
    }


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
            found = _beats(evidence, FULL, RIDGE, metric, reported, metric != "nse")
            yield Claim(f"{metric}-gain", source, claim, measure, basin, found)

    claim = "When both are selected on validation data, PI-DLGNR has no reliable MAE advantage."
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
            findings = [replace(f, verdict="not tested", reason=reason) for f in findings]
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
        found = _beats(
            page.evidence("original"), RIDGE, FULL, metric, reported, metric == "peak_mae"
        )
        name, claim = f"ridge-{metric.replace('_', '-')}", f"VAR-Ridge has {words} than PI-DLGNR."
        yield Claim(name, source, claim, measure, page.main, found)


def _over_baselines(page: Page) -> Iterator[Claim]:
    original = page.evidence("original")

    def beats_all(name: str, rivals: Sequence[str], metric: str) -> Findings:
        percent = metric == "mae"
        sizes = {rival: _table_gain(page, name, rival, metric, percent) for rival in rivals}
        return _for_all({r: _beats(original, name, r, metric, sizes[r], percent) for r in rivals})

    rivals = [name for name in original.names if name not in (FULL, RIDGE)]
    for metric, words, measure in (
        ("nse", "higher NSE", "NSE gained"),
        ("mae", "lower MAE", "% lower"),
    ):
        claim = f"PI-DLGNR has a {words} than each of the other nine models."
        yield Claim(
            f"best-{metric}", "§6", claim, measure, page.main, beats_all(FULL, rivals, metric)
        )
    claim = "Persistence has a higher NSE than the CNN and the other neural baselines."
    found = beats_all("Persistence", [name for name in NEURAL if name != FULL], "nse")
    yield Claim("persistence-beats-neural", "§6", claim, "NSE gained", page.main, found)

    claim = "On the Yellow River, PI-DLGNR is closer to the Taylor reference than six baselines."
    found = _for_all({r: _beats(original, FULL, r, "centred_error", None) for r in BASIN_RIVALS})
    yield Claim("taylor-closest", "§6", claim, "normalised centred RMSE saved", page.main, found)


def _across_basins(page: Page) -> Iterator[Claim]:
    claim = "Other gauges' histories have predictive value."
    for basin in page.results.basins:
        structure = page.evidence("structure", basin)
        found = _beats(structure, "all/backbone", "own/backbone", "mae", None, percent=True)
        measure = "% lower MAE of a ridge on all gauges than of one on its own gauge"
        yield Claim("other-gauges-help", "§6", claim, measure, basin, found)

    pairs = list(itertools.combinations(page.results.basins, 2))
    gains = {
        basin: page.evidence("original", basin).gain(
            FULL, "Persistence", "mae", True, 1 - 0.05 / len(pairs)
        )
        for basin in page.results.basins
    }
    found = {}
    for step in LEADS:
        contrasts = []
        for pair in pairs:
            worse, better = sorted(pair, key=lambda basin: gains[basin][step].estimate)
            size = gains[better][step].estimate - gains[worse][step].estimate
            half = math.hypot(*((gains[b][step].high - gains[b][step].low) / 2 for b in pair))
            finding = beats(stats.Interval(size, size - half, size + half))
            contrasts.append(replace(finding, reason=f"{better} over {worse}"))
        found[step] = max(contrasts, key=lambda finding: finding.low)
    claim = "How well PI-DLGNR does depends on the basin."
    measure = "points of % MAE saved over persistence; clearest of three pairs, Bonferroni interval"
    yield Claim("basin-dependent", "§6", claim, measure, "all", found)


def _robustness(page: Page) -> Iterator[Claim]:
    for group, source, claim, metric in (
        ("thresholds", "§5.2", "The graph's thresholds hardly affect skill.", "nse"),
        ("speed", "§4.3.4", "The speed prior hardly affects skill.", "nse"),
        ("penalties", "§6", "No penalty has more than a small effect on the error.", "mae"),
    ):
        evidence, percent = page.evidence(group), metric == "mae"
        margin = MAE_MARGIN if percent else NSE_MARGIN
        findings = {
            name: {
                step: lies_within(gain, -margin, margin).doubted(evidence.doubt(name, "nominal"))
                for step, gain in evidence.gain(name, "nominal", metric, percent).items()
            }
            for name in evidence.names[1:] or evidence.names
        }
        measure = f"{'% lower MAE' if percent else 'NSE gained'}, within ±{margin}"
        yield Claim(
            f"insensitive-{group}",
            source,
            claim,
            measure,
            page.main,
            _for_all(findings, by_size=True),
        )


def _boundary_audit(page: Page) -> Iterator[Claim]:
    """The same forecasts are rescored, so these differences are exact and have no interval."""
    before, after = (page.results["audit"].isel(guard=guard) for guard in (0, -1))
    moved = sum(
        (before[m].argsort(axis=0) != after[m].argsort(axis=0)).sum("name") for m in ("nse", "mae")
    )
    ratios = [
        audit["mae"].sel(name=FULL) / audit["mae"].sel(name=RIDGE) for audit in (before, after)
    ]
    nse = (after["nse"] - before["nse"]).sel(name=FULL)
    for name, words, measure, change, margin in (
        ("nse", "PI-DLGNR's NSE", f"NSE gained, within ±{NSE_MARGIN}", nse, NSE_MARGIN),
        ("ranks", "the models' order by NSE and by MAE", "places that change hands", moved, 0),
        (
            "gain",
            "the MAE gain over VAR-Ridge",
            f"points of % gained, within ±{MAE_MARGIN}",
            100 * (ratios[0] - ratios[1]),
            MAE_MARGIN,
        ),
    ):
        found = {
            step: lies_within(stats.Interval(x, x, x), -margin, margin)
            for step, x in xr.DataArray(change).to_series().astype(float).items()
        }
        claim = f"Leaving out seven origins at the split does not change {words}."
        yield Claim(f"audit-{name}", "§6", claim, measure, page.main, found)


def _attribution(page: Page) -> Iterator[Claim]:
    shapley = page.results["shapley"].sel(background="same month")
    whole = shapley["backbone"] + shapley["residual"]
    yield Claim(
        "backbone-dominates",
        "§6",
        "The linear backbone dominates the fitted forecast.",
        "% of absolute Shapley values, over half",
        page.main,
        {step: lies_within(x, low=50) for step, x in share(shapley["backbone"], whole).items()},
    )

    learned = page.results["kernels"]
    heaviest = learned["kernel"].max("lag").mean("edge").values
    finding = lies_within(stats.combined_interval(heaviest, np.array([]), blocks=1), high=0.5)
    if (untrained := starting_kernels(learned).max(axis=1).mean()) < 0.5:
        reason = f"our starting kernels already give {untrained:.2f}; the paper's are not stated"
        finding = replace(finding, verdict="not tested", reason=reason)
    claim = "The learned kernels spread their weight over several lags."
    measure = "mean weight of the heaviest lag, under half; one kernel serves all steps"
    yield Claim("kernels-spread", "§6", claim, measure, page.main, {1: finding})


def starting_kernels(learned: xr.Dataset) -> np.ndarray:
    """What the recorded kernels were before training, (edge, lag)."""
    return DirectedLag((), learned["prior"].values.tolist()).kernels().detach().numpy()


def share(part: xr.DataArray, whole: xr.DataArray) -> dict[int, stats.Interval]:
    """One (seed, origin, lead) sum of Shapley values as a percentage of another."""
    sums = xr.Dataset({"part": part, "whole": whole})
    by_seed, resampled = (
        100 * totals["part"] / totals["whole"]
        for totals in (sums.sum("origin"), stats.resample(sums, "origin", replicates=1000))
    )
    return {
        step: stats.combined_interval(
            by_seed.sel(lead=step).values,
            resampled.sel(lead=step).mean("seed").values,
            sums.sizes["origin"],
        )
        for step in LEADS
    }


def _absolute(page: Page) -> Iterator[Claim]:
    original, paper = page.evidence("original"), page.reported("table_3", "model", "step")
    for metric, source, words, steps in (
        ("nse", "Abstract", "NSE", LEADS),
        ("flood_nse", "Abstract", "Flood-NSE", [7]),
        ("low_flow_nse", "§6", "LowFlow-NSE", [7]),
    ):
        ours = original.score(FULL, metric)
        found = {step: for_scale(ours[step], paper[metric][FULL, step]) for step in steps}
        claim = f"On GloFAS for the Yangtze, PI-DLGNR reaches the stated {words}."
        name = f"headline-{metric.replace('_', '-')}"
        yield Claim(name, source, claim, f"mean {words}", page.main, found)
    highest = max(original.score(name, "flood_nse")[7] for name in original.names)
    found = {7: for_scale(highest, paper["flood_nse"][:, 7].max())}
    claim = "A week ahead, every model's flood NSE is negative."
    yield Claim("flood-nse-negative", "Abstract", claim, "highest Flood-NSE", page.main, found)
