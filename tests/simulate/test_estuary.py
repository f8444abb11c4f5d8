import numpy as np
import pytest

from hydrolib.data.domain import Domain
from hydrolib.data.model import data_key, edges_of
from hydrolib.simulate import random_network, shallow_water, simulate_river
from hydrolib.simulate.estuary import rectangular_bay, simulate_bay, simulate_chain

OMEGA, DEPTH, FRICTION, KM = 2 * np.pi / (12.42 * 3600), 10.0, 1e-4, 120


def channel(kind, reaches):
    if kind == "line":
        basin = shallow_water.line_basin(
            reaches + 1, 1000 * KM / reaches, DEPTH, np.full(reaches, FRICTION)
        )
        return basin, np.array([0]), np.arange(reaches + 1)
    mesh = rectangular_bay(reaches + 1, 3, KM / reaches, DEPTH)
    mesh["triangle"][::2] = mesh["triangle"].values[::2, ::-1]  # corners may run either way
    return (
        shallow_water.mesh_basin(mesh, FRICTION * DEPTH),
        np.arange(3),
        1 + 3 * np.arange(reaches + 1),
    )


def error(kind, reaches, seconds):
    """Against η = cos k(L − x) / cos kL, the tide in a channel with a closed end."""
    basin, mouth, axis = channel(kind, reaches)
    time = seconds * np.arange(1, 5 * 86400 // seconds)
    forcing = np.sin(OMEGA * time)[:, None].repeat(len(mouth), 1)
    solved = shallow_water.levels(basin, mouth, forcing, seconds, axis)
    k = np.sqrt(OMEGA * (OMEGA - 1j * FRICTION) / (9.81 * DEPTH))
    shape = np.cos(k * np.linspace(1000 * KM, 0, reaches + 1)) / np.cos(k * 1000 * KM)
    exact = (shape * np.exp(1j * OMEGA * time)[:, None]).imag
    return np.abs(solved - exact)[time > 4 * 86400].max() / np.abs(shape).max()


@pytest.mark.parametrize("kind", ["line", "mesh"])
def test_the_solver_meets_the_analytic_channel_at_second_order(kind):
    coarse, fine = error(kind, 20, 1800), error(kind, 40, 900)
    assert coarse < 0.02
    assert coarse / fine == pytest.approx(4, rel=0.15)


def test_a_bay_carries_its_tide_and_a_surge_that_the_seed_decides():
    mesh = rectangular_bay(12, 4)
    whole, coarse, other = (
        simulate_bay(mesh, 30),
        simulate_bay(mesh, 30, 12),
        simulate_bay(mesh, 30, seed=1),
    )
    amplitude, phase = whole["fitted_m2"].values
    assert amplitude[0] == pytest.approx(0.5, abs=0.01)
    assert (np.diff(amplitude) > 0).all()  # a short closed bay amplifies
    assert (np.diff(phase[1:]) > 0).all()
    assert coarse["water_level"].equals(whole["water_level"].sel(node=coarse["node"]))
    assert 0.1 < (whole["water_level"] - other["water_level"])[:, 0].std() < 0.35
    assert data_key(whole) == data_key(simulate_bay(mesh, 30)) != data_key(other)


def test_the_chesapeake_tide_is_close_to_the_stations_that_do_not_force_it(open_data):
    bay = simulate_bay(open_data("chesapeake"), 30, 20)
    bay = bay.sel(station=bay["station_coastal"] == 0, constituent="M2")
    amplitude, phase = bay["fitted_m2"].values
    assert np.abs(amplitude - bay["amplitude"]).mean() < 0.05
    assert np.abs((phase - bay["phase"] + 180) % 360 - 180).max() < 20


def test_a_pulse_runs_down_the_chain_at_the_speed_of_a_long_wave():
    chain = simulate_chain(2000)
    forcing, last = np.diff(chain["forcing"]), np.diff(chain["water_level"][:, -1])
    lag = np.argmax([np.corrcoef(forcing[:-n], last[n:])[0, 1] for n in range(1, 40)]) + 1
    assert lag == pytest.approx(10 * 16_000 / np.sqrt(9.81 * 2) / 1800, rel=0.05)


@pytest.mark.parametrize(("nodes", "sources"), [(358, 209), (5, 4), (5, 1), (2, 1)])
def test_a_tree_has_the_headwaters_asked_for(nodes, sources):
    edges = edges_of(simulate_river(random_network(nodes, sources=sources), 2))
    assert (len(edges), len(Domain.river(nodes, edges).boundary)) == (nodes - 1, sources)
