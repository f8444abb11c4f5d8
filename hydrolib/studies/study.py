"""A chapter's experiments, in parts, and where their summaries come from."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import xarray as xr

from hydrolib.data.model import data_key
from hydrolib.errors import HydrolibError
from hydrolib.files import SOURCES, atomic
from hydrolib.fingerprint import digest, source_digest, to_json
from hydrolib.training.store import RunStore

FORMAT = 1
DATA = ("simulated", "open", "original")
#: Named summaries and diagnostics; one part is one NetCDF file, with a group for each.
Part = dict[str, xr.Dataset]
Basins = dict[str, xr.Dataset]


def group_name(experiment: str, basin: str, main: str) -> str:
    """The name of an experiment's summary on one basin."""
    return experiment if basin == main else f"{experiment}_{basin}"


@dataclass(frozen=True)
class Results:
    """A study's summaries, with the data sets and settings behind them.

    `moved_on` says that the code has changed since recorded summaries were made.
    """

    chapter: str
    profile: str
    data: str
    settings: Any
    basins: Basins
    files: dict[str, Path]
    groups: Part
    moved_on: bool

    def __getitem__(self, name: str) -> xr.Dataset:
        return self.groups[name]


@dataclass(frozen=True)
class Study:
    """`basins(data, settings)` loads the data sets, `setup(settings, basins, store)` makes what
    the parts share, and each part takes that and returns its summaries."""

    name: str
    profiles: Mapping[str, Any]
    basins: Callable[[str, Any], Basins]
    setup: Callable[[Any, Basins, RunStore], Any]
    parts: Mapping[str, Callable[[Any], Part]]

    @property
    def record(self) -> Path:
        """The folder of the published summaries."""
        return SOURCES / "book" / "results" / self.name / "summaries"

    def published(self) -> tuple[str, str]:
        """The profile and data of the published record."""
        attrs = _read(self.record / f"{next(iter(self.parts))}.nc").attrs
        return attrs["profile"], attrs["data"]

    def results(
        self,
        profile: str,
        data: str,
        *,
        recorded: bool = False,
        device: str = "auto",
        log: Callable[[str], None] = lambda message: None,
        **changes: Any,
    ) -> Results:
        """Train what the run store lacks and summarise it, or read the published record.

        `changes` replace settings of the profile. Only the runs that they touch are retrained.
        """
        if profile not in self.profiles:
            known = ", ".join(self.profiles)
            raise HydrolibError(f"There is no profile {profile!r}; choose from {known}.")
        if recorded and (changes or (profile, data) != self.published()):
            raise HydrolibError(
                "The record of {} is profile {} on {} data, with unchanged settings. "
                "Anything else must be trained.".format(self.name, *self.published())
            )
        if data not in DATA:
            raise HydrolibError(f"There is no data {data!r}; choose from {', '.join(DATA)}.")
        settings = replace(self.profiles[profile], **changes)
        basins = self.basins(data, settings)
        store = RunStore(device=device)
        setup = self.setup(settings, basins, store)
        identity = profile, data, asdict(settings), [data_key(basin) for basin in basins.values()]
        files, groups, moved_on = {}, Part(), False
        for name, part in self.parts.items():
            key = digest(FORMAT, name, identity, source_digest(part.__module__, __name__))
            stored = store.folder / "summaries" / self.name / f"{name}-{key}.nc"
            files[name] = self.record / f"{name}.nc" if recorded else stored
            if not (recorded or stored.exists()):
                log(f"{self.name}: training and summarising {name}")
                attrs = {"format": FORMAT, "key": key, "profile": profile, "data": data}
                _write(stored, part(setup), attrs | {"settings": to_json(asdict(settings))})
            tree = _read(files[name])
            moved_on |= tree.attrs["key"] != key
            groups |= {group: node.to_dataset() for group, node in tree.children.items()}
        label = f"{profile} (modified)" if settings != self.profiles[profile] else profile
        return Results(self.name, label, data, settings, basins, files, groups, moved_on)


def _write(path: Path, part: Part, attrs: dict[str, Any]) -> None:
    tree = xr.DataTree.from_dict({"/": xr.Dataset(attrs=attrs), **part})
    encoding = {
        f"/{group}": {
            name: {"zlib": True, "shuffle": True, "chunksizes": variable.shape}
            for name, variable in dataset.data_vars.items()
            if variable.dtype.kind == "f" and variable.size > 1000
        }
        for group, dataset in part.items()
    }
    with atomic(path) as scratch:
        tree.to_netcdf(scratch, engine="h5netcdf", encoding=encoding)


def _read(path: Path) -> xr.DataTree:
    if not path.exists():
        raise HydrolibError(f"The published record has no {path.name}: train it instead.")
    with xr.open_datatree(path, engine="h5netcdf") as tree:
        if tree.attrs["format"] > FORMAT:
            raise HydrolibError(f"{path} was written by a newer hydrolib-book: upgrade.")
        return tree.load()
