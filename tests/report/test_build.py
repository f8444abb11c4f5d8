"""The whole pipeline, on a book of one tiny chapter."""

import jupytext
import nbformat
import pytest
import xarray as xr

from hydrolib import studies
from hydrolib.errors import HydrolibError
from hydrolib.report import build, notebooks, site
from hydrolib.studies import study as study_module
from hydrolib.studies.pi_dlgnr.settings import PROFILES
from hydrolib.studies.study import Study

NOTEBOOK = """# %% [markdown]
# # Tiny

# %% tags=["parameters"]
profile = None
data = None
recorded = None
folder = None

# %%
{}
"""


def part(setup):
    return {"numbers": xr.Dataset({"answer": 42})}


@pytest.fixture
def book(tmp_path, monkeypatch):
    root = tmp_path / "checkout"
    for folder in ("book", "notebooks"):
        (root / folder).mkdir(parents=True)
    (root / "_config.yml").write_text(
        "only_build_toc_files: true\nexecute: {execute_notebooks: 'off'}"
    )
    (root / "_toc.yml").write_text("format: jb-book\nroot: book/chapters/tiny")
    for module in (build, notebooks, site, study_module):
        monkeypatch.setattr(module, "SOURCES", root)
    tiny = Study("tiny", PROFILES, lambda *args: {}, lambda *args: None, {"part": part})
    monkeypatch.setattr(studies, "chosen", lambda chapters: [tiny])
    write(root, "print('made at', profile, 'recorded', recorded)")
    return root


def write(book, code):
    notebook = jupytext.reads(NOTEBOOK.format(code), "py:percent")
    notebook.metadata["kernelspec"] = {
        "name": "python3",
        "display_name": "Python 3",
        "language": "python",
    }
    jupytext.write(notebook, book / "notebooks" / "tiny.py")
    nbformat.write(notebook, book / "notebooks" / "tiny.ipynb")


def test_publishing_then_rebuilding_from_the_record_then_breaking_a_cell(book, tmp_path):
    out, chapter = tmp_path / "out", book / "book" / "chapters" / "tiny.ipynb"
    page = out / "html" / "book" / "chapters" / "tiny.html"
    build.reproduce(None, "cpu", "open", out, publish=True)
    record = chapter.read_text()
    assert "made at cpu recorded False" in record
    assert str(tmp_path) not in record

    build.reproduce(out=out, recorded=True)
    assert "made at cpu recorded True" in page.read_text()

    write(book, "1 / 0")
    with pytest.raises(HydrolibError, match=r"tiny\.ipynb failed in cell 3 with ZeroDivisionError"):
        build.reproduce(out=out, recorded=True, publish=True)
    assert chapter.read_text() == record
    assert "made at cpu" in page.read_text()


def test_a_sphinx_warning_fails_the_build(book, tmp_path):
    write(book, "1\n\n# %% [markdown]\n# [a broken link](nowhere.md)")
    with pytest.raises(HydrolibError, match="nowhere"):
        build.reproduce(out=tmp_path / "out")


def test_a_pair_out_of_step_is_refused(book, tmp_path):
    (book / "notebooks" / "tiny.py").write_text(NOTEBOOK.format("print('edited')"))
    with pytest.raises(HydrolibError, match="jupytext --sync"):
        build.reproduce(out=tmp_path / "out")


def test_a_quick_run_is_not_published(book, tmp_path):
    with pytest.raises(HydrolibError, match="not published"):
        build.reproduce(out=tmp_path / "out", publish=True)


@pytest.mark.parametrize("folder", ["html", "source"])
def test_a_users_own_folder_is_never_replaced(book, tmp_path, folder):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "thesis.txt").write_text("years of work")
    with pytest.raises(HydrolibError, match="not from an earlier build"):
        build.reproduce(out=tmp_path)
    assert (tmp_path / folder / "thesis.txt").exists()
