"""Tides and surges in a bay, and a forced channel, both in the data model."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

from hydrolib.data.mesh import clusters, coarsened, mesh_dataset, plane
from hydrolib.data.model import content_digest, river_dataset, with_recipe
from hydrolib.files import kept_dataset
from hydrolib.fingerprint import digest, source_digest
from hydrolib.simulate import shallow_water
from hydrolib.simulate.river import START

#: Degrees an hour.
SPEEDS = {"M2": 28.9841042, "S2": 30.0, "N2": 28.4397295, "K1": 15.0410686, "O1": 13.9430356}
STEP_HOURS, SPIN_UP_DAYS = 0.5, 4
SURGE_METRES, SURGE_HOURS = 0.15, 12


def simulate_bay(bay: xr.Dataset, days: int, nodes: int | None = None, seed: int = 0) -> xr.Dataset:
    """`water_level` every 30 minutes on a mesh with tidal constants, such as `chesapeake`.

    The open boundary follows the coastal stations' tides, interpolated by latitude, plus a random
    surge. The whole mesh is solved, and then cut down to `nodes` if that is given. `fitted_m2`
    holds the solution's own amplitude and phase at each station.
    """
    # Projected coordinates may differ between hosts in their last digit.
    place = content_digest(bay.drop_vars(["x", "y"]))
    recipe = place, days, nodes, seed, source_digest(__name__)
    solved = kept_dataset(f"bay-{digest(recipe)}", lambda: _solve(bay, days, nodes, seed))
    return with_recipe(solved.assign_attrs(bay.attrs), *recipe)


def _solve(bay: xr.Dataset, days: int, nodes: int | None, seed: int) -> xr.Dataset:
    hours = np.arange(-24 * SPIN_UP_DAYS, 24 * days, STEP_HOURS)
    boundary = np.flatnonzero(bay["open_boundary"].values)
    lat = bay["lat"].values[boundary]
    waves = np.exp(1j * np.radians(np.outer(hours, list(SPEEDS.values()))))
    coast = bay.sel(station=bay["station_coastal"] == 1, constituent=list(SPEEDS))
    coast = coast.sortby("station_lat")
    constants = coast["amplitude"] * np.exp(-1j * np.radians(coast["phase"]))
    tides = waves @ [np.interp(lat, coast["station_lat"], one) for one in constants.values.T]
    tilt = (lat - lat.mean()) / max(np.ptp(lat), 1e-9)
    surge = _smooth_noise(len(hours), seed) @ [np.ones(len(lat)), tilt]
    ramp = np.sin(np.pi / 2 * np.minimum((hours - hours[0]) / 24, 1))[:, None] ** 2

    chosen, owner = clusters(bay, nodes) if nodes else (np.arange(bay.sizes["node"]),) * 2
    x, y = plane(bay["station_lon"].values, bay["station_lat"].values, float(bay["lat"].mean()))
    gauges = np.hypot(bay["x"].values - x[:, None], bay["y"].values - y[:, None]).argmin(1)
    forcing = ramp * (tides.real + SURGE_METRES * surge)
    solution = shallow_water.levels(
        shallow_water.mesh_basin(bay), boundary, forcing, 3600 * STEP_HOURS, np.r_[chosen, gauges]
    )[hours >= 0]
    harmonics = np.c_[waves.real, waves.imag][hours >= 0]
    fitted = np.linalg.lstsq(harmonics, solution[:, len(chosen) :])[0]
    m2 = fitted[0] + 1j * fitted[len(SPEEDS)]
    return coarsened(bay, chosen, owner).assign(
        time=START + pd.to_timedelta(hours[hours >= 0], "h"),
        water_level=(("time", "node"), solution[:, : len(chosen)], {"units": "m"}),
        fitted_m2=(("part", "station"), [np.abs(m2), np.degrees(np.angle(m2)) % 360]),
        part=["amplitude", "phase"],
        cluster=("mesh_node", owner),
    )


def _smooth_noise(steps: int, seed: int) -> np.ndarray:
    """Two series of unit variance that remember about `SURGE_HOURS`, with no sharp corners."""
    memory = np.exp(-STEP_HOURS / SURGE_HOURS)
    noise = np.random.default_rng(seed).standard_normal((steps, 2))
    variance = (1 + memory**2) / (1 - memory**2) ** 3
    return lfilter([variance**-0.5], np.poly([memory, memory]), noise, axis=0)


def rectangular_bay(along: int, across: int, km: float = 6.0, depth: float = 10.0) -> xr.Dataset:
    """A made-up bay of triangles, open at its southern end, with made-up tides for its stations."""
    row, column = np.divmod(np.arange(along * across), across)
    corners = np.flatnonzero((row < along - 1) & (column < across - 1)).tolist()
    rings = [[n, n + 1, n + across + 1] for n in corners]
    rings += [[n, n + across + 1, n + across] for n in corners]
    per_degree = plane(np.zeros(1), np.ones(1), 0)[1].item()
    lon, lat = km * column / per_degree, km * (row - row.mean()) / per_degree
    mesh = mesh_dataset(*plane(lon, lat, 0), np.full(len(row), depth), rings, np.arange(across))
    stations = np.linspace(0, along - 1, 4).astype(int) * across
    amplitude = np.full((4, len(SPEEDS)), np.nan)
    amplitude[0] = 0.5, 0.1, 0.1, 0.1, 0.05
    return mesh.assign(
        amplitude=(("station", "constituent"), amplitude),
        phase=(("station", "constituent"), 0 * amplitude),
    ).assign_coords(
        lon=("node", lon),
        lat=("node", lat),
        constituent=list(SPEEDS),
        station=list("ABCD"),
        station_name=("station", list("ABCD")),
        station_lon=("station", lon[stations]),
        station_lat=("station", lat[stations]),
        station_coastal=("station", [1, 0, 0, 0]),
    )


def simulate_chain(steps: int, nodes: int = 10, seed: int = 0) -> xr.Dataset:
    """A channel's `water_level` under a known `forcing`, one reach above its first node.

    The forcing is a slow sine plus pulses. A wave takes about two steps a reach, and is damped out
    below the last node, so that little comes back.
    """
    rng, spin_up, sponge, finer = np.random.default_rng(seed), 200, 20, 4
    time = np.arange(-spin_up, steps, 1 / finer)
    peaks = rng.uniform(0, steps, steps // 40)
    pulses = rng.uniform(0.2, 0.6, len(peaks)), rng.uniform(2, 5, len(peaks))
    forcing = 0.2 * np.sin(2 * np.pi * (time + spin_up) / 100)
    for peak, height, width in zip(peaks, *pulses, strict=True):
        forcing += height * np.exp(-0.5 * ((time - peak) / width) ** 2)
    friction = 2e-5 + np.r_[np.zeros(nodes), np.linspace(0, 1, sponge) ** 2 * 1e-3]
    channel = shallow_water.line_basin(1 + nodes + sponge, 16_000, 2.0, friction)
    solution = shallow_water.levels(
        channel, np.array([0]), forcing[:, None], 3600 * STEP_HOURS / finer, np.arange(nodes + 1)
    )[spin_up * finer :: finer]
    ids = [f"n{number}" for number in range(nodes)]
    series = pd.DataFrame(solution[:, 1:], pd.date_range(START, periods=steps, freq="30min"), ids)
    stations = pd.DataFrame({"downstream": [*ids[1:], None]}, ids)
    chain = river_dataset(series, stations, "water_level", "m")
    chain = chain.assign(forcing=("time", solution[:, 0], {"units": "m"}))
    return with_recipe(
        chain.assign_attrs(name="chain"), steps, nodes, seed, source_digest(__name__)
    )
