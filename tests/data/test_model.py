import numpy as np
import pandas as pd
import pytest
import xarray as xr

from hydrolib.data.model import data_key, edges_of, river_dataset
from hydrolib.errors import HydrolibError

DAYS = pd.date_range("2020-01-01", periods=4)


def build(downstream, time=DAYS, value=1.0):
    stations = pd.DataFrame({"downstream": downstream}).assign(lon=1.5, name="a gauge")
    flows = pd.DataFrame({name: value * (n + 1) for n, name in enumerate(downstream)}, time)
    return river_dataset(flows, stations)


def test_gauges_are_put_upstream_first_with_their_own_series():
    river = build({"mouth": None, "01013500": "mouth", "spring": "01013500", "brook": "mouth"})
    assert river["node"].values.tolist() == ["spring", "01013500", "brook", "mouth"]
    assert river["discharge"][0].values.tolist() == [3, 2, 4, 1]
    assert edges_of(river) == ((0, 1), (1, 3), (2, 3))


def test_netcdf_round_trip_keeps_ids_gaps_and_key(tmp_path):
    river = build({"01013500": "02", "02": None})
    river["discharge"][1, 0] = np.nan
    river.to_netcdf(tmp_path / "river.nc")
    again = xr.load_dataset(tmp_path / "river.nc")
    xr.testing.assert_identical(again, river)
    assert data_key(again) == data_key(river)


def test_local_time_is_aligned_in_utc_across_a_clock_change():
    hours = pd.date_range("2020-11-01", periods=4, freq="h", tz="America/New_York")
    assert build({"a": None}, hours)["time"].dt.hour.values.tolist() == [4, 5, 6, 7]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({"a": "b", "b": "c", "c": "a"},), "cycle: . -> . -> . -> ."),
        (({"a": "a"},), "cycle: a -> a"),
        (({"a": "z"},), "missing from the station table: z"),
        (({"a": None}, DAYS[[0, 1, 3]]), "2020-01-04 00:00:00 follows 2020-01-02"),
        (({"a": None}, DAYS[[0, 1, 1]]), "2020-01-02 00:00:00 follows 2020-01-02"),
        (({"a": None}, DAYS[::-1]), "equal steps"),
        (({"a": None}, DAYS, np.inf), "Gauge a has an infinite value at 2020-01-01"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(HydrolibError, match=message):
        build(*arguments)


def test_a_simulation_is_keyed_by_its_recipe_until_it_is_altered(river, gappy_river):
    assert data_key(river) == river.attrs["recipe"]
    assert len({data_key(d) for d in (river, gappy_river, river.isel(time=slice(500)))}) == 3


def test_links_follow_their_gauges_through_selection_and_reordering():
    river = build({"a": "b", "b": "c", "c": None})
    assert edges_of(river.sel(node=["c", "b", "a"])) == ((2, 1), (1, 0))
    assert edges_of(river.sel(node=["b", "c"])) == ((0, 1),)
    assert edges_of(river.drop_vars(["edge_source_id", "edge_target_id"])) == ((0, 1), (1, 2))
