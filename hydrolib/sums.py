"""The sums over pairs of observed and predicted values from which every score follows.

Sums add up over time blocks, so scores can be resampled without the series themselves.
"""

import warnings
from collections.abc import Hashable, Sequence

import numpy as np
import xarray as xr

from hydrolib.errors import HydrolibError

Dims = str | Sequence[str]

#: Each sum's factors: `o` is the observation less an offset, `e` the error, `a` its size.
FACTORS = {"obs": "o", "obs_squared": "oo", "error": "e", "squared": "ee", "cross": "oe"}
FACTORS["absolute"] = "a"
_CHUNK = 1 << 15  # values worked on at once: few enough to stay in the processor's cache


def pair_sums(
    *,
    obs: xr.DataArray,
    sim: xr.DataArray,
    dim: Dims = "time",
    terms: Sequence[str] = tuple(FACTORS),
    offset: xr.DataArray | None = None,
) -> xr.Dataset:
    """Sum `terms` over `dim`, with `count`, the number of pairs used.

    Missing observations are skipped. A missing prediction for an observed value counts as an
    infinite error. Observations are measured from `offset` (by default one of each series' own
    values), which keeps variances exact for a small signal on a large datum.
    """
    dims: list[Hashable] = [dim] if isinstance(dim, str) else list(dim)
    obs, sim = _broadcast(obs, sim, dims)
    kept = [d for d in obs.dims if d not in dims]
    axes = obs.get_axis_num(dims)
    template = obs.isel(dict.fromkeys(dims, 0), drop=True)
    if offset is None:
        offsets = _one_value_of_each(obs.values, axes)
    else:
        offsets = np.expand_dims(offset.broadcast_like(template).transpose(*kept).values, axes)
    totals = _accumulate(obs.values, sim.values, offsets, axes, terms)
    if any(np.isinf(total).any() for total in totals.values()):
        message = "Some observed values have no finite prediction: they get the worst score."
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    sums = xr.Dataset({name: (kept, total) for name, total in totals.items()}, template.coords)
    return sums.assign_coords(offset=(kept, offsets.reshape(template.shape)))


def _broadcast(
    obs: xr.DataArray, sim: xr.DataArray, dims: list[Hashable]
) -> tuple[xr.DataArray, xr.DataArray]:
    if not (isinstance(obs, xr.DataArray) and isinstance(sim, xr.DataArray)):
        raise TypeError("obs and sim must be xarray.DataArray objects.")
    # Labels that only sim has are unobserved; those that it lacks are missing predictions.
    obs, sim = xr.align(obs, sim, join="left", copy=False)
    if obs.dims != sim.dims:
        sim, obs = xr.broadcast(sim, obs)
    for name in dims:
        if not obs.sizes.get(name):
            raise HydrolibError(f"No values along {name!r}; the sizes are {dict(obs.sizes)}.")
    return obs, sim


def _one_value_of_each(obs: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
    values = obs[tuple(slice(1) if a in axes else slice(None) for a in range(obs.ndim))]
    if np.isnan(values).any():
        values = np.nan_to_num(np.fmin.reduce(obs, axis=axes, keepdims=True))
    return values.astype(float)


def _accumulate(
    obs: np.ndarray,
    sim: np.ndarray,
    offset: np.ndarray,
    axes: tuple[int, ...],
    terms: Sequence[str],
) -> dict[str, np.ndarray]:
    every = list(range(obs.ndim))
    kept = [a for a in every if a not in axes]
    totals = {name: np.zeros([obs.shape[a] for a in kept]) for name in ("count", *terms)}
    rows = max(1, _CHUNK * len(obs) // max(1, obs.size))
    for start in range(0, len(obs), rows):
        chunk = slice(start, start + rows)
        into = ... if 0 in axes else chunk
        o = np.subtract(obs[chunk], offset[into], dtype=float)
        e = np.subtract(sim[chunk], obs[chunk], dtype=float)
        totals["count"][into] += np.prod([o.shape[a] for a in axes])
        unknown = np.isnan(e)
        if unknown.any():
            gap = np.isnan(o)
            e[unknown] = np.inf
            o[gap] = e[gap] = 0
            totals["count"][into] -= gap.sum(axes)
        factor = {"o": o, "e": e, "a": np.abs(e) if "absolute" in terms else e}
        for name in terms:
            operands = [item for letter in FACTORS[name] for item in (factor[letter], every)]
            totals[name][into] += np.einsum(*operands, kept)
    return totals
