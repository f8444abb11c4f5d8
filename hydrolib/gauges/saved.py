"""A saved model: a folder of JSON, NetCDF and safetensors, so that opening it runs no code."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.torch
import torch
import xarray as xr

from hydrolib import models
from hydrolib.data.problem import Problem
from hydrolib.data.scaling import Scaler
from hydrolib.errors import HydrolibError
from hydrolib.fingerprint import to_json
from hydrolib.models.base import Forecaster
from hydrolib.training.intervals import Intervals

FORMAT = 1
FILES = WEIGHTS, GAUGES, DESCRIPTION = "weights.safetensors", "gauges.nc", "model.json"
SCALER = "mean", "std", "shift", "floor"


@dataclass(frozen=True)
class SavedModel:
    """`gauges` is the data set without its series: ids, positions and links.

    `description` has the model's `name` and `settings`, the `problem`'s, the `step` in seconds, the
    `units`, and the options for `reading`.
    """

    model: Forecaster
    scaler: Scaler
    intervals: Intervals
    gauges: xr.Dataset
    description: dict[str, Any]

    def save(self, folder: Path) -> None:
        """Write `FILES`. Nothing in them belongs to a device."""
        weights = {name: one.cpu().contiguous() for name, one in self.model.state_dict().items()}
        # `save_file` would make a file that only its owner can read.
        (folder / WEIGHTS).write_bytes(safetensors.torch.save(weights))
        self.gauges.assign(
            {
                f"scaler_{part}": ("node", np.full_like(self.scaler.std, values))
                for part in SCALER
                if (values := getattr(self.scaler, part)) is not None
            },
        ).assign(
            interval_factors=(("side", "lead", "node"), self.intervals.factors),
        ).drop_attrs().to_netcdf(folder / GAUGES, engine="h5netcdf")
        (folder / DESCRIPTION).write_text(to_json({"format": FORMAT} | self.description), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        """On the CPU."""
        for name in reversed(FILES):
            if not (folder / name).is_file():
                raise HydrolibError(
                    f"{folder} has no {name}: `hydrolib fit` makes a model's folder."
                )
        try:
            description = json.loads((folder / DESCRIPTION).read_text("utf-8"))
            if description["format"] > FORMAT:
                raise HydrolibError(f"{folder} was written by a newer hydrolib-book: upgrade.")
            gauges = xr.load_dataset(folder / GAUGES, engine="h5netcdf")
            model = _untrained(description, gauges)
            model.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
            parts = {p: gauges[name].values for p in SCALER if (name := f"scaler_{p}") in gauges}
            scaler = Scaler(log=description["problem"]["log"], **parts)
            intervals = Intervals(gauges["interval_factors"].values)
        except HydrolibError:
            raise
        except Exception as error:  # each of the three libraries has errors of its own
            raise HydrolibError(f"{folder} is damaged: {str(error).splitlines()[0]}") from None
        return cls(model.eval(), scaler, intervals, gauges, description)


def _class_of(description: dict[str, Any]) -> type[Forecaster]:
    """Only one of ours, or one that the user has entered: a file never names what is imported."""
    module, _, name = description.get("class", "").rpartition(".")
    if module.startswith(f"{models.__name__}.") and name in models.__all__:
        return getattr(models, name)
    from hydrolib.gauges import choosing  # these import every model, which takes seconds
    from hydrolib.studies.head_to_head import lineup

    return lineup.model_of(*choosing.named([description["name"]]))


def _untrained(description: dict[str, Any], gauges: xr.Dataset) -> Forecaster:
    """A model of the right shape. Models are built from records, so it gets a made-up one; all
    that it takes from there is then replaced by the saved weights."""
    kind, settings = _class_of(description), description["problem"]
    steps = 4 * (settings["lookback"] + settings["horizon"])
    time = np.datetime64("2000", "s") + np.arange(steps) * np.timedelta64(
        round(description["step"]), "s"
    )
    values = 1 + np.random.default_rng(0).random((steps, gauges.sizes["node"]))
    river = gauges.assign({settings["variable"]: (("time", "node"), values), "time": time})
    with torch.random.fork_rng(devices=[]):
        train = Problem(river, **settings).training
        return kind.build(train, **description["settings"])
