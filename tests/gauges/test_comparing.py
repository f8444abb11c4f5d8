import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from hydrolib import metrics
from hydrolib.errors import HydrolibError
from hydrolib.gauges import SAMPLE, choosing, compare, contesting
from hydrolib.report.gauges import document


def test_the_sample_gives_a_whole_report_and_scores_that_follow_from_its_forecasts(tmp_path):
    said = []
    report = compare(SAMPLE / "flows.csv", SAMPLE / "links.csv", out=tmp_path, log=said.append)
    page = report.read_text("utf-8")
    assert "Gauge 01414000 was set aside" in page and "Do the given links help" in page
    assert page.count('src="data:image/png') == 3 and not re.search("https?:|<script|<link", page)
    assert "Training Freshet (1 of 8)" in said

    scores = pd.read_csv(tmp_path / "scores.csv", dtype={"node": str}, index_col=[0, 1, 2])
    forecasts = xr.load_dataset(tmp_path / "forecasts.nc")
    ridge = forecasts["forecast"].sel(model="var-ridge")
    nse = metrics.nse(obs=forecasts["observed"], sim=ridge).sel(node="01463500", lead=2)
    assert scores["nse"]["var-ridge", "01463500", 2] == pytest.approx(nse.item(), abs=1e-4)
    issued = forecasts.sel(time="1980-12-24", node="01463500", lead=7)
    last_day = pd.read_csv(SAMPLE / "flows.csv").iloc[-1, -1]
    assert issued["observed"].item() == pytest.approx(last_day * 0.3048**3)

    ranking = pd.read_csv(tmp_path / "ranking.csv", index_col="model")
    assert ranking["pooled_mae"].is_monotonic_increasing and len(ranking) == 8
    error = abs(ridge - forecasts["observed"]).mean().item()
    assert ranking["pooled_mae"]["var-ridge"] == pytest.approx(error, rel=1e-4)
    assert f"--model {ranking.index[0]}" in page or ranking.index[0] == "persistence"


def test_several_processes_give_the_result_of_one(flows, written, tmp_path, monkeypatch):
    monkeypatch.setattr(contesting.joblib, "cpu_count", lambda **_: 2)
    path, scores = written(flows), []
    for most in (1, 2):
        monkeypatch.setattr(contesting, "MOST_PROCESSES", most)
        report = compare(path, out=tmp_path / str(most), models="freshet,pi-dlgnr,boosted-trees")
        scores.append(pd.read_csv(report.with_name("scores.csv")))
    pd.testing.assert_frame_equal(*scores, rtol=1e-4)


def test_awkward_gauges_and_names(flows, written, tmp_path):
    flows["01413500"] = (flows["01413500"] - 150).clip(lower=0)  # dry for half the time
    flows["01417000"] -= 100  # tidal
    flows.iloc[500:, 0] = 0
    flows.iloc[100:160, 2] = flows.iloc[600:640, 3] = np.nan
    flows = flows.rename(columns={"01434000": "=1+1", "01438500": "<b>$\\x$ 花园口"})
    report = compare(written(flows), out=tmp_path / "new" / "folder", models="all")
    page, scores = report.read_text("utf-8"), pd.read_csv(report.with_name("scores.csv"))
    assert "&lt;b&gt;$\\x$ 花园口" in page and "<b>" not in page
    assert "inferred from the training period" in page
    assert not re.search(r"\d,\d{3},\d{3}", page)  # no skill is a ratio to rounding error
    assert {"'=1+1", "01413500"} <= set(scores["node"])
    assert np.isfinite(scores["mae"]).all() and scores["model"].nunique() == 11
    assert scores["nse"].isna().equals(scores["node"] == "01413500")


def test_one_gauge_of_hourly_stage(flows, written, tmp_path):
    stage = np.log(flows[["01463500"]]).set_axis(pd.date_range("2020", periods=731, freq="h"))
    report = compare(written(stage), out=tmp_path, models=["Freshet", "pi-dlgnr"], units="m")
    assert "there are no links" in report.read_text("utf-8")
    assert pd.read_csv(tmp_path / "scores.csv")["lead"].max() == 30


def test_a_model_that_cannot_scale_is_skipped_with_its_reason(
    flows, written, tmp_path, monkeypatch
):
    monkeypatch.setattr(choosing, "MOST_RIDGE_INPUTS", 100)
    page = compare(written(flows), out=tmp_path, models="var-ridge").read_text("utf-8")
    assert "VAR-Ridge was skipped: its regression would have 150 inputs" in page
    assert "Use the last value" in page


def test_nothing_is_replaced_or_left_half_written(flows, written, tmp_path, monkeypatch):
    path, out = written(flows), tmp_path / "out"
    with pytest.raises(HydrolibError, match="is not a folder"):
        compare(path, out=path / "out")
    monkeypatch.setattr(document, "html", lambda found: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        compare(path, out=out, models="persistence")
    assert not list(out.iterdir())
    (out / "scores.csv").write_text("mine")
    with pytest.raises(HydrolibError, match=r"scores\.csv exists already"):
        compare(path, out=out)
    assert [file.read_text() for file in out.iterdir()] == ["mine"]


def test_an_unknown_model_is_refused_before_anything_is_read(tmp_path):
    with pytest.raises(HydrolibError, match="no model 'gru'; choose from freshet, pi-dlgnr"):
        compare(tmp_path / "absent.csv", out=tmp_path, models="freshet, gru")
