"""Hydrological scores. Arguments are keyword-only; xarray in, xarray out.

A score is taken over `dim`: `"time"` gives one per gauge (and lead), `("time", "node")` pools the
gauges. Missing observations are skipped, and `pairs` counts what was used. A missing prediction
for an observed value gives the worst score, an infinity, which no later mean can drop. A constant
record has no NSE or KGE: they are NaN, with a warning.
"""

import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np
import xarray as xr

from hydrolib.sums import Dims, pair_sums

Edges = Sequence[tuple[int, int]]
_Sums = Mapping[Hashable, xr.Variable]
IMPORTANCE_LIMITS = (0.1, 10.0)
_TIE = 1e-5  # flows this close are equal: forecasts pass through single precision


def pairs(*, obs: xr.DataArray, sim: xr.DataArray, dim: Dims = "time") -> xr.DataArray:
    """The number of observed values that a score rests on."""
    return pair_sums(obs=obs, sim=sim, dim=dim, terms=())["count"].astype(int).drop_vars("offset")


def nse(*, obs: xr.DataArray, sim: xr.DataArray, dim: Dims = "time") -> xr.DataArray:
    """Nash-Sutcliffe efficiency, 1 - Σ(sim - obs)² / Σ(obs - mean obs)²."""
    terms = ("obs", "obs_squared", "squared")
    return from_sums("nse", pair_sums(obs=obs, sim=sim, dim=dim, terms=terms))


def kge(*, obs: xr.DataArray, sim: xr.DataArray, dim: Dims = "time") -> xr.DataArray:
    """Kling-Gupta efficiency, 1 - √((r - 1)² + (α - 1)² + (β - 1)²); see `kge_parts`."""
    return kge_parts(obs=obs, sim=sim, dim=dim)["kge"]


def kge_cv(*, obs: xr.DataArray, sim: xr.DataArray, dim: Dims = "time") -> xr.DataArray:
    """KGE with the ratio of coefficients of variation, α / β, in place of α."""
    terms = ("obs", "obs_squared", "error", "squared", "cross")
    return from_sums("kge_cv", pair_sums(obs=obs, sim=sim, dim=dim, terms=terms))


def kge_parts(*, obs: xr.DataArray, sim: xr.DataArray, dim: Dims = "time") -> xr.Dataset:
    """KGE with its correlation `r`, ratio of deviations `alpha` and ratio of means `beta`.

    A constant prediction has r = 0, so that the observed mean scores 1 - √2.
    """
    terms = ("obs", "obs_squared", "error", "squared", "cross")
    sums = pair_sums(obs=obs, sim=sim, dim=dim, terms=terms)
    return _labelled(_kge_parts(sums.variables), sums)


def rmse(*, obs: xr.DataArray, sim: xr.DataArray, dim: Dims = "time") -> xr.DataArray:
    """Root mean square error, in the units of the series."""
    return from_sums("rmse", pair_sums(obs=obs, sim=sim, dim=dim, terms=("squared",)))


def mae(*, obs: xr.DataArray, sim: xr.DataArray, dim: Dims = "time") -> xr.DataArray:
    """Mean absolute error, in the units of the series."""
    return from_sums("mae", pair_sums(obs=obs, sim=sim, dim=dim, terms=("absolute",)))


def importance(relative: xr.DataArray, dim: str = "step") -> xr.DataArray:
    """PRSOBG's d² a, from an input window of flows over their long-term means.

    d is the mean size of the rate of change, by central differences, and a the trapezoidal sum.
    """
    steps = relative.assign_coords({dim: np.arange(relative.sizes[dim])})
    return abs(steps.differentiate(dim)).mean(dim) ** 2 * steps.integrate(dim)


def iw_rmse(
    *, obs: xr.DataArray, sim: xr.DataArray, weight: xr.DataArray, dim: Dims = "time"
) -> xr.DataArray:
    """RMSE with each squared error times its `importance`, which is clipped to 0.1 to 10."""
    root = weight.clip(*IMPORTANCE_LIMITS) ** 0.5
    return rmse(obs=obs * root, sim=sim * root, dim=dim)


def floods(obs: xr.DataArray, train: xr.DataArray) -> xr.DataArray:
    """The observations above each gauge's 90th percentile in training; NaN elsewhere."""
    return obs.where(obs > train.quantile(0.9, "time").drop_vars("quantile"))


def low_flows(obs: xr.DataArray, train: xr.DataArray) -> xr.DataArray:
    """The observations below each gauge's 10th percentile in training; NaN elsewhere."""
    return obs.where(obs < train.quantile(0.1, "time").drop_vars("quantile"))


def peaks(obs: xr.DataArray) -> xr.DataArray:
    """Each gauge's highest 5% of observations; NaN elsewhere."""
    return obs.where(obs >= obs.quantile(0.95, "time").drop_vars("quantile"))


def flood_nse(
    *, obs: xr.DataArray, sim: xr.DataArray, train: xr.DataArray, dim: Dims = "time"
) -> xr.DataArray:
    """NSE on `floods`, against their own mean. `train` is the training period's observations."""
    return nse(obs=floods(obs, train), sim=sim, dim=dim)


def low_flow_nse(
    *, obs: xr.DataArray, sim: xr.DataArray, train: xr.DataArray, dim: Dims = "time"
) -> xr.DataArray:
    """NSE on `low_flows`, against their own mean. NaN where a tenth of training was dry."""
    return nse(obs=low_flows(obs, train), sim=sim, dim=dim)


def log_nse(
    *, obs: xr.DataArray, sim: xr.DataArray, train: xr.DataArray, dim: Dims = "time"
) -> xr.DataArray:
    """NSE of log(flow + 1% of the training mean).

    Zero flows are fine and negative ones count as zero. A gauge that was always dry gives NaN.
    """
    mean = train.mean("time")
    floor = 0.01 * mean.where(mean > 0)
    obs, sim = (xr.apply_ufunc(np.log, flow.clip(min=0) + floor) for flow in (obs, sim))
    return nse(obs=obs, sim=sim, dim=dim)


def low_flow_nmae(
    *, obs: xr.DataArray, sim: xr.DataArray, train: xr.DataArray, dim: Dims = "time"
) -> xr.DataArray:
    """MAE on `low_flows`, as a fraction of each gauge's mean low flow in training."""
    typical = low_flows(train, train).mean("time")
    typical = typical.where(typical > 0)
    return mae(obs=low_flows(obs, train) / typical, sim=sim / typical, dim=dim)


def peak_mae(*, obs: xr.DataArray, sim: xr.DataArray, dim: Dims = "time") -> xr.DataArray:
    """MAE on `peaks`."""
    return mae(obs=peaks(obs), sim=sim, dim=dim)


def dvr(*, sim: xr.DataArray, edges: Edges, dim: Dims = ("time", "edge")) -> xr.DataArray:
    """Directed violation rate: how often the forecast downstream is below the one upstream.

    `edges` are (upstream, downstream) positions along `node`. `dim="time"` gives one per edge.
    """
    return from_sums("dvr", ordering_sums(obs=sim, sim=sim, edges=edges, dim=dim))


def mbr(
    *, obs: xr.DataArray, sim: xr.DataArray, edges: Edges, dim: Dims = ("time", "edge")
) -> xr.DataArray:
    """Monotonic deficit ratio: forecast flow lost along edges, over observed downstream flow."""
    return from_sums("mbr", ordering_sums(obs=obs, sim=sim, edges=edges, dim=dim))


def ordering_sums(*, obs: xr.DataArray, sim: xr.DataArray, edges: Edges, dim: Dims) -> xr.Dataset:
    """The sums behind `dvr` and `mbr`. A missing prediction counts as a violation."""
    obs, sim = xr.align(obs, sim, join="left", copy=False)
    source, target = (
        xr.DataArray(ends, dims="edge") for ends in np.array(edges, int).reshape(-1, 2).T
    )
    obs, sim = (
        flow.drop_vars("node", errors="ignore").reset_coords(drop=True) for flow in (obs, sim)
    )
    upstream, flow = sim.isel(node=source), obs.isel(node=target)
    deficit = (upstream - sim.isel(node=target)).clip(min=0).fillna(np.inf).astype(float)
    terms = {
        "edge_count": xr.ones_like(deficit),
        "violations": ~(deficit <= _TIE * abs(upstream)),
        "deficit": deficit.where(flow.notnull(), 0),
        "downstream": flow,
    }
    return xr.Dataset(terms).sum(dim)


def from_sums(metric: str, sums: xr.Dataset) -> xr.DataArray:
    """Compute one of `_FORMULAS`, such as `nse`, `kge` or its part `beta`, from its sums."""
    score = _FORMULAS[metric](sums.variables)
    return _labelled({metric: score}, sums)[metric]


def _labelled(scores: dict[str, xr.Variable], sums: xr.Dataset) -> xr.Dataset:
    """Formulas work on bare variables, since aligning labels costs more than the arithmetic."""
    return xr.Dataset(scores, sums.drop_vars("offset", errors="ignore").coords)


def _variation(sums: _Sums) -> xr.Variable:
    """Σ(obs - mean obs)², NaN where there is none."""
    variation = sums["obs_squared"] - sums["obs"] ** 2 / sums["count"]
    varies = variation > 1e-12 * sums["obs_squared"]
    if not varies.values.all():
        message = "A record is constant or empty, so its NSE and KGE are NaN."
        warnings.warn(message, RuntimeWarning, stacklevel=5)
    return variation.where(varies)


def _kge_parts(sums: _Sums) -> dict[str, xr.Variable]:
    count, error, variation = sums["count"], sums["error"], _variation(sums)
    with_error = sums["cross"] - sums["obs"] * error / count
    simulated = variation + 2 * with_error + sums["squared"] - error**2 / count
    flat = simulated <= 1e-12 * (variation + sums["squared"])
    r = ((variation + with_error) / (variation * simulated) ** 0.5).where(~flat, 0)
    alpha = (simulated.where(~flat, 0) / variation) ** 0.5
    total = sums["obs"] + count * sums["offset"]
    beta = 1 + error / total.where(total != 0)
    score = 1 - ((r - 1) ** 2 + (alpha - 1) ** 2 + (beta - 1) ** 2) ** 0.5
    score = score.where((sums["squared"] != np.inf) | variation.isnull(), -np.inf)
    return {"kge": score, "r": r, "alpha": alpha, "beta": beta}


def _kge_cv(sums: _Sums) -> xr.Variable:
    kge, r, alpha, beta = _kge_parts(sums).values()
    score = 1 - ((r - 1) ** 2 + (alpha / beta - 1) ** 2 + (beta - 1) ** 2) ** 0.5
    # A missing prediction, or ones that average to zero, must not drop out of a later mean.
    return score.where(score.notnull() | kge.isnull(), -np.inf)


def _centred_error(sums: _Sums) -> xr.Variable:
    """The distance from the observations in a normalised Taylor diagram."""
    return (abs(sums["squared"] - sums["error"] ** 2 / sums["count"]) / _variation(sums)) ** 0.5


_FORMULAS: dict[str, Callable[[_Sums], xr.Variable]] = {
    "nse": lambda sums: 1 - sums["squared"] / _variation(sums),
    "kge": lambda sums: _kge_parts(sums)["kge"],
    "kge_cv": _kge_cv,
    "r": lambda sums: _kge_parts(sums)["r"],
    "alpha": lambda sums: _kge_parts(sums)["alpha"],
    "beta": lambda sums: _kge_parts(sums)["beta"],
    "rmse": lambda sums: (sums["squared"] / sums["count"]) ** 0.5,
    "mae": lambda sums: sums["absolute"] / sums["count"],
    "centred_error": _centred_error,
    "dvr": lambda sums: sums["violations"] / sums["edge_count"],
    "mbr": lambda sums: sums["deficit"] / (sums["downstream"] + 1e-9),
}
