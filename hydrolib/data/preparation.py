"""From raw gauge records to a coarser step, without looking ahead (DynaSTG-Former's §2.3)."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
import xarray as xr
from sklearn.isotonic import IsotonicRegression

from hydrolib.data.model import check, edges_of, river_dataset
from hydrolib.errors import HydrolibError

MOST_MISSING = 0.05
LONGEST_GAP = pd.Timedelta(hours=3)  # in stage, to be bridged by a straight line
LEAST_MEASURED = 0.9  # of a step's values, for its mean to count as observed


def keep_gauges(dataset: xr.Dataset, ids: Collection[str]) -> xr.Dataset:
    """Only these gauges, each linked to the next one downstream that is left."""
    names = dataset["node"].values.tolist()
    below = {names[source]: names[target] for source, target in edges_of(dataset)}

    def next_kept(name: str) -> str | None:
        following = below.get(name)
        while following is not None and following not in ids:
            following = below.get(following)
        return following

    kept = dataset.sel(node=[name for name in names if name in ids])
    return with_links(kept, {name: next_kept(name) for name in names})


def with_links(dataset: xr.Dataset, downstream: Mapping[str, str | None]) -> xr.Dataset:
    """With these links in place of its own, and so perhaps its gauges in another order."""
    names = dataset["node"].values.tolist()
    stations = pd.DataFrame({"downstream": map(downstream.get, names)}, names)
    links = river_dataset(pd.DataFrame(columns=names), stations).drop_dims("time")
    return dataset.drop_dims("edge").sel(node=links["node"]).merge(links)


def screened(dataset: xr.Dataset, most: float = MOST_MISSING) -> xr.Dataset:
    """Leave out the gauges that lack more than `most` of their discharge or stage."""
    series = dataset[[name for name in ("discharge", "water_level") if name in dataset]]
    missing = series.isnull().mean("time").to_dataarray().max("variable")
    if (missing > most).all():
        raise HydrolibError(f"Every gauge lacks more than {most:.0%} of its values.")
    return keep_gauges(dataset, set(missing["node"][missing <= most].values))


def aggregated(dataset: xr.Dataset, step: str, rated_share: float) -> xr.Dataset:
    """Mean `discharge` over each whole `step`, stamped with its end, as the raw times must be.

    `discharge` has measured values only, and is the one to score. `filled_discharge` is the input:
    its gaps are filled from stage, by a rating fitted to the first `rated_share` of the record.
    A gap in stage is bridged only if it closes within the step, so no mean knows a later value.
    """
    for name in ("discharge", "water_level"):
        check(dataset, name)
    time = dataset.indexes["time"]
    ends = pd.Series(time.ceil(step), time)
    flow = pd.DataFrame(dataset["discharge"].to_pandas())
    stage = dataset["water_level"].to_pandas().apply(_bridged, ends=ends)
    rated = slice(int(rated_share * len(time)))
    filled = flow.apply(lambda one: one.fillna(_rating(stage[one.name], one, rated)))

    by_step, values_a_step = flow.groupby(ends), pd.Timedelta(step) / (time[1] - time[0])
    whole = by_step.size() == values_a_step
    if not whole.any():
        raise HydrolibError(
            f"The record has no whole {step}, or its own step does not divide that."
        )
    means = {
        "discharge": by_step.mean().where(by_step.count() >= LEAST_MEASURED * values_a_step),
        "filled_discharge": filled.groupby(ends).mean(),
    }
    # Rounded, so that the data set has the same digest on every host.
    series = {
        name: (("time", "node"), mean[whole].to_numpy().round(6), dataset["discharge"].attrs)
        for name, mean in means.items()
    }
    return dataset.drop_dims("time").assign(series).assign_coords(time=whole.index[whole].values)


def hourly_stage(river: xr.Dataset) -> xr.Dataset:
    """The median stage of the hour that ends at each time. A lone spike does not move it."""
    stage = river["water_level"]
    hours = pd.DataFrame(stage.to_pandas()).resample("h", closed="right", label="right").median()
    series = ("time", "node"), hours.to_numpy().round(4), stage.attrs
    return river.drop_dims("time").assign(water_level=series, time=hours.index.to_numpy())


def _bridged(stage: pd.Series, ends: pd.Series) -> pd.Series:
    measured = stage.index.to_series().where(stage.notna())
    before, after = measured.ffill(), measured.bfill()
    return stage.interpolate().where((after - before <= LONGEST_GAP) & (after <= ends))


def _rating(stage: pd.Series, flow: pd.Series, rated: slice) -> pd.Series:
    """Discharge as a rising function of stage; NaN outside the stages that it was fitted to."""
    pairs = pd.concat([stage, flow], axis=1).iloc[rated].dropna().to_numpy()
    wanted = stage[flow.isna()].dropna()
    if not (len(pairs) and len(wanted)):
        return pd.Series(np.nan, stage.index)
    return pd.Series(IsotonicRegression().fit(*pairs.T).predict(wanted), wanted.index)
