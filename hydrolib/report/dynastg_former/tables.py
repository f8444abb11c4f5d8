"""The paper's seven tables."""

from collections.abc import Sequence

import pandas as pd

from hydrolib.report import text
from hydrolib.report.dynastg_former.gauges import Gauges
from hydrolib.report.dynastg_former.scores import KGE, METRICS, Scores, View
from hydrolib.studies.dynastg_former.settings import BASELINES, FULL, SIMPLE, STEPS, Settings

EVERY = (*BASELINES, FULL, *SIMPLE)
MEDIAN, MEAN = "Median of the seven", "Mean"


def definitions() -> pd.DataFrame:
    """Table 1, with both forms of KGE."""
    rows = {
        "RMSE": ("√ mean (sim − obs)²", "0"),
        "MAE": ("mean |sim − obs|", "0"),
        "KGE′": ("1 − √[(r − 1)² + (α/β − 1)² + (β − 1)²]", "1"),
        "KGE": ("1 − √[(r − 1)² + (α − 1)² + (β − 1)²]", "1"),
    }
    return pd.DataFrame(rows, ["definition", "best"]).T.rename_axis("score")


def clusters(gauges: Gauges) -> pd.DataFrame:
    """Table 2: each cluster's representative, and the medians of its members."""
    members = gauges.table.groupby("cluster")
    table = members[["mean", "cv", "kge", "decay"]].median()
    table.columns = ["mean flow", "CV", "KGE′ at Step 1", "lost by Step 6"]
    table.insert(0, "main stem", members["main_stem"].sum().astype(int))
    table.insert(0, "gauges", members.size())
    table.insert(0, "representative", [*map(gauges.name, gauges.representatives)])
    return table


def by_representative(scores: Scores, gauges: Gauges) -> pd.DataFrame:
    """Table 3."""
    rows = {}
    for step in STEPS:
        views = {"Overall": View(step)}
        views |= {gauges.name(g): View(step, gauges=(g,)) for g in gauges.representatives}
        views[MEDIAN] = View(step, gauges=gauges.representatives, across="median")
        for label, view in views.items():
            rows[step, label] = {metric: scores.of(FULL, metric, view).mean for metric in METRICS}
    return pd.DataFrame(rows).T.rename_axis(["step", "gauge"])


def reported_overall(paper: pd.DataFrame) -> pd.DataFrame:
    """The rows of the paper's Table 3 that ours can stand beside."""
    medians = paper.drop("Overall", level="gauge").groupby("step").median()
    rows = {"Overall": paper.xs("Overall", level="gauge"), MEDIAN: medians}
    return pd.concat(rows).swaplevel()


def spreads(scores: Scores, names: Sequence[str], view: View) -> pd.DataFrame:
    """Table 4, or one step of Table 6."""
    rows = {name: [scores.of(name, metric, view).spread for metric in METRICS] for name in names}
    return pd.DataFrame(rows, list(METRICS)).T.rename_axis("model")


def comparison(scores: Scores) -> pd.DataFrame:
    """Table 6, with our simple models."""
    return pd.concat({step: spreads(scores, EVERY, View(step)) for step in STEPS}, names=["step"])


def by_cluster(scores: Scores, gauges: Gauges, names: Sequence[str]) -> pd.DataFrame:
    """Table 5."""
    each = pd.DataFrame(
        {name: scores.by_gauge(name, KGE, View.ablation()).to_series() for name in names}
    )
    table = each.groupby(gauges.table["cluster"]).mean().rename(index=str)
    table.loc[MEAN] = table.mean()
    return table


def extremes(scores: Scores, gauges: Gauges) -> pd.DataFrame:
    """Table 7."""
    rows = {}
    for role, gauge in gauges.extremes.items():
        skill = {f"KGE′ {s}": scores.of(FULL, KGE, View(s, gauges=(gauge,))).mean for s in STEPS}
        first, *_, last = skill.values()
        facts = {"gauge": gauges.name(gauge), **gauges.table.loc[gauge, ["mean", "cv"]]}
        rows[role] = facts | skill | {"decay (%)": 100 * (1 - last / first)}
    return pd.DataFrame.from_dict(rows, "index").rename_axis("role")


def sizes(settings: Settings) -> dict[str, str]:
    """The settings that differ between profiles, in words."""
    recipe = settings.recipe
    return {
        "Seeds": str(len(settings.seeds)),
        "Seeds of the main ablation": str(len(settings.ablation_seeds)),
        "Width of every network": str(settings.hidden),
        "Learning rates": text.listed(f"{rate:g}" for rate in settings.learning_rates),
        "Most steps": f"{recipe.steps:,} of {recipe.batch_size} windows",
        "Stops after": f"{(recipe.patience or 0) * recipe.check_every:,} steps without gain",
    }
