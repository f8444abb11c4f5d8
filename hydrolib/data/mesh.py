"""Coastal meshes in the data model: reading SCHISM's and ADCIRC's files, and coarsening.

A mesh has `x` and `y` in km, `depth` in m (positive down) and `open_boundary` for each node, each
undirected edge once, and `triangle` (face, corner), in which a quadrilateral counts as two.
"""

from pathlib import Path

import numpy as np
import scipy.sparse
import xarray as xr

from hydrolib.data.graphs import EARTH_RADIUS_KM
from hydrolib.errors import HydrolibError


def read_mesh(path: Path | str, *, degrees: bool) -> xr.Dataset:
    """Read an `hgrid.gr3` or `fort.14`. Neither says whether it is in degrees or metres."""
    try:
        lines = Path(path).read_text("latin-1").splitlines()
    except OSError as error:
        raise HydrolibError(f"Could not read {path}: {error.strerror}.") from None
    rows = _Rows(lines)
    try:
        faces, nodes = rows.numbers(int, 2)
        table = np.array([rows.numbers(float, 4) for _ in range(nodes)]).reshape(-1, 4)
        position = {int(name): index for index, name in enumerate(table[:, 0])}
        rings = [[position[name] for name in rows.corners()] for _ in range(faces)]
        opened = rows.open_boundary(position)
    except StopIteration:
        raise HydrolibError(f"{path} ends at line {len(lines)}, before its mesh does.") from None
    except KeyError as error:
        raise HydrolibError(f"{path}, line {rows.line}: there is no node {error}.") from None
    except ValueError as error:
        raise HydrolibError(f"{path}, line {rows.line}: {error}.") from None
    if not rings or len(position) < nodes or not np.isfinite(table).all():
        raise HydrolibError(
            f"{path} needs elements, and nodes with distinct ids and finite values."
        )
    _, east, north, depth = table.T
    if degrees and (np.abs(north).max() > 90 or np.abs(east).max() > 360):
        raise HydrolibError(f"The coordinates of {path} are too large for degrees.")
    x, y = plane(east, north, north.mean()) if degrees else (east / 1000, north / 1000)
    mesh = mesh_dataset(x, y, depth, rings, np.array(opened, int))
    mesh = mesh.assign_coords(node=[str(name) for name in position])
    return mesh.assign_coords(lon=("node", east), lat=("node", north)) if degrees else mesh


class _Rows:
    """The lines after the title that hold anything. Whatever follows their numbers is a comment."""

    def __init__(self, lines: list[str]) -> None:
        self._rows = ((n, line) for n, line in enumerate(lines[1:], 2) if line.strip())
        self.line, self._words = 1, list[str]()

    def numbers(self, kind: type, count: int) -> list:
        self.line, text = next(self._rows)
        self._words = text.replace(",", " ").replace("!", " !").replace("=", " =").split()
        return self._first(kind, count)

    def corners(self) -> list[int]:
        _, count = self.numbers(int, 2)
        if count not in (3, 4):
            raise ValueError(f"an element has 3 or 4 corners, not {count}")
        if len(set(corners := self._first(int, 2 + count)[2:])) < count:
            raise ValueError("an element has a corner twice")
        return corners

    def open_boundary(self, position: dict[int, int]) -> list[int]:
        try:
            (segments,) = self.numbers(int, 1)
        except StopIteration:  # other .gr3 files end with their elements
            return []
        self.numbers(int, 1)
        lengths = (self.numbers(int, 1)[0] for _ in range(segments))
        return [position[self.numbers(int, 1)[0]] for count in lengths for _ in range(count)]

    def _first(self, kind: type, count: int) -> list:
        try:  # Fortran may write an exponent with a D
            return [kind(self._words[i].upper().replace("D", "E")) for i in range(count)]
        except (ValueError, IndexError):
            raise ValueError(f"expected {count} numbers, not {' '.join(self._words)!r}") from None


def plane(lon: np.ndarray, lat: np.ndarray, true_at: float) -> tuple[np.ndarray, np.ndarray]:
    """Kilometres east and north, true to scale at one latitude."""
    east = EARTH_RADIUS_KM * np.radians(lon) * np.cos(np.radians(true_at))
    return east, EARTH_RADIUS_KM * np.radians(lat)


def mesh_dataset(
    x: np.ndarray, y: np.ndarray, depth: np.ndarray, rings: list[list[int]], boundary: np.ndarray
) -> xr.Dataset:
    """A mesh from its nodes, each element's corners in order, and its open-boundary nodes."""
    sides = [(ring[i - 1], node) for ring in rings for i, node in enumerate(ring)]
    fans = [(ring[0], *ring[i : i + 2]) for ring in rings for i in range(1, len(ring) - 1)]
    nodes = {"x": x, "y": y, "depth": depth, "open_boundary": 1 * np.isin(range(len(x)), boundary)}
    coords = {name: ("node", values) for name, values in nodes.items()}
    return xr.Dataset(
        _links(np.array(sides), np.array(fans)),
        coords | {"node": [str(number + 1) for number in range(len(x))]},
        {"elements": len(rings)},
    )


def clusters(mesh: xr.Dataset, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`count` nodes spread evenly in hops, so denser where the mesh is, and each node's nearest.

    The open boundary is thinned as much as a line across the mesh would be.
    """
    nodes, boundary = mesh.sizes["node"], mesh["open_boundary"].values.astype(bool)
    ends = mesh["edge_source"].values, mesh["edge_target"].values
    graph = scipy.sparse.csr_array((np.ones(len(ends[0])), ends), shape=(nodes, nodes))
    graph = graph + graph.T
    on_boundary = int(np.ceil(boundary.sum() * np.sqrt(count / nodes)))
    if not on_boundary < count <= min(nodes, on_boundary + (~boundary).sum()):
        raise HydrolibError(f"A mesh of {nodes} nodes cannot be coarsened to {count}.")
    nearest, owner, chosen = np.full(nodes, np.inf), np.zeros(nodes, int), list[int]()
    for number in range(count):
        chosen.append(int(np.where(boundary == (number < on_boundary), nearest, -1).argmax()))
        hops = scipy.sparse.csgraph.dijkstra(graph, indices=chosen[-1], limit=nearest.max())
        owner[hops < nearest] = number
        nearest = np.minimum(nearest, hops)
    return np.array(chosen), owner


def coarsened(mesh: xr.Dataset, chosen: np.ndarray, owner: np.ndarray) -> xr.Dataset:
    """The `chosen` nodes of `clusters`, joined where their clusters touch."""
    sides = owner[np.column_stack([mesh["edge_source"], mesh["edge_target"]])]
    corners = owner[mesh["triangle"].values]
    whole = (corners != np.roll(corners, 1, axis=1)).all(1)
    links = _links(sides[sides[:, 0] != sides[:, 1]], corners[whole])
    return mesh.drop_dims(["edge", "face"]).isel(node=chosen).assign(links)


def _links(sides: np.ndarray, triangles: np.ndarray) -> dict[str, tuple]:
    edges = np.unique(np.sort(sides, axis=1), axis=0)
    return {
        "edge_source": ("edge", edges[:, 0]),
        "edge_target": ("edge", edges[:, 1]),
        "triangle": (("face", "corner"), triangles),
    }
