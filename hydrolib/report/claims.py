"""Claims, and the rules that turn an interval into a verdict. Nobody types a verdict."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from hydrolib.report.evidence import Evidence
from hydrolib.stats import Interval

#: From least to most favourable to the paper, then the one that says nothing.
VERDICTS = ("contradicted", "inconclusive", "weaker", "supported", "not tested")


@dataclass(frozen=True)
class Finding:
    """Our figure for a claim, beside the paper's, and what follows."""

    reported: float
    ours: float
    low: float
    high: float
    verdict: str
    reason: str = ""

    def doubted(self, doubt: str) -> "Finding":
        """Inconclusive, if there is a `doubt` about the runs."""
        return replace(self, verdict="inconclusive", reason=doubt) if doubt else self

    def untested(self, reason: str) -> "Finding":
        """Our figure without a verdict, since the data lacks what the claim is about."""
        return replace(self, verdict="not tested", reason=reason)


Findings = dict[int, Finding]


@dataclass(frozen=True)
class Claim:
    """A sentence of a paper, in our words, with a finding for each forecast step or named case."""

    id: str
    source: str
    claim: str
    measure: str
    dataset: str
    findings: Mapping[Any, Finding]


def beats(gain: Interval, reported: float = math.nan) -> Finding:
    """Judge "A beats B" from A's gain over B, and the claimed gain if the paper gives one."""
    if gain.low > 0:
        verdict = "weaker" if gain.high < reported / 2 else "supported"
    else:
        verdict = "contradicted" if gain.high < 0 else "inconclusive"
    return Finding(reported, *gain, verdict)


def lies_within(
    value: Interval, low: float = -math.inf, high: float = math.inf, reported: float = math.nan
) -> Finding:
    """Judge "no difference", "insensitive" or "at most" against margins fixed beforehand."""
    if low <= value.low and value.high <= high:
        verdict = "supported"
    else:
        verdict = "contradicted" if value.high < low or value.low > high else "inconclusive"
    return Finding(reported, *value, verdict)


def for_scale(ours: float, reported: float) -> Finding:
    """An absolute figure, which only the paper's own data can test."""
    return Finding(reported, ours, math.nan, math.nan, "not tested", "needs the paper's data")


def reaches(ours: Interval, reported: float, data: str) -> Finding:
    """Judge an efficiency such as NSE: it may fall short of the paper's by a quarter of what that
    lacks to 1, or by 0.01. The margin was fixed before any run on original data."""
    if data != "original":
        return for_scale(ours.estimate, reported)
    return lies_within(ours, reported - max(0.01, (1 - reported) / 4), reported=reported)


def least_favourable(findings: dict[str, Finding], by_size: bool = False) -> Finding:
    """Judge a claim about every one of several comparisons, naming the one that decides it.

    Among equal verdicts that is the smallest gain or, `by_size`, the largest difference.
    """

    def rank(name: str) -> tuple[int, float]:
        finding = findings[name]
        return VERDICTS.index(finding.verdict), -abs(finding.ours) if by_size else finding.ours

    name = min(findings, key=rank)
    return replace(findings[name], reason=findings[name].reason or name)


def beats_by_step(
    evidence: Evidence,
    name: str,
    over: str,
    metric: str,
    reported: pd.Series | None,
    percent: bool = False,
) -> Findings:
    """`beats` at the steps of `reported`, or at all if the paper gives no size."""
    gains, doubt = evidence.gain(name, over, metric, percent), evidence.doubt(name, over)
    sizes = dict.fromkeys(gains, math.nan) if reported is None else reported.to_dict()
    return {step: beats(gains[step], size).doubted(doubt) for step, size in sizes.items()}


def for_all(findings: dict[str, Findings], by_size: bool = False) -> Findings:
    """`least_favourable` at each step."""
    return {
        step: least_favourable({name: found[step] for name, found in findings.items()}, by_size)
        for step in next(iter(findings.values()))
    }


def why_no_verdicts(profile: str, data: str) -> str:
    """Why such runs say nothing about a paper; empty if they do."""
    if profile.startswith("quick"):
        return "quick profile"
    return "simulated data" if data == "simulated" else ""


def claims_table(claims: Iterable[Claim], profile: str, data: str) -> pd.DataFrame:
    """One row for each finding. Quick runs and simulated data give no verdicts."""
    table = pd.DataFrame(
        {
            "id": f"{claim.id}.{claim.dataset}.{_slug(step)}",
            "source": claim.source,
            "claim": claim.claim,
            "measure": claim.measure,
            "case" if isinstance(step, str) else "step": step,
            **asdict(finding),
            "dataset": claim.dataset,
            "data": data,
            "profile": profile,
        }
        for claim in claims
        for step, finding in claim.findings.items()
    )
    if reason := why_no_verdicts(profile, data):
        return table.assign(verdict="not tested", reason=reason)
    return table


def _slug(case: object) -> str:
    return "-".join(re.findall("[a-z0-9.]+", str(case).lower()))
