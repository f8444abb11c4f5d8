import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hydrolib.data import read
from hydrolib.errors import HydrolibError
from hydrolib.gauges import SAMPLE, choosing, fit, forecast
from hydrolib.gauges.forecasting import as_csv
from hydrolib.gauges.preparing import prepare
from hydrolib.studies.head_to_head.contest import Contest
from hydrolib.studies.head_to_head.summary import calibrated
from hydrolib.training.store import RunStore

FLOWS, LINKS, BOUNDS = SAMPLE / "flows.csv", SAMPLE / "links.csv", ["lower", "forecast", "upper"]


@pytest.fixture
def model(flows, written, tmp_path):
    return fit(written(flows), out=tmp_path / "model", model="var-ridge")


@pytest.mark.parametrize(("slug", "name"), choosing.known().items())
def test_a_saved_model_forecasts_as_the_one_that_was_trained(tmp_path, written, slug, name):
    folder = fit(FLOWS, LINKS, out=tmp_path / "model", model=slug)
    problem, store = prepare(read(FLOWS, LINKS), test=False).problem, RunStore()
    (trained,) = store.fits([Contest(problem, choosing.EFFORT, store).chosen(name)])
    expected = calibrated(trained)(range(700, 701))[:, 0].T / 0.3048**3
    table = forecast(folder, written(pd.read_csv(FLOWS, index_col=0)[:701]))
    assert table["node"].unique().tolist() == expected["node"].values.tolist()
    np.testing.assert_allclose(table[BOUNDS], expected.values.reshape(-1, 3), rtol=2e-3, atol=0.01)
    assert (table[BOUNDS].diff(axis=1).iloc[:, 1:] >= 0).all(axis=None)


def test_persistence_repeats_the_last_row_in_each_gauges_own_unit(flows, written, tmp_path):
    mixed = flows.iloc[:, :2].set_axis(["01413500 (cfs)", "=A1 (l/s)"], axis=1)
    folder = fit(path := written(mixed), out=tmp_path / "model", model="persistence", horizon=2)
    table = forecast(folder, path).set_index(["node", "lead"])
    assert table["forecast"]["01413500", 2] == pytest.approx(mixed.iloc[-1, 0], rel=1e-4)
    assert table["forecast"]["=A1", 1] == pytest.approx(mixed.iloc[-1, 1], rel=1e-4)
    lines = as_csv(forecast(folder, path)).splitlines()
    assert lines[0] == "node,time,lead,forecast,lower,upper"
    starts = {line.rsplit(",", 3)[0] for line in lines}
    assert {"01413500,1981-01-02,2", "'=A1,1981-01-01,1"} <= starts


def test_gauges_are_matched_by_id_and_thirty_rows_are_enough(model, flows, written):
    expected, said = forecast(model, written(flows)), []
    later = flows.iloc[-30:, ::-1].rename(columns={"01434000": "1434000"}).assign(extra=1.0)
    later = later.reindex(pd.date_range(later.index[0], periods=35))  # dates yet to be filled in
    pd.testing.assert_frame_equal(forecast(model, written(later), log=said.append), expected)
    assert "The model does not know extra." in said


def test_a_silent_gauge_is_forecast_from_its_last_value_or_not_at_all(model, flows, written):
    flows.iloc[-2:, 0] = flows.iloc[-7:, 1] = flows.iloc[-25:-1, 2] = np.nan
    table = forecast(model, written(flows), log=(said := []).append).set_index(["node", "time"])
    assert set(table.index.unique("node")) == set(flows) - {"01417000", "01434000"}
    earlier = forecast(model, written(flows[:-2])).set_index(["node", "time"])
    pd.testing.assert_frame_equal(
        table.loc["01413500", BOUNDS], earlier.loc["01413500", BOUNDS][2:]
    )
    assert "Forecasting from 1980-12-31, the last row with a value." in said
    assert any(line.startswith("No forecast for 01417000") for line in said)


@pytest.mark.parametrize("name", ["persistence", "var-ridge", "freshet"])
def test_a_stuck_validation_period_leaves_the_intervals_open(flows, written, tmp_path, name):
    stuck = flows.copy()
    stuck.iloc[590:] = flows.iloc[590].to_numpy()
    table = forecast(fit(written(stuck), out=tmp_path / "model", model=name), written(flows))
    week = table[table["lead"] == 7]
    assert (week["upper"] > 1.1 * week["forecast"]).all()
    assert (week["lower"] < 0.9 * week["forecast"]).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.iloc[:, 1:], "record lacks: 01413500"),
        (lambda table: table[-29:], "needs the last 30 steps, not 29"),
        (lambda table: table[::7], "steps by 1 d, but the record by 7 d"),
        (lambda table: table.add_suffix(" (cfs)"), "fitted on discharge in unknown units"),
    ],
)
def test_a_record_that_does_not_fit_the_model_is_refused(model, flows, written, change, message):
    with pytest.raises(HydrolibError, match=message):
        forecast(model, written(change(flows)))


def test_the_options_of_fit_hold_for_later_files(flows, written, tmp_path):
    hourly = written(flows.resample("h").ffill()[:-1])
    folder = fit(
        hourly, out=tmp_path / "model", model="persistence", step="1d", units="cfs", missing=0
    )
    assert json.loads((folder / "model.json").read_text())["reading"]["missing"] == 0
    table = forecast(folder, hourly).set_index(["node", "lead"])
    assert table["forecast"]["01463500", 1] == pytest.approx(flows.iloc[-2, -1], rel=1e-4)


@pytest.mark.parametrize("name", ["model.json", "gauges.nc", "weights.safetensors"])
def test_a_damaged_folder_is_one_message(model, flows, written, name):
    (model / name).write_bytes((model / name).read_bytes()[:50])
    with pytest.raises(HydrolibError, match="is damaged"):
        forecast(model, written(flows))
    (model / name).unlink()
    with pytest.raises(HydrolibError, match=f"has no {name}"):
        forecast(model, written(flows))


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2}, "newer"), ({"name": "os.system", "class": "os.system"}, "no model")],
)
def test_a_folder_cannot_name_code_or_a_later_format(model, flows, written, change, message):
    file = model / "model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(HydrolibError, match=message):
        forecast(model, written(flows))


def test_a_saved_model_is_not_replaced(model, flows, written):
    with pytest.raises(HydrolibError, match="exists already"):
        fit(written(flows), out=model)


def test_a_model_saved_in_format_1_still_gives_its_forecast():
    folder = Path(__file__).with_name("format_1")
    expected = pd.read_csv(folder / "forecast.csv", dtype={"node": str}, parse_dates=["time"])
    table = forecast(folder, FLOWS)
    pd.testing.assert_frame_equal(table, expected, check_dtype=False, rtol=1e-3)
