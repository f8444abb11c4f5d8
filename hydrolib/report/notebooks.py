"""Executing a chapter's notebooks with papermill, into copies that are fit to publish."""

import re
from pathlib import Path

import jupytext
import nbformat
import papermill
from traitlets.config import Config

from hydrolib.errors import HydrolibError
from hydrolib.files import SOURCES


def sources(chapter: str) -> list[Path]:
    """A chapter's notebooks, the main page first."""
    return sorted((SOURCES / "notebooks").glob(f"{chapter}*.ipynb"))


def cells(path: Path) -> list[tuple[str, str]]:
    """The kind and text of each cell that its author wrote."""
    return [
        (cell.cell_type, cell.source)
        for cell in jupytext.read(path).cells
        if "injected-parameters" not in cell.metadata.get("tags", [])
    ]


def check_pair(notebook: Path) -> None:
    """Refuse a notebook whose `.py` twin says something else, rather than ignore an edit."""
    if cells(notebook) != cells(notebook.with_suffix(".py")):
        raise HydrolibError(
            f"{notebook.name} and its .py differ: `jupytext --sync {notebook}` keeps the newer."
        )


def execute(source: Path, target: Path, results: Path, **parameters: object) -> None:
    """Run `source` into `target`, saving its tables under `results`. A failing cell is an error."""
    parameters["folder"] = str(results.resolve())
    try:
        notebook = papermill.execute_notebook(
            source,
            target,
            parameters,
            progress_bar=False,
            request_save_on_cell_execute=False,
            config=Config({"KernelManager": {"transport_encryption": "auto"}}),
        )
    except papermill.PapermillExecutionError as error:
        raise HydrolibError(
            f"{source.name} failed in cell {error.exec_count} with {error.ename}: {error.evalue}. "
            f"The traceback is in {target}."
        ) from None
    # Timings and paths belong to this machine, and the pairing to the source.
    notebook.metadata = {key: notebook.metadata[key] for key in ("kernelspec", "language_info")}
    for number, cell in enumerate(notebook.cells):
        cell.id, cell.metadata = f"cell-{number}", _presentation(cell)
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.source = re.sub(r"(?m)^folder = .*\n?", "", cell.source)
    nbformat.write(notebook, target)


def _presentation(cell: nbformat.NotebookNode) -> dict[str, object]:
    """Fold code away, drop it where it only computes prose, and give pictures their alt text."""
    if cell.cell_type != "code":
        return {}
    tags = list(cell.metadata.get("tags", []))
    shown = [output.get("data", {}) for output in cell.outputs]
    if {"parameters", "injected-parameters"} & set(tags):
        return {"tags": [*tags, "remove-cell"]}
    if shown and all("text/markdown" in data for data in shown):
        return {"tags": [*tags, "remove-input"]}
    options: dict[str, object] = {"code_prompt_show": "Show code", "code_prompt_hide": "Hide code"}
    for data in shown:
        if {"image/png", "image/gif"} & set(data):
            options["image"] = {"alt": data["text/plain"], "width": "100%"}
    return {"tags": [*tags, "hide-input"], "mystnb": options}
