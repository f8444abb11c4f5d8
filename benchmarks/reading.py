"""Reading a wide CSV file, against `pandas.read_csv`, which checks and tidies nothing."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.case import Case
from hydrolib.data.reading.record import read

_FOLDER = tempfile.TemporaryDirectory()


def reading(gauges: int, years: int, step: str) -> Case:
    """Flows to three decimals, with one in fifty missing."""
    time = pd.date_range("2000", str(2000 + years), freq=step, inclusive="left", unit="s")
    rng, path = np.random.default_rng(0), Path(_FOLDER.name) / "flows.csv"
    columns = {
        f"{gauge:08}": pa.array(
            rng.lognormal(3, 1, len(time)).round(3), mask=rng.random(len(time)) < 0.02
        )
        for gauge in range(gauges)
    }
    pyarrow.csv.write_csv(pa.table({"time": time.to_numpy()} | columns), path)

    def plain() -> pd.DataFrame:
        return pd.read_csv(path, index_col="time", parse_dates=True)

    size = f"{gauges} gauges × {len(time):,} times"
    return "read", size, "pandas.read_csv", lambda: read(path), plain
