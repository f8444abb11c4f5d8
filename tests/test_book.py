"""The notebooks, the published record and the docs agree with each other and with the code."""

import json
import re
import subprocess
import sys

import nbformat
import pandas as pd
import pytest

from hydrolib import studies
from hydrolib.files import SOURCES
from hydrolib.report import front, notebooks
from hydrolib.report.claims import VERDICTS
from hydrolib.report.dynastg_former import claims as dynastg_claims
from hydrolib.report.dynastg_former.gauges import Gauges
from hydrolib.report.dynastg_former.scores import Scores
from hydrolib.report.head_to_head import claims as head_to_head_claims
from hydrolib.report.page import Page
from hydrolib.report.pgrgrn import claims as pgrgrn_claims
from hydrolib.report.pgrgrn.errors import both
from hydrolib.report.pi_dlgnr import claims as pi_dlgnr_claims
from hydrolib.report.prsobg import claims as prsobg_claims
from hydrolib.training.store import RunStore

NAMES = sorted({path.stem for path in (SOURCES / "notebooks").glob("*.*py*") if path.is_file()})
RESULTS = SOURCES / "book" / "results"
GUIDE = SOURCES / "book" / "guide"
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
        if pictures := [o for o in cell.get("outputs", []) if any("image/" in k for k in o.data)]:
            assert [cell.metadata.mystnb.image.alt] == [o.data["text/plain"] for o in pictures]


@pytest.mark.parametrize(
    ("chapter", "figures", "table_rows"),
    [
        ("pi_dlgnr", 15, [9, 14, 33, 15, 24]),
        ("dynastg_former", 13, [4, 7, 27, 7, 8, 27, 3]),
        ("pgrgrn", 7, [9, 9, 20, 20, 8, 8]),
        ("prsobg", 3, [16, 17, 4, 5, 5, 12]),
    ],
)
def test_every_table_and_figure_of_the_paper_is_published(chapter, figures, table_rows):
    page, folder = published(chapter).read_text("utf-8"), RESULTS / chapter
    anchors = re.findall(rf"{chapter.replace('_', '-')}-figure-(\d+)", page)
    assert list(map(int, anchors)) == list(range(1, figures + 1))
    tables = [pd.read_csv(folder / f"table_{n + 1}.csv") for n in range(len(table_rows))]
    assert list(map(len, tables)) == table_rows
    assert not any(pd.read_csv(file).duplicated().any() for file in folder.glob("table_*.csv"))
    claims = pd.read_csv(folder / "claims.csv")
    assert claims["id"].is_unique
    assert set(claims["verdict"]) <= set(VERDICTS)
    record = json.loads((folder / "provenance.json").read_text())
    assert (record["profile"], record["data"]) == studies.load(chapter).published()


def judge(page):
    if page.results.chapter == "head_to_head":
        return head_to_head_claims.judge(page)
    if page.results.chapter == "pi_dlgnr":
        return pi_dlgnr_claims.judge(page)
    if page.results.chapter == "pgrgrn":
        return pgrgrn_claims.judge(page, both(page.results))
    if page.results.chapter == "prsobg":
        return prsobg_claims.judge(page)
    main, second = (Scores(page, basin) for basin in page.results.basins)
    return dynastg_claims.judge(page, main, second, Gauges(main))


@pytest.mark.parametrize("chapter", [name for name in studies.CHAPTERS if name != "your_gauges"])
def test_the_published_claims_follow_from_the_published_summaries(open_data, monkeypatch, chapter):
    monkeypatch.setattr(RunStore, "fits", lambda *args: pytest.fail("it trained"))
    study = studies.load(chapter)
    again = judge(Page(study.results(*study.published(), recorded=True)))
    columns = ["id", "reported", "ours", "low", "high", "verdict"]
    claims = pd.read_csv(RESULTS / chapter / "claims.csv")
    pd.testing.assert_frame_equal(again[columns], claims[columns], rtol=1e-4)


def test_the_guides_examples_run(capsys):
    guide = "".join(
        path.read_text("utf-8") for path in map(GUIDE.joinpath, ("library.md", "meshes.md"))
    )
    for example in re.findall(r"```python\n(.*?)```", guide, re.DOTALL):
        exec(example, {})
    printed = capsys.readouterr().out
    assert printed.count("PIDLGNR [0.9") == 3
    assert "'01013500' '01014000'" in printed
    assert "Temperature RMSE: " in printed
    assert "Water level RMSE: " in printed


def test_simulations_beside_real_records_are_labelled_so():
    claims = pd.read_csv(RESULTS / "prsobg" / "claims.csv")
    simulated = claims["dataset"].str.startswith("sim-")
    assert claims["data"].eq("simulated").equals(simulated)
    judged = claims[simulated & (claims["verdict"] != "not tested")]
    assert set(judged["source"]) == {"Table IV"}  # the paper's own synthetic experiment
    kinds = [pd.read_csv(RESULTS / "prsobg" / f"table_{n}.csv")["data"][0] for n in (1, 2, 3, 4)]
    assert kinds == ["open", "simulated", "simulated", "simulated"]


def test_the_published_tables_hold_numbers_and_not_python_objects():
    texts = [file.read_text("utf-8") for file in RESULTS.glob("*/*.csv")]
    assert texts and not any(re.search(r"(Interval|Spread|float\d\d)\(", text) for text in texts)


def test_the_gain_file_agrees_with_the_claims():
    gain = pd.read_csv(RESULTS / "head_to_head" / "gain.csv", index_col="dataset")
    assert list(gain.columns) == ["mae_gain", "coverage"]
    claims = pd.read_csv(RESULTS / "head_to_head" / "claims.csv")
    for column, claim in (("mae_gain", "least-gain"), ("coverage", "coverage")):
        ours = claims[claims["id"].str.startswith(claim)].set_index("case")["ours"]
        assert {"yellow", "danube", "niger", "delaware", "juniata_early"} <= set(ours.index)
        assert (100 * gain[column][ours.index]).tolist() == pytest.approx(ours.tolist(), abs=0.01)


@pytest.mark.parametrize("chapter", front.MAIN_CLAIMS)
def test_a_front_page_card_counts_every_verdict(chapter):
    claims = pd.read_csv(RESULTS / chapter / "claims.csv")
    card = front.card(claims, front.MAIN_CLAIMS[chapter])
    assert card.count("<li>") == 3
    assert sum(map(int, re.findall(r"flex: (\d+)", card))) == len(claims)
    assert f">{(claims['verdict'] == 'inconclusive').sum()} inconclusive<" in card


def test_the_example_of_adding_a_model_and_a_data_set_runs(tmp_path):
    model, script, dataset = re.findall(
        r"```python\n(.*?)```", (GUIDE / "extending.md").read_text("utf-8"), re.DOTALL
    )
    (tmp_path / "recession.py").write_text(model)
    (tmp_path / "try_it.py").write_text(script + dataset)
    printed = subprocess.check_output([sys.executable, "try_it.py"], cwd=tmp_path, text=True)
    ranking = pd.read_csv(tmp_path / "comparison" / "ranking.csv", index_col="model")
    assert set(ranking.index) == {"recession", "persistence"}
    assert ranking["skill"]["recession"] != 0
    errors = dict(line.split() for line in printed.splitlines()[-2:])
    assert float(errors["Climatology"]) < float(errors["Persistence"])
