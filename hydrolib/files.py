"""Where things are kept, and how they are written without ever being half there."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

if TYPE_CHECKING:
    import xarray as xr

PACKAGE = Path(__file__).resolve().parent
IN_CHECKOUT = not (PACKAGE / "_book").is_dir()
#: Holds `notebooks/`, `book/` and the site's settings: the checkout, or the wheel's copy of it.
SOURCES = PACKAGE.parent if IN_CHECKOUT else PACKAGE / "_book"


def home() -> Path:
    """The folder for downloads and the run store."""
    chosen = os.environ.get("HYDROLIB_HOME") or platformdirs.user_cache_dir("hydrolib-book")
    return Path(chosen).expanduser().resolve()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path`, file or folder, only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        scratch = Path(folder) / path.name
        yield scratch
        scratch.replace(path)


def kept_dataset(key: str, build: Callable[[], "xr.Dataset"]) -> "xr.Dataset":
    """The data set that `build` makes, built only the first time that `key` is asked for."""
    import xarray as xr

    path = home() / "datasets" / f"{key}.nc"
    if not path.exists():
        with atomic(path) as scratch:
            build().to_netcdf(scratch, engine="h5netcdf")
    return xr.load_dataset(path, engine="h5netcdf").drop_encoding()
