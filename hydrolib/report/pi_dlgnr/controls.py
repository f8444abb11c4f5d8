"""Tables and figures for the controls and the sensitivity analyses."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from hydrolib.data.model import edges_of
from hydrolib.report.evidence import Evidence
from hydrolib.report.page import Page
from hydrolib.report.pi_dlgnr.common import FULL
from hydrolib.report.plots import panels
from hydrolib.report.style import COLOURS
from hydrolib.report.tables import by_step
from hydrolib.studies.pi_dlgnr.benchmark import SHORT
from hydrolib.studies.pi_dlgnr.settings import LEADS


def gains(evidence: Evidence, pairs: Mapping[str, tuple[str, str]]) -> pd.DataFrame:
    """For each label, the MAE that one run saves over another, in percent."""
    return by_step(
        {label: evidence.gain(*pair, "mae", percent=True) for label, pair in pairs.items()}
    )


def on_each_basin(
    page: Page, pairs: Mapping[str, tuple[str, str]], experiment: str = "structure"
) -> pd.DataFrame:
    """`gains` among an experiment's runs, with a block of rows for each basin."""
    tables = {
        basin: gains(page.evidence(experiment, basin), pairs) for basin in page.results.basins
    }
    return pd.concat(tables, names=["basin", "comparison"])


def unfinished(page: Page, group: str) -> str:
    """A sentence on the runs of an experiment, in any basin, whose comparisons settle nothing."""
    summaries = {basin: page.evidence(group, basin) for basin in page.results.basins}
    doubts = [
        f"on `{basin}` {doubt}"
        for basin, evidence in summaries.items()
        for name in evidence.names
        if (doubt := evidence.doubt(name, our_budget=not name.endswith(SHORT)))
    ]
    if not doubts:
        return "No run diverged or was still improving when it stopped."
    return f"Some runs settle nothing, whatever their intervals: {'; '.join(doubts)}."


def period(evidence: Evidence) -> str:
    """The months of the first and last origin."""
    return " to ".join(evidence.observed["time"][[0, -1]].dt.strftime("%b %Y").values)


def mean_lags(evidence: Evidence) -> pd.Series:
    """Each variant's mean lag index over edges and seeds."""
    return evidence.summary["mean_lag"].astype(float).groupby("name").mean().to_series()


def graph_accuracy(page: Page) -> pd.DataFrame:
    """The inferred edges against the true links."""
    rows = {}
    for basin, river in page.results.basins.items():
        inferred, true = page.evidence("structure", basin).edges, edges_of(river)
        right, below = len(set(inferred) & set(true)), dict(true)

        def drains_to(source: int, target: int, below: dict[int, int] = below) -> bool:
            while source in below and source != target:
                source = below[source]
            return source == target

        rows[basin] = {
            "true links": len(true),
            "inferred edges": len(inferred),
            "in both": right,
            "precision": right / len(inferred),
            "recall": right / len(true),
            "on a true flow path": sum(drains_to(*edge) for edge in inferred),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("basin")


def nse_changes(evidence: Evidence) -> pd.DataFrame:
    """Each variant's NSE less the nominal model's."""
    nominal = evidence.score("nominal", "nse")
    return by_step(
        {name: evidence.score(name, "nse") - nominal for name in evidence.names}
    ).rename_axis("variant")


def threshold_grid(grid: pd.DataFrame) -> Figure:
    """Jaccard similarity to the nominal graph for each pair of thresholds."""
    similarity = grid.pivot_table("jaccard", "west_tolerance", "flow_ratio")
    figure, ((axes,),) = panels(1, 1, 2.7)
    image = axes.imshow(similarity, cmap="cividis", vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(similarity):
        axes.text(
            column,
            row,
            f"{value:.2f}",
            ha="center",
            va="center",
            color="black" if value > 0.55 else "white",
        )
    axes.set_xticks(range(similarity.shape[1]), similarity.columns)
    axes.set_yticks(range(len(similarity)), similarity.index)
    axes.set(xlabel="Least ratio of mean flows", ylabel="Tolerance to the west (°)")
    figure.colorbar(image, label="Jaccard similarity")
    return figure


def shapley_matrix(shapley: xr.Dataset) -> Figure:
    """For each forecast gauge, how its attributions divide among the gauges' histories."""
    matrix = shapley["matrix"].sel(background="same month")
    shares = 100 * matrix / matrix.sum("source")
    figure, (row,) = panels(1, 3, 2.7, sharey=True)
    last = shares.sizes["node"] + 0.5
    for axes, step in zip(row, LEADS, strict=True):
        image = axes.imshow(
            shares.sel(lead=step),
            cmap="Blues",
            vmin=0,
            vmax=float(shares.max()),
            extent=(0.5, last, last, 0.5),
        )
        axes.set(title=f"Step {step}", xlabel="History of gauge")
        axes.locator_params(integer=True, nbins=5)
    row[0].set_ylabel("Forecast at gauge")
    figure.colorbar(image, ax=row, label="Share of attributions (%)", shrink=0.85)
    return figure


def lag_table(lags: xr.Dataset) -> pd.DataFrame:
    """How the learned mean lags follow the true travel times, and how they follow their prior."""
    learned = lags["mean_lag"]
    error = abs(learned - lags["travel_time"]).mean("edge")
    table = {
        "correlation with truth": xr.corr(learned, lags["travel_time"], "edge"),
        "correlation with prior": xr.corr(learned, lags["prior"], "edge"),
        "mean error (days)": error,
        "shortest lag": learned.min("edge"),
        "longest lag": learned.max("edge"),
    }
    return xr.Dataset(table).mean("seed").to_dataframe().rename_axis("training")


def lag_recovery(lags: xr.Dataset) -> Figure:
    """Learned mean lags against the truth (top) and against the prior (bottom)."""
    figure, grid = panels(2, lags.sizes["name"], 3.9, sharex=True, sharey=True)
    for column, name in zip(grid.T, lags["name"].values, strict=True):
        for axes, against in zip(column, ("travel_time", "prior"), strict=True):
            axes.plot([1, 7], [1, 7], "k--", linewidth=0.7)
            axes.plot(
                lags[against],
                lags["mean_lag"].sel(name=name).T,
                "o",
                color=COLOURS[FULL],
                ms=3,
                alpha=0.6,
            )
            axes.set(xticks=[1, 3, 5, 7], yticks=[1, 3, 5, 7])
        column[0].set_title(name.replace("gauge ", "gauge\n"), size=8.5, loc="center")
    middle = grid.shape[1] // 2
    grid[0, middle].set_xlabel("True travel time (days)")
    grid[1, middle].set_xlabel("Prior lag index")
    figure.supylabel("Learned mean lag index", size=9)
    return figure
