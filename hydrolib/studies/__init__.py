"""One study for each chapter: which runs it needs at each profile."""

import importlib
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hydrolib.errors import HydrolibError

if TYPE_CHECKING:
    from hydrolib.studies.study import Study

# Every notebook imports this first. The warning would put a local path on its page.
warnings.filterwarnings("ignore", "IProgress not found")

CHAPTERS = ("pi_dlgnr", "dynastg_former", "pgrgrn", "prsobg", "head_to_head", "your_gauges")


def load(chapter: str) -> "Study":
    """A chapter's study."""
    if chapter not in CHAPTERS:
        raise HydrolibError(f"There is no chapter {chapter!r}; choose from {', '.join(CHAPTERS)}.")
    return importlib.import_module(f"hydrolib.studies.{chapter}").STUDY


def chosen(chapters: Sequence[str] | None) -> list["Study"]:
    """The studies of the named chapters, or of all."""
    return [load(chapter) for chapter in dict.fromkeys(chapters or CHAPTERS)]
