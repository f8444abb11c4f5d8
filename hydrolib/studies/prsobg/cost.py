"""Table III: the time and memory of each variant, on the tree of the paper's size."""

from dataclasses import replace
from time import perf_counter

import numpy as np
import torch
import xarray as xr
from torch import Tensor, nn

from hydrolib.studies.prsobg import rows
from hydrolib.studies.prsobg.protocols import Protocols
from hydrolib.studies.prsobg.settings import HORIZONS, TREE
from hydrolib.studies.study import Part
from hydrolib.training.fit import fit
from hydrolib.training.member import Member, Recipe
from hydrolib.training.provenance import provenance
from hydrolib.training.rollouts import RolloutRun, RolloutTask

ROUNDS = 3


def cost(protocols: Protocols) -> Part:
    """Seconds for a batch, the fastest of some rounds in which the models take turns, and the
    bytes that one window keeps for its gradient."""
    (hidden, batch), device = protocols.settings.timed, protocols.store.device
    base = RolloutRun(
        protocols.problems[TREE], rows.ROWS[rows.BACKBONE][0], recipe=Recipe(1, batch)
    )
    task, models = base.task(device), {}
    task.validation = task.validation[:1]
    for name in (rows.BACKBONE, rows.GHOST, rows.EXPLICIT, rows.FULL):
        model, own = rows.ROWS[name]
        settings = own | {"hidden": hidden, "leads": HORIZONS[0]}
        models[name] = replace(base, model=model, settings=settings).build().to(device)
    seconds = [[_seconds(model, task, batch) for model in models.values()] for _ in range(ROUNDS)]
    train, inference = np.min(seconds, axis=0).T
    memory = [_kept_bytes(model, task) for model in models.values()]
    measured = {"train": train, "inference": inference, "memory": memory}
    table = xr.Dataset({what: ("model", values) for what, values in measured.items()})
    return {"cost": table.assign_coords(model=list(models)).assign_attrs(provenance(device))}


def _seconds(model: nn.Module, task: RolloutTask, batch: int) -> tuple[float, float]:
    started = perf_counter()
    fit([Member(model, Recipe(1, batch))], task)  # its closing check waits for the device
    trained = perf_counter()
    task.sampled(model, task.train[:batch]).cpu()
    return trained - started, perf_counter() - trained


def _kept_bytes(model: nn.Module, task: RolloutTask) -> int:
    kept = {}

    def keep(tensor: Tensor) -> Tensor:
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        task.loss_terms(model.train(), *task.batch(torch.tensor([0])))
    return sum(storage.nbytes() for storage in kept.values())
