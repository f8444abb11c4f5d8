"""`hydrolib train --dry-run`: what is stored, what remains, and about how long that takes."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hydrolib.datasets.original import transfer
from hydrolib.studies.study import Basins, Study, read_part
from hydrolib.training.store import Fit, Job, RunStore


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

    def fits[OneRun: Job](self, runs: Iterable[OneRun]) -> list[Fit[OneRun]]:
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
            basins, waiting = study.basins(data, settings), ""
        setup = study.setup(settings, basins, store)
        files = study.files(profile, data, settings, basins, store)
    except transfer.NotFetched as error:
        basins, waiting = {}, f"waits for {error}, and is timed as on the open data"
    for name, part in study.parts.items():
        published = _published(study, name, basins)
        left = [key for key in published.keys() - counted if not (store.runs / key).exists()]
        seconds = scale * float(sum(published[key] for key in left))
        counted.update(published)
        store.found.clear()
        if waiting:
            yield Step(name, waiting, seconds)
        elif files[name].exists():
            yield Step(name, "stored", 0)
        elif not published:  # such as a timing, which must not start here
            yield Step(name, "not stored", 0)
        else:
            try:
                part(setup)
                yield Step(name, "runs stored, not yet summarised", 0)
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
            yield f"  {part:<13}{state}" + f"; {_duration(seconds)}" * (seconds > 0)
    yield (
        f"Left to train, on one CPU core: {_duration(total)}. "
        "That is scaled from the published runs, and may be off severalfold."
        if total
        else "Next to nothing remains to be trained."
    )


def _duration(seconds: float) -> str:
    if seconds < 5400:
        return f"about {round(seconds / 60)} min" if seconds >= 60 else "under a minute"
    return f"about {float(f'{seconds / 3600:.2g}'):,g} h"


def _published(study: Study, part: str, basins: Basins) -> dict[str, float]:
    """The seconds of a part's published runs by key, as if on the gauges of `basins`."""
    names = json.loads((study.record.parent / "provenance.json").read_text("utf-8"))["datasets"]
    gauges = {name: one.sizes["node"] for name, one in zip(names, basins.values(), strict=False)}
    seconds: dict[str, float] = {}
    for child in read_part(study.record / f"{part}.nc").children.values():
        if "key" in (group := child.to_dataset()):
            theirs = group.sizes.get("node", 1)
            ours = gauges.get(group.attrs.get("dataset", ""), theirs) if theirs > 1 else 1
            keys, times = group["key"].values, group["seconds"].values * ours / theirs
            seconds = dict(zip(keys, times, strict=True)) | seconds
    return seconds
