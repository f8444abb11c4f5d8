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
        attrs = read_part(self.record / f"{next(iter(self.parts))}.nc").attrs
        return attrs["profile"], attrs["data"]

    def settings(self, profile: str, data: str) -> Any:
        """A profile's settings, once it and the kind of data are known to exist."""
        for what, name, known in (("profile", profile, self.profiles), ("data", data, DATA)):
            if name not in known:
                raise HydrolibError(f"There is no {what} {name!r}; choose from {', '.join(known)}.")
        return self.profiles[profile]

    def files(
        self, profile: str, data: str, settings: Any, basins: Basins, store: RunStore
    ) -> dict[str, Path]:
        """Where the store keeps each part. A file's name ends with the part's key."""
        identity = profile, data, asdict(settings), [data_key(basin) for basin in basins.values()]
        keys = {
            name: digest(FORMAT, name, identity, source_digest(part.__module__, __name__))
            for name, part in self.parts.items()
        }
        folder = store.folder / "summaries" / self.name
        return {name: folder / f"{name}-{key}.nc" for name, key in keys.items()}

    def results(
        self,
        profile: str,
        data: str,
        *,
        recorded: bool = False,
        device: str = "auto",
        store: RunStore | None = None,
        log: Callable[[str], None] = lambda message: None,
        **changes: Any,
    ) -> Results:
        """Train what the run store lacks and summarise it, or read the published record.

        `changes` replace settings of the profile. Only the runs that they touch are retrained.
        A `store`, such as a cluster's, has its own device.
        """
        settings = replace(self.settings(profile, data), **changes)
        if recorded and (changes or (profile, data) != self.published()):
            raise HydrolibError(
                "The record of {} is profile {} on {} data, with unchanged settings. "
                "Anything else must be trained.".format(self.name, *self.published())
            )
        basins = self.basins(data, settings)
        store = store or RunStore(device=device)
        setup = self.setup(settings, basins, store)
        files, groups, moved_on = {}, Part(), False
        for name, stored in self.files(profile, data, settings, basins, store).items():
            key = stored.stem.removeprefix(f"{name}-")
            files[name] = self.record / f"{name}.nc" if recorded else stored
            if not (recorded or stored.exists()):
                log(f"{self.name}: training and summarising {name}")
                attrs = {"format": FORMAT, "key": key, "profile": profile, "data": data}
                attrs["settings"] = to_json(asdict(settings))
                _write(stored, self.parts[name](setup), attrs)
            tree = read_part(files[name])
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


def read_part(path: Path) -> xr.DataTree:
    """A part's file."""
    if not path.exists():
        raise HydrolibError(f"The published record has no {path.name}: train it instead.")
    with xr.open_datatree(path, engine="h5netcdf") as tree:
        if tree.attrs["format"] > FORMAT:
            raise HydrolibError(f"{path} was written by a newer hydrolib-book: upgrade.")
        return tree.load()
