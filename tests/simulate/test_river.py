import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from hydrolib.data.model import data_key, edges_of
from hydrolib.errors import HydrolibError
from hydrolib.simulate import random_network, simulate_river
from hydrolib.simulate.catchment import Catchment, water_balance
from hydrolib.simulate.routing import route, route_reach
from hydrolib.simulate.weather import random_weather


@pytest.mark.parametrize(("frequency", "step"), [("D", 1), ("h", 1 / 24)])
def test_the_catchment_conserves_water_at_every_step(frequency, step):
    time = pd.date_range("2000-01-01", "2001-06-01", freq=frequency)
    weather = random_weather(time, np.array([[0.0, 0], [3, 1]]), seed=1)
    balance = water_balance(weather, step, Catchment())
    gained = np.cumsum(weather.precipitation - balance.evaporation - balance.runoff, axis=0) * step
    assert_allclose(gained, balance.snow + balance.soil + balance.groundwater, atol=1e-7)
    assert min(values.min() for values in balance) >= 0
    assert balance.snow.max() > 5


@given(st.floats(0, 60))
def test_a_reach_passes_all_water_after_its_travel_time(travel):
    outflow = route_reach(np.eye(1, 500)[0], travel)
    assert outflow.sum() == pytest.approx(1)
    assert outflow @ np.arange(500) == pytest.approx(travel, abs=1e-6)


@given(st.integers(0, 99), st.integers(1, 20))
def test_all_inflow_reaches_the_outlet_of_any_tree(seed, nodes):
    river = simulate_river(random_network(nodes, seed=seed), 2)
    inflow = np.zeros((300, nodes))
    inflow[:5] = np.random.default_rng(seed).random((5, nodes))
    discharge = route(inflow, edges_of(river), river["travel_time"].values)
    assert discharge[:, -1].sum() == pytest.approx(inflow.sum())


@pytest.mark.parametrize("hourly", [False, True])
def test_a_whole_river_delivers_its_runoff_after_the_stated_time(hourly):
    stations = random_network(2).assign(travel_time=3.0, local_area=[0, 864])
    river = simulate_river(stations, 700, hourly=hourly)
    upper, lower = river["discharge"].values.T
    assert_allclose(upper, river["runoff"][:, 0] * 10)  # 1 mm a day on 864 km² is 10 m³/s
    assert lower.mean() == pytest.approx(upper.mean(), rel=0.02)
    per_day = 24 if hourly else 1
    fit = [
        np.corrcoef(upper[: -lag * per_day], lower[lag * per_day :])[0, 1] for lag in range(1, 7)
    ]
    assert np.argmax(fit) + 1 == 3


def test_hydrographs_behave_like_a_rivers():
    flow = simulate_river(random_network(8), 3650)["discharge"]
    change = flow.diff("time")
    assert (flow > 0).all()
    assert ((change < 0).mean("time") > 0.55).all()  # quick rises, long recessions
    assert (flow.mean("time") > flow.median("time")).all()
    monthly = flow.groupby("time.month").mean()
    assert (monthly.max("month") > 1.5 * monthly.min("month")).all()


def test_the_seed_decides_the_river():
    first, again, other = (simulate_river(random_network(4), 50, seed=seed) for seed in (1, 1, 2))
    assert first.identical(again)
    assert data_key(first) != data_key(other)
    assert not np.allclose(first["discharge"], other["discharge"])


def test_an_unusable_station_table_is_refused():
    with pytest.raises(HydrolibError, match="lacks local_area"):
        simulate_river(random_network(3).drop(columns="local_area"), 10)
    with pytest.raises(HydrolibError, match="Travel times"):
        simulate_river(random_network(3).assign(travel_time=np.nan), 10)
