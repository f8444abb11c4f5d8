"""Summaries of the test period: sums by time block, from which every paired interval follows."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import xarray as xr

from hydrolib import metrics
from hydrolib.data.problem import Problem
from hydrolib.sums import pair_sums
from hydrolib.training.entries import Entry, scored
from hydrolib.training.histories import named_histories
from hydrolib.training.intervals import TAILS, Intervals, spread
from hydrolib.training.store import Fit
from hydrolib.training.summary import block_width, rounded

Fits = Mapping[str, Sequence[Fit[Entry]]]
ERROR_TERMS = ["absolute", "squared", "error", "cross"]
FEWEST_BLOCKS = 4
GAUGES_SHOWN, ORIGINS_SHOWN = 3, 150  # in hydrographs


class TestPeriod:
    """A problem's test observations, in time blocks."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.origins = problem, scored(problem)[1]
        self.obs = problem.observed(self.origins)
        self.train = problem.training.series.reset_coords(drop=True)

    def by_block(self, values: xr.DataArray) -> xr.DataArray:
        """Sum over each block of origins."""
        # A short record gets shorter blocks than the book's, since one block has no variance.
        count = len(self.origins)
        starts = np.arange(0, count, min(block_width(count), math.ceil(count / FEWEST_BLOCKS)))
        values = values.transpose("time", ...)
        sums = np.add.reduceat(values.values, starts, dtype=float)
        return xr.DataArray(
            sums, values.isel(time=0, drop=True).coords, ("block", *values.dims[1:])
        )

    def subsets(self) -> xr.DataArray:
        """Which observations count as what: (subset, time, lead, node)."""
        seen, entered = self.obs.notnull(), [target for _, target in self.problem.training.links]
        below = xr.DataArray(np.isin(range(seen.sizes["node"]), entered), dims="node")
        masks = {
            "all": seen,
            "headwater": seen & ~below,
            "downstream": seen & below,
            "flood": metrics.floods(self.obs, self.train).notnull(),
            "low": metrics.low_flows(self.obs, self.train).notnull(),
        }
        return xr.concat(masks.values(), "subset").assign_coords(subset=list(masks))

    def pooled(self, values: xr.DataArray, masks: xr.DataArray) -> xr.DataArray:
        """Sums over the gauges: (subset, block, lead)."""
        sums = [values.where(mask, 0).sum("node", skipna=False) for mask in masks]
        return xr.concat(map(self.by_block, sums), "subset").assign_coords(subset=masks["subset"])

    def by_gauge(self, sim: xr.DataArray) -> xr.Dataset:
        """What `metrics.from_sums` needs, over all leads: (block, node)."""
        sums = pair_sums(obs=self.obs, sim=sim, dim="lead", offset=xr.DataArray(0.0))
        return sums.drop_vars("offset").map(self.by_block)


def summarise(fits: Fits, detailed: bool = True) -> xr.Dataset:
    """`pooled` absolute errors and their `count`; if `detailed`, each gauge's sums and scores."""
    every = [fit for some in fits.values() for fit in some]
    test = TestPeriod(every[0].run.problem)
    masks, rows = test.subsets()[: None if detailed else 3], []
    for fit in every:
        sim = fit.forecast(test.origins)
        row = xr.Dataset({"pooled": test.pooled(abs(sim - test.obs).fillna(np.inf), masks)})
        if detailed:
            with warnings.catch_warnings():  # a gauge may be dry or out of service throughout
                warnings.filterwarnings("ignore", "A record is constant or empty")
                scores = {
                    score.__name__: score(obs=test.obs, sim=sim)
                    for score in (metrics.nse, metrics.kge, metrics.mae)
                }
            row = row.merge(test.by_gauge(sim)[ERROR_TERMS])
            row["score"] = xr.Dataset(scores).to_dataarray("metric")
        rows.append(rounded(row))
    count = test.pooled(xr.ones_like(test.obs), masks).astype("float32")
    return _named(xr.concat(rows, "run").assign(count=count), fits)


def calibrated(fit: Fit[Entry]) -> Callable[[range], xr.DataArray]:
    """Gives the interval and the forecast at any origins: (bound, time, lead, node)."""
    task, model, problem = fit.run.task("cpu"), fit.model(), fit.run.problem
    intervals = Intervals.calibrate(task, model)

    def bounds(origins: range) -> xr.DataArray:
        z = intervals.around(spread(task, model, origins))
        each = [problem.label(problem.training.scaler.invert(one), origins) for one in z]
        return xr.concat(each, "bound")

    return bounds


def summarise_intervals(fits: Fits) -> xr.Dataset:
    """How often the intervals `covered`, their `pinball` loss, and a `hydrograph` of the highest
    value at the gauges that vary most. `target` is the position in time of each of its steps."""
    every = [fit for some in fits.values() for fit in some]
    test, rows = TestPeriod(every[0].run.problem), []
    obs, lead = test.obs, (test.problem.horizon - 1) // 2 or 1
    gauges = np.argsort(-test.train.std("time").values, kind="stable")[:GAUGES_SHOWN]
    peaks = obs[:, lead - 1, gauges].fillna(-np.inf).values.argmax(0)
    length = min(ORIGINS_SHOWN, len(test.origins))
    centres = np.array(test.origins)[peaks]
    firsts = np.clip(centres - length // 2, test.origins[0], test.origins[-1] - length + 1)
    for fit in every:
        low, forecast, high = quantiles = (bounds := calibrated(fit))(test.origins)
        levels = xr.DataArray([TAILS[0], 0.5, TAILS[1]], dims="bound")
        errors = obs - quantiles
        masks = {
            "all": obs.notnull(),
            "flood observed": metrics.floods(obs, test.train).notnull(),
            "flood forecast": metrics.floods(forecast, test.train).notnull() & obs.notnull(),
        }
        subsets = xr.concat(masks.values(), "subset").assign_coords(subset=list(masks))
        values = {
            "covered": 1.0 * ((low <= obs) & (obs <= high)),
            "pinball": (levels * errors - errors.clip(max=0)).mean("bound", skipna=False),
            "count": xr.ones_like(obs),
        }
        row = xr.Dataset(
            {name: test.pooled(one, subsets).sum("lead") for name, one in values.items()}
        )
        shown = [
            bounds(range(first, first + length))[:, :, lead - 1, gauge]
            for first, gauge in zip(firsts, gauges, strict=True)
        ]
        row["hydrograph"] = ("bound", "shown", "step"), np.stack(shown, 1)
        rows.append(row.astype("float32"))
    target = ("shown", "step"), firsts[:, None] + np.arange(length) + lead
    summary = _named(xr.concat(rows, "run"), fits).assign_coords(shown=gauges, target=target)
    return summary.assign_attrs(lead=lead)


def _named(summary: xr.Dataset, fits: Fits) -> xr.Dataset:
    problem = next(iter(fits.values()))[0].run.problem
    return xr.merge([summary, named_histories(fits)]).assign_attrs(
        dataset=problem.dataset.attrs["name"], data_key=problem.settings["dataset"]
    )
