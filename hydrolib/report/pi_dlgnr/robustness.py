"""The paper's claims on what its results do and do not depend on."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import xarray as xr

from hydrolib import stats
from hydrolib.report import text
from hydrolib.report.claims import (
    Claim,
    beats,
    beats_by_step,
    for_all,
    lies_within,
)
from hydrolib.report.page import Page
from hydrolib.report.pi_dlgnr.common import FULL, RIDGE, share, starting_kernels
from hydrolib.studies.pi_dlgnr.settings import LEADS, MAE_MARGIN, NSE_MARGIN


def across_basins(page: Page) -> Iterator[Claim]:
    claim = "Other gauges' histories have predictive value."
    for basin in page.results.basins:
        structure = page.evidence("structure", basin)
        found = beats_by_step(structure, "all/backbone", "own/backbone", "mae", None, percent=True)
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


def insensitivity(page: Page) -> Iterator[Claim]:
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
            for_all(findings, by_size=True),
        )


def boundary_audit(page: Page) -> Iterator[Claim]:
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
        if name == "nse":  # what scoring other days does to a model that cannot have learned them
            untrained = (after["nse"] - before["nse"]).sel(name="Persistence").to_series()
            found = {
                step: replace(
                    finding, reason=f"persistence moves by {text.number(untrained[step])}"
                )
                for step, finding in found.items()
            }
        claim = f"Leaving out seven origins at the split does not change {words}."
        yield Claim(f"audit-{name}", "§6", claim, measure, page.main, found)


def attribution(page: Page) -> Iterator[Claim]:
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
        finding = finding.untested(reason)
    claim = "The learned kernels spread their weight over several lags."
    measure = "mean weight of the heaviest lag, under half; one kernel serves all steps"
    yield Claim("kernels-spread", "§6", claim, measure, page.main, {1: finding})
