"""The main page's tables that are more than a list of scores."""

import json

import numpy as np
import pandas as pd
import xarray as xr

from hydrolib.report import text
from hydrolib.report.evidence import Evidence
from hydrolib.report.page import Page
from hydrolib.report.pi_dlgnr.common import FULL, reported_steps
from hydrolib.stats import Interval
from hydrolib.studies.pi_dlgnr.protocols import NOMINAL, PENALTIES
from hydrolib.studies.pi_dlgnr.settings import LEADS, Settings


def settings_used(page: Page) -> list[str]:
    """Our column of Table 2."""
    problem, recipe = page.evidence("original").problem, page.results.settings.twelve_epochs
    return [
        f"{problem.lookback} days",
        f"{text.listed(LEADS)} days, from one {problem.horizon}-step output",
        f"{problem.train_fraction:.0%} / {1 - problem.train_fraction:.0%}, no target on both sides",
        f"{'log(1 + Q)' if problem.log else 'Q'}, standardised per gauge",
        *(f"{NOMINAL[name]:g}" for name in ("alpha", "support", "eta")),
        f"AdamW, learning rate {recipe.learning_rate:g}, weight decay {recipe.weight_decay:g}",
        *(f"{value:g}" for value in (recipe.batch_size, recipe.clip, *PENALTIES.values())),
        "Both protocols",
    ]


def _widths(settings: Settings) -> str:
    """The networks' hidden widths, in words."""
    names = pd.Series(list(settings.hidden)).groupby(np.array(list(settings.hidden.values())))
    if names.ngroups == 1:
        return f"{settings.hidden[FULL]} for all"
    return "; ".join(f"{width} for {text.listed(group)}" for width, group in names)


def sizes(settings: Settings) -> dict[str, str]:
    """What a profile sets that the paper's main text does not."""
    return {
        "Seeds": text.listed(settings.seeds),
        "Hidden width": _widths(settings),
        "Trees": f"{settings.trees}",
        "Most steps with the budget lifted": f"{settings.converged.steps:,}",
        "Most steps in the controls": f"{settings.controls.steps:,}",
        "Shapley samples": f"{settings.shapley_samples}",
        "Years of simulated river": f"{settings.simulated_years}",
        "Candidate learning rates": text.listed(f"{rate:g}" for rate in settings.learning_rates),
        "Candidate ridge penalties": text.listed(f"{alpha:g}" for alpha in settings.alphas),
        "Candidate leaf sizes": text.listed(settings.leaves),
    }


def chosen_settings(evidence: Evidence) -> pd.Series:
    """What validation chose for each model, in words."""
    words = {}
    for name in evidence.names:
        runs = evidence.runs(name)
        settings, rate = json.loads(runs["settings"].values[0]), float(runs["learning_rate"][0])
        parts = [
            f"{label} {settings[key]:g}"
            for key, label in (("alpha", "α"), ("leaf", "leaf"))
            if key in settings
        ]
        if not np.isnan(rate):
            parts += [f"rate {rate:g}", "step " + ", ".join(map(str, runs["best_step"].values))]
        words[name] = "; ".join(parts)
    return pd.Series({name: chosen for name, chosen in words.items() if chosen})


def bootstrap_table(bootstrap: xr.Dataset, metric: str) -> pd.DataFrame:
    """The paper's percentile intervals, by block length and level."""
    rows = {}
    for level in bootstrap["level"].values:
        for block in bootstrap["block_days"].values:
            cell = bootstrap.sel(metric=metric, level=level, block_days=block)
            bounds = zip(*(cell[field].values.tolist() for field in Interval._fields), strict=True)
            rows[f"{100 * level:.4g}%", f"{block} days"] = dict(
                zip(LEADS, map(Interval._make, bounds), strict=True)
            )
    return pd.DataFrame(rows).T.add_prefix("Step ").rename_axis(["level", "block"])


def reported_intervals(page: Page) -> pd.DataFrame:
    """The paper's intervals, as rows of `bootstrap_table` under their protocol."""
    rows = {}
    for protocol, name in (("original", "mae_gain"), ("selected", "selected_mae_gain")):
        bounds = zip(
            *(reported_steps(page, name + end) for end in ("", "_low", "_high")), strict=True
        )
        rows[protocol, "95%", "30 days"] = dict(
            zip(LEADS, map(Interval._make, bounds), strict=True)
        )
    return pd.DataFrame(rows).T.add_prefix("Step ").rename_axis(["protocol", "level", "block"])


def gauge_summary(evidence: Evidence, names: list[str]) -> pd.DataFrame:
    """Table 4."""
    rows = {}
    for step in evidence.leads:
        for name in names:
            nse = evidence.by_gauge(name, "nse").sel(lead=step).mean("run").to_series()
            rows[step, name] = nse.mean(), nse.median(), nse.min(), nse.iloc[-1]
    columns = ["mean", "median", "minimum", "last_gauge"]
    return pd.DataFrame(rows, index=columns).T.rename_axis(["step", "model"])
