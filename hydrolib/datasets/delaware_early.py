"""The Delaware's gauges in the thirty years before those of `delaware`."""

from pathlib import Path

import pandas as pd
import xarray as xr

from hydrolib.data.preparation import screened
from hydrolib.datasets import delaware


def build(files: list[Path]) -> xr.Dataset:
    """Without the gauges that lack more than a quarter of these years."""
    return screened(delaware.build(files, pd.date_range("1980-01-01", "2009-12-31")), 0.25)
