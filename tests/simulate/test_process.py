import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

from hydrolib.data.model import data_key
from hydrolib.errors import HydrolibError
from hydrolib.simulate.heat import (
    HEAT_CAPACITY,
    Channel,
    Sky,
    equilibrium,
    net_flux,
    outflow_temperature,
)
from hydrolib.simulate.process import PATHS, SIMULATED, run_process_model, with_simulation
from hydrolib.simulate.routing import MM_KM2_PER_DAY
from hydrolib.simulate.sky import extraterrestrial_radiation, saturation_pressure

share = st.floats(0, 1)
skies = st.builds(Sky, st.floats(-30, 40), st.floats(0, 400), share, st.floats(0.05, 1), share)


@pytest.fixture(scope="module")
def basin(heat):
    return heat.dataset.drop_vars(SIMULATED)


def test_known_values_of_the_sky():
    assert saturation_pressure(np.array([0, 20])) == pytest.approx([0.611, 2.338], abs=1e-3)
    # Over a year and the globe, a quarter of the solar constant arrives.
    latitude = np.degrees(np.arcsin(np.linspace(-0.9995, 0.9995, 2000)))
    mean = extraterrestrial_radiation(np.arange(1, 366)[:, None], latitude).mean()
    assert mean == pytest.approx(1367 / 4, rel=1e-3)
    assert extraterrestrial_radiation(355, 80) == 0


@given(skies)
def test_the_equilibrium_is_where_the_fluxes_cancel(sky):
    temperature, exchange = equilibrium(sky, Channel())
    assert net_flux(temperature, sky, Channel()) == pytest.approx(0, abs=1e-3)
    assert exchange > 0


def test_a_reach_follows_the_energy_balance_integrated_along_it():
    sky, flow, surface = Sky(20.0, 200.0, 0.4, 0.7, 0.2), 0.5, 5e4
    along = solve_ivp(
        lambda _, water: net_flux(water, sky, Channel()) / (HEAT_CAPACITY * flow),
        (0, surface),
        [20.0],
        rtol=1e-8,
    )
    ours = outflow_temperature(20.0, flow, surface, *equilibrium(sky, Channel()))
    assert ours - 20 == pytest.approx(along.y[0, -1] - 20, rel=0.05)


def test_without_a_surface_the_outlet_carries_the_heat_that_entered(basin):
    steady = basin.assign(air_temperature=0 * basin["air_temperature"] + 12)
    steady = steady.assign_coords(width=0 * basin["area"])
    assert_allclose(run_process_model(steady)["simulated_water_temperature"], 12, atol=0.1)


def test_all_runoff_reaches_the_outlet_and_no_water_is_below_freezing(basin):
    simulated = run_process_model(basin)
    paths = sum(simulated[f"simulated_{name}"] for name in PATHS)
    outlet = simulated["simulated_discharge"][:, -1]
    assert outlet.mean() == pytest.approx(paths.sum("node").mean().item(), rel=0.01)
    rain = basin["precipitation"].mean() * basin["area"][-1] * MM_KM2_PER_DAY
    assert 0.1 * rain < outlet.mean() < rain
    assert min(simulated[name].min() for name in SIMULATED) >= 0


def test_shade_cools_the_summer(basin):
    sunny, shaded = (
        run_process_model(basin, channel=Channel(canopy=canopy))["simulated_water_temperature"]
        for canopy in (0, 0.8)
    )
    assert (shaded < sunny).sel(time="2003-07").all()


def test_it_reads_no_observation_and_no_later_weather(basin):
    altered = basin.drop_vars("water_temperature").copy(deep=True)
    altered["precipitation"][900:] *= 2
    first, second = (run_process_model(one)[list(SIMULATED)] for one in (basin, altered))
    assert first.isel(time=slice(900)).equals(second.isel(time=slice(900)))
    assert data_key(first) != data_key(second)


def test_a_full_simulation_in_the_data_is_used_and_a_partial_one_is_not(heat):
    supplied = heat.dataset.copy(deep=True)
    supplied["simulated_discharge"][:] = 7
    assert (with_simulation(supplied)["simulated_discharge"] == 7).all()
    supplied["simulated_discharge"][:, 0] = np.nan
    assert with_simulation(supplied)["simulated_discharge"].equals(
        heat.dataset["simulated_discharge"]
    )


def test_unusable_weather_is_named(basin):
    cases = {
        "needs precipitation": basin.drop_vars("precipitation"),
        "or temperature_range": basin.drop_vars(["temperature_range", "humidity"]),
        "8 values are missing": basin.assign(precipitation=basin["precipitation"].shift(time=1)),
        "daily steps": basin.isel(time=slice(None, None, 2)),
        "upstream first": basin.isel(node=slice(None, None, -1)),
    }
    for message, broken in cases.items():
        with pytest.raises(HydrolibError, match=message):
            run_process_model(broken)
