"""How much of PI-DLGNR's lead over the neural baselines is training budget."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from hydrolib.report.page import Page
from hydrolib.report.pi_dlgnr.common import FULL, RIDGE
from hydrolib.report.plots import legend, panels
from hydrolib.report.style import COLOURS, SHADES
from hydrolib.studies.pi_dlgnr.benchmark import SHORT
from hydrolib.studies.pi_dlgnr.settings import LEADS, NEURAL

BASELINES = [name for name in NEURAL if name != FULL]
#: Each protocol's summary and the ending of its runs' names. All three share one split.
PROTOCOLS = {
    "Original budget": ("converged", SHORT),
    "Budget lifted": ("converged", ""),
    "Selected": ("selected", ""),
}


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
    """The NSE that each model gains when its budget is lifted, and where its training ended."""
    rows = {}
    for basin in page.results.basins:
        evidence = page.evidence("converged", basin)
        for name in (name for name in NEURAL if name in evidence.names):
            gained = evidence.gain(name, name + SHORT, "nse")
            best = int(evidence.runs(name)["best_step"].median())
            rows[basin, name] = {f"Step {step}": gained[step] for step in LEADS} | {"kept": best}
    return pd.DataFrame(rows).T.rename_axis(["basin", "model"])


def budget_ladder(page: Page) -> Figure:
    """`ladder`, drawn."""
    figure, (row,) = panels(1, 3, 3.4, sharey=True)
    scores = ladder(page)
    for axes, step in zip(row, LEADS, strict=True):
        nse = scores.xs(step, level="step")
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
        axes.xaxis.set_minor_formatter(NullFormatter())
    row[0].set_ylabel("Validation NSE, mean of Steps 1–7")
    legend(figure, row[0], 5)
    return figure
