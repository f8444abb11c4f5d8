"""Your own gauges: `compare` the models on them, `fit` one, and `forecast` with it."""

from pathlib import Path
from typing import TYPE_CHECKING

from hydrolib import lazy

if TYPE_CHECKING:
    from hydrolib.gauges.comparing import compare
    from hydrolib.gauges.fitting import fit
    from hydrolib.gauges.forecasting import forecast

__all__ = ["SAMPLE", "compare", "fit", "forecast"]
__getattr__, __dir__ = lazy.attributes(
    __name__, {"compare": "comparing", "fit": "fitting", "forecast": "forecasting"}
)

#: A folder with `flows.csv` and `links.csv`: two years at twelve gauges of the Delaware.
SAMPLE = Path(__file__).parent / "sample"
