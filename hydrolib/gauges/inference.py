"""Guessing which gauge drains to which, from how their records move."""

import numpy as np
import pandas as pd
import xarray as xr

LAGS = (0, 1, 2, 3, 6, 12, 24)  # steps by which the lower gauge may follow
LEAST_CORRELATION = 0.3
LONGEST = 20_000  # steps that are looked at


def inferred_links(train: xr.DataArray) -> dict[str, str]:
    """Each gauge's next one downstream: of those below it, the one that best follows its changes.

    A gauge is below another if it carries more water or, for levels, if it moves later. Changes are
    compared by rank, so units and single floods do not matter.
    """
    table = pd.DataFrame(train.to_pandas())
    ranks = table.iloc[-LONGEST:].diff().rank(pct=True)
    changes = ((ranks - ranks.mean()) / ranks.std()).fillna(0).to_numpy("float32")
    seen = ranks.notna().to_numpy("float32")
    by_lag = np.stack(
        [
            changes[: len(changes) - lag].T
            @ changes[lag:]
            / np.maximum(seen[: len(seen) - lag].T @ seen[lag:], 30)
            for lag in LAGS
        ]
    )
    lead = by_lag[1:].sum(0)
    size = table.mean().to_numpy() if train.name == "discharge" else (lead - lead.T).sum(0)
    following = np.where(size > size[:, None], by_lag.max(0), -np.inf)
    return {
        table.columns[source]: table.columns[row.argmax()]
        for source, row in enumerate(following)
        if row.max() >= LEAST_CORRELATION
    }
