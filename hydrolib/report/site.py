"""Rendering the site with Jupyter Book, from a copy of its sources."""

import shutil
import subprocess
import sys
from pathlib import Path

from hydrolib.errors import HydrolibError
from hydrolib.files import SOURCES
from hydrolib.report import downloads, front

MARK = ".built-by-hydrolib"


def stage(out: Path) -> Path:
    """Copy the book, with its published record, to `out/source`."""
    out = out.resolve()
    if out.is_relative_to(SOURCES / "book"):
        raise HydrolibError(f"{out} is inside the book's sources: choose another --out.")
    for folder in (out / "source", out / "html"):
        if folder.exists() and not (folder / MARK).exists():
            raise HydrolibError(
                f"{folder} is not from an earlier build: move it or choose another --out."
            )
    source = _emptied(out / "source")
    shutil.copytree(SOURCES / "book", source / "book")
    for name in ("_config.yml", "_toc.yml"):
        shutil.copyfile(SOURCES / name, source / name)
    return source


def render(source: Path) -> Path:
    """Build a staged book, with warnings as errors, and return its front page.

    The site of an earlier build stays until the new one is complete.
    """
    front.write_cards(source / "book" / "results")
    downloads.write_list(source / "book")
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    done = subprocess.run(
        [*command, "build", str(source), "-W", "-n", "--keep-going", "-q"],
        capture_output=True,
        text=True,
    )
    if done.returncode:
        problems = done.stderr.partition("Traceback (most recent call last)")[0].strip()
        raise HydrolibError(f"The site did not build:\n{problems or done.stderr}")
    html = _emptied(source.parent / "html")
    shutil.copytree(source / "_build" / "html", html, dirs_exist_ok=True)
    downloads.copy_tables(source / "book", html / "book")
    shutil.rmtree(source / "_build")
    return html / "index.html"


def _emptied(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    (folder / MARK).touch()
    return folder
