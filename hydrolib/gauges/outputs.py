"""A folder of results that appears whole, and replaces nothing."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hydrolib.errors import HydrolibError


def check_free(out: Path, names: Sequence[str]) -> None:
    """Refuse a folder that cannot be written, or that already has one of these files."""
    nearest = next(path for path in (out, *out.resolve().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise HydrolibError(f"{nearest} is not a folder, which --out needs.")
    if not os.access(nearest, os.W_OK):
        raise HydrolibError(f"There is no permission to write in {nearest}.")
    for name in names:
        if os.path.lexists(out / name):
            raise HydrolibError(f"{out / name} exists already: move it or choose another --out.")


@contextmanager
def filling(out: Path, names: Sequence[str]) -> Iterator[Path]:
    """Yield a scratch folder. Once all its files are written, they move to `out`, in this order."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".partial-") as scratch:
        yield Path(scratch)
        check_free(out, names)
        for name in names:
            (Path(scratch) / name).rename(out / name)
