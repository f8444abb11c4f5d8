"""The chapter's tables."""

import json

import pandas as pd
import xarray as xr

from hydrolib.report.comparison import averaged, gain
from hydrolib.report.head_to_head.basins import Basins, ByBasin
from hydrolib.report.head_to_head.standings import corrected
from hydrolib.studies.head_to_head import lineup
from hydrolib.studies.head_to_head.contest import DAILY_LEADS
from hydrolib.studies.head_to_head.experiments import NO_CALENDAR, SQUARED
from hydrolib.studies.head_to_head.lineup import BENCHMARK, FRESHET, MEDIAN, PERSISTENCE, VAR

OVER_RIDGE, SKILL = "saved over VAR-Ridge (%)", "skill over persistence (%)"
COVERED = {
    "covered (%)": (FRESHET, "all"),
    "flood forecast": (FRESHET, "flood forecast"),
    "flood observed": (FRESHET, "flood observed"),
    "ridge covered": (VAR, "all"),
}


def _table(rows: dict, *index: str) -> pd.DataFrame:
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(list(index))


def records(basins: Basins) -> pd.DataFrame:
    """Each record's size and periods."""
    rows = {}
    for name, problem in basins.problems.items():
        time, split = problem.dataset.indexes["time"], problem.split
        rows[name] = {
            "gauges": problem.dataset.sizes["node"],
            "forecasts": f"{'stage' if problem.one_scale else 'flow'}, 1–{problem.horizon} "
            + ("d" if problem.horizon == DAILY_LEADS else "h"),
            "training from": f"{time[0]:%Y-%m}",
            "validation from": f"{time[split.validation[0]]:%Y-%m}",
            "test": f"{time[split.test[0]]:%Y-%m} to {time[-1]:%Y-%m}",
        }
    return _table(rows, "record")


def savings(basins: ByBasin, over: str, subset: str = "all") -> pd.DataFrame:
    """The MAE that each model saves over one, by basin. The intervals hold together."""
    names = [name for name in BENCHMARK if name != over]
    count = len(names) * len(basins)
    columns = {
        basin: {name: corrected(one.saving(name, over, subset), count) for name in names}
        for basin, one in basins.items()
    }
    return pd.DataFrame(columns).rename_axis("model")


def benchmark(basins: ByBasin) -> pd.DataFrame:
    """Every model's scores on every basin, over all leads."""
    over_ridge = savings(basins, VAR)
    rows = {
        (basin, name): {
            "MAE": one.mae(name).mean,
            "nse": one.gauge_mean(name, "nse").mean,
            "kge": one.gauge_mean(name, "kge").mean,
            SKILL: one.saving(name, PERSISTENCE).mean,
            OVER_RIDGE: over_ridge[basin].get(name, one.saving(VAR, VAR).interval()),
        }
        for basin, one in basins.items()
        for name in sorted(BENCHMARK, key=lambda name: one.mae(name).mean)
    }
    return _table(rows, "basin", "model")


def by_lead(basins: ByBasin) -> pd.DataFrame:
    """Skill over persistence, NSE, KGE and MAE at every lead."""
    rows = {
        (basin, name): pd.DataFrame(
            {
                "skill": 100 * (1 - one.mae_by_lead(name) / one.mae_by_lead(PERSISTENCE)),
                "nse": one.score(name, "nse").mean("node"),
                "kge": one.score(name, "kge").mean("node"),
                "mae": one.mae_by_lead(name),
            },
            one.summary.indexes["lead"],
        )
        for basin, one in basins.items()
        for name in BENCHMARK
    }
    return pd.concat(rows, names=["basin", "model"])


def efficiency_gains(basins: ByBasin, metric: str) -> pd.DataFrame:
    """The mean NSE or KGE that each model gains over VAR-Ridge. The intervals hold together."""
    names = [name for name in BENCHMARK if name != VAR]
    columns = {}
    for basin, one in basins.items():
        ridge, count = one.gauge_mean(VAR, metric), len(names) * len(basins)
        columns[basin] = {n: corrected(one.gauge_mean(n, metric) - ridge, count) for n in names}
    return pd.DataFrame(columns).rename_axis("model")


def gains(basins: Basins) -> pd.DataFrame:
    """Freshet against VAR-Ridge on every record, with plain 95% intervals."""
    rows = {}
    for name, one in basins.every.items():
        by_gauge = one.gauge_savings(FRESHET, VAR)
        nse = one.gauge_mean(FRESHET, "nse") - one.gauge_mean(VAR, "nse")
        rows[name] = {
            "MAE saved (%)": one.saving(FRESHET, VAR).interval(),
            "at the median gauge": float(by_gauge.median()),
            "gauges better": f"{int((by_gauge > 0).sum())} of {int(by_gauge.count())}",
            "NSE gained": nse.interval(),
            "seconds": one.seconds(FRESHET),
        }
    return _table(rows, "record")


def gain_file(basins: Basins) -> pd.DataFrame:
    """`gain.csv`: Freshet's saving over VAR-Ridge and its coverage, as fractions."""
    rows = {
        name: {
            "mae_gain": one.saving(FRESHET, VAR).mean / 100,
            "coverage": basins.intervals[name].mean(FRESHET, "covered").mean,
        }
        for name, one in basins.every.items()
    }
    return _table(rows, "dataset")


def ingredients(basins: Basins) -> pd.DataFrame:
    """The MAE saved over VAR-Ridge with and without the loss and the calendar."""
    rows = {}
    for name in (MEDIAN, SQUARED, NO_CALENDAR, FRESHET):
        saved = {basin: one.saving(name, VAR) for basin, one in basins.ingredients.items()}
        mean = averaged(saved[basin] for basin in basins.daily)
        rows[name] = {**{b: one.mean for b, one in saved.items()}, "daily mean": mean.interval()}
    return _table(rows, "model")


def intervals(basins: Basins) -> pd.DataFrame:
    """How often the 90% intervals held, and their pinball loss."""
    rows = {}
    for basin, one in basins.intervals.items():
        ours, theirs = (one.mean(name, "pinball") for name in (FRESHET, VAR))
        rows[basin] = {
            **{
                heading: 100 * one.mean(name, "covered", subset).mean
                for heading, (name, subset) in COVERED.items()
            },
            "pinball loss": ours.mean,
            "saved over ridge (%)": gain(ours, theirs, True, True).interval(),
        }
    return _table(rows, "record")


def choices(basins: Basins) -> pd.DataFrame:
    """The candidate that validation chose, in words."""
    columns = {}
    for basin, one in basins.tuning.items():
        column = {}
        for name in BENCHMARK:
            if (tried := one.runs(name)).sizes["run"] > 1:
                best = tried.isel(run=int(tried["mae"].values.argmin()))
                column[name] = _in_words(name, best)
        columns[basin] = column
    return pd.DataFrame(columns).rename_axis("model")


def _in_words(name: str, run: xr.Dataset) -> str:
    settings = json.loads(run["settings"].item())
    if name in lineup.RIDGES:
        return f"α {settings['alpha']:g}"
    rate = settings.get("rate") or float(run["learning_rate"])
    extras = [", skip"] * settings.get("skip", False) + [", free"] * ("direction" in settings)
    return f"{rate:g}{''.join(extras)}"
