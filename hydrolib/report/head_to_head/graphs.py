"""What other gauges are worth, and what it adds to know how they are linked."""

import pandas as pd

from hydrolib.report.head_to_head.basins import ByBasin
from hydrolib.report.head_to_head.standings import Standings, corrected
from hydrolib.studies.head_to_head import lineup
from hydrolib.studies.head_to_head.lineup import TRUE, pairs


def savings(basins: ByBasin, questions: list[str], subset: str = "all") -> pd.DataFrame:
    """MAE saved, by basin and model, for each question. A column's intervals hold together."""
    columns = {}
    for question in questions:
        asked = [
            (basin, name)
            for basin in basins
            for name in (*lineup.GRAPH_MODELS, lineup.VAR)
            if question in pairs(name)
        ]
        columns[question] = pd.Series(
            {
                (basin, name): corrected(
                    basins[basin].saving(*pairs(name)[question], subset), len(asked)
                )
                for basin, name in asked
            }
        )
    order = next(iter(columns.values())).index
    return pd.DataFrame(columns).reindex(order).rename_axis(["basin", "model"])


def learned(one: Standings, name: str) -> bool:
    """Whether a model beats persistence with its true edges. If not, its controls say little."""
    runs = name if name == lineup.VAR else f"{name}, {TRUE}"
    return one.saving(runs, lineup.PERSISTENCE).interval().low > 0
