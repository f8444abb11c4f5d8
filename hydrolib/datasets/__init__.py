"""The open records that the book uses: `load(name)` returns one in the data model."""

import importlib
from typing import TYPE_CHECKING

from hydrolib.datasets.registry import SOURCES, fetch

if TYPE_CHECKING:
    import xarray as xr

__all__ = ["SOURCES", "fetch", "load"]


def load(name: str) -> "xr.Dataset":
    """Build a data set from its checked source files, downloading those not yet at hand."""
    files = fetch(name)
    dataset = importlib.import_module(f"hydrolib.datasets.{name}").build(files)
    source = SOURCES[name]
    return dataset.assign_attrs(name=name, title=source.title, credit=source.credit)
