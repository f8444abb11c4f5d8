"""The controls that the paper lacks, as percentages of RMSE saved."""

from collections.abc import Mapping, Sequence

import pandas as pd

from hydrolib.report.comparison import gain
from hydrolib.report.prsobg.errors import Errors
from hydrolib.studies.prsobg.experiments import PAIR, TRUE_BOUNDARY
from hydrolib.studies.prsobg.rows import BACKBONE, EXPLICIT, FULL, GHOST, GRU, REFINED
from hydrolib.studies.prsobg.settings import HORIZONS

#: The runs of one name in one experiment.
Side = tuple[Errors, str]
PARTS = {
    "Ghosts over the backbone": (GHOST, BACKBONE),
    "Boundary refiner over ghosts": (REFINED, GHOST),
    "Explicit over that": (EXPLICIT, REFINED),
    "Convexified over explicit": (FULL, EXPLICIT),
    "All of it over the backbone": (FULL, BACKBONE),
    "All of it over the GRU": (FULL, GRU),
}


def savings(pairs: Mapping[str, tuple[Side, Side]], where: str = "all") -> pd.DataFrame:
    """What the first of each pair saves over the second. They must share their test windows."""
    table = {
        label: {
            f"T = {h}": gain(a.rmse(name, h, where), b.rmse(over, h, where), True, True).interval()
            for h in HORIZONS
        }
        for label, ((a, name), (b, over)) in pairs.items()
    }
    return pd.DataFrame.from_dict(table, "index").rename_axis("comparison")


def within(
    errors: Errors, pairs: Mapping[str, tuple[str, str]], where: str = "all"
) -> pd.DataFrame:
    """`savings` within one experiment."""
    return savings({k: ((errors, a), (errors, b)) for k, (a, b) in pairs.items()}, where)


def by_basin(
    basins: Sequence[Errors], pairs: Mapping[str, tuple[str, str]], where: str = "all"
) -> pd.DataFrame:
    """`within` each of several data sets."""
    return pd.concat({one.basin: within(one, pairs, where) for one in basins}, names=["data set"])


def skip(river: Errors, controls: Errors, rivals: Sequence[str]) -> pd.DataFrame:
    """What a path from the last observation does, and what is left of PRSOBG's lead with it."""
    full = controls, f"{FULL}, skip"
    pairs = {
        f"{name}: skip over none": ((controls, f"{name}, skip"), (river, name)) for name in PAIR
    }
    pairs["PRSOBG over STGNN, both with it"] = full, (controls, f"{BACKBONE}, skip")
    return savings(
        pairs | {f"PRSOBG with it over {name}": (full, (river, name)) for name in rivals}
    )


def true_boundary(basins: Sequence[Errors]) -> pd.DataFrame:
    """At the interior nodes alone, since the others are given their answers."""
    return by_basin(basins, {"": (TRUE_BOUNDARY, BACKBONE)}, "interior").droplevel(1)


def graphs(controls: Errors) -> pd.DataFrame:
    """The river's edges against none and against shuffled ones."""
    pairs = {f"{BACKBONE} over no edges": (BACKBONE, f"{BACKBONE}, no edges")}
    pairs |= {f"{name} over shuffled edges": (name, f"{name}, shuffled edges") for name in PAIR}
    return within(controls, pairs)


def couplings(controls: Errors) -> pd.DataFrame:
    """Both models' RMSE at the longest horizon, and PRSOBG's saving, at each coupling."""
    settings, table = controls.results.settings, {}
    for value in sorted([settings.coupling, *settings.other_couplings]):
        suffix = "" if value == settings.coupling else f", coupling {value:g}"
        backbone, full = (name + suffix for name in PAIR)
        table[f"{value:g}"] = {
            BACKBONE: controls.rmse(backbone, HORIZONS[-1]).spread,
            "PRSOBG": controls.rmse(full, HORIZONS[-1]).spread,
        } | {f"saved {h} (%)": controls.gain(full, backbone, h) for h in HORIZONS}
    return pd.DataFrame.from_dict(table, "index").rename_axis("coupling")


def budget(river: Errors, longer: Errors, rivals: Sequence[str]) -> pd.DataFrame:
    """What more steps do, and the main comparisons after them."""
    pairs = {f"{name}: longer over shorter": ((longer, name), (river, name)) for name in PAIR}
    pairs["PRSOBG over STGNN, both longer"] = (longer, FULL), (longer, BACKBONE)
    return savings(
        pairs | {f"PRSOBG, longer, over {name}": ((longer, FULL), (river, name)) for name in rivals}
    )
