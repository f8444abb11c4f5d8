"""The notebooks, the published record and the docs agree with each other and with the code."""

import json
import re

import nbformat
import pandas as pd
import pytest

from hydrolib import studies
from hydrolib.files import SOURCES
from hydrolib.report import notebooks
from hydrolib.report.claims import VERDICTS
from hydrolib.report.page import Page
from hydrolib.report.pi_dlgnr.claims import judge

NAMES = sorted({path.stem for path in (SOURCES / "notebooks").glob("*.*py*") if path.is_file()})
RESULTS = SOURCES / "book" / "results" / "pi_dlgnr"
each_notebook = pytest.mark.parametrize("name", NAMES)


def source(name):
    return SOURCES / "notebooks" / f"{name}.ipynb"


def published(name):
    return SOURCES / "book" / "chapters" / f"{name}.ipynb"


@each_notebook
def test_the_pair_is_in_step_and_has_no_outputs(name):
    notebooks.check_pair(source(name))
    assert not any(cell.get("outputs") for cell in nbformat.read(source(name), 4).cells)


@each_notebook
def test_the_published_chapter_is_its_source_executed(name):
    message = "run `hydrolib reproduce --recorded --publish`"
    assert notebooks.cells(published(name)) == notebooks.cells(source(name)), message
    code = [cell for cell in nbformat.read(published(name), 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    # Streams and errors would show warnings, with the paths of whoever published.
    assert {output.output_type for cell in code for output in cell.outputs} == {"display_data"}


@each_notebook
def test_every_picture_has_alt_text(name):
    for cell in nbformat.read(published(name), 4).cells:
        if pictures := [o for o in cell.get("outputs", []) if "image/png" in o.data]:
            assert [cell.metadata.mystnb.image.alt] == [o.data["text/plain"] for o in pictures]


def test_every_table_and_figure_of_the_paper_is_published():
    anchors = re.findall(r"pi-dlgnr-figure-(\d+)", published("pi_dlgnr").read_text("utf-8"))
    assert list(map(int, anchors)) == list(range(1, 16))
    assert [len(pd.read_csv(RESULTS / f"table_{n}.csv")) for n in range(1, 6)] == [
        9,
        14,
        33,
        15,
        24,
    ]
    claims = pd.read_csv(RESULTS / "claims.csv")
    assert claims["id"].is_unique
    assert set(claims["verdict"]) <= set(VERDICTS)
    record = json.loads((RESULTS / "provenance.json").read_text())
    assert (record["profile"], record["data"]) == studies.load("pi_dlgnr").published()


def test_the_published_claims_follow_from_the_published_summaries(open_data, monkeypatch):
    monkeypatch.setattr(
        "hydrolib.training.store.RunStore._train", lambda *args: pytest.fail("it trained")
    )
    study = studies.load("pi_dlgnr")
    again = judge(Page(study.results(*study.published(), recorded=True)))
    columns = ["id", "reported", "ours", "low", "high", "verdict"]
    claims = pd.read_csv(RESULTS / "claims.csv")
    pd.testing.assert_frame_equal(again[columns], claims[columns], rtol=1e-4)


def test_the_guides_examples_run(capsys):
    guide = (SOURCES / "book" / "guide" / "library.md").read_text("utf-8")
    for example in re.findall(r"```python\n(.*?)```", guide, re.DOTALL):
        exec(example, {})
    printed = capsys.readouterr().out
    assert printed.count("PIDLGNR [0.9") == 3
    assert "'01013500' '01014000'" in printed
