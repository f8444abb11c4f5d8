import numpy as np
import pytest

from hydrolib.data.domain import Domain
from hydrolib.data.mesh import clusters, coarsened, read_mesh
from hydrolib.data.model import edges_of
from hydrolib.errors import HydrolibError
from hydrolib.simulate.estuary import rectangular_bay

GRID = """A square and a triangle
2 5
10 0 0 4.5
20 1000 0 5.0
30 1000 1000 -0.5
40 0 1000 6.0
50 2000 500 12.0
1 4 10 20 30 40
2 3 20 50 30
"""
SCHISM = GRID + "1 = Number of open boundaries\n2 = Total\n2 = nodes\n10\n40\n0 = land\n0\n"
SPELLINGS = {
    "schism": SCHISM,
    "adcirc": GRID
    + "2 ! NOPE\n2 ! NETA\n1 0 ! NVDLL, IBTYPEE\n10\n1 0\n40\n1\n2\n1 24\n20 30 1.5 1 1\n",
    "windows": SCHISM.replace("\n", "\r\n\r\n").replace("square", "Küste"),
    "fortran": SCHISM.replace("12.0", "1.2D+01")
    .replace("2 5\n", "2,5!NE,NP\n")
    .replace(" 0 ", "\t0\t"),
    "untitled": "\n" + SCHISM.partition("\n")[2],
}


def read(tmp_path, text, degrees=False):
    (path := tmp_path / "hgrid.gr3").write_bytes(text.encode("latin-1"))
    return read_mesh(path, degrees=degrees)


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_mesh(tmp_path, text):
    mesh = read(tmp_path, text)
    assert mesh["node"].values.tolist() == ["10", "20", "30", "40", "50"]
    assert mesh["x"].values.tolist() == [0, 1, 1, 0, 2]
    assert mesh["depth"].values.tolist() == [4.5, 5, -0.5, 6, 12]
    assert mesh["open_boundary"].values.tolist() == [1, 0, 0, 1, 0]
    assert edges_of(mesh) == ((0, 1), (0, 3), (1, 2), (1, 4), (2, 3), (2, 4))  # no diagonal
    assert mesh["triangle"].values.tolist() == [[0, 1, 2], [0, 2, 3], [1, 4, 2]]


def test_a_file_without_boundaries_has_none(tmp_path):
    assert not read(tmp_path, GRID)["open_boundary"].any()


def test_degrees_become_kilometres(tmp_path):
    mesh = read(
        tmp_path, "t\n1 3\n1 -76 59.5 1\n2 -75 60 1\n3 -76 60.5 1\n1 3 1 2 3\n", degrees=True
    )
    assert [np.ptp(mesh["x"].values), np.ptp(mesh["y"].values)] == pytest.approx(
        [55.6, 111.2], abs=0.05
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "ends at line 0"),
        (GRID[:-14], "ends at line 8"),
        (SCHISM.partition("40\n0 =")[0], "ends at line 13"),
        (SCHISM.replace("2 5\n", "2 5000000000000\n"), "line 10: expected 4 numbers"),
        (SCHISM.replace("5.0", "deep"), "line 4: expected 4 numbers"),
        (SCHISM.replace("20 50 30", "20 60 30"), "line 9: there is no node 60"),
        (SCHISM.replace("10\n40\n", "11\n40\n"), "line 13: there is no node 11"),
        (SCHISM.replace("2 3 20", "2 5 20"), "line 9: an element has 3 or 4 corners"),
        (SCHISM.replace("20 50 30", "20 30 30"), "line 9: an element has a corner twice"),
        (SCHISM.replace("6.0", "nan"), "finite values"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(HydrolibError, match=message):
        read(tmp_path, text)


def test_metres_are_not_taken_for_degrees_and_a_missing_file_is_named(tmp_path):
    with pytest.raises(HydrolibError, match="too large for degrees"):
        read(tmp_path, SCHISM, degrees=True)
    with pytest.raises(HydrolibError, match=r"Could not read .*fort\.14"):
        read_mesh(tmp_path / "fort.14", degrees=True)


@pytest.mark.parametrize("count", [8, 40, 150])
def test_a_coarse_mesh_is_connected_and_keeps_its_open_boundary(count):
    mesh = rectangular_bay(30, 10)
    chosen, owner = clusters(mesh, count)
    assert owner[chosen].tolist() == list(range(count))
    coarse = coarsened(mesh, chosen, owner)
    domain = Domain.of(coarse["depth"], edges_of(coarse))
    assert len(domain.boundary) == np.ceil(10 * np.sqrt(count / 300))
    assert 0 <= domain.hops().min() < domain.hops().max() < count
    with pytest.raises(HydrolibError, match="cannot be coarsened"):
        clusters(mesh, 301)


def test_the_chesapeake_mesh_has_its_published_counts(open_data):
    mesh = open_data("chesapeake")
    counts = mesh.sizes["node"], mesh.attrs["elements"], mesh["open_boundary"].sum()
    assert counts == (27_374, 43_009, 191)
    assert mesh["amplitude"].sel(station="8638863", constituent="M2") == 0.374
