"""`hydrolib reproduce`: train, execute, render, and perhaps publish."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from hydrolib import studies
from hydrolib.errors import HydrolibError
from hydrolib.files import IN_CHECKOUT, SOURCES
from hydrolib.report import notebooks, site
from hydrolib.report.claims import why_no_verdicts
from hydrolib.training.store import open_store


def reproduce(
    chapters: Sequence[str] | None = None,
    profile: str | None = None,
    data: str | None = None,
    out: Path = Path("_build"),
    *,
    device: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    recorded: bool = False,
    publish: bool = False,
    log: Callable[[str], None] = lambda message: None,
) -> Path:
    """Re-execute chapters into `out` and return the site's front page.

    Chapters that are not named appear as published. The defaults are `quick` and `simulated` or,
    with `recorded`, whatever was published.
    """
    plans = []
    for study in studies.chosen(chapters):
        default_profile, default_data = study.published() if recorded else ("quick", "simulated")
        plans.append((study, profile or default_profile, data or default_data))
        for notebook in notebooks.sources(study.name):
            notebooks.check_pair(notebook)
    if publish and not IN_CHECKOUT:
        raise HydrolibError("--publish needs a checkout of the project, not an installed wheel.")
    if publish and any(why_no_verdicts(profile, data) for _, profile, data in plans):
        raise HydrolibError("Quick or simulated runs give no verdicts, so they are not published.")

    source = site.stage(out)
    book = source / "book"
    with open_store(device, workers, scheduler) as store:
        files = [
            study.results(profile, data, recorded=recorded, store=store, log=log).files
            for study, profile, data in plans
        ]
    for (study, profile, data), parts in zip(plans, files, strict=True):
        summaries = book / "results" / study.name / "summaries"
        shutil.rmtree(summaries.parent, ignore_errors=True)
        summaries.mkdir(parents=True)
        for part, file in parts.items():
            shutil.copyfile(file, summaries / f"{part}.nc")
        (book / "chapters").mkdir(exist_ok=True)
        for notebook in notebooks.sources(study.name):
            log(f"{study.name}: executing {notebook.name}")
            target, tables = book / "chapters" / notebook.name, book / "results"
            notebooks.execute(
                notebook, target, tables, profile=profile, data=data, recorded=recorded
            )
    log("rendering the site")
    front_page = site.render(source)
    if publish:
        for study, _, _ in plans:
            _publish(book, study.name)
    return front_page


def _publish(book: Path, chapter: str) -> None:
    record, new = SOURCES / "book" / "results" / chapter, book / "results" / chapter
    shutil.copytree(new, record, dirs_exist_ok=True)
    for file in record.rglob("*.*"):
        if not (new / file.relative_to(record)).exists():
            file.unlink()
    chapters = SOURCES / "book" / "chapters"
    chapters.mkdir(exist_ok=True)
    for notebook in notebooks.sources(chapter):
        shutil.copy(book / "chapters" / notebook.name, chapters)
