"""The open records that the book uses: `load(name)` returns one in the data model."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from hydrolib.datasets.registry import SOURCES, fetch, remote_files
from hydrolib.files import kept_dataset
from hydrolib.fingerprint import digest, source_digest

if TYPE_CHECKING:
    import xarray as xr

__all__ = ["SOURCES", "fetch", "load"]

TABLES = Path(__file__).parent


def load(name: str) -> "xr.Dataset":
    """Build a data set from its checked source files, downloading those not yet at hand.

    Some sources take long to parse, so the result is kept until its files, its loader or a
    station table changes.
    """
    files, loader = fetch(name), f"hydrolib.datasets.{name}"
    river = name.partition("_")[0]
    tables = [table.read_text("utf-8") for table in sorted(TABLES.glob(f"{river}_*.csv"))]
    key = digest(remote_files(name), source_digest(loader), tables)
    dataset = kept_dataset(f"{name}-{key}", lambda: importlib.import_module(loader).build(files))
    source = SOURCES[name]
    return dataset.assign_attrs(name=name, title=source.title, credit=source.credit)
