import numpy as np
import pandas as pd
import pytest
from services.server import CAPTCHA, OVERLOADED, TOO_MANY, Reply
from services.usgs import WaterData

from hydrolib import datasets
from hydrolib.data.model import edges_of
from hydrolib.datasets.original import usgs
from hydrolib.errors import HydrolibError

HEAD, ICED, TRENTON, CLOSED = "01417000", "01427207", "01463500", "01418500"
YEARS = 2023, 2024


@pytest.fixture(autouse=True)
def one_day_a_year(monkeypatch):
    """The service is then asked for the same, but has far less to send."""
    monkeypatch.setattr(usgs, "_times", times)
    table = usgs._stations().loc[[HEAD, CLOSED, ICED, TRENTON]]
    table["downstream"] = [ICED, ICED, TRENTON, None]
    monkeypatch.setattr(usgs, "_stations", lambda: table)


def times(years):
    """The last day of 2023 and the first of 2024."""
    both = pd.date_range("2023-12-31", "2024-01-01 23:45", freq="15min")
    return both[both.year.isin(years)]


def rows(site, code):
    stamps = times(YEARS).strftime("%Y-%m-%dT%H:%M:%S+00:00")
    found = [("a", stamp, str(100 + step)) for step, stamp in enumerate(stamps)]
    if site == ICED and code == "00060":
        found[:10] = [("a", stamp, None) for stamp in stamps[:10]]
    if site == HEAD:
        found[5], found[6] = ("a", stamps[5], "-999999"), ("a", stamps[6], None)
        found += [found[1], ("a", "2023-12-31T00:25:00+00:00", "110"), ("b", stamps[3], "7")]
    return found * (site != CLOSED)


def load():
    return datasets.load("usgs_delaware", YEARS)


def test_pages_of_readings_become_screened_quarter_hours_in_metres(serve, capsys):
    server = serve.usgs(WaterData(rows, page=40))
    server.faults += [TOO_MANY, None, OVERLOADED]
    river = load()
    assert river["node"].values.tolist() == [HEAD, TRENTON]
    assert edges_of(river) == ((0, 1),)
    feet = np.arange(100.0, 292)
    np.testing.assert_allclose(river["discharge"][:, 1], feet * 0.028316846592, atol=1e-6)
    feet[2], feet[5:7] = 106, np.nan
    np.testing.assert_allclose(river["water_level"][:, 0], feet * 0.3048, atol=1e-6)
    assert "2 of our 4 candidates" in river.attrs["note"]
    assert "public domain" in capsys.readouterr().err
    asked = [one.query for one in server.requests if ICED in str(one.query)]
    assert {(one["parameter_code"], one["time"][:4]) for one in asked} == {("00060", "2023")}
    server.requests.clear()
    assert load().identical(river)
    assert not server.requests


@pytest.mark.parametrize(
    "faults",
    [
        [Reply({"code": "Forbidden", "description": "bad key"}, 403)],
        [TOO_MANY] * 7,
        [CAPTCHA] * 7,
        [Reply({"features": []}, cut=5)] * 7,
    ],
)
def test_a_download_that_fails_keeps_its_finished_years(serve, faults, downloads, monkeypatch):
    monkeypatch.setenv("API_USGS_PAT", "secret-token")
    server = serve.usgs(WaterData(rows))
    server.faults += [None, *faults]
    with pytest.raises(HydrolibError, match=f"did not give 2024 at gauge {HEAD}") as error:
        load()
    assert "secret-token" not in str(error.value)
    assert [file.name for file in downloads.rglob("*.gz")] == [f"{HEAD}-00060-2023.csv.gz"]
    server.faults.clear()
    server.requests.clear()
    assert load().sizes["node"] == 2
    assert server.requests[0].query["time"].startswith("2024")


def test_a_table_fetched_by_hand_is_used_and_checked(serve, downloads):
    serve.usgs(WaterData(rows))
    (folder := downloads / "usgs_delaware").mkdir(parents=True)
    table = pd.DataFrame({"x": 0, "time": times([2023]).tz_localize("UTC"), "value": 10})
    file = folder / f"{TRENTON}-00065-2023.csv"
    table.assign(time_series_id="a", unit_of_measure="ft").to_csv(file)
    assert load()["water_level"][0, 1] == pytest.approx(3.048)
    table.assign(time_series_id="a", unit_of_measure="m").to_csv(file)
    with pytest.raises(HydrolibError, match="is in m, not ft"):
        load()
