"""`inspect`: what was read, in words or as a table."""

from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from hydrolib.data.model import edges_of
from hydrolib.data.reading.record import read
from hydrolib.data.reading.regular import described
from hydrolib.data.series import series_of


def inspect(
    path: Path | str, network: Path | str | None = None, *, csv: bool = False, **options: Any
) -> str:
    """Say what `read` makes of these files; with `csv`, give it as a wide table, `time` first."""
    river = read(path, network, **options)
    series = series_of(river)
    table = pd.DataFrame(series.to_pandas())
    dates = date_format(table.index)
    if csv:
        safe = table.rename(columns=as_text)
        return safe.to_csv(date_format=dates, float_format="%.12g", lineterminator="\n").rstrip(
            "\n"
        )
    step = (
        f" every {described((table.index[1] - table.index[0]).total_seconds())}"
        if len(table) > 1
        else ""
    )
    lines = [
        f"Gauges: {table.shape[1]:,}; links: {len(edges_of(river)):,}",
        f"Times: {len(table):,}{step}, from {table.index[0]:{dates}} to {table.index[-1]:{dates}}",
        f"{str(series.name).replace('_', ' ').capitalize()}; units: {series.attrs['units']}",
        "",
        _gauges(river, table, dates).to_string(
            index=False, na_rep="-", float_format="{:.6g}".format
        ),
        "",
        river.attrs["notes"],
    ]
    return "\n".join(lines).rstrip()


def date_format(times: pd.Index | pd.Series) -> str:
    """ISO dates, with the time of day in UTC if any has one."""
    times = pd.DatetimeIndex(times)
    return "%Y-%m-%d" if (times == times.normalize()).all() else "%Y-%m-%dT%H:%M:%SZ"


def as_text(name: str) -> str:
    """A name that a spreadsheet will not run as a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name


def _gauges(river: xr.Dataset, table: pd.DataFrame, dates: str) -> pd.DataFrame:
    known = table.notna()
    ends = {"first": known.idxmax(), "last": known[::-1].idxmax()}
    rows = {"gauge": table.columns.to_series()}
    rows |= {end: when.dt.strftime(dates).where(known.any()) for end, when in ends.items()}
    rows |= {"values": known.sum(), "missing": (1 - known.mean()).map("{:.0%}".format)}
    rows |= {"min": table.min(), "mean": table.mean(), "max": table.max()}
    if edges := edges_of(river):
        rows["drains to"] = pd.Series({table.columns[a]: table.columns[b] for a, b in edges})
    return pd.DataFrame(rows, table.columns)
