"""The records that the book uses: `load(name)` returns one in the data model."""

import importlib
from typing import TYPE_CHECKING

from hydrolib.datasets import original
from hydrolib.datasets.original import ORIGINALS
from hydrolib.datasets.registry import SOURCES, TABLES, fetch, remote_files
from hydrolib.errors import HydrolibError
from hydrolib.files import kept_dataset
from hydrolib.fingerprint import digest, source_digest

if TYPE_CHECKING:
    import xarray as xr

__all__ = ["ORIGINALS", "SOURCES", "fetch", "load"]


def load(name: str, years: original.Years | None = None) -> "xr.Dataset":
    """Build a data set from its checked source files, downloading those not yet at hand.

    Some sources take long to parse, so the result is kept until its files, its loader or a
    station table changes. Most of the `ORIGINALS` take `years=(first, last)`, to fetch less.
    """
    source = ORIGINALS.get(name) or SOURCES.get(name)
    if source is None:
        known = ", ".join([*SOURCES, *ORIGINALS])
        raise HydrolibError(f"There is no data set {name!r}; choose from {known}.")
    if years and not getattr(source, "years", None):
        raise HydrolibError(f"{name} comes whole: it takes no years.")
    dataset = original.build(name, years) if name in ORIGINALS else _open_record(name)
    return dataset.assign_attrs(name=name, title=source.title, credit=source.credit)


def _open_record(name: str) -> "xr.Dataset":
    loader, river = f"hydrolib.datasets.{name}", name.partition("_")[0]
    tables = [table.read_text("utf-8") for table in sorted(TABLES.glob(f"{river}_*.csv"))]
    key = digest(remote_files(name), source_digest(loader), tables)
    return kept_dataset(f"{name}-{key}", lambda: importlib.import_module(loader).build(fetch(name)))
