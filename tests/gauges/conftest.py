import pandas as pd
import pytest

from hydrolib.gauges import SAMPLE, choosing
from hydrolib.studies.head_to_head.settings import PROFILES


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    monkeypatch.setattr(choosing, "EFFORT", PROFILES["quick"].effort)


@pytest.fixture
def flows():
    """Five gauges of the sample, without their unit."""
    table = pd.read_csv(SAMPLE / "flows.csv", index_col="date", parse_dates=True)
    table = table.rename(columns=lambda name: name.split()[0])
    return table[["01413500", "01417000", "01434000", "01438500", "01463500"]].astype(float)


@pytest.fixture
def written(tmp_path):
    def write(table, name="flows.csv"):
        table.to_csv(tmp_path / name)
        return tmp_path / name

    return write
