"""Where each source's files come from, and fetching them against their checksums."""

import csv
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hydrolib.errors import HydrolibError
from hydrolib.files import home

TABLES = Path(__file__).parent


@dataclass(frozen=True)
class Source:
    """A published record, who made it, and its terms as far as they are known.

    Its files are those in the folder of its name, and in any `other_folders`.
    """

    title: str
    credit: str
    terms: str
    other_folders: tuple[str, ...] = ()


SOURCES = {
    "yellow": Source(
        "Yellow River main stem, daily gauge readings",
        "Yellow River Conservancy Commission",
        "collected in an MIT-licensed repository; no licence from the Commission was found",
    ),
    "danube": Source(
        "Upper Danube network, daily gauge records",
        "Bavarian Environment Agency (LfU); compiled by Asadi, Davison and Engelke (2015)",
        "CC BY 4.0 as quoted by others; from the GPL-3 R package graphicalExtremes",
    ),
    "niger": Source(
        "Niger in Mali, daily reanalysis",
        "Google Runoff Reanalysis & Reforecast",
        "CC BY 4.0 as quoted by others",
    ),
    "christina": Source(
        "Christina basin, daily water temperature and weather",
        "U.S. Geological Survey",
        "observations and geometry CC0; the model output's repository has no licence file",
        other_folders=("nhm",),
    ),
    "juniata": Source(
        "Juniata network, daily gauge records and weather",
        "MOPEX (NOAA and U.S. Geological Survey)",
        "U.S. government work",
    ),
    "delaware": Source(
        "Delaware above Trenton, daily gauge records", "U.S. Geological Survey", "public domain"
    ),
    "delaware_early": Source(
        "Delaware above Trenton, daily gauge records of 1980-2009, from the files of delaware",
        "U.S. Geological Survey",
        "public domain",
        other_folders=("delaware",),
    ),
    "rhine": Source(
        "Rhine, Neckar and Main, 15-minute gauge records",
        "German Federal Waterways and Shipping Administration (WSV); Swiss FOEN for Basel",
        "the hosting repository says it is free to use, and has no licence file",
    ),
    "chesapeake": Source(
        "Chesapeake Bay mesh, without series",
        "the Chesapeake Bay example of schism-toolbox; tidal constants by NOAA CO-OPS",
        "the mesh is from an Apache-2.0 repository; the constants are public domain",
    ),
}


class RemoteFile(NamedTuple):
    """A row of `files.csv`; `path` is relative to a mirror or to the download folder."""

    path: str
    size: int
    sha256: str
    url: str


def remote_files(name: str) -> list[RemoteFile]:
    """The files of a source."""
    if name not in SOURCES:
        raise HydrolibError(f"There is no data set {name!r}; choose from {', '.join(SOURCES)}.")
    rows = csv.reader((TABLES / "files.csv").read_text("utf-8").splitlines())
    return [
        RemoteFile(path, int(size), sha256, url)
        for path, size, sha256, url in rows
        if path.partition("/")[0] in (name, *SOURCES[name].other_folders)
    ]


def download_folder() -> Path:
    """Where fetched files are kept."""
    return home() / "downloads"


def fetch(name: str, folder: str = "") -> list[Path]:
    """Return a source's files, from the download folder, `HYDROLIB_MIRROR` or the internet.

    With `folder`, only those in it.
    """
    from tqdm import tqdm

    files = [file for file in remote_files(name) if file.path.startswith(folder)]
    total = sum(file.size for file in files)
    paths = []
    with tqdm(total=total, desc=name, unit="B", unit_scale=True, disable=None, leave=False) as bar:
        for file in files:
            paths.append(_fetch_file(file))
            bar.update(file.size)
    return paths


def _fetch_file(file: RemoteFile) -> Path:
    import pooch

    mirror = os.environ.get("HYDROLIB_MIRROR")
    origin = str(Path(mirror).expanduser() / file.path) if mirror else file.url
    target = download_folder() / file.path

    def copy(source: str, destination: str, _pooch: object) -> None:
        shutil.copyfile(source, destination)

    pooch.get_logger().setLevel("WARNING")
    downloader = copy if mirror else pooch.HTTPDownloader(progressbar=sys.stderr.isatty())
    try:
        # pooch checks a scratch copy and only then moves it into place.
        return Path(
            pooch.retrieve(origin, file.sha256, target.name, target.parent, None, downloader)
        )
    except OSError as error:
        raise HydrolibError(
            f"Could not get {file.path} from {origin} ({error.strerror or type(error).__name__}). "
            f"Try again, or save {file.url} as {target}."
        ) from None
    except ValueError:
        raise HydrolibError(
            f"{origin} is corrupt: its SHA-256 is not {file.sha256}. Nothing was kept."
        ) from None
