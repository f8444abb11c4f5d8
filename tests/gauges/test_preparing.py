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
        "closed": "it has no values in the test period",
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
        (lambda table: table.mul(table.index < "1980-05", axis=0), "test period, .* is dry"),
        (lambda table: table.drop(table.index[505:728]), "test period, .* values at 3 steps"),
        (lambda table: table.drop(table.index[425:530]), "validation period, 1980-03-25 to"),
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


def test_fit_keeps_the_newest_values_and_a_flat_gauge_does_not_stretch_the_period(flows, written):
    flows.iloc[600:, 0] = np.nan
    assert list(prepare(read(written(flows)), test=False).set_aside) == ["01413500"]
    flows.iloc[505:] = np.nan
    assert prepare(read(written(flows.assign(flat=1.0)))).series.sizes["time"] == 505


def test_a_links_table_without_links_is_believed(flows, written):
    assert not prepare(read(written(flows)), infer=False).problem.training.links


def test_a_wild_value_is_pointed_out(flows, written):
    assert not any("Check" in note for note in prepare(read(written(flows))).notes)
    flows.iloc[600, 0] = 5e6
    assert "Check gauge 01413500: its 5e+06 on 1980-08-23" in prepare(read(written(flows))).notes[0]


def test_the_logarithm_is_the_same_in_any_unit_and_a_negative_flow_is_one_gauges_affair(river):
    def standardised(flows):
        return prepare(river.assign(discharge=flows)).problem.training.windows.targets

    flows, tidal = river["discharge"], river["discharge"].copy()
    np.testing.assert_allclose(standardised(flows * 1e-4), standardised(flows), atol=1e-5)
    tidal[:, 0] -= tidal[:, 0].mean()
    np.testing.assert_array_equal(standardised(tidal)[:, 1:], standardised(flows)[:, 1:])
    scaler = prepare(river.assign(discharge=tidal)).problem.training.scaler
    np.testing.assert_allclose(scaler.invert(scaler.transform(tidal)), tidal, atol=1e-9)
    assert (scaler.invert(np.full(6, -50.0)) < 0).tolist() == [True] + [False] * 5
