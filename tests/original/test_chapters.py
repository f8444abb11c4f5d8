"""Each chapter runs through to its verdicts on what the local servers return."""

import nbformat
import pandas as pd
import pytest
from services import archives
from services.glofas import OpenMeteo
from services.usgs import WaterData

from hydrolib import studies
from hydrolib.report import notebooks

#: For each chapter, a claim that only the original data can test, and the data sets behind it.
EXPECTED = {
    "pi_dlgnr": ("headline-nse", "`glofas_yangtze`, `glofas_pearl` and `glofas_yellow`"),
    "dynastg_former": ("headline", "8 of our 60 candidates"),
    "pgrgrn": ("cells", "The segments are the paper's"),
    "prsobg": ("mesh-full", "The graph is not the paper's"),
    "head_to_head": ("mean-gain", "open stand-in data (`delaware_early` and `juniata_early`)"),
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("original")


@pytest.mark.parametrize("chapter", EXPECTED)
def test_a_chapter_runs_on_original_data(serve, open_data, monkeypatch, home, tmp_path, chapter):
    monkeypatch.setenv("HYDROLIB_HOME", str(home))
    serve.glofas(OpenMeteo())
    serve.usgs(WaterData())
    serve.zenodo(archives.lamah(archives.hourly_flows()))
    if chapter == "pgrgrn":
        serve.sciencebase(archives.ScienceBase(archives.release()))
    if chapter == "prsobg":
        bay, folder = archives.bay(30), home / "downloads" / "coast"
        levels = bay["water_level"].values.copy()
        levels[::25, -1] = -10
        archives.write_mesh(folder / "hgrid.gr3", bay, degrees=False)
        archives.write_levels(folder / "out2d_1.nc", levels, base_date="2020 1 1 0 0")
    studies.load(chapter).results("quick", "original")  # so the notebooks need no server

    for notebook in reversed(notebooks.sources(chapter)):
        executed = tmp_path / notebook.name
        notebooks.execute(notebook, executed, tmp_path, profile="quick", data="original")
    outputs = [one for cell in nbformat.read(executed, 4).cells for one in cell.get("outputs", [])]
    assert {output.output_type for output in outputs} == {"display_data"}
    claim, words = EXPECTED[chapter]
    assert words in outputs[0].data["text/html"].replace("<code>", "`").replace("</code>", "`")
    claims = pd.read_csv(tmp_path / chapter / "claims.csv")
    tested = claims[claims["id"].str.startswith(f"{claim}.")]
    assert set(tested["data"]) == {"original"}
    assert tested["low"].notna().all()
    assert set(claims["reason"]) == {"quick profile"}
