"""The paper's six tables, and those on our own settings."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hydrolib.report.comparison import Scored
from hydrolib.report.prsobg.errors import Errors, probed
from hydrolib.studies.prsobg import rows
from hydrolib.studies.prsobg.rows import BACKBONE, FULL, GHOST
from hydrolib.studies.prsobg.settings import CHAIN, HORIZONS, ROLES, Settings
from hydrolib.studies.study import Results

SHORT = HORIZONS[0]
DIGITS = {f"RMSE {h}": 3 for h in HORIZONS} | {f"saved {h} (%)": 0 for h in HORIZONS}


def comparison(errors: Errors, names: Sequence[str]) -> pd.DataFrame:
    """Tables I and II: some rows, then the simple models."""
    present = errors.summary(SHORT)["name"].values
    table = {}
    for name in [*names, *(name for name in rows.SIMPLE if name in present)]:
        table[name] = {
            column: value
            for h in HORIZONS
            for column, value in (
                (f"RMSE {h}", errors.rmse(name, h).spread),
                (f"saved {h} (%)", _saved(errors, name, h, "all")),
            )
        }
    return pd.DataFrame.from_dict(table, "index").rename_axis("model")


def _saved(errors: Errors, name: str, horizon: int, where: str) -> float:
    return np.nan if name == BACKBONE else errors.saved(name, BACKBONE, horizon, where).mean


def cost(results: Results) -> pd.DataFrame:
    """Table III."""
    measured = results["cost"].to_dataframe()
    return measured / measured.loc[BACKBONE]


def signals(results: Results) -> pd.DataFrame:
    """Table IV, with its controls."""
    table = {
        name: {
            "RMSE": probed(results, name, "rmse").spread,
            "correlation": probed(results, name, "r").spread,
        }
        for name in dict.fromkeys(results["probe"]["name"].values.tolist())
    }
    return pd.DataFrame.from_dict(table, "index").rename_axis("signal")


def high_flows(errors: Errors) -> pd.DataFrame:
    """Table V, with IW-RMSE under both readings."""
    table = {
        name: {
            "RMSE": errors.rmse(name, SHORT).mean,
            "saved (%)": _saved(errors, name, SHORT, "all"),
            "IW-RMSE": errors.rmse(name, SHORT, "rescaled").mean,
            "IW saved (%)": _saved(errors, name, SHORT, "rescaled"),
            "unscaled": errors.rmse(name, SHORT, "as written").mean,
        }
        for name in (BACKBONE, GHOST, FULL, rows.PERSISTENCE, rows.VAR)
    }
    return pd.DataFrame.from_dict(table, "index").rename_axis("model")


def change(errors: Errors, name: str, base: str) -> Scored:
    """Table VI's percentage change in RMSE."""
    before = errors.rmse(base, SHORT)
    return (errors.rmse(name, SHORT) - before).percent_of(before)


def sensitivity(errors: Errors) -> pd.DataFrame:
    """Table VI. Each part's changes are from its first row."""
    table = {}
    for part, names in (("Starting values", [FULL, *rows.STARTS]), ("Proxy MLP", [*rows.PROXIES])):
        for name in names:
            table[part, "Default" if name == FULL else name] = {
                "RMSE": errors.rmse(name, SHORT).spread,
                "change (%)": change(errors, name, names[0]).interval(),
            }
    return pd.DataFrame.from_dict(table, "index").rename_axis(["part", "change"])


def rates(river: Errors) -> pd.DataFrame:
    """The validation RMSE at each learning rate, and how the chosen runs ended."""
    table = river.results["rates"]["rmse"].to_pandas().rename(columns="at {:g}".format)
    runs = [river.runs(name, HORIZONS[-1]) for name in table.index]
    return pd.DataFrame(table).assign(
        improving=[f"{int(one['improving'].sum())} of {one.sizes['run']}" for one in runs],
        seconds=[float(one["seconds"].mean()) for one in runs],
    )


def budgets(settings: Settings) -> dict[str, str]:
    """A profile's sizes, in words."""
    sizes = {"Width": str(settings.hidden)}
    for role in ROLES:
        budget = getattr(settings, role)
        windows = "all" if role == CHAIN else f"{budget.sampling.test:,}"
        sizes[f"{role.capitalize()}: steps × batch, seeds, test windows"] = (
            f"{budget.steps:,} × {budget.batch_size}, {len(budget.seeds)}, {windows}"
        )
    sizes["Table 6: steps"] = f"{settings.sensitivity_steps:,}"
    sizes["Bay: nodes, days"] = f"{settings.bay_nodes or 'all'}, {settings.bay_days}"
    return sizes | {"Models for three horizons": "one" if settings.train_once else "three"}
