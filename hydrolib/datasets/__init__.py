"""The open records that the book uses: `load(name)` returns one in the data model."""

import importlib
from typing import TYPE_CHECKING

from hydrolib.datasets.registry import SOURCES, fetch, remote_files
from hydrolib.files import atomic, home
from hydrolib.fingerprint import digest, source_digest

if TYPE_CHECKING:
    import xarray as xr

__all__ = ["SOURCES", "fetch", "load"]


def load(name: str) -> "xr.Dataset":
    """Build a data set from its checked source files, downloading those not yet at hand.

    Some sources take long to parse, so the result is kept until its files or its loader change.
    """
    import xarray as xr

    files, loader = fetch(name), f"hydrolib.datasets.{name}"
    built = home() / "datasets" / f"{name}-{digest(remote_files(name), source_digest(loader))}.nc"
    if not built.exists():
        with atomic(built) as scratch:
            importlib.import_module(loader).build(files).to_netcdf(scratch, engine="h5netcdf")
    dataset = xr.load_dataset(built, engine="h5netcdf").drop_encoding()
    source = SOURCES[name]
    return dataset.assign_attrs(name=name, title=source.title, credit=source.credit)
