import numpy as np
import pandas as pd
import pytest

from hydrolib.data import read
from hydrolib.data.model import edges_of
from hydrolib.errors import HydrolibError
from hydrolib.gauges import SAMPLE, choosing
from hydrolib.gauges.inference import inferred_links
from hydrolib.gauges.preparing import prepare
from hydrolib.simulate import random_network, simulate_river
from hydrolib.studies.head_to_head import lineup


def links_of(river):
    ids = river["node"].values
    return {ids[source]: ids[target] for source, target in edges_of(river)}


def test_unusable_gauges_are_named_and_the_rest_go_on(flows, written):
    odd = {
        "empty": np.nan,
        "flat": 3.0,
        "sparse": flows["01413500"].where(np.arange(len(flows)) % 20 == 0),
        "closed": flows["01413500"][:300],
    }
    prepared = prepare(read(written(flows.assign(**odd))))
    assert prepared.set_aside == {
        "empty": "it has no values",
        "flat": "it is constant in the training period",
        "sparse": "it has 21 values to train on, and needs 60",
        "closed": "it has no values after the training period",
    }
    assert set(prepared.series["node"].values) == set(flows)
    assert "Gauge flat was set aside: it is constant in the training period." in prepared.notes


def test_a_gauge_that_is_set_aside_is_bridged():
    river = read(SAMPLE / "flows.csv", SAMPLE / "links.csv")
    river["discharge"].loc[:, "01434000"] = 1.0
    prepared = prepare(river)
    assert links_of(prepared.problem.dataset)["01417000"] == "01438500"
    assert prepared.has_positions and not prepared.inferred


def test_one_long_record_does_not_push_out_the_others(flows, written):
    earlier = flows[["01413500"]].set_axis(flows.index - pd.Timedelta(days=len(flows)))
    still_earlier = earlier.set_axis(earlier.index - pd.Timedelta(days=len(flows)))
    prepared = prepare(read(written(pd.concat([still_earlier, earlier, flows]))))
    assert not prepared.set_aside
    assert "Used 1979-01-01 to 1980-12-31" in prepared.notes[0]


@pytest.mark.parametrize("test", [True, False])
@pytest.mark.parametrize("horizon", [1, 7, 30, 120])
def test_the_length_that_a_short_record_is_told_to_have_is_enough(river, horizon, test):
    with pytest.raises(HydrolibError, match=r"has 100 steps of 1 d.* at least \d+") as refusal:
        prepare(river.isel(time=slice(100)), horizon, test)
    needed = int(str(refusal.value).split()[-1].rstrip("."))
    long = simulate_river(random_network(2), needed)
    split = prepare(long, horizon, test).problem.split
    assert len(split.validation) >= 7
    assert len(split.test) >= 16 if test else len(split.test) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table * np.nan, "No gauge has values"),
        (lambda table: table * 0, "No gauge can be used. Gauge .* constant"),
        (lambda table: table[:2], "has 2 steps"),
    ],
)
def test_a_record_without_a_usable_gauge_is_refused(flows, written, change, message):
    with pytest.raises(HydrolibError, match=message):
        prepare(read(written(change(flows))))


def test_inferred_links_follow_a_known_river_and_ignore_the_test_period():
    river = simulate_river(random_network(12, seed=2), 3000, noise=0.02, seed=2)
    true, unlinked = links_of(river), river.isel(edge=[])
    found = links_of((prepared := prepare(unlinked)).problem.dataset)
    assert prepared.inferred and "inferred from the training period" in prepared.notes[-1]
    assert len(found.items() & true.items()) >= 9
    unlinked["discharge"][2200:] = unlinked["discharge"][2200:, ::-1].values
    assert links_of(prepare(unlinked).problem.dataset) == found


def test_levels_are_linked_by_which_moves_first(river):
    moves = np.random.default_rng(0).normal(size=904).cumsum()
    levels = river["discharge"][:, :3].copy(data=np.c_[moves[:-4], moves[4:] + 50, moves[2:-2]])
    last, first, middle = levels["node"].values
    assert inferred_links(levels.rename("water_level")) == {first: middle, middle: last}


def test_models_that_cannot_scale_are_named():
    problem = prepare(simulate_river(random_network(70), 300)).problem
    skipped = {name for name in lineup.BENCHMARK if choosing.too_large(name, problem)}
    assert skipped == {lineup.VAR, lineup.PI_DLGNR}
    assert "2,100 inputs" in choosing.too_large(lineup.VAR, problem)
