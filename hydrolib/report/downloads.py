"""The files that a reader can take from the site."""

import shutil
from html import escape
from pathlib import Path

from hydrolib.studies import CHAPTERS


def write_list(book: Path) -> None:
    """Links to each chapter's notebooks and tables, for the page of downloads."""
    sections = []
    for chapter in CHAPTERS:
        notebooks = sorted((book / "chapters").glob(f"{chapter}*.ipynb"))
        places = [f"../_sources/book/chapters/{notebook.name}" for notebook in notebooks]
        places += [table.relative_to(book).as_posix() for table in _tables(book, chapter)]
        links = "".join(
            f'<li><a href="{escape(place)}" download>{escape(Path(place).name)}</a></li>'
            for place in places
        )
        sections.append(f'<h2><code>{chapter}</code></h2><ul class="downloads">{links}</ul>\n')
    (book / "results").mkdir(exist_ok=True)
    (book / "results" / "downloads.html").write_text("".join(sections), "utf-8")


def copy_tables(book: Path, site: Path) -> None:
    """Into the rendered `book` folder."""
    for table in _tables(book, "*"):
        target = site / table.relative_to(book)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(table, target)


def _tables(book: Path, chapter: str) -> list[Path]:
    files = (book / "results").glob(f"{chapter}/*")
    return sorted(file for file in files if file.suffix in (".csv", ".json"))
