"""Summaries of rollouts: squared errors in standard deviations, summed as the page needs them."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr

from hydrolib import metrics
from hydrolib.data.domain import Domain
from hydrolib.data.problem import Problem
from hydrolib.sums import pair_sums
from hydrolib.training.histories import named_histories
from hydrolib.training.rollouts import RolloutRun
from hydrolib.training.store import Fit

BLOCKS = 20  # equal stretches of the test period
WEIGHTED_WINDOWS = 512  # of the training period, whose mean importance rescales the others'


def standardised(fit: Fit[RolloutRun], origins: np.ndarray, horizon: int) -> list[xr.DataArray]:
    """Observations and forecasts (time, lead, node), in training standard deviations."""
    problem = fit.run.problem
    obs = problem.observed(origins.tolist())[:, :horizon]
    sim = fit.predictions().sel(time=obs["time"], lead=obs["lead"]).assign_coords(node=obs["node"])
    return [values / problem.training.scaler.std for values in (obs, sim)]


def validation_rmse(fit: Fit[RolloutRun]) -> float:
    """Pooled over windows, leads and nodes. A run without a finite forecast scores infinity."""
    run = fit.run
    origins = run.sampling.origins(run.problem.split)[1]
    obs, sim = standardised(fit, origins, run.settings.get("leads", run.problem.horizon))
    return float(metrics.rmse(obs=obs, sim=sim, dim=["time", "lead", "node"]))


def places(problem: Problem) -> xr.DataArray:
    """Which nodes count as what, (place, node)."""
    series = problem.training.series
    boundary = np.isin(
        range(series.sizes["node"]), Domain.of(series, problem.training.links).boundary
    )
    masks = {"all": boundary | True, "boundary": boundary, "interior": ~boundary}
    if "main_stem" in series.coords:
        masks["main stem"] = series["main_stem"].values == 1
    return xr.DataArray(1.0 * np.array([*masks.values()]), {"place": [*masks]}, ("place", "node"))


def importance(problem: Problem, origins: np.ndarray) -> xr.DataArray:
    """IW-RMSE's weights (reading, time, node): as the paper writes them, and over their mean in
    training. An hourly river changes so slowly that the first are nearly all clipped."""
    scaler = problem.training.scaler
    filled = scaler.invert(problem.windows(problem.split.test).inputs.numpy()) / scaler.mean

    def of(some: np.ndarray) -> xr.DataArray:
        windows = filled[some[:, None] + np.arange(1 - problem.lookback, 1)]
        return metrics.importance(xr.DataArray(windows, dims=("time", "step", "node")))

    train = np.array(problem.split.train)
    typical, written = of(train[:: max(1, len(train) // WEIGHTED_WINDOWS)]).mean(), of(origins)
    both = xr.concat([written, written / typical], "reading")
    return both.assign_coords(reading=["as written", "rescaled"])


def summarise(fits: Mapping[str, Sequence[Fit[RolloutRun]]], horizon: int) -> xr.Dataset:
    """Leads 1 to `horizon`, on the test windows that all the runs share.

    `squared` and `count` are by time block and place, `weighted` is IW-RMSE's sum, and `by_lead`
    and `by_node` are mean squares.
    """
    every = [fit for some in fits.values() for fit in some]
    problem = every[0].run.problem
    origins = min((fit.run.sampling.origins(problem.split)[2] for fit in every), key=len)
    block = (origins - problem.split.test.start) * BLOCKS // len(problem.split.test)
    blocks = xr.DataArray(1.0 * (block == np.unique(block)[:, None]), dims=("block", "time"))
    where, rows = places(problem), []
    weights = None if "open_boundary" in problem.dataset.coords else importance(problem, origins)
    for fit in every:
        obs, sim = standardised(fit, origins, horizon)
        sums = pair_sums(obs=obs, sim=sim, dim="lead", terms=["squared"]).drop_vars("offset")
        by_lead = pair_sums(obs=obs, sim=sim, terms=["squared"]).drop_vars("offset")
        by_place = by_lead.map(xr.dot, args=(where,))
        row = sums.map(xr.dot, args=(blocks, where), optimize=True).assign(
            by_lead=by_place["squared"] / by_place["count"],
            by_node=by_lead["squared"].sum("lead") / by_lead["count"].sum("lead"),
        )
        if weights is not None:
            weighted = sums["squared"] * weights.clip(*metrics.IMPORTANCE_LIMITS)
            row["weighted"] = weighted.sum("node").dot(blocks)
        # An infinite error times a mask's zero is NaN, which a later sum would skip.
        rows.append((row if np.isfinite(sums["squared"]).all() else _failed(row)).astype("float32"))
    summary = xr.merge([xr.concat(rows, "run"), named_histories(fits)])
    if weights is not None:
        low, high = metrics.IMPORTANCE_LIMITS
        summary["clipped"] = ((weights < low) | (weights > high)).mean(["time", "node"])
    return summary.assign_attrs(dataset=problem.dataset.attrs["name"], windows=len(origins))


def _failed(row: xr.Dataset) -> xr.Dataset:
    return xr.full_like(row, np.inf).assign(count=row["count"])
