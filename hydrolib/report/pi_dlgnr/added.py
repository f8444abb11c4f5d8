"""Tables and figures for the experiments that the paper's main text does not show."""

import inspect
import json
from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from hydrolib.data.model import edges_of
from hydrolib.models import PIDLGNR
from hydrolib.report import text
from hydrolib.report.evidence import Evidence
from hydrolib.report.page import Page
from hydrolib.report.pi_dlgnr.claims import FULL, RIDGE, reported_steps
from hydrolib.report.pi_dlgnr.figures import by_step
from hydrolib.report.plots import forest, legend, panels
from hydrolib.report.style import COLOURS, SHADES
from hydrolib.stats import Interval
from hydrolib.studies.pi_dlgnr.benchmark import SHORT
from hydrolib.studies.pi_dlgnr.settings import LEADS, NEURAL, Settings

BASELINES = [name for name in NEURAL if name != FULL]
#: Each protocol's summary and the ending of its runs' names. All three share one split.
PROTOCOLS = {
    "Original budget": ("converged", SHORT),
    "Budget lifted": ("converged", ""),
    "Selected": ("selected", ""),
}


def settings_used(page: Page) -> list[str]:
    """Our column of Table 2."""
    problem, recipe = page.evidence("original").problem, page.results.settings.twelve_epochs
    model = PIDLGNR.build(problem.training)
    alpha = inspect.signature(PIDLGNR.build).parameters["alpha"].default
    return [
        f"{problem.lookback} days",
        f"{text.listed(LEADS)} days, from one {problem.horizon}-step output",
        f"{problem.train_fraction:.0%} / {1 - problem.train_fraction:.0%}, no target on both sides",
        f"{'log(1 + Q)' if problem.log else 'Q'}, standardised per gauge",
        *(f"{value:g}" for value in (alpha, model.message.logits.shape[1], model.eta)),
        f"AdamW, learning rate {recipe.learning_rate:g}, weight decay {recipe.weight_decay:g}",
        *(f"{value:g}" for value in (recipe.batch_size, recipe.clip, *model.penalty_weights)),
        "Both protocols",
    ]


def widths(settings: Settings) -> str:
    """The networks' hidden widths, in words."""
    names = pd.Series(list(settings.hidden)).groupby(np.array(list(settings.hidden.values())))
    if names.ngroups == 1:
        return f"{settings.hidden[FULL]} for all"
    return "; ".join(f"{width} for {text.listed(group)}" for width, group in names)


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
    return pd.Series(words)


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


def ladder(page: Page) -> pd.DataFrame:
    """The neural models' NSE under each protocol, by model and step."""
    columns = {
        label: pd.concat(
            {name: page.evidence(group).score(name + ending, "nse") for name in NEURAL}
        )
        for label, (group, ending) in PROTOCOLS.items()
    }
    return pd.DataFrame(columns).rename_axis(["model", "step"])


def mean_lead(page: Page) -> pd.DataFrame:
    """PI-DLGNR's lead in NSE over the mean neural baseline, and the percentage of it that goes."""
    nse = ladder(page)
    lead = nse.loc[FULL] - nse.loc[BASELINES].groupby("step").mean()
    gone = 100 * (1 - lead.iloc[:, 1:].div(lead.iloc[:, 0], axis=0))
    return lead.join(gone.add_suffix(": lead gone (%)"))


def budget_gains(page: Page) -> pd.DataFrame:
    """The NSE that each model gains from more steps alone, and where its training ended."""
    rows = {}
    for basin in page.results.basins:
        evidence = page.evidence("converged", basin)
        for name in (name for name in NEURAL if name in evidence.names):
            gained = evidence.gain(name, name + SHORT, "nse")
            best = ", ".join(map(str, evidence.runs(name)["best_step"].values))
            unfinished = " (still improving)" * bool(evidence.doubt(name, our_budget=True))
            rows[basin, name] = {f"Step {s}": gained[s] for s in LEADS} | {
                "best at gradient step": best + unfinished
            }
    return pd.DataFrame(rows).T.rename_axis(["basin", "model"])


def budget_ladder(page: Page) -> Figure:
    """`ladder`, drawn."""
    figure, (row,) = panels(1, 3, 3.4, sharey=True)
    for axes, step in zip(row, LEADS, strict=True):
        nse = ladder(page).xs(step, level="step")
        axes.hlines(nse.index, nse.min(axis=1), nse.max(axis=1), color="#CCCCCC", zorder=1)
        for label, shade, marker in zip(PROTOCOLS, SHADES, "osD", strict=True):
            axes.plot(nse[label], nse.index, marker, color=shade, label=label)
        ridge = page.evidence("selected").score(RIDGE, "nse")[step]
        axes.axvline(ridge, color=COLOURS[RIDGE], linestyle="--", label="Selected VAR-Ridge")
        axes.set(title=f"Step {step}", xlabel="Mean NSE")
    axes.invert_yaxis()
    legend(figure, axes)
    return figure


def learning_curves(page: Page) -> Figure:
    """Validation NSE against gradient steps, on each basin."""
    figure, (row,) = panels(1, 3, 3.5)
    for axes, basin in zip(row, page.results.basins, strict=True):
        evidence = page.evidence("converged", basin)
        for name in (name for name in NEURAL if name in evidence.names):
            run = evidence.runs(name).isel(run=0)
            axes.plot(
                run["curve_step"], 1 - run["curve_validation"], color=COLOURS[name], label=name
            )
        axes.axvline(
            page.results.settings.eight_epochs.steps, color="black", ls=":", label="Eight epochs"
        )
        best = 1 - float(evidence.summary["curve_validation"].min())
        axes.set(title=basin, xscale="log", xlabel="Gradient steps", ylim=(best - 0.3, best + 0.02))
    row[0].set_ylabel("Validation NSE, mean of Steps 1–7")
    legend(figure, row[0], 5)
    return figure


def gains(evidence: Evidence, pairs: Mapping[str, tuple[str, str]]) -> pd.DataFrame:
    """For each label, the MAE that one run saves over another, in percent."""
    return by_step(
        {label: evidence.gain(*pair, "mae", percent=True) for label, pair in pairs.items()}
    )


def on_each_basin(page: Page, pairs: Mapping[str, tuple[str, str]]) -> pd.DataFrame:
    """`gains` among the structure experiments, with a block of rows for each basin."""
    tables = {
        basin: gains(page.evidence("structure", basin), pairs) for basin in page.results.basins
    }
    return pd.concat(tables, names=["basin", "comparison"])


def unfinished(page: Page, group: str) -> str:
    """A sentence on the runs of an experiment, in any basin, whose comparisons settle nothing."""
    summaries = {basin: page.evidence(group, basin) for basin in page.results.basins}
    doubts = [
        f"on `{basin}` {doubt}"
        for basin, evidence in summaries.items()
        for name in evidence.names
        if (doubt := evidence.doubt(name, our_budget=True))
    ]
    if not doubts:
        return "No run diverged or was still improving when it stopped."
    return f"These comparisons are inconclusive whatever their intervals: {'; '.join(doubts)}."


def period(evidence: Evidence) -> str:
    """The months of the first and last origin."""
    return " to ".join(evidence.observed["time"][[0, -1]].dt.strftime("%b %Y").values)


def mean_lags(evidence: Evidence) -> pd.Series:
    """Each variant's mean lag index over edges and seeds."""
    return evidence.summary["mean_lag"].astype(float).groupby("name").mean().to_series()


def forests(table: pd.DataFrame) -> Figure:
    """A panel for each block of rows."""
    blocks = table.index.unique(0)
    figure, (row,) = panels(1, len(blocks), 1.2 + 0.42 * len(table) / len(blocks), sharey=True)
    for axes, block in zip(row, blocks, strict=True):
        forest(axes, table.loc[block])
        axes.set(title=block, xlabel="MAE saved (%)")
    legend(figure, axes)
    return figure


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
