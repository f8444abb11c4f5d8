"""The report's figures. They number the gauges, since the font may lack a name's script."""

import numpy as np
from matplotlib.figure import Figure

from hydrolib.report.gauges.findings import Findings
from hydrolib.report.head_to_head.figures import hydrograph
from hydrolib.report.plots import legend, panels
from hydrolib.report.style import FLOW, look
from hydrolib.studies.head_to_head.lineup import PERSISTENCE

LOWEST = -50  # percent; a model that is worse still would flatten the others


def skill(found: Findings) -> Figure:
    """Skill over persistence by lead, and by gauge."""
    one = found.standings
    figure, ((by_lead, by_gauge),) = panels(1, 2, 3.4, sharey=True, width_ratios=(2, 3))
    base, gauges = one.mae_by_lead(PERSISTENCE), one.summary.sizes["node"]
    for name in reversed(found.names):
        saved = 100 * (1 - one.mae_by_lead(name) / base)
        by_lead.plot(saved["lead"], saved, ms=3, lw=2 if name == found.best else 1, **look(name))
        if name != PERSISTENCE:
            saved = one.gauge_savings(name, PERSISTENCE)
            by_gauge.plot(
                np.arange(gauges) + 1, saved, ls="", ms=4 if gauges < 60 else 2, **look(name)
            )
    by_gauge.axhline(0, color="#888888", lw=1)
    drawn = np.clip([by_lead.dataLim.intervaly, by_gauge.dataLim.intervaly], LOWEST + 5, 100)
    by_lead.set_ylim(drawn.min() - 5, drawn.max() + 5)
    by_lead.set(xlabel=f"Lead (steps of {found.step})", ylabel="Skill over persistence (%)")
    by_gauge.set_xlabel("Gauge number")
    for axes in (by_lead, by_gauge):
        axes.locator_params("x", integer=True, min_n_ticks=1)
        axes.grid()
    legend(figure, by_lead)
    return figure


def floods(found: Findings) -> Figure:
    """The best model around the highest test value, at the gauges where it matters most."""
    summary, series = found.intervals.summary, found.prepared.series
    shown = summary["shown"].values
    figure, grid = panels(len(shown), 1, 0.6 + 1.7 * len(shown))
    unit = {"m3 s-1": FLOW, "m": "m", "mm d-1": "mm a day"}.get(found.units, "the record's unit")
    for place, (axes,) in enumerate(grid):
        hydrograph(axes, summary.isel(shown=place), series, found.intervals.names)
        ahead = f"lead {summary.attrs['lead']} (steps of {found.step})"
        gauge = series["node"].values[shown[place]]
        named = f" ({gauge:.40})" if gauge.isascii() else ""
        axes.set_title(f"Gauge {shown[place] + 1}{named}, {ahead}", parse_math=False)
        axes.set_ylabel(unit)
    legend(figure, grid[0, 0])
    return figure
