"""The papers' own data, from the services that hold it. `datasets.load` knows these names too."""

import importlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hydrolib.datasets.registry import TABLES, download_folder
from hydrolib.errors import HydrolibError
from hydrolib.files import kept_dataset
from hydrolib.fingerprint import digest, source_digest

if TYPE_CHECKING:
    import xarray as xr

Years = tuple[int, int]


@dataclass(frozen=True)
class Original:
    """`module` has `fetch(order)` and `build(order)`. `size` is an estimate, for all `years`."""

    module: str
    title: str
    credit: str
    terms: str
    size: str
    years: Years | None = None


@dataclass(frozen=True)
class Order:
    """A source, and the years that are wanted of it, the last included."""

    name: str
    years: range

    @property
    def folder(self) -> Path:
        """Where its files go, whether downloaded or fetched by hand."""
        return download_folder() / self.name


def _glofas(river: str, gigabytes: float) -> Original:
    return Original(
        "glofas",
        f"{river}, daily GloFAS reanalysis",
        "Copernicus Emergency Management Service, GloFAS 4.0",
        "the CEMS-FLOODS licence through EWDS; CC BY 4.0, for non-commercial use, by Open-Meteo",
        f"up to {gigabytes:g} GB through EWDS, or 10 MB through Open-Meteo, and a map of areas",
        (1981, 2024),
    )


ORIGINALS = {
    "glofas_yangtze": _glofas("Yangtze", 5),
    "glofas_pearl": _glofas("Pearl River", 0.3),
    "glofas_yellow": _glofas("Yellow River", 3),
    "usgs_delaware": Original(
        "usgs",
        "Delaware above Trenton, 15-minute gauge records",
        "U.S. Geological Survey",
        "public domain",
        "about 50 million values in up to 1,900 requests, kept in under 1 GB",
        (2010, 2024),
    ),
    "sciencebase_christina": Original(
        "sciencebase",
        "Christina basin, daily observations, weather and PRMS-SNTemp output",
        "U.S. Geological Survey, doi:10.5066/P9GD8I7A",
        "U.S. government work",
        "three files, whose sizes the service states before each starts",
    ),
    "lamah": Original(
        "lamah",
        "Danube above gauge 399, hourly gauge records",
        "LamaH-CE 1.0, Klingler et al. 2021",
        "CC BY-SA 4.0",
        "14.8 GB",
        (2000, 2017),
    ),
    "coast": Original(
        "coast",
        "Your own SCHISM or ADCIRC mesh and water levels",
        "the reader's own model run",
        "those of your files",
        "no download",
    ),
}


def build(name: str, years: Years | None = None) -> "xr.Dataset":
    """Fetch what the source's folder lacks, and build the data set from it.

    Its `note` attribute says how it differs from the paper's.
    """
    source = ORIGINALS[name]
    earliest, latest = source.years or (0, 0)
    first, last = years or (earliest, latest)
    if not earliest <= first <= last <= latest:
        raise HydrolibError(f"The years of {name} must lie within {earliest} to {latest}.")
    module = importlib.import_module(f"{__name__}.{source.module}")
    order = Order(name, range(first, last + 1))
    order.folder.mkdir(parents=True, exist_ok=True)
    module.fetch(order)
    files = [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in order.folder.glob("[!.]*")]
    tables = [table.read_text("utf-8") for table in sorted(TABLES.glob("*_stations.csv"))]
    key = digest(first, last, sorted(files), source_digest(module.__name__), tables)
    return kept_dataset(f"{name}-{key}", lambda: module.build(order))
