"""Tables of the controls that the paper lacks."""

from collections.abc import Mapping, Sequence

import pandas as pd

from hydrolib import metrics
from hydrolib.report.pgrgrn.errors import SNTEMP, Errors
from hydrolib.report.pgrgrn.tables import COLUMNS, paper_row
from hydrolib.studies.pgrgrn.experiments import PACED, REGRESSIONS
from hydrolib.studies.pgrgrn.protocols import lowest
from hydrolib.studies.pgrgrn.settings import FULL, METHODS, PRETRAINED, PROCESS, SHARES, TRIO, row

#: A method, then any variant of it.
Variant = Sequence[str]
GRAPHS: dict[str, tuple[Variant, Variant]] = {
    "RGrN: river over no edges": (["RGrN"], ["RNN"]),
    "RGrN: river over shuffled": (["RGrN"], ["RGrN", "shuffled"]),
    "Full: river over no edges": ([FULL], [FULL, "no edges"]),
    "Full: river over shuffled": ([FULL], [FULL, "shuffled"]),
}
INGREDIENTS: dict[str, tuple[Variant, Variant]] = {
    "Pre-training an RNN": (["RNN-ptr"], ["RNN"]),
    "+ the graph": ([PRETRAINED, "lambda 0"], ["RNN-ptr"]),
    "+ intermediate variables": ([PRETRAINED], [PRETRAINED, "lambda 0"]),
    "+ the fixed output layer": ([FULL, "gamma 0"], [PRETRAINED]),
    "+ the contrastive loss": ([FULL], [FULL, "gamma 0"]),
}
TEST_YEARS: dict[str, tuple[Variant, Variant]] = {"": ([FULL], [FULL, "training years"])}


def savings(
    variables: Sequence[Errors],
    pairs: Mapping[str, tuple[Variant, Variant]],
    shares: Sequence[float] = SHARES,
) -> pd.DataFrame:
    """The RMSE that the first of each pair saves over the second (%), by share of labels."""
    return _by_variable(
        {
            (errors.title, label): {
                COLUMNS[share]: errors.saved(*(row(one[0], share, *one[1:]) for one in pair))
                for share in shares
            }
            for errors in variables
            for label, pair in pairs.items()
        },
        "comparison",
    )


def over_regressions(variables: Sequence[Errors]) -> pd.DataFrame:
    """The RMSE that the full method saves over each regression on the same labels (%)."""
    return _by_variable(
        {
            (errors.title, name): {
                COLUMNS[share]: errors.saved(paper_row(FULL, share), row(name, share))
                for share in SHARES
            }
            for errors in variables
            for name in REGRESSIONS
        },
        "over",
    )


def budgets(variables: Sequence[Errors]) -> pd.DataFrame:
    """The RMSE that the paper's budget saves over the shortened one (%)."""
    return _by_variable(
        {
            (errors.title, method): {
                COLUMNS[share]: errors.saved(paper_row(method, share), row(method, share))
                for share in SHARES
            }
            for errors in variables
            for method in METHODS[1:]
        },
        "method",
    )


def tuned_rates(variables: Sequence[Errors]) -> pd.DataFrame:
    """With the fewest labels, when each method's learning rate is chosen on the twin."""
    rows, few = {}, SHARES[0]
    for errors in variables:
        twin = errors.results["paces"]["rmse"].sel(target=errors.variable)
        for method in PACED:
            tuned = row(method, few, "tuned")
            rows[errors.title, method] = {
                "factor": f"{lowest(twin.sel(model=method))['pace']:g}",
                "RMSE before": errors.rmse(row(method, few)).spread,
                "RMSE after": errors.rmse(tuned).spread,
                "full method saves (%)": errors.saved(row(FULL, few, "tuned"), tuned),
            }
    return _by_variable(rows, "method")


def rehearsal(variables: Sequence[Errors]) -> pd.DataFrame:
    """With every label: what pre-training saves over none, and over as much on observations."""
    return _by_variable(
        {
            (errors.title, guided): {
                "over no pre-training": errors.saved(row(guided, 1), row(plain, 1)),
                "over as much training": errors.saved(row(guided, 1), row(plain, 1, "rehearsed")),
            }
            for errors in variables
            for plain, guided in zip(TRIO, ("RNN-ptr", PRETRAINED), strict=False)
        },
        "method",
    )


def segment_means(errors: Errors) -> pd.DataFrame:
    """The mean of the segments' own RMSEs, in which the well observed ones do not dominate."""
    rows = {
        method: [errors.segment_mean(paper_row(method, share)).mean for share in SHARES]
        for method in (PROCESS, *METHODS, *REGRESSIONS)
    }
    return pd.DataFrame(rows, list(COLUMNS.values())).T.rename_axis("method")


def emulation(variables: Sequence[Errors]) -> pd.DataFrame:
    """How well each model that learns from the simulation reproduces it."""
    tables = {
        errors.title: errors.group("emulation")[["rmse", "nse"]]
        .to_dataframe()
        .groupby("name", sort=False)
        .mean()
        for errors in variables
    }
    return pd.concat(tables, names=["variable", "model"])


def guide_against_sntemp(errors: Errors) -> pd.DataFrame:
    """Our process model and the real one, on the segments where both exist, over all years."""
    basin = errors.problem.dataset.sel(node=errors.sntemp_segments)
    observed, ours, theirs = (
        basin[f"{kind}{errors.variable}"] for kind in ("", "simulated_", "sntemp_")
    )
    pairs = {
        f"{SNTEMP} against observations": (observed, theirs),
        "Ours against observations": (observed, ours),
        f"Ours against {SNTEMP}": (theirs, ours),
    }
    rows = {
        name: {
            "values": f"{int(obs.count()):,}",
            "rmse": float(metrics.rmse(obs=obs, sim=sim, dim=("time", "node"))),
            "bias": float((sim - obs).mean()),
            "r": float(metrics.kge_parts(obs=obs, sim=sim, dim=("time", "node"))["r"]),
        }
        for name, (obs, sim) in pairs.items()
    }
    return pd.DataFrame.from_dict(rows, "index").rename_axis("comparison")


def _by_variable(rows: Mapping[tuple[str, str], Mapping[str, object]], name: str) -> pd.DataFrame:
    return pd.DataFrame(
        list(rows.values()), pd.MultiIndex.from_tuples(rows, names=["variable", name])
    )
