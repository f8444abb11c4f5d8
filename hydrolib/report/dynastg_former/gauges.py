"""The paper's ways of grouping and picking gauges. We apply them to validation scores."""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale

from hydrolib.report.dynastg_former.scores import KGE, Scores, View
from hydrolib.studies.dynastg_former.settings import FULL, STEPS

CLUSTERS = 7
#: Low or high flow, then high, medium or low variability.
GROUPS = ("LF-HV", "LF-MV", "HF-LV", "HF-MV")


class Gauges:
    """`table` has a row for each gauge: its attributes, cluster and group."""

    def __init__(self, scores: Scores) -> None:
        first, last = (
            scores.by_gauge(FULL, KGE, View(step, f"validation_{step}")).to_series()
            for step in (STEPS[0], STEPS[-1])
        )
        train = scores.evidence(View(STEPS[0])).problem.training.series.to_pandas()
        table = scores.river[["name", "main_stem", "above_reservoir"]].to_dataframe()
        table = table.assign(
            mean=train.mean(), cv=train.std() / train.mean(), kge=first, decay=first - last
        )

        features = scale(
            table[["cv", "kge", "decay", "main_stem"]].assign(size=np.log(table["mean"]))
        )
        fitted = KMeans(CLUSTERS, n_init=50, random_state=0).fit(features)
        by_size = table["mean"].groupby(fitted.labels_).median().rank(method="first").astype(int)
        table["cluster"] = by_size[fitted.labels_].to_numpy()
        # Rounded, since the two gauges of a pair are equally far from its centre.
        table["off_centre"] = fitted.transform(features).min(axis=1).round(6)

        high = table["mean"] > table["mean"].median()
        variable = table["cv"] > table["cv"].groupby(high).transform("median")
        table["group"] = np.array(GROUPS)[np.where(high, 2 + variable, 1 - variable)]
        self.table: pd.DataFrame = table

    def members(self, column: str) -> dict[object, tuple[str, ...]]:
        """The gauges with each value of a column, such as `cluster` or `group`."""
        return {value: tuple(rows.index) for value, rows in self.table.groupby(column)}

    @property
    def representatives(self) -> tuple[str, ...]:
        """The gauge nearest to the centre of each cluster, from the smallest flows up."""
        return tuple(self.table.groupby("cluster")["off_centre"].idxmin())

    @property
    def extremes(self) -> dict[str, str]:
        """Three different gauges, by the paper's rules."""
        outlet = self.table["mean"].idxmax()
        decay = self.table["decay"].drop(outlet).idxmax()
        weakest = self.table["kge"].drop([outlet, decay]).idxmin()
        return {"Outlet": outlet, "Fastest decay": decay, "Lowest skill": weakest}

    def name(self, gauge: str) -> str:
        """With its number on the map."""
        return f"{self.table['name'][gauge]} ({self.table.index.get_loc(gauge) + 1})"
