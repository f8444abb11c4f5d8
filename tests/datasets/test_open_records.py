import importlib

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from hydrolib import datasets, metrics, models
from hydrolib.data.model import edges_of
from hydrolib.data.preparation import screened
from hydrolib.data.problem import Problem
from hydrolib.studies.pi_dlgnr.protocols import inferred_edges
from hydrolib.training.forecasting import ForecastTask


@pytest.mark.parametrize(
    ("name", "span", "shape", "values", "mean"),
    [
        ("yellow", ["2006-05-01", "2022-12-30"], (6088, 21), 127_547, 815.129),
        ("danube", ["1960-01-01", "2010-12-31"], (18_628, 31), 577_468, 220.125),
        ("niger", ["1980-01-01", "2023-12-23"], (16_063, 11), 176_693, 748.935),
    ],
)
def test_records_match_their_known_figures(open_data, name, span, shape, values, mean):
    river = open_data(name)
    flow = river["discharge"]
    assert np.datetime_as_string(river["time"][[0, -1]], "D").tolist() == span
    assert (flow.shape, flow.count()) == (shape, values)
    assert flow.mean() == pytest.approx(mean, abs=5e-4)
    assert len(edges_of(river)) == shape[1] - 1
    assert all(source < target for source, target in edges_of(river))


def test_danube_is_dated_so_that_linked_gauges_agree(open_data):
    river = open_data("danube")
    correlation = np.corrcoef(river["discharge"].T)
    assert min(correlation[edge] for edge in edges_of(river)) > 0.775
    assert river["node"][-1] == "1"


@pytest.mark.parametrize(
    ("model", "nse", "mae"),
    [
        (models.Persistence, [0.786, 0.343, 0.006], [23.14, 46.70, 63.64]),
        (models.VARRidge, [0.872, 0.536, 0.300], [15.38, 38.52, 55.15]),
    ],
)
def test_known_scores_on_danube(open_data, model, nse, mae):
    problem = Problem(open_data("danube"))
    test = problem.split.test
    assert len(test) == 5572
    obs = problem.observed(test).sel(lead=[1, 3, 7])
    sim = ForecastTask(problem).forecast(model.build(problem.training), test)
    assert_allclose(metrics.nse(obs=obs, sim=sim).mean("node"), nse, atol=5e-4)
    assert_allclose(metrics.mae(obs=obs, sim=sim).mean("node"), mae, atol=5e-3)


def test_the_inferred_graph_on_yellow(open_data):
    river = open_data("yellow")
    edges = inferred_edges(Problem(river))
    assert (len(edges), len(set(edges) & set(edges_of(river)))) == (13, 5)


def test_christina_is_the_papers_network_with_its_known_figures(open_data):
    river = open_data("christina")
    observed, sntemp = river["water_temperature"], river["sntemp_water_temperature"]
    assert (observed.shape, observed.count()) == ((13_149, 42), 51_287)
    assert observed.mean() == pytest.approx(14.483, abs=5e-4)
    assert observed.notnull().any("time").sum() == 32
    assert (len(edges_of(river)), river["node"][-1]) == (41, "4182")
    assert (river["length"].min(), river["length"].max()) == pytest.approx((0.048, 23.12), abs=1e-3)
    complete = sntemp.notnull().all("time")
    assert (river["weather_from"] == river["node"]).equals(complete)
    ten = observed.where(complete)
    assert ten.count() == 1261
    assert metrics.rmse(obs=ten, sim=sntemp, dim=("time", "node")) == pytest.approx(3.612, abs=5e-4)
    assert 1000 < 365 * river["precipitation"].mean() < 1400  # mm a year, so not metres
    assert 700 < 365 * river["potential_evaporation"].mean() < 1200


def test_juniata_has_its_known_figures(open_data):
    river = open_data("juniata")
    assert (river["discharge"].shape, river["discharge"].count()) == ((19_997, 6), 119_982)
    assert river["discharge"].mean() == pytest.approx(34.346, abs=5e-4)
    assert (len(edges_of(river)), river["node"][-1]) == (5, "01567000")
    assert river["temperature_range"].mean() > 5


def test_a_data_set_is_parsed_once(open_data, monkeypatch):
    first = open_data("juniata")
    monkeypatch.setattr(
        "hydrolib.datasets.juniata.build", lambda files: pytest.fail("parsed again")
    )
    assert open_data("juniata").identical(first)


def test_delaware_has_its_known_figures_and_loses_one_gauge_to_screening(open_data):
    river = open_data("delaware")
    flow = river["discharge"]
    assert (flow.shape, flow.count(), river["above_reservoir"].sum()) == ((5479, 23), 124_608, 11)
    assert (flow.mean(), flow.sel(node="01463500").mean()) == pytest.approx(
        (41.188, 372.451), abs=5e-4
    )
    assert set(river["node"].values) - set(screened(river)["node"].values) == {"01433500"}


def test_persistence_on_the_delaware_looks_good_only_when_pooled(open_data):
    flow = open_data("delaware")["discharge"]
    obs, sim = flow[-1096:], flow.copy(data=flow.to_pandas().ffill().shift(3))
    assert metrics.kge(obs=obs, sim=sim, dim=("time", "node")) == pytest.approx(0.80, abs=0.005)
    assert metrics.kge(obs=obs, sim=sim).median() == pytest.approx(0.44, abs=0.005)


def test_rhine_has_its_known_figures(open_data):
    river = open_data("rhine")
    assert str(river.indexes["time"][0]) == "2015-12-31 23:15:00"
    for name, values, mean in (("water_level", 1_173_063, 2.853), ("discharge", 742_867, 1065.574)):
        assert (river[name].shape, river[name].count()) == ((98_304, 12), values)
        assert river[name].mean() == pytest.approx(mean, abs=5e-4)


def test_an_edited_station_table_is_not_served_from_the_cache(open_data, tmp_path, monkeypatch):
    loader, built = importlib.import_module("hydrolib.datasets.niger"), []
    monkeypatch.setattr(loader, "build", lambda files: built.append(1) or xr.Dataset())
    monkeypatch.setattr(datasets, "TABLES", tmp_path)
    for table in ("first", "first", "edited"):
        (tmp_path / "niger_stations.csv").write_text(table)
        open_data("niger")
    assert len(built) == 2


def test_the_early_delaware_ends_before_the_other_starts(open_data):
    early, later = open_data("delaware_early"), open_data("delaware")
    assert [str(day)[:10] for day in early["time"].values[[0, -1]]] == ["1980-01-01", "2009-12-31"]
    assert early["time"][-1] < later["time"][0]
    dropped = set(later["node"].values) - set(early["node"].values)
    assert dropped == {"01414000", "0142400103", "01427207", "01433500"}
    assert early.sizes["edge"] == early.sizes["node"] - 1
