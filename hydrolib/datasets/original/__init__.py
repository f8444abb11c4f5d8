"""The papers' own data, from the services that hold it. `datasets.load` knows these names too."""

import importlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class Original:
    """`module` has `build(name, **options)`. `size` is that of the paper's whole span."""

    module: str
    title: str
    credit: str
    terms: str
    size: str


_GLOFAS = (
    "Copernicus Emergency Management Service, GloFAS 4.0",
    "the CEMS-FLOODS licence through EWDS; CC BY 4.0, for non-commercial use, through Open-Meteo",
)
ORIGINALS = {
    "glofas_yangtze": Original("glofas", "Yangtze, daily GloFAS reanalysis", *_GLOFAS, "?"),
    "glofas_pearl": Original("glofas", "Pearl River, daily GloFAS reanalysis", *_GLOFAS, "?"),
    "glofas_yellow": Original("glofas", "Yellow River, daily GloFAS reanalysis", *_GLOFAS, "?"),
    "usgs_delaware": Original(
        "usgs",
        "Delaware above Trenton, 15-minute gauge records",
        "U.S. Geological Survey",
        "public domain",
        "?",
    ),
    "sciencebase_christina": Original(
        "sciencebase",
        "Christina basin, daily observations, weather and PRMS-SNTemp output",
        "U.S. Geological Survey (Oliver et al., doi:10.5066/P9GD8I7A)",
        "U.S. government work",
        "?",
    ),
    "lamah": Original(
        "lamah",
        "Danube above gauge 399, hourly gauge records",
        "LamaH-CE 1.0 (Klingler et al. 2021)",
        "CC BY-SA 4.0",
        "14.8 GB",
    ),
    "coast": Original(
        "coast",
        "Your own SCHISM or ADCIRC mesh and water levels",
        "whoever ran the model",
        "those of your files",
        "no download",
    ),
}


def build(name: str, **options: Any) -> "xr.Dataset":
    """Fetch what the download folder lacks, and build the data set from it."""
    return importlib.import_module(f"{__name__}.{ORIGINALS[name].module}").build(name, **options)
