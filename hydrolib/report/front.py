"""The front page's card for each paper, made from the chapter's claims."""

from html import escape
from pathlib import Path

import pandas as pd

from hydrolib.report import text
from hydrolib.report.text import DATA

#: Each paper's three main claims, by the first part of their ids.
MAIN_CLAIMS = {
    "pi_dlgnr": ("mae-gain", "best-mae", "other-gauges-help"),
    "dynastg_former": ("best-rmse", "graph", "dynamic"),
    "pgrgrn": ("over-lstm", "graph", "guidance"),
    "prsobg": ("full", "ghost", "signal"),
}
ORDER = ("supported", "weaker", "inconclusive", "contradicted", "not tested")


def write_cards(results: Path) -> None:
    """Put a `card.html` beside each paper's `claims.csv`."""
    for chapter, main in MAIN_CLAIMS.items():
        if (file := results / chapter / "claims.csv").exists():
            file.with_name("card.html").write_text(card(pd.read_csv(file), main), "utf-8")


def card(claims: pd.DataFrame, main: tuple[str, ...]) -> str:
    """A bar of all the verdicts, those on the `main` claims, and what they rest on."""
    counts = _counts(claims)
    bar = "".join(f'<i class="{_slug(v)}" style="flex: {n}"></i>' for v, n in counts.items())
    by_claim = claims.groupby(claims["id"].str.partition(".")[0])
    rows = "".join(
        f"<li>{escape(one['claim'].iloc[0])} {_badges(one)}</li>"
        for one in map(by_claim.get_group, main)
    )
    judged = claims[~claims["dataset"].isin(["all"])]
    basis = "; ".join(
        f"{text.listed(one['dataset'].unique())} ({DATA.get(str(kind), kind)})"
        for kind, one in judged.groupby("data", sort=False)
    )
    return (
        f'<div class="card-of-claims"><div class="tally" aria-hidden="true">{bar}</div>'
        f"<p>{by_claim.ngroups} claims, in {len(claims)} cases: {_badges(claims)}</p>"
        f"<ol>{rows}</ol><p><small>Data: {escape(basis)}. "
        f"Profile: {escape(claims['profile'].iloc[0])}.</small></p></div>\n"
    )


def _counts(claims: pd.DataFrame) -> pd.Series:
    return claims["verdict"].value_counts().reindex(ORDER).dropna().astype(int)


def _badges(claims: pd.DataFrame) -> str:
    return " ".join(
        f'<span class="verdict {_slug(verdict)}">{count} {verdict}</span>'
        for verdict, count in _counts(claims).items()
    )


def _slug(verdict: object) -> str:
    return str(verdict).replace(" ", "-")
