"""Measurements on finished runs that go beyond their scores."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from hydrolib import metrics, stats
from hydrolib.models.pi_dlgnr import PIDLGNR
from hydrolib.studies.pi_dlgnr.settings import LEADS
from hydrolib.training.store import Fit
from hydrolib.training.summary import Fits, block_sums, forecasts

BLOCK_DAYS = (14, 30, 60, 365)
LEVELS = (0.95, 1 - 0.05 / len(LEADS))  # the second is Bonferroni's, over the three steps
SCATTER_ORIGINS = 250


def trained(fit: Fit) -> PIDLGNR:
    """A PI-DLGNR run's model."""
    model = fit.model()
    assert isinstance(model, PIDLGNR)
    return model


def kernels(fits: Sequence[Fit]) -> xr.Dataset:
    """The learned lag kernels of each seed, with their edges and priors."""
    messages = [trained(fit).message.requires_grad_(False) for fit in fits]
    weights = np.stack([message.kernels().numpy() for message in messages])
    return xr.Dataset(
        {
            "kernel": (("seed", "edge", "lag"), weights),
            "mean_lag": (("seed", "edge"), np.stack([m.mean_lags().numpy() for m in messages])),
            "prior": ("edge", messages[0].prior.numpy()),
            "source": ("edge", messages[0].edges[0].numpy()),
            "target": ("edge", messages[0].edges[1].numpy()),
        },
        {"lag": np.arange(1, weights.shape[-1] + 1)},
    )


def with_mean_lag(summary: xr.Dataset, fits: Fits) -> xr.Dataset:
    """Add each run's mean lag index over its edges."""
    lags = [kernels(seeds)["mean_lag"].mean("edge").values for seeds in fits.values()]
    return summary.assign(mean_lag=("run", np.concatenate(lags)))


def paper_bootstrap(fits: Fits, replicates: int) -> xr.Dataset:
    """The paper's percentile intervals for PI-DLGNR's gain over VAR-Ridge (§4.1).

    Losses are averaged over seeds, so the intervals cover time alone.
    """
    problem = fits["VAR-Ridge"][0].run.problem
    test = problem.split.test
    obs = problem.observed(test).sel(lead=list(LEADS))
    sim = forecasts([*fits["VAR-Ridge"], *fits["PI-DLGNR"]], test, LEADS)
    sums = block_sums(obs, sim, problem.training.series, (), width=1, regimes=False)
    sums = sums[["count", "obs", "obs_squared", "absolute", "squared"]].squeeze("regime", drop=True)

    def gains(totals: xr.Dataset) -> xr.DataArray:
        mae, nse = (metrics.from_sums(name, totals).mean("node") for name in ("mae", "nse"))
        ours = {"run": slice(1, None)}
        return xr.Dataset(
            {
                "mae": 100 * (1 - mae[ours].mean("run") / mae.isel(run=0)),
                "nse": nse[ours].mean("run") - nse.isel(run=0),
            }
        ).to_dataarray("metric")

    blocks = [block for block in BLOCK_DAYS if block <= len(test)]
    draws = xr.concat(
        [gains(stats.resample(sums, "block", block=b, replicates=replicates)) for b in blocks],
        "block_days",
    )
    bounds = {
        name: draws.quantile([(1 + sign * level) / 2 for level in LEVELS], "replicate")
        .rename(quantile="level")
        .assign_coords(level=list(LEVELS), block_days=blocks)
        for name, sign in (("low", -1), ("high", 1))
    }
    return xr.Dataset({"estimate": gains(sums.sum("block")), **bounds})


def boundary_audit(fits: Fits) -> xr.Dataset:
    """Rescore the same forecasts with 0, 6 and 7 origins left out after training.

    With none, the first test targets were also training targets, as in the paper's Table 3.
    """
    problem = fits["VAR-Ridge"][0].run.problem
    guards = [0, problem.horizon - 1, problem.horizon]
    periods = [problem.split_with(guard).test for guard in guards]
    obs = problem.observed(periods[0]).sel(lead=list(LEADS))
    rows = []
    for seeds in fits.values():
        sim = forecasts(seeds, periods[0], LEADS)
        by_guard = [
            xr.merge([metrics.nse(obs=obs[guard:], sim=sim), metrics.mae(obs=obs[guard:], sim=sim)])
            for guard in guards
        ]
        rows.append(xr.concat(by_guard, "guard").mean(["run", "node"]))
    return xr.concat(rows, "name").assign_coords(
        name=list(fits), guard=guards, origins=("guard", [len(period) for period in periods])
    )


def correction_size(fits: Fits) -> xr.Dataset:
    """Per gauge, in percent of the backbone's RMSE: the correction's RMS, and the RMSE saved."""
    problem = fits["VAR-Ridge"][0].run.problem
    test, train = problem.split.test, problem.training.series.reset_coords(drop=True)
    obs = problem.observed(test).sel(lead=list(LEADS))
    ridge, full = (forecasts(fits[name], test, LEADS) for name in ("VAR-Ridge", "PI-DLGNR"))
    ridge = ridge.squeeze("run")
    regimes = {"all": obs, "high": metrics.floods(obs, train), "low": metrics.low_flows(obs, train)}
    subset = xr.concat(list(regimes.values()), "regime").assign_coords(regime=list(regimes))
    error = metrics.rmse(obs=subset, sim=ridge)
    size = metrics.rmse(obs=ridge.where(subset.notnull()), sim=full)
    saved = error - metrics.rmse(obs=subset, sim=full)
    return (100 * xr.Dataset({"size": size, "saved": saved}) / error).mean("run")


def drawn_series(fits: Fits, names: Sequence[str]) -> xr.Dataset:
    """The first seed's forecasts that figures draw: the last gauge, and a sample of all gauges."""
    test = fits[names[0]][0].run.problem.split.test
    sim = forecasts([fits[name][0] for name in names], test, LEADS).astype("float32")
    sample = sim.isel(time=slice(None, None, max(1, len(test) // SCATTER_ORIGINS)))
    series = {"outlet": sim.isel(node=-1, drop=True), "sample": sample.rename(time="sampled")}
    return xr.Dataset(series).rename(run="name").assign_coords(name=list(names))
