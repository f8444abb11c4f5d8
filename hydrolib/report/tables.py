"""Tables as HTML. Every cell is escaped, so text stays text."""

from collections.abc import Mapping
from html import escape
from typing import Any

import pandas as pd

from hydrolib.report import text
from hydrolib.report.comparison import Spread
from hydrolib.stats import Interval

#: The heading and the decimals of the columns that many tables have.
COLUMNS = {
    "last_gauge": ("Last gauge", 3),
    "nse": ("NSE", 3),
    "kge": ("KGE", 3),
    "cv": ("CV", 2),
    "kge_cv": ("KGE′", 3),
    "rmse": ("RMSE", 1),
    "mae": ("MAE", 1),
    "flood_nse": ("Flood-NSE", 3),
    "low_flow_nse": ("LowFlow-NSE", 3),
    "peak_mae": ("Peak-MAE", 0),
    "dvr": ("DVR", 3),
    "mbr": ("MBR", 4),
    "log_nse": ("log-NSE", 3),
    "low_flow_nmae": ("Low-flow nMAE", 3),
    "pooled_nse": ("Pooled NSE", 3),
}


def by_step(rows: Mapping[str, Mapping[int, object] | pd.Series]) -> pd.DataFrame:
    """A table with a column for each forecast step."""
    return pd.DataFrame({name: dict(row) for name, row in rows.items()}).T.add_prefix("Step ")


def table_html(
    table: pd.DataFrame,
    reported: pd.DataFrame | None = None,
    digits: Mapping[str, int] | int | None = None,
) -> str:
    """The index becomes the first columns. Values of `reported` stand small under ours."""

    def shown(column: str, value: object) -> str:
        places = digits.get(column) if isinstance(digits, Mapping) else digits
        if places is None and column in COLUMNS:
            places = COLUMNS[column][1]
        if isinstance(value, Interval):
            return text.interval(value, places)
        if isinstance(value, Spread):
            parts = [value.mean] if pd.isna(value.sd) else value
            return " ± ".join(text.number(part, places) for part in parts)
        if not isinstance(value, float):
            return escape(str(value))
        if places is not None and abs(value) >= 10:  # five digits are enough for a large value
            places = min(places, max(0, 5 - len(f"{abs(value):.0f}")))
        return text.number(value, places)

    theirs = (pd.DataFrame() if reported is None else reported).to_dict("index")
    if unmatched := set(theirs) - set(table.index):
        raise ValueError(f"The table has no rows for the reported {sorted(unmatched)}.")
    rows, last_block = [], None
    for key, row in table.to_dict("index").items():
        labels = key if isinstance(key, tuple) else (key,)
        opens = len(labels) > 1 and labels[0] != last_block
        named = labels if opens or len(labels) == 1 else ("", *labels[1:])
        cells = [f'<th scope="row" class="words">{escape(str(label))}</th>' for label in named]
        for column, value in row.items():
            under = theirs.get(key, {}).get(column)
            small = "" if pd.isna(under) else f"<small>{shown(column, under)}</small>"
            cells.append(f'<td class="{_kind(value)}">{shown(column, value)}{small}</td>')
        rows.append(('<tr class="opens">' if opens else "<tr>") + "".join(cells) + "</tr>")
        last_block = labels[0]
    kinds = {str(name): "words" for name in table.index.names}
    kinds |= {name: _kind(value) for name, value in table.iloc[0].items()}
    head = "".join(
        f'<th scope="col" class="{kind}">{escape(_heading(name))}</th>'
        for name, kind in kinds.items()
    )
    return (
        '<div class="scrolls" tabindex="0"><table class="scores">'
        f"<thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table></div>"
    )


def _kind(value: object) -> str:
    return "words" if isinstance(value, str) else "number"


def _heading(name: str) -> str:
    return COLUMNS[name][0] if name in COLUMNS else name[:1].upper() + name[1:]


def claims_html(claims: pd.DataFrame) -> str:
    """A block for each claim, with a row for each data set and a tile for each finding."""
    blocks = []
    for (claim, source, measure), block in claims.groupby(
        ["claim", "source", "measure"], sort=False
    ):
        rows = "".join(
            f'<div class="findings"><span class="basin">{escape(dataset)}</span>'
            f"{''.join(map(_tile, steps.itertuples()))}</div>"
            for dataset, steps in block.groupby("dataset", sort=False)
        )
        heading = f"<p>{escape(claim)} <small>{escape(f'{source} · {measure}')}</small></p>"
        blocks.append(f'<div class="claim">{heading}{rows}</div>')
    return "".join(blocks)


def _tile(row: Any) -> str:
    case = row.case if hasattr(row, "case") else f"Step {row.step}"
    paper = "" if pd.isna(row.reported) else f"paper {text.as_printed(row.reported)}"
    return (
        f'<div class="finding {row.verdict.replace(" ", "-")}">'
        f"<b>{escape(case)}: {row.verdict}</b>"
        f"<span>{text.interval(Interval(row.ours, row.low, row.high))}</span>"
        f"<small>{escape(' · '.join(filter(None, [paper, row.reason])))}</small></div>"
    )


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """For CSV: a column of intervals or spreads becomes a column for each of their numbers."""
    columns = {}
    for name, column in table.items():
        given = column.dropna()
        if len(given) and all(isinstance(value, Interval | Spread) for value in given):
            for place, field in enumerate(given.iloc[0]._fields):
                numbers = [one[place] if isinstance(one, tuple) else one for one in column]
                columns[f"{name} {field}" if place else name] = numbers
        else:
            columns[name] = column.to_list()
    return pd.DataFrame(columns, table.index)
