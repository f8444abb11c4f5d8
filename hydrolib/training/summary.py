"""Run summaries: what pages need from a set of runs, small enough to commit.

A summary holds scores, error sums per gauge, lead and time block, learning curves and provenance.
It holds no observations; the sums that need them are taken from the data set again.
"""

import math
import warnings
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import xarray as xr

from hydrolib import metrics
from hydrolib.data.graphs import Edges
from hydrolib.fingerprint import to_json
from hydrolib.sums import pair_sums
from hydrolib.training.histories import histories
from hydrolib.training.store import Fit

#: Runs by name, each with one fit for every seed.
Fits = Mapping[str, Sequence[Fit]]
ERROR_TERMS = ["absolute", "squared", "error", "cross", "violations", "deficit"]
#: The regimes in which a score needs each sum. The rest is left NaN, which takes no space.
NEEDED = {
    "absolute": ["all", "peak"],
    "squared": ["all", "flood", "low"],
    "error": ["all"],
    "cross": ["all"],
}
SHORTEST_BLOCK, MOST_BLOCKS = 60, 40


def forecasts(fits: Sequence[Fit], origins: range, leads: Sequence[int]) -> xr.DataArray:
    """Several fits' forecasts as (run, time, lead, node)."""
    return xr.concat([fit.forecast(origins).sel(lead=list(leads)) for fit in fits], "run")


def block_width(origins: int) -> int:
    """The origins in one time block: long enough that blocks are close to independent."""
    return math.ceil(origins / np.clip(origins // SHORTEST_BLOCK, 1, MOST_BLOCKS))


def block_sums(
    obs: xr.DataArray,
    sim: xr.DataArray,
    train: xr.DataArray,
    edges: Edges,
    width: int,
    regimes: bool = True,
) -> xr.Dataset:
    """The sums behind every score, for each `width` origins and each flow regime."""
    subsets = {"all": obs}
    if regimes:
        subsets |= {
            "flood": metrics.floods(obs, train),
            "low": metrics.low_flows(obs, train),
            "peak": metrics.peaks(obs),
        }
    by_regime = xr.concat(list(subsets.values()), "regime").assign_coords(regime=list(subsets))
    sums = pair_sums(
        obs=by_regime.expand_dims("one", -1), sim=sim, dim="one", offset=xr.DataArray(0.0)
    )
    sums = sums.merge(metrics.ordering_sums(obs=obs, sim=sim, edges=edges, dim="edge"))
    sums = sums.drop_vars(["time", "offset"]).coarsen(time=width, boundary="pad").reduce(np.nansum)
    return sums.rename(time="block").assign_coords(offset=0.0)


def summarise(
    fits: Fits,
    origins: range,
    leads: Sequence[int],
    edges: Edges,
    detailed: Collection[str] = (),
) -> xr.Dataset:
    """Summarise runs on one data set at the same `origins`, along a `run` dimension.

    All get the block sums for NSE, RMSE and MAE; the names in `detailed` get the others too.
    """
    problem = next(iter(fits.values()))[0].run.problem
    obs = problem.observed(origins).sel(lead=list(leads))
    train, width = problem.training.series.reset_coords(drop=True), block_width(len(origins))
    parts = []
    for name, seeds in fits.items():
        sim = forecasts(seeds, origins, leads)
        sums = block_sums(obs, sim, train, edges, width, name in detailed)
        for term, regimes in NEEDED.items():
            sums[term] = sums[term].where(sums["regime"].isin(regimes))
        kept = sums[ERROR_TERMS if name in detailed else ERROR_TERMS[:2]].drop_vars("offset")
        part = xr.merge([rounded(kept), scores(obs, sim, train, edges), histories(seeds)])
        parts.append(part.assign_coords(name=("run", [name] * len(seeds))))
    summary = xr.concat(parts, "run", join="outer", coords="minimal", compat="override")
    return summary.assign_attrs(
        dataset=problem.dataset.attrs["name"],
        length=problem.dataset.sizes["time"],
        problem=to_json(problem.settings),
        origins=[origins.start, origins.stop],
        edges=to_json(edges),
    )


def scores(obs: xr.DataArray, sim: xr.DataArray, train: xr.DataArray, edges: Edges) -> xr.Dataset:
    """Every score over the whole period: `score` per gauge, and `pooled` over all gauges."""
    # A gauge may see no flood or low flow in the period; its score is then NaN, and pages say so.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "A record is constant or empty")
        by_gauge = metrics.kge_parts(obs=obs, sim=sim).assign(
            {
                metric.__name__: metric(obs=obs, sim=sim)
                for metric in (metrics.nse, metrics.rmse, metrics.mae, metrics.peak_mae)
            }
            | {
                metric.__name__: metric(obs=obs, sim=sim, train=train)
                for metric in (
                    metrics.flood_nse,
                    metrics.low_flow_nse,
                    metrics.log_nse,
                    metrics.low_flow_nmae,
                )
            }
        )
    gauges = ("time", "node")
    pooled = metrics.kge_parts(obs=obs, sim=sim, dim=gauges).assign(
        nse=metrics.nse(obs=obs, sim=sim, dim=gauges),
        mae=metrics.mae(obs=obs, sim=sim, dim=gauges),
        dvr=metrics.dvr(sim=sim, edges=edges),
        mbr=metrics.mbr(obs=obs, sim=sim, edges=edges),
    )
    return xr.Dataset(
        {
            "score": by_gauge.to_dataarray("metric").astype("float32"),
            "pooled": pooled.to_dataarray("pooled_metric"),
        }
    )


def rounded(sums: xr.Dataset) -> xr.Dataset:
    """Keep 16 significant bits, so that one byte in four compresses away.

    A score adds up hundreds of these sums and moves by about a part in a million.
    """

    def shortened(values: np.ndarray) -> np.ndarray:
        fraction, exponent = np.frexp(values)
        return np.ldexp(np.round(fraction * 2**16), exponent - 16).astype("float32")

    return xr.apply_ufunc(shortened, sums)
