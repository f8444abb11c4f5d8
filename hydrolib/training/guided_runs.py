"""A run on a reconstruction problem, which may build on other runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import torch
import xarray as xr
from torch import nn

from hydrolib.data.graphs import derangement, shuffle_sources, upstream_distances
from hydrolib.data.model import edge_lengths, edges_of
from hydrolib.data.reconstruction import INTERMEDIATES, Labels, Reconstruction
from hydrolib.errors import HydrolibError
from hydrolib.fingerprint import digest, source_digest
from hydrolib.models.rgrn import RGrN, affinity
from hydrolib.models.segments import LocalLSTMs, SegmentModel
from hydrolib.training.fit import fit
from hydrolib.training.guided import GuidedTask, windowed
from hydrolib.training.member import Member, Progress, Recipe

Graph = Literal["river", "shuffled", "permuted", "none"]
#: Years × segments in one stack. On a CPU the gain levels off there, and memory traffic grows.
STACK_COLUMNS = {"cpu": 400, "cuda": 2**14}


@dataclass(frozen=True, eq=False)
class GuidedRun:
    """One model on some `labels`, which the `seed` also draws.

    `graph` is RGrN's: the `river`'s, that with `shuffled` sources or with `permuted` segments, or
    `none`. Training starts from the weights of the run `start`. A `local` run of `LocalLSTMs`
    supplies the output layer, which then stays fixed, and the states for the contrastive loss.
    `transfer` is the paper's λ and `contrast` its γ; a run has one of the two losses at most.
    """

    problem: Reconstruction
    model: type[SegmentModel]
    recipe: Recipe
    settings: Mapping[str, Any] = field(default_factory=dict)
    graph: Graph = "none"
    labels: Labels = field(default_factory=Labels)
    seed: int = 0
    start: "GuidedRun | None" = None
    local: "GuidedRun | None" = None
    transfer: float | None = None
    contrast: float | None = None

    def __post_init__(self) -> None:
        if self.contrast is not None and (self.local is None or self.transfer is not None):
            raise HydrolibError("The contrastive loss needs a `local` run, and no `transfer`.")
        if self.start and self.start.model is not self.model:
            raise HydrolibError("A run can only start from a run of the same model.")
        guided = self.graph != "none" or self.transfer is not None or self.contrast is not None
        if guided and not issubclass(self.model, RGrN):
            raise HydrolibError(f"{self.model.__name__} has no graph, transfer or contrast.")

    @cached_property
    def description(self) -> dict[str, Any]:
        """All that decides the result, with the data, the code and earlier runs as digests."""
        return {
            "problem": self.problem.settings,
            "model": f"{self.model.__module__}.{self.model.__qualname__}",
            "settings": dict(self.settings),
            "recipe": asdict(self.recipe),
            "labels": asdict(self.labels),
            "start": self.start and self.start.key,
            "local": self.local and self.local.key,
            "code": source_digest(__name__, self.model.__module__),
        } | {name: getattr(self, name) for name in ("graph", "seed", "transfer", "contrast")}

    @cached_property
    def key(self) -> str:
        """The run's name in the store."""
        return digest(self.description)

    @property
    def needs(self) -> list["GuidedRun"]:
        """The runs that must be finished first."""
        return [run for run in (self.start, self.local) if run]

    def stacking(self, device: str) -> tuple[object, int]:
        """What runs must share to train as one stack, and how many may."""
        losses = self.transfer is None, self.contrast is None
        columns = self.recipe.batch_size * self.problem.dataset.sizes["node"]
        alike = self.problem, self.model, self.graph == "none", losses, columns, self.recipe.steps
        return alike, STACK_COLUMNS[device] // columns

    def build(self) -> SegmentModel:
        """The model before any training. It is made on the CPU, so a seed means one thing."""
        _, features, nodes = self.problem.drivers.shape
        sizes: dict[str, Any] = {}
        if issubclass(self.model, RGrN):
            sizes = {"adjacency": self._adjacency(), "intermediates": len(INTERMEDIATES)}
        elif issubclass(self.model, LocalLSTMs):
            sizes = {"nodes": nodes}
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed)
            return self.model(features, **sizes, **self.settings)

    @classmethod
    def train(
        cls,
        runs: Sequence[Self],
        checkpoints: Sequence[Path],
        device: str,
        trained: Callable[[Any], nn.Module],
    ) -> list[tuple[nn.Module, Progress, xr.DataArray]]:
        """Train runs together and predict the test years. `trained` loads an earlier run."""
        members, tasks, local_states = [], [], {}
        for run, checkpoint in zip(runs, checkpoints, strict=True):
            model, states = run.build(), None
            if run.start:
                model.load_state_dict(dict(trained(run.start).named_parameters()), strict=False)
            if run.local:
                local = trained(run.local).to(device).requires_grad_(False)
                assert isinstance(local, LocalLSTMs)
                model.head = local.head
                if run.contrast is not None and run.local.key not in local_states:
                    drivers = windowed(run.problem, "drivers", device)
                    local_states[run.local.key] = local.states(drivers).contiguous()
                states = local_states.get(run.local.key)
            labels = run.problem.labels(run.labels, run.seed)
            guidance = {"transfer": run.transfer, "contrast": run.contrast}
            tasks.append(GuidedTask(run.problem, labels, device, local=states, **guidance))
            members.append(Member(model.to(device), run.recipe, run.seed, checkpoint))
        fit(members, tasks, description=runs[0].model.__name__)
        return [
            (member.model, member.progress, task.predict(member.model))
            for member, task in zip(members, tasks, strict=True)
        ]

    def _adjacency(self) -> torch.Tensor | None:
        if self.graph == "none":
            return None
        basin = self.problem.dataset
        nodes, distances = (
            basin.sizes["node"],
            upstream_distances(edges_of(basin), edge_lengths(basin, edges_of(basin))),
        )
        edges = tuple(distances)
        if self.graph == "shuffled":
            edges = shuffle_sources(edges, nodes, self.seed)
        elif self.graph == "permuted":
            order = derangement(nodes, self.seed)
            edges = tuple((order[source], order[target]) for source, target in edges)
        return affinity(dict(zip(edges, distances.values(), strict=True)), nodes)
