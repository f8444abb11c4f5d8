"""What the chapter's claims, tables and figures all use."""

import numpy as np
import pandas as pd
import xarray as xr

from hydrolib import stats
from hydrolib.models.pi_dlgnr import DirectedLag
from hydrolib.report.page import Page
from hydrolib.studies.pi_dlgnr.settings import LEADS

FULL, RIDGE = "PI-DLGNR", "VAR-Ridge"
BASIN_RIVALS = ("Persistence", "CNN", "Random Forest", "LSTM", "GRU", "HCGCN")


def reported_steps(page: Page, name: str) -> pd.Series:
    """A number that the paper's text gives for Steps 1, 3 and 7."""
    return page.reported("text", "name").loc[name].iloc[:3].astype(float).set_axis(LEADS)


def starting_kernels(learned: xr.Dataset) -> np.ndarray:
    """What the recorded kernels were before training, (edge, lag)."""
    return DirectedLag((), learned["prior"].values.tolist()).kernels().detach().numpy()


def share(part: xr.DataArray, whole: xr.DataArray) -> dict[int, stats.Interval]:
    """One (seed, origin, lead) sum of Shapley values as a percentage of another."""
    sums = xr.Dataset({"part": part, "whole": whole})
    by_seed, resampled = (
        100 * totals["part"] / totals["whole"]
        for totals in (sums.sum("origin"), stats.resample(sums, "origin", replicates=1000))
    )
    return {
        step: stats.combined_interval(
            by_seed.sel(lead=step).values,
            resampled.sel(lead=step).mean("seed").values,
            sums.sizes["origin"],
        )
        for step in LEADS
    }
