"""One model in training: its optimiser, its history, and when it stops."""

import copy
import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from hydrolib.errors import HydrolibError
from hydrolib.files import atomic


@dataclass(frozen=True)
class Recipe:
    """How to train, with AdamW. The budget is in gradient steps, whatever the record's length.

    With `patience`, training stops after that many checks without a lower validation loss, and
    the best weights are kept. Without it, the last ones are. With `decay`, the learning rate
    falls in a straight line to zero; with `hold` too, it is at 3% for about that many last steps,
    so that validation can level off. Over the first `warmup` steps it rises from zero. With
    `average`, what is validated and kept is a running mean of about that many steps' weights.
    """

    steps: int
    batch_size: int = 1024
    learning_rate: float = 8e-4
    weight_decay: float = 1e-4
    clip: float | None = 1.0
    check_every: int = 10
    patience: int | None = None
    decay: bool = False
    warmup: int = 0
    hold: int = 0
    average: int = 0

    def __post_init__(self) -> None:
        if min(self.steps, self.batch_size, self.check_every) < 1 or self.patience == 0:
            raise HydrolibError(f"Steps, batch size, checks and patience must be positive: {self}.")
        if min(self.warmup, self.average) < 0 or not 0 <= self.hold < self.steps:
            raise HydrolibError(f"The warm-up, hold and average must fit in the steps: {self}.")

    def rate(self, step: int) -> float:
        """The learning rate after so many steps."""
        left = max(1 - self.decay * step / (self.steps - self.hold), 0.03 * bool(self.hold))
        return self.learning_rate * left * min(1, (step + 1) / (self.warmup + 1))


@dataclass
class Progress:
    """Where training stands. `curves` holds each loss term, and `validation`, at every check."""

    step: int = 0
    status: Literal["training", "finished", "stopped early", "diverged"] = "training"
    best_step: int = 0
    seconds: float = 0.0
    curves: dict[str, list[float]] = field(default_factory=dict)

    @property
    def kept_step(self) -> int:
        """The step whose weights the model ends with."""
        return self.best_step or self.step


class Member:
    """A model with its own recipe and seed. It resumes from `checkpoint` if that file exists."""

    def __init__(
        self, model: nn.Module, recipe: Recipe, seed: int = 0, checkpoint: Path | None = None
    ) -> None:
        self.model, self.recipe, self.seed, self.checkpoint = model, recipe, seed, checkpoint
        self.parameters = list(model.parameters())
        self.optimizer = torch.optim.AdamW(
            self.parameters, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
        )
        #: The model that is validated and, in the end, kept.
        self.judged = copy.deepcopy(model) if recipe.average else model
        self.progress = Progress()
        self._best: dict[str, Tensor] = {}
        self._recent: list[dict[str, Tensor]] = []
        self._order: tuple[int, np.ndarray] | None = None
        if checkpoint and checkpoint.exists():
            self._resume(checkpoint)

    def rows(self, size: int) -> Tensor:
        """This step's batch, from shuffled passes that depend only on the seed and the step."""
        batch = min(self.recipe.batch_size, size)
        epoch, start = divmod(self.progress.step * batch, size)
        if self._order is None or self._order[0] != epoch:
            passes = [
                np.random.default_rng([self.seed, epoch + i]).permutation(size) for i in (0, 1)
            ]
            self._order = epoch, np.concatenate(passes)
        return torch.from_numpy(self._order[1][start : start + batch])

    def update(self, terms: dict[str, Tensor]) -> bool:
        """Take a step along the gradients at hand, and say whether a check is due."""
        if self.recipe.clip is not None:
            nn.utils.clip_grad_norm_(self.parameters, self.recipe.clip, foreach=True)
        self.optimizer.param_groups[0]["lr"] = self.recipe.rate(self.progress.step)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self._recent.append(terms)
        self.progress.step += 1
        step = self.progress.step
        if self.recipe.average:
            share = min(1, max(1 / self.recipe.average, 4 / (step + 3)))  # forget the start soon
            with torch.no_grad():
                for mean, weight in zip(self.judged.parameters(), self.parameters, strict=True):
                    mean.lerp_(weight, share)
        return step % self.recipe.check_every == 0 or step == self.recipe.steps

    def check(self, validation: float | None) -> None:
        """Record the losses since the last check, and decide whether to go on."""
        progress, recipe = self.progress, self.recipe
        row = {k: float(torch.stack([t[k] for t in self._recent]).mean()) for k in self._recent[0]}
        self._recent = []
        diverged = not (
            math.isfinite(sum(row.values())) and all(p.isfinite().all() for p in self.parameters)
        )
        lowest = min([math.inf, *progress.curves.get("validation", [])])
        if validation is not None:
            row["validation"] = validation
        for name, value in (row | {"step": progress.step}).items():
            progress.curves.setdefault(name, []).append(value)

        if recipe.patience is not None:
            if validation is None:
                raise HydrolibError("Early stopping needs a validation period.")
            if validation < lowest:
                progress.best_step = progress.step
                self._best = {k: v.detach().clone() for k, v in self.judged.state_dict().items()}
            if progress.step - progress.best_step >= recipe.patience * recipe.check_every:
                progress.status = "stopped early"
        if diverged:
            progress.status = "diverged"
        elif progress.status == "training" and progress.step >= recipe.steps:
            progress.status = "finished"
        if progress.status != "training":
            self.model.load_state_dict(self._best or self.judged.state_dict())

    def save(self) -> None:
        """Write the checkpoint, if the member has one. Call it straight after a check."""
        if self.checkpoint is None:
            return
        groups = {"model": self.model.state_dict(), "best": self._best}
        groups["average"] = self.judged.state_dict() if self.recipe.average else {}
        groups |= self.optimizer.state_dict()["state"]
        tensors = {
            f"{group}/{name}": tensor.cpu().contiguous()
            for group, state in groups.items()
            for name, tensor in state.items()
        }
        with atomic(self.checkpoint) as scratch:
            metadata = {"progress": json.dumps(asdict(self.progress))}
            safetensors.torch.save_file(tensors, scratch, metadata)

    def _resume(self, checkpoint: Path) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        with safetensors.safe_open(checkpoint, "pt") as stored:
            self.progress = Progress(**json.loads(stored.metadata()["progress"]))
            for key in stored.keys():  # noqa: SIM118 - not a dict
                group, name = key.split("/", 1)
                groups.setdefault(group, {})[name] = stored.get_tensor(key).clone()
        self.model.load_state_dict(groups.pop("model"))
        if self.recipe.average:
            self.judged.load_state_dict(groups.pop("average"))
        self._best = groups.pop("best", {})
        state = {int(index): moments for index, moments in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
