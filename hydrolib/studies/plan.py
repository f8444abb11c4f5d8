"""`hydrolib train --dry-run`: what is stored, what remains, and about how long that takes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hydrolib.datasets.original import transfer
from hydrolib.studies.study import Basins, Study, read_part
from hydrolib.training.store import Fit, Job, OneRun, RunStore


class Step(NamedTuple):
    """One part of a study. `seconds` estimates what is left of it, on the record's hardware."""

    part: str
    state: str
    seconds: float


class Missing(Exception):
    """A part has come to `runs` that are not stored."""

    def __init__(self, runs: list[Job]) -> None:
        self.runs = runs


class Lookout(RunStore):
    """A store that trains nothing. `found` has the keys of the stored runs that were asked for."""

    def __init__(self) -> None:
        super().__init__(device="cpu")
        self.found: set[str] = set()

    def fits(self, runs: Iterable[OneRun]) -> list[Fit[OneRun]]:
        runs = list(runs)
        self.found |= {run.key for run in runs if run in self}
        if missing := [run for stage in self._stages(runs) for run in stage]:
            raise Missing(missing)
        return super().fits(runs)


def plan(study: Study, profile: str, data: str) -> Iterator[Step]:
    """Later runs depend on the results of earlier ones, so only a part's next runs are known.

    A time is that of the part's published runs which are not stored, scaled by the settings'
    `work` and by the number of gauges. Original data is not downloaded.
    """
    settings, store, counted = study.settings(profile, data), Lookout(), set[str]()
    scale = settings.work / study.profiles[study.published()[0]].work
    try:
        with transfer.forbidden():
            basins = study.basins(data, settings)
    except transfer.NotFetched as error:
        for name in study.parts:
            yield Step(name, f"waits for {error}", scale * _published(study, name, store, counted))
        return
    setup, scale = study.setup(settings, basins, store), scale * _larger(study, basins)
    for name, file in study.files(profile, data, settings, basins, store).items():
        store.found.clear()
        seconds = scale * _published(study, name, store, counted)
        try:
            if not file.exists():
                study.parts[name](setup)
            yield Step(name, "stored" if file.exists() else "runs stored, not yet summarised", 0)
        except Missing as missing:
            state = f"{len(store.found)} runs stored, {len(missing.runs)} to train next"
            yield Step(name, state, seconds)


def lines(studies: Iterable[Study], profile: str, data: str) -> Iterator[str]:
    """The plans as text."""
    total = 0.0
    for study in studies:
        yield study.name
        for part, state, seconds in plan(study, profile, data):
            total += seconds
            yield f"  {part:<13}{state}" + f"; about {_duration(seconds)}" * (seconds > 0)
    yield (
        f"About {_duration(total)} of training remain, on one CPU core. "
        "That is scaled from the published runs, and may be off severalfold."
        if total
        else "Next to nothing remains to be trained."
    )


def _duration(seconds: float) -> str:
    if seconds < 5400:
        return f"{max(1, round(seconds / 60))} min"
    return f"{float(f'{seconds / 3600:.2g}'):,g} h"


def _published(study: Study, part: str, store: RunStore, counted: set[str]) -> float:
    """The seconds of a part's published runs, less those stored or `counted` in an earlier part."""
    seconds = {}
    for group in read_part(study.record / f"{part}.nc").children.values():
        if "key" in group:
            seconds |= dict(zip(group["key"].values, group["seconds"].values, strict=True))
    left = [key for key in seconds.keys() - counted if not (store.folder / "runs" / key).exists()]
    counted.update(seconds)
    return float(sum(seconds[key] for key in left))


def _larger(study: Study, basins: Basins) -> float:
    """The main basin's gauges, over those of the published one."""
    groups = read_part(study.record / f"{next(iter(study.parts))}.nc").children.values()
    ours = next(iter(basins.values())).sizes["node"]
    return ours / next((group.sizes["node"] for group in groups if "node" in group.sizes), ours)
