"""The report as one HTML file that asks for nothing else. All of a user's text is escaped."""

import base64
import io
from html import escape

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from hydrolib.report import maps, style
from hydrolib.report.gauges import figures
from hydrolib.report.gauges.findings import BEHIND, SKILL, Findings
from hydrolib.report.tables import table_html

RANKING = (
    "MAE is the mean absolute error over all gauges and leads, so large rivers count most. Skill "
    "is the share of persistence's MAE that a model saves. NSE and KGE are means over gauges. The "
    "brackets of a column are 95% intervals that hold together."
)
SKILL_BY = f"Higher is better; below {figures.LOWEST}% is not drawn.".replace("-", "−")
DIGITS = {SKILL: 1, BEHIND: 1, "missing (%)": 0}
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 50rem; margin: auto; padding: 1rem;
  color: #222; background: white; overflow-wrap: break-word }
img { width: 100%; height: auto }
.answer { background: #f3f4f5; border-left: 4px solid #0072b2; padding: .7rem 1rem }
.scrolls { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-size: .85rem }
th, td { padding: .25rem .5rem; border-bottom: 1px solid #ddd }
tbody th { font-weight: normal }
.words { text-align: left } .number { text-align: right } td.number { white-space: nowrap }
"""


def html(found: Findings) -> str:
    """The recommendation first, then the evidence, then what was read."""
    prepared = found.prepared
    river = prepared.problem.dataset
    title = escape(f"{river.attrs['name']}: which model forecasts best?")
    with plt.rc_context(style.RC):
        parts = [
            f"<h1>{title}</h1>",
            f'<p class="answer">{escape(found.recommendation())}</p>',
            _paragraph(found.periods()),
            "<h2>Ranking</h2>",
            table_html(found.ranking, digits=DIGITS),
            _paragraph(RANKING),
            "<h2>Does the graph help?</h2>",
            _paragraph(found.graph_answer()),
            "<h2>Skill by lead and gauge</h2>",
            _picture(figures.skill(found), "Each model's skill by lead and by gauge."),
            _paragraph(SKILL_BY),
            "<h2>Hydrographs</h2>",
            _picture(figures.floods(found), "Observed and forecast values around the highest one."),
            _paragraph(f"{found.best} around the highest test value. {found.coverage()}"),
            "<h2>What was read</h2>",
            f"<ul>{''.join(f'<li>{escape(note)}</li>' for note in prepared.notes)}</ul>",
            table_html(found.gauges(), digits=DIGITS),
            _paragraph(f"Skill and NSE are {found.best}'s; a gauge that is constant has none."),
        ]
        if prepared.has_positions:
            parts.append(_picture(maps.network_map(river), "A map of the gauges and their links."))
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{STYLE}</style></head><body>\n"
        + "\n".join(parts)
        + "\n</body></html>\n"
    )


def _paragraph(words: str) -> str:
    return f"<p>{escape(words)}</p>"


def _picture(figure: Figure, alt: str) -> str:
    png = io.BytesIO()
    figure.savefig(png, format="png", metadata={"Software": None})
    plt.close(figure)
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return f'<img src="{source}" alt="{escape(alt)}">'
