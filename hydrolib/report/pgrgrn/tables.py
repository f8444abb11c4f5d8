"""The paper's six tables."""

from string import ascii_uppercase

import numpy as np
import pandas as pd

from hydrolib.report import text
from hydrolib.report.pgrgrn.errors import Errors, Nodes
from hydrolib.studies.pgrgrn.basins import best_observed, flow_classes
from hydrolib.studies.pgrgrn.experiments import PAPER_BUDGET, REGRESSIONS, RESTRICTED
from hydrolib.studies.pgrgrn.settings import FLOW, METHODS, PROCESS, SHARES, TRIO, Settings, row
from hydrolib.training.member import Recipe

COLUMNS = {share: f"{100 * share:g}%" for share in SHARES}


def paper_row(method: str, share: float) -> str:
    """The runs behind a cell of Table I or II."""
    if method in METHODS:
        return row(method, share, PAPER_BUDGET)
    return row(method, share) if method in REGRESSIONS else method


def held_out(errors: Errors) -> dict[str, str]:
    """Our segments, under the paper's names for its own."""
    segments = best_observed(errors.problem, errors.results.settings.held_out)
    return {f"Seg {letter}": name for letter, name in zip(ascii_uppercase, segments, strict=False)}


def in_classes(errors: Errors, *classes: str) -> list[str]:
    """The gauges of some flow classes."""
    each = flow_classes(errors.problem)
    return each.index[each.isin(classes)].tolist()


def restricted_scope(errors: Errors) -> tuple[Nodes, str | None]:
    """The segments and the season on which Table V or VI is scored."""
    return (in_classes(errors, "low"), None) if errors.variable == FLOW else (None, "summer")


def by_share(errors: Errors, nodes: Nodes = None, first: tuple[str, ...] = ()) -> pd.DataFrame:
    """Table I or II, with our two regressions."""
    rows = {
        method: [errors.rmse(paper_row(method, share), nodes).spread for share in SHARES]
        for method in (*first, PROCESS, *METHODS, *REGRESSIONS)
    }
    return pd.DataFrame(rows, list(COLUMNS.values())).T.rename_axis("method")


def unseen_segments(errors: Errors) -> pd.DataFrame:
    """Table III or IV, with the corrected process model."""
    basin = errors.problem.dataset
    names, fed = basin["name"].to_series(), basin["edge_target_id"].values
    names = names.str.removeprefix("Segment ") + np.where(names.index.isin(fed), "", ", headwater")
    rows = {
        (f"{label} ({names[segment]})", method): [
            errors.rmse(row(method, 1, *variant), [segment]).spread
            for variant in ([], [f"without {segment}"])
        ]
        for label, segment in held_out(errors).items()
        for method in (*TRIO, next(iter(REGRESSIONS)))
    }
    return pd.DataFrame(rows, ["with", "without"]).T.rename_axis(["segment", "method"])


def restricted(errors: Errors) -> pd.DataFrame:
    """Table V or VI, with our two regressions."""
    rows = {
        method: [
            errors.rmse(row(method, 1, *variant), *restricted_scope(errors)).spread
            for variant in ([RESTRICTED], [])
        ]
        for method in (*METHODS, *REGRESSIONS)
    }
    first = "high flows" if errors.variable == FLOW else "cold seasons"
    return pd.DataFrame(rows, [f"trained on {first}", "on all"]).T.rename_axis("method")


def surviving(table: pd.DataFrame, first_cell: float = np.nan) -> pd.DataFrame:
    """The paper's version of a table: at most its first cell is left in our copy."""
    reported = pd.DataFrame(np.nan, table.index, table.columns)
    reported.iloc[0, 0] = first_cell
    return reported


def sizes(settings: Settings) -> dict[str, str]:
    """The settings that differ between profiles, in words."""

    def budget(recipe: Recipe) -> str:
        return f"{recipe.steps:,} steps from a rate of {recipe.learning_rate:g}"

    return {
        "Seeds": str(len(settings.seeds)),
        "Hidden size": str(settings.hidden),
        "Epochs, Tables 1 and 2": text.listed(settings.epochs),
        "Epochs, elsewhere": text.listed(f"{e / settings.shortening:g}" for e in settings.epochs),
        "Pre-training": budget(settings.pretraining),
        "Local LSTMs": f"{budget(settings.local)}, {settings.local.batch_size} years a step",
    }
