"""The targets set for Freshet, and the chapter's two questions, under the book's verdict rules."""

import pandas as pd

from hydrolib.report.claims import (
    Claim,
    Finding,
    beats,
    least_favourable,
    lies_within,
)
from hydrolib.report.comparison import Scored, averaged
from hydrolib.report.head_to_head import graphs, tables
from hydrolib.report.head_to_head.basins import Basins
from hydrolib.report.head_to_head.standings import corrected
from hydrolib.report.page import Page
from hydrolib.studies.head_to_head import lineup
from hydrolib.studies.head_to_head.lineup import FRESHET, PAPERS, VAR
from hydrolib.studies.head_to_head.settings import COVERAGE_LIMITS, LEAST_GAIN, MEAN_GAIN

SAVED = "MAE saved (%)"


def judge(page: Page) -> pd.DataFrame:
    """One row for each finding."""
    basins = Basins(page.results)
    claims = [*_papers(basins), *_graph(basins), *_targets(basins)]
    return page.judged(claims)


def _papers(basins: Basins) -> list[Claim]:
    saved, words = tables.savings(basins.main, VAR), "A paper's model beats tuned VAR-Ridge."
    return [
        Claim(
            "over-ridge",
            "Our question",
            words,
            f"{SAVED}, corrected",
            basin,
            {name: beats(saved[basin][name]).doubted(one.doubt(name)) for name in PAPERS},
        )
        for basin, one in basins.main.items()
    ]


def _graph(basins: Basins) -> list[Claim]:
    asked = {
        lineup.OTHERS: ("other-gauges", "Other gauges help, even without the true links."),
        lineup.MAP: ("topology", "Knowing the true links helps beyond that."),
    }
    claims, saved = [], graphs.savings(basins.graphs, list(asked))
    for question, (key, words) in asked.items():
        for basin, one in basins.graphs.items():
            findings = {}
            for name, interval in saved[question][basin].dropna().items():
                finding = beats(interval).doubted(one.doubt(*lineup.pairs(name)[question]))
                findings[name] = (
                    finding
                    if graphs.learned(one, name)
                    else finding.untested("it does not measurably beat persistence here")
                )
            claims.append(Claim(key, "Our question", words, f"{SAVED}, corrected", basin, findings))
    return claims


def _targets(basins: Basins) -> list[Claim]:
    saved = {name: one.saving(FRESHET, VAR) for name, one in basins.daily.items()}
    fresh = {name: one.saving(FRESHET, VAR) for name, one in basins.fresh.items()}
    nse = averaged(
        one.gauge_mean(FRESHET, "nse") - one.gauge_mean(VAR, "nse") for one in basins.daily.values()
    )
    count = len(PAPERS) * len(basins.main)
    rivals = {
        basin: least_favourable(
            {
                name: beats(corrected(one.saving(FRESHET, name), count)).doubted(
                    one.doubt(FRESHET, name)
                )
                for name in PAPERS
            }
        )
        for basin, one in basins.main.items()
    }
    covered = {}
    for name, one in basins.intervals.items():
        share = one.mean(FRESHET, "covered")
        percent = Scored(100 * share.by_seed, 100 * share.by_replicate, share.blocks)
        covered[name] = lies_within(percent.interval(), *COVERAGE_LIMITS)

    def at_least(least: float, scores: dict[str, Scored]) -> dict[str, Finding]:
        return {name: lies_within(one.interval(), least) for name, one in scores.items()}

    low, high = COVERAGE_LIMITS
    targets = {
        "mean-gain": (
            f"Freshet saves at least {MEAN_GAIN:g}% of VAR-Ridge's MAE, on average.",
            SAVED,
            "daily",
            at_least(MEAN_GAIN, {"Mean": averaged(saved.values())}),
        ),
        "least-gain": (
            f"It saves at least {LEAST_GAIN:g}% on each daily record, fresh ones included.",
            SAVED,
            "daily",
            at_least(LEAST_GAIN, saved | fresh),
        ),
        "nse": ("Its mean NSE is no lower.", "NSE gained", "daily", at_least(0, {"Mean": nse})),
        "unbeaten": ("It beats each paper's model.", f"{SAVED}, corrected", "all", rivals),
        "coverage": (
            f"Its 90% intervals cover {low:g}% to {high:g}% of the observations.",
            "covered (%)",
            "all",
            covered,
        ),
    }
    return [Claim(key, "Our target", *target) for key, target in targets.items()]
