"""The paper's checks of its record (§2.3): tests for trends and breaks, and trend polygons."""

import calendar

import numpy as np
import pandas as pd
import pymannkendall
import xarray as xr
from matplotlib.figure import Figure

from hydrolib.report.plots import panels
from hydrolib.report.style import SHADES

SHUFFLES = 200


def annual_means(river: xr.Dataset) -> pd.DataFrame:
    """By calendar year and gauge, for the years that the record covers."""
    years = pd.DataFrame(river["discharge"].to_pandas()).groupby(river["time"].dt.year.values)
    return years.mean()[years.size() > 0.9 * years.size().max()]


def raps(series: pd.DataFrame) -> pd.DataFrame:
    """Rescaled adjusted partial sums: the running total of each column's standardised values."""
    return ((series - series.mean()) / series.std()).cumsum()


def trend_tests(series: pd.DataFrame) -> pd.DataFrame:
    """Mann-Kendall's z and p, Sen's slope and Pettitt's p, for each column."""
    rows = {}
    for name, values in series.items():
        trend = pymannkendall.original_test(values.to_numpy())
        rows[name] = trend.z, trend.p, trend.slope, pettitt_p(values)
    return pd.DataFrame(rows, ["z", "trend p", "slope", "break p"]).T


def pettitt_p(values: pd.Series) -> float:
    """Pettitt's approximate p for one break in level, which errs on the high side."""
    length = len(values)
    statistic = (2 * values.rank() - length - 1).cumsum().abs().max()
    return min(1, 2 * np.exp(-6 * statistic**2 / (length**3 + length**2)))


def summary(river: xr.Dataset) -> pd.DataFrame:
    """The tests on RAPS, as in the paper; on the means themselves; and where no trend can be."""
    annual, rng = annual_means(river), np.random.default_rng(0)
    drawn = annual.to_numpy()[:, np.arange(SHUFFLES) % annual.shape[1]]
    series = {
        "RAPS of annual means": raps(annual),
        "Annual means": (annual - annual.mean()) / annual.std(),
        "RAPS of shuffled years": raps(pd.DataFrame(rng.permuted(drawn, axis=0))),
    }
    rows = {}
    for name, table in series.items():
        tests = trend_tests(table)
        rows[name] = {
            "trend (%)": 100 * (tests["trend p"] < 0.05).mean(),
            "break (%)": 100 * (tests["break p"] < 0.05).mean(),
            "lowest z": tests["z"].min(),
            "highest z": tests["z"].max(),
            "lowest slope": tests["slope"].min(),
            "highest slope": tests["slope"].max(),
        }
    return pd.DataFrame(rows).T.rename_axis("series")


def polygons(river: xr.Dataset) -> tuple[pd.DataFrame, pd.DataFrame]:
    """IPTA: monthly means in the first and the second half of the years, over the gauge's mean."""
    flow, years = pd.DataFrame(river["discharge"].to_pandas()), annual_means(river).index
    half = len(years) // 2
    first, second = (flow[flow.index.year.isin(part)] for part in (years[:half], years[-half:]))
    return first.groupby(first.index.month).mean() / flow.mean(), second.groupby(
        second.index.month
    ).mean() / flow.mean()


def agreement(river: xr.Dataset) -> float:
    """The share of gauges that change as most others do, in the average month."""
    first, second = polygons(river)
    wetter = (second > first).mean(axis=1)
    return float(np.maximum(wetter, 1 - wetter).mean())


def figure(river: xr.Dataset) -> Figure:
    """RAPS and the trend polygons of every gauge, with the outlet's in front."""
    drawn, ((left, right),) = panels(1, 2, 3.5)
    sums, (first, second) = raps(annual_means(river)), polygons(river)
    closed = [*first.index, first.index[0]]
    for gauges, look in (
        (slice(None), {"color": SHADES[0], "lw": 0.6}),
        (-1, {"color": SHADES[2]}),
    ):
        left.plot(sums.index, sums.iloc[:, gauges], **look)
        right.plot(first.loc[closed].iloc[:, gauges], second.loc[closed].iloc[:, gauges], **look)
    for month in first.index:
        place = first.loc[month].iloc[-1], second.loc[month].iloc[-1]
        right.annotate(
            calendar.month_abbr[month], place, (2, 2), textcoords="offset points", size=7
        )
    left.axhline(0, color="black", lw=0.6)
    left.locator_params(axis="x", integer=True, nbins=5)
    left.set(title="(a) RAPS", ylabel="Running sum of standardised annual means")
    right.axline((1, 1), slope=1, color="black", lw=0.6)
    right.set(title="(b) Monthly flow over its mean", xlabel="First half", ylabel="Second half")
    return drawn
