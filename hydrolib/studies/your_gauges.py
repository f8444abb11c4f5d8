"""The walk through `compare`, `fit` and `forecast`, on the sample that ships in the package.

The sample is real and needs no download, so the chapter uses it whatever data is asked for.
"""

import tempfile
from dataclasses import dataclass

import xarray as xr

from hydrolib import gauges
from hydrolib.data.reading.record import read
from hydrolib.gauges import choosing
from hydrolib.gauges.contesting import contested
from hydrolib.gauges.preparing import prepare
from hydrolib.studies.head_to_head import lineup
from hydrolib.studies.head_to_head.settings import PROFILES as HEAD_TO_HEAD
from hydrolib.studies.study import Basins, Part, Study
from hydrolib.training.store import RunStore

FLOWS, LINKS = gauges.SAMPLE / "flows.csv", gauges.SAMPLE / "links.csv"


@dataclass(frozen=True)
class Settings:
    """The defaults are those of the commands."""

    effort: lineup.Effort = choosing.EFFORT
    models: tuple[str, ...] = choosing.DEFAULTS
    fitted: str = "freshet"

    @property
    def work(self) -> float:
        """Roughly in proportion to the time that training takes."""
        return self.effort.work


def _basins(data: str, settings: Settings) -> Basins:
    return {"sample": read(FLOWS, LINKS).assign_attrs(name="sample")}


def _walk(setup: tuple[Settings, Basins, RunStore]) -> Part:
    settings, basins, store = setup
    problem = prepare(basins["sample"]).problem
    _, summaries = contested(problem, settings.models, settings.effort, store)
    with tempfile.TemporaryDirectory() as folder:
        gauges.fit(FLOWS, LINKS, out=folder, model=settings.fitted, device=store.device)
        table = gauges.forecast(folder, FLOWS)
    columns = {
        name: ("row", column.tolist()) for name, column in table.drop(columns="time").items()
    }
    return summaries | {"forecast": xr.Dataset(columns).assign(time=("row", table["time"].values))}


PROFILES = {
    "quick": Settings(HEAD_TO_HEAD["quick"].effort, (lineup.FRESHET, lineup.VAR), "var-ridge"),
    "cpu": Settings(),
    "paper": Settings(),
}
STUDY = Study("your_gauges", PROFILES, _basins, lambda *setup: setup, {"walk": _walk})
