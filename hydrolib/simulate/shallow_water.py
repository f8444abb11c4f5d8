"""The linear shallow-water equations with friction, on a mesh or a line.

∂η/∂t + ∇·(H u) = 0 and ∂u/∂t = −g ∇η − r u. Levels are linear over each element and velocities
constant, shores pass no water, and time steps are Crank-Nicolson, which is stable at any length.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
import xarray as xr

GRAVITY = 9.81
#: r H, in m/s: a drag coefficient of 0.0025, linearised for a tidal current of 0.3 m/s.
DRAG = 8 / (3 * np.pi) * 0.0025 * 0.3
SHALLOWEST = 0.5  # m; nothing dries


class Basin(NamedTuple):
    """Each node's `area`; and for each velocity, its row of ∇, its water `volume` and its r."""

    area: np.ndarray
    gradient: scipy.sparse.csr_array
    volume: np.ndarray
    friction: np.ndarray


def mesh_basin(mesh: xr.Dataset, drag: float = DRAG) -> Basin:
    """The finite elements of a mesh."""
    corners = mesh["triangle"].values
    x, y = (1000 * mesh[axis].values[corners] for axis in "xy")
    dx, dy = (np.roll(values, 1, axis=1) - np.roll(values, -1, axis=1) for values in (x, y))
    doubled = -(x * dy).sum(1, keepdims=True)  # twice the area, signed by the corners' order
    slopes = np.concatenate([-dy / doubled, dx / doubled])
    where = np.arange(len(slopes)).repeat(3), np.tile(corners.ravel(), 2)
    gradient = scipy.sparse.csr_array((slopes.ravel(), where), (len(slopes), mesh.sizes["node"]))
    area = np.abs(doubled[:, 0]) / 2
    depth = np.maximum(mesh["depth"].values, SHALLOWEST)[corners].mean(1)
    by_node = np.bincount(corners.ravel(), area.repeat(3) / 3, mesh.sizes["node"])
    return Basin(by_node, gradient, np.tile(area * depth, 2), np.tile(drag / depth, 2))


def line_basin(nodes: int, spacing: float, depth: float, friction: np.ndarray) -> Basin:
    """A channel of unit width, with an r for each of its reaches. Lengths are in metres."""
    steps = scipy.sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(nodes - 1, nodes))
    area = spacing * np.r_[0.5, np.ones(nodes - 2), 0.5]
    return Basin(area, (steps / spacing).tocsr(), np.full(nodes - 1, spacing * depth), friction)


def levels(
    basin: Basin, boundary: np.ndarray, forcing: np.ndarray, seconds: float, kept: np.ndarray
) -> np.ndarray:
    """The (time, node) levels of the `kept` nodes, from rest, with `boundary` held at `forcing`."""
    half = seconds / 2
    slowed = 1 / (1 + half * basin.friction)
    inflow = (basin.gradient.T @ scipy.sparse.diags_array(basin.volume * slowed)).tocsr()
    system = scipy.sparse.diags_array(basin.area) + GRAVITY * half**2 * inflow @ basin.gradient
    free = np.setdiff1d(range(len(basin.area)), boundary)
    system = system.tocsr()[free]
    solve = scipy.sparse.linalg.splu(system[:, free].tocsc(), "MMD_AT_PLUS_A").solve
    from_boundary = system[:, boundary]

    level, middle = np.zeros((2, len(basin.area)))
    velocity, record = np.zeros(len(slowed)), np.empty((len(forcing), len(kept)))
    for step, imposed in enumerate(forcing):
        # A backward Euler step to the middle, carried on in a straight line to the end.
        middle[boundary] = (level[boundary] + imposed) / 2
        known = (basin.area * level + half * (inflow @ velocity))[free]
        middle[free] = solve(known - from_boundary @ middle[boundary])
        velocity = 2 * slowed * (velocity - half * GRAVITY * (basin.gradient @ middle)) - velocity
        level = 2 * middle - level
        record[step] = level[kept]
    return record
