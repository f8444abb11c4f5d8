import logging

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from services.glofas import KEY, Ewds, OpenMeteo, grid, netcdf, truth
from services.server import CAPTCHA, OVERLOADED, TOO_MANY, Reply

from hydrolib import datasets
from hydrolib.data.model import edges_of
from hydrolib.datasets.original import glofas, open_meteo
from hydrolib.errors import HydrolibError


def load(years=(2020, 2020)):
    return datasets.load("glofas_pearl", years)


def assert_true(river, first="2020-01-01", last="2020-12-31"):
    cells, flows = truth("pearl")
    assert river.indexes["time"].equals(pd.date_range(first, last))
    np.testing.assert_allclose(river["discharge"], flows[first:last])
    np.testing.assert_allclose(river["lat"], cells["lat"])
    assert edges_of(river) == tuple((n, n + 1) for n in range(5))


@pytest.fixture
def key(monkeypatch):
    monkeypatch.setenv("CDSAPI_KEY", KEY)


@pytest.mark.parametrize(
    "service", [{}, {"shift": 1, "zip": True}, {"old": True, "most_months": 3}]
)
def test_ewds_gives_each_days_own_flow_at_the_rivers_cells(serve, key, service, capsys):
    server = serve.glofas(Ewds(**service))
    server.faults += [TOO_MANY, None, OVERLOADED, None, None, TOO_MANY]
    assert_true(river := load())
    assert "through EWDS. The list of points is ours" in river.attrs["note"]
    assert capsys.readouterr().err.count("CEMS-FLOODS") == 1
    server.requests.clear()
    assert_true(load())
    assert not server.requests


def test_ewds_resumes_and_keeps_nothing_of_a_page_in_place_of_a_file(serve, key):
    serve.glofas(service := Ewds())
    load()
    service.file_faults.append(CAPTCHA)
    with pytest.raises(HydrolibError, match="EWDS did not give 2019-01"):
        load((2019, 2020))
    service.files.clear()
    assert_true(load((2019, 2020)), "2019-01-01")
    assert len(service.files) == 1


def test_the_key_is_in_no_message_log_or_file(serve, monkeypatch, caplog, capsys, downloads):
    caplog.set_level(logging.DEBUG)
    serve.glofas(Ewds())
    monkeypatch.setenv("CDSAPI_KEY", f"{KEY}-mistyped")
    with pytest.raises(HydrolibError, match="Check your key") as error:
        load()
    monkeypatch.setenv("CDSAPI_KEY", KEY)
    assert KEY not in f"{error.value} {load().attrs} {caplog.text} {capsys.readouterr()}"
    assert not any(KEY.encode() in file.read_bytes() for file in downloads.parent.rglob("*.*"))


def test_a_licence_that_is_not_accepted_is_named(serve, key):
    serve.glofas(Ewds(licensed=False))
    with pytest.raises(HydrolibError, match=r"not accepted.*CEMS-FLOODS"):
        load()


def test_files_fetched_by_hand_need_no_key(serve, downloads):
    serve.glofas(Ewds())
    (folder := downloads / "glofas_pearl").mkdir(parents=True)
    stamps = pd.date_range("2020-01-01", "2020-12-31")
    (folder / "a.nc").write_bytes(netcdf(grid(stamps[:182], [26, 107, 23, 113], old=True)))
    with pytest.raises(HydrolibError, match="lack 6 months, from 2020-07"):
        load()
    (folder / "B.NC").write_bytes(netcdf(grid(stamps[170:], [26, 107, 23, 113])))
    assert_true(river := load(), last="2020-12-30")
    assert "lacks 2020-12-31 to 2020-12-31" in river.attrs["note"]
    (folder / "c.nc").write_bytes(netcdf(grid(stamps[:2], [26, 107, 25, 108])))
    with pytest.raises(HydrolibError, match=r"c\.nc is not .* covers the river"):
        load()


@pytest.mark.parametrize("offset", [0, 0.05, -0.05])
def test_open_meteo_finds_the_river_on_a_grid_that_is_a_cell_off(serve, offset):
    serve.glofas(OpenMeteo(offset)).faults += [None, TOO_MANY, OVERLOADED]
    assert_true(load())


def test_open_meteo_says_which_years_it_lacks_and_keeps_to_its_quota(serve, monkeypatch):
    server, waits = serve.glofas(OpenMeteo()), []
    monkeypatch.setattr(open_meteo, "SECONDS_A_CALL", 1)
    monkeypatch.setattr(open_meteo.time, "sleep", waits.append)
    note = load(None).attrs["note"]
    assert "Open-Meteo, which lacks 1981-01-01 to 1983-12-31 and 2022-08-01 to 2024-12-31" in note
    assert sum(waits) == pytest.approx(6 * (3 + 14976 / 140))
    assert len(server.requests) == 1 + 6 * 4


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (CAPTCHA, "other than data"),
        (Reply({}), "no data"),
        (Reply({"error": True, "reason": "Daily limit exceeded"}, 400), "400: Daily limit"),
        (Reply({"daily": {}}, cut=4), "Could not reach"),
    ],
)
def test_open_meteo_resumes_after_a_fault(serve, fault, message):
    server = serve.glofas(OpenMeteo())
    server.faults += [*[None] * 9, fault]
    with pytest.raises(HydrolibError, match=message):
        load()
    server.requests.clear()
    assert_true(load())
    assert len(server.requests) == 4 * 4


def test_a_point_snaps_to_its_area_or_else_to_the_nearest_main_stem():
    """A tributary joins from the north at the middle; the town is on it, above the confluence."""
    areas = xr.DataArray(
        1e9 * np.array([[700, 720, 1030, 1040], [1, 1, 300, 1], [1, 1, 290, 1]]),
        {"lat": [30.0, 30.05, 30.1], "lon": [110.0, 110.05, 110.1, 110.15]},
    )
    town = pd.Series({"name": "Town", "lon": 110.07, "lat": 30.09, "position": "nearby_town"})
    assert glofas.snapped(areas, town).tolist() == [110.05, 30.0, 720_000]
    gauge = pd.Series({**town, "area": 285_000.0})
    assert glofas.snapped(areas, gauge).tolist() == [110.1, 30.1, 290_000]
    assert glofas.snapped(areas, town, above=800_000)["area"] == 1_030_000
    assert glofas.snapped(areas, pd.Series({**town, "area": 137_000.0})) is None


def test_a_point_without_a_river_is_left_out_and_named(serve, monkeypatch):
    serve.glofas(OpenMeteo())
    listed = glofas._stations
    monkeypatch.setattr(glofas, "_stations", lambda order: listed(order).replace({23.597: 25.0}))
    river = load()
    assert (river.sizes["node"], river.sizes["edge"]) == (5, 4)
    assert "left out: Wuxuan" in river.attrs["note"]


def test_ewds_need_not_have_the_january_after_the_last_year(serve, key):
    server = serve.glofas(Ewds(last="2020"))
    assert_true(load(), last="2020-12-30")
    server.requests.clear()
    assert_true(load(), last="2020-12-30")
    assert not server.requests


def test_years_outside_the_papers_are_refused():
    with pytest.raises(HydrolibError, match="within 1981 to 2024"):
        load((1900, 2020))
