"""The one fit loop. It trains any number of members, and those of one shape as a single stack."""

import time
from collections.abc import Hashable, Mapping, Sequence
from typing import Protocol

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap
from tqdm import tqdm

from hydrolib.training.member import Member


class Task(Protocol):
    """The examples to learn from, and what counts as doing well on them."""

    def __len__(self) -> int: ...

    def batch(self, rows: Tensor) -> tuple[Tensor, ...]:
        """Some examples, each tensor with one row per example."""

    def loss_terms(self, model: nn.Module, *batch: Tensor) -> dict[str, Tensor]:
        """The named terms whose sum is minimised."""

    def validation_loss(self, model: nn.Module) -> float | None:
        """Lower is better; None if the task has no validation data."""


def fit(
    members: Sequence[Member],
    task: Task | Sequence[Task],
    *,
    checkpoint_seconds: float = 20.0,
    description: str = "training",
) -> None:
    """Train each member, in place, until its recipe stops it.

    A member ends up the same, to rounding, whoever it trains with. Members whose models are
    `stackable` and alike in shape share one forward and backward pass. Stopped ones drop out.
    Each member may have its own task, as long as the tasks differ only in their data.
    """
    tasks = dict(
        zip(members, task, strict=True)
        if isinstance(task, Sequence)
        else ((member, task) for member in members)
    )
    stacks: dict[Hashable, list[Member]] = {}
    for member in members:
        stacks.setdefault(_shape(member), []).append(member)
    total = sum(member.recipe.steps - member.progress.step for member in members)
    with (
        tqdm(total=total, desc=description, unit="step", disable=None, leave=False) as bar,
        torch.random.fork_rng(devices=[]),
    ):
        for stack in stacks.values():
            _fit_stack(stack, tasks, checkpoint_seconds, bar)


def _fit_stack(
    stack: list[Member], tasks: Mapping[Member, Task], checkpoint_seconds: float, bar: tqdm
) -> None:
    saved = dict.fromkeys(stack, time.perf_counter())
    while active := [member for member in stack if member.progress.status == "training"]:
        started = time.perf_counter()
        terms = _pass_stack(active, tasks) if active[1:] else _pass_one(active[0], tasks[active[0]])
        for index, member in enumerate(active):
            if member.update({name: term[index] for name, term in terms.items()}):
                with torch.no_grad():
                    member.check(tasks[member].validation_loss(member.judged.eval()))
                member.model.train()
                if started - saved[member] >= checkpoint_seconds:
                    member.save()
                    saved[member] = started
        for member in active:
            member.progress.seconds += (time.perf_counter() - started) / len(active)
        bar.update(len(active))
    for member in stack:
        member.model.eval()


class _Loss(nn.Module):
    """The loss as a module's `forward`, which is what `functional_call` runs."""

    def __init__(self, model: nn.Module, task: Task) -> None:
        super().__init__()
        self.model, self.task = model, task

    def forward(self, *batch: Tensor) -> dict[str, Tensor]:
        return self.task.loss_terms(self.model, *batch)


def _pass_one(member: Member, task: Task) -> dict[str, Tensor]:
    """Backpropagate a member's next batch, in pieces if its model limits `rows_a_pass`."""
    _seed_step(member)
    rows, totals = member.rows(len(task)), dict[str, Tensor]()
    for piece in rows.split(getattr(member.model, "rows_a_pass", len(rows))):
        terms, share = task.loss_terms(member.model, *task.batch(piece)), len(piece) / len(rows)
        (share * torch.stack(list(terms.values())).sum()).backward()
        for name, term in terms.items():
            totals[name] = totals.get(name, 0) + share * term.detach()[None]
    return totals


def _pass_stack(members: list[Member], tasks: Mapping[Member, Task]) -> dict[str, Tensor]:
    """Backpropagate each member's next batch. The terms are vectors over the members."""
    first, task = members[0], tasks[members[0]]
    own = [tasks[member].batch(member.rows(len(tasks[member]))) for member in members]
    # Stacking is differentiable, so each member's own parameters receive their gradients.
    states = [member.model.state_dict(keep_vars=True) for member in members]
    stacked = {f"model.{name}": torch.stack([s[name] for s in states]) for name in states[0]}
    loss = _Loss(first.model, task)
    batches = tuple(torch.stack(parts) for parts in zip(*own, strict=True))
    terms = vmap(lambda state, batch: functional_call(loss, state, batch))(stacked, batches)
    torch.stack(list(terms.values())).sum().backward()
    return {name: term.detach() for name, term in terms.items()}


def _seed_step(member: Member) -> None:
    """Make dropout depend on the seed and step alone, so that a resumed fit is the same fit."""
    seed = hash((member.seed, member.progress.step)) % 2**63
    device = member.parameters[0].device
    generator = torch.default_generator
    if device.type == "cuda":
        generator = torch.cuda.default_generators[device.index]
    generator.manual_seed(seed)


def _shape(member: Member) -> Hashable:
    """Equal for members that differ only in the values of their parameters and buffers."""
    model = member.model.train()
    if not getattr(model, "stackable", False):
        return member
    tensors = [(name, tensor.shape) for name, tensor in model.state_dict().items()]
    settings = [
        (type(part), {name: value for name, value in vars(part).items() if name[0] != "_"})
        for part in model.modules()
    ]
    return member.recipe.batch_size, repr(tensors), repr(settings)
