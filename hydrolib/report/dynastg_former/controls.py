"""Tables of what the paper leaves open."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from hydrolib.report.dynastg_former.claims import NAMES, implied
from hydrolib.report.dynastg_former.gauges import Gauges
from hydrolib.report.dynastg_former.scores import KGE, Across, Scores, View
from hydrolib.report.tables import by_step
from hydrolib.studies.dynastg_former.experiments import ABLATIONS, OWN_FLOW, STATIC
from hydrolib.studies.dynastg_former.settings import ABLATION_STEP, BASELINES, FULL, SIMPLE, STEPS
from hydrolib.studies.study import group_name

GRAPHS = {
    "Full over no graph module": (FULL, "w/o Graph"),
    "Full over no edges": (FULL, "No edges"),
    "Full over shuffled": (FULL, f"{FULL}, shuffled"),
    "River only over no edges": (STATIC, "No edges"),
    "River only over shuffled": (STATIC, f"{STATIC}, shuffled"),
    "TGCN over no edges": ("TGCN", "TGCN, no edges"),
    "TGCN + own over no edges": (OWN_FLOW, "TGCN, no edges"),
    "TGCN + own over shuffled": (OWN_FLOW, f"{OWN_FLOW}, shuffled"),
}


def kge_forms(scores: Scores, gauges: Gauges, step: int) -> pd.DataFrame:
    """Each model's KGE under every reading of "overall"."""
    pooled, below_dams = View(step), gauges.members("above_reservoir")[0]
    readings = {
        "Pooled": (KGE, pooled),
        "Pooled, other form": ("kge", pooled),
        "Pooled, Steps 1 to h": (KGE, replace(pooled, cumulative=True)),
        "Pooled, fewer gauges": (KGE, replace(pooled, gauges=below_dams)),
        "Median gauge": (KGE, replace(pooled, across="median")),
        "Median, other form": ("kge", replace(pooled, across="median")),
        "Median, fewer gauges": (KGE, replace(pooled, gauges=below_dams, across="median")),
    }
    rows = {
        name: {label: scores.of(name, *reading).mean for label, reading in readings.items()}
        for name in (*BASELINES, FULL, *SIMPLE)
    }
    return pd.DataFrame(rows).T.rename_axis("model")


def against(
    basins: Sequence[Scores], rivals: Sequence[str], metric: str, across: Across = "pooled"
) -> pd.DataFrame:
    """The full model's gain over each rival, by basin and step."""
    tables = {
        scores.basin: by_step(
            {
                rival: {s: scores.gain(FULL, rival, metric, View(s, across=across)) for s in STEPS}
                for rival in rivals
            }
        )
        for scores in basins
    }
    return pd.concat(tables, names=["basin", "over"])


def pairs(basins: Sequence[Scores], named: Mapping[str, tuple[str, str]]) -> pd.DataFrame:
    """The RMSE that the first of each pair saves at Step 3 (%), pooled and at the median gauge."""
    views = {"Pooled": View.ablation(), "Median gauge": replace(View.ablation(), across="median")}
    rows = {
        (scores.basin, label): [scores.gain(*pair, "rmse", view) for view in views.values()]
        for scores in basins
        for label, pair in named.items()
    }
    return pd.DataFrame(rows, list(views)).T.rename_axis(["basin", "comparison"])


def against_seeds(scores: Scores) -> pd.DataFrame:
    """Each of the paper's ablation effects, in standard deviations of a difference between two
    single runs of ours."""
    paper, view = scores.page.reported("table_4", "model"), View.ablation()
    rows: dict[str, dict[str, float]] = {}
    for name in ABLATIONS:
        rows[name] = {}
        for metric, label in NAMES.items():
            full, cut = (scores.of(model, metric, view).spread for model in (FULL, name))
            noise = (full.sd**2 + cut.sd**2) ** 0.5 * (1 if metric == KGE else 100 / cut.mean)
            ours = scores.gain(FULL, name, metric, view).estimate
            rows[name][f"{label}, ours"] = ours / noise
            rows[name][f"{label}, paper"] = implied(paper, FULL, name, metric) / noise
    return pd.DataFrame(rows).T.rename_axis("ablation")


def readings(basins: Sequence[Scores]) -> pd.DataFrame:
    """Each reading of the dynamic graphs: its scores, its fusion weights and how it behaves."""
    rows = {}
    for scores in basins:
        page = scores.page
        graphs = page.results[group_name("graphs", scores.basin, page.main)]
        for name in graphs["reading"].values.tolist():
            graph = graphs.sel(reading=name).mean(["seed", "origin"])
            rmse = scores.of(name, "rmse", View(ABLATION_STEP, "readings")).spread
            rows[scores.basin, name] = {
                "validation NSE": float(graph["validation_nse"]),
                "rmse": rmse,
                **graph["weight"].to_series(),
                "moves (%)": 100 * float(graph["moved"]),
                "edges (%)": 100 * float(graph["kept"]),
            }
    return pd.DataFrame(
        list(rows.values()), pd.MultiIndex.from_tuples(rows, names=["basin", "reading"])
    )


def chosen_rates(basins: Sequence[Scores]) -> pd.DataFrame:
    """Each network's learning rate, and the median step at which validation stopped it."""
    rows: dict[str, dict[str, str]] = {}
    for name in (*BASELINES, FULL):
        rows[name] = {}
        for scores in basins:
            runs = [scores.evidence(View(step)).runs(name) for step in STEPS]
            rows[name][f"{scores.basin}, rate"] = f"{runs[0]['learning_rate'].values[0]:g}"
            steps = (f"{one['best_step'].median():,.0f}" for one in runs)
            rows[name][f"{scores.basin}, steps"] = " / ".join(steps)
    return pd.DataFrame(rows).T.rename_axis("model")
