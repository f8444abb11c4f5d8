"""What every autoregressive model shares: reading the window, then feeding its forecast back."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from hydrolib.data.domain import Domain
from hydrolib.data.graphs import Edges
from hydrolib.data.problem import TrainingSet
from hydrolib.errors import HydrolibError
from hydrolib.models.base import Forecaster, zeroed
from hydrolib.models.open_boundary.layers import Linear, mlp

Layer = Callable[[Tensor], Tensor]
Update = Callable[[Tensor, Tensor], Tensor]
#: Values in one hidden state. A larger batch is taken in pieces, which saves memory and time.
STATE_SIZE = {"cpu": 2**19, "cuda": 2**21}
#: Past this size a step's inner values are computed again for the gradient, and not kept.
RECOMPUTE_ABOVE = 2**21


class Rollout(Forecaster):
    """Embeds each node's value, and reads the next one from a state that all nodes update alike.

    A subclass supplies its parts as functions, which are made once for each pass, so that whatever
    follows from the weights alone is not computed again at every step. With `skip`, the head gives
    a change and not a level. `coupling` is the weight of a median edge beside a node's own 1.
    `teacher_forcing` is the chance that a training step is fed the true values.
    """

    is_boundary: Tensor
    depth: Tensor | None

    def __init__(
        self,
        domain: Domain,
        lookback: int,
        horizon: int,
        hidden: int = 128,
        coupling: float = 0.1,
        skip: bool = False,
        teacher_forcing: float = 0.0,
    ) -> None:
        super().__init__(domain.nodes, lookback, horizon)
        if not coupling > 0:
            raise HydrolibError(f"The coupling must be positive, not {coupling}.")
        self.domain, self.hidden, self.coupling, self.skip = domain, hidden, coupling, skip
        self.teacher_forcing = teacher_forcing
        self.embed = Linear(4 if domain.is_mesh else 1, hidden)
        self.head = mlp(hidden, hidden, 1, depth=3)
        if skip:  # start as persistence
            zeroed(self.head[-1])
        is_boundary = torch.tensor(np.isin(range(domain.nodes), domain.boundary))
        self.register_buffer("is_boundary", is_boundary, persistent=False)
        depth = None
        if domain.depth is not None:
            depth = torch.tensor(domain.depth, dtype=torch.get_default_dtype()).clamp(0.1).log()
            depth = (depth - depth.mean()) / depth.std().clamp(1e-3)
        self.register_buffer("depth", depth, persistent=False)

    @classmethod
    def build(
        cls,
        train: TrainingSet,
        edges: Edges | None = None,
        leads: int | None = None,
        **settings: Any,
    ) -> Self:
        """`edges` default to the data set's links, and `leads` to the problem's horizon."""
        _, lookback, horizon = train.shape
        if leads is not None and not 0 < leads <= horizon:
            raise HydrolibError(f"The leads must be from 1 to the horizon, {horizon}, not {leads}.")
        domain = Domain.of(train.series, train.links, edges)
        return cls(domain, lookback, leads or horizon, **settings)

    @property
    def rows_a_pass(self) -> int:
        """The windows to take at once. Memory then does not grow with the batch."""
        return max(1, self._state_size // (self.nodes * self.hidden))

    def encoder(self) -> Layer:
        """From one time's embedded inputs to its features."""
        return nn.Identity()

    def recurrence(self) -> Update:
        """From those features and the last state to the next state."""
        raise NotImplementedError

    def refinement(self) -> Update:
        """From a rollout step's new state and the last one to the state that is read and kept."""
        return lambda state, previous: state

    def correction(self, state: Tensor) -> Callable[[int, Tensor, Tensor, list[Tensor]], Tensor]:
        """Made from the state at the issue time. It takes the lead (from 0), that lead's state and
        (node, batch) forecast, and all earlier levels, and gives the forecast to keep."""
        return lambda lead, state, level, earlier: level

    def forward(
        self, history: Tensor, clock: Tensor | None = None, boundary: Tensor | None = None
    ) -> Tensor:
        """A mesh needs `clock`: the sine and cosine of the time of day, (batch, step, 2), over the
        window and the horizon. `boundary`, (batch, horizon, node), is a leak for controls: its
        values at the boundary nodes are fed back in place of the forecast."""
        return self.unroll(history, clock, self._at_boundary(boundary))[0]

    def unroll(
        self, history: Tensor, clock: Tensor | None, given: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """The forecast, and the state at the issue time. What is `given`, not NaN, is fed back."""
        if self.domain.is_mesh and clock is None:
            raise HydrolibError("A model on a mesh needs `clock`, the time of day at each step.")
        batch, past = len(history), history.permute(2, 1, 0)
        state = history.new_zeros(self.nodes * batch, self.hidden)
        recompute = torch.is_grad_enabled() and state.numel() > RECOMPUTE_ABOVE
        # A step that is computed again has a graph of its own, so it cannot share derived weights.
        parts: list[Callable[[], Any]] = [self.encoder, self.recurrence, self.refinement]
        encoder, recurrence, refinement = parts if recompute else map(cache, parts)

        def absorb(levels: Tensor, first: int, state: Tensor) -> Tensor:
            features = encoder()(self.embed(self._inputs(levels, clock, first)))
            by_step = features.view(self.nodes, -1, batch, self.hidden).transpose(0, 1)
            for one in by_step.flatten(1, 2).unbind() if len(by_step) > 1 else [features]:
                state = recurrence()(one, state)
            return state

        def advance(level: Tensor, step: int, previous: Tensor) -> tuple[Tensor, Tensor]:
            state = refinement()(absorb(level[:, None], step, previous), previous)
            read = self.head(state).view_as(level)
            return state, level + read if self.skip else read

        if recompute:
            # The other kind keeps small objects among the freed states, which fragments the heap.
            absorbing: Any = partial(checkpoint, absorb, use_reentrant=True)
            advancing: Any = partial(checkpoint, advance, use_reentrant=True)
            state.requires_grad_()
        else:
            absorbing, advancing = absorb, advance
        # A step's features need no earlier step, so those of a small graph are computed together.
        together, last = max(1, self._state_size // state.numel()), self.lookback - 1
        for first in range(0, last, together):
            state = absorbing(past[:, first : min(first + together, last)], first, state)
        fed, forecast = list(past[:, -2:].unbind(1)), []
        for lead in range(self.horizon):
            state, level = advancing(fed[-1], last + lead, state)
            if lead == 0:
                issued, correct = state, self.correction(state)
            forecast.append(level := correct(lead, state, level, fed))
            if given is not None:
                level = torch.where(given[:, lead].T.isnan(), level, given[:, lead].T)
            fed.append(level)
        return torch.stack(forecast).permute(2, 0, 1), issued

    def loss_terms(self, history: Tensor, target: Tensor, *known: Tensor) -> dict[str, Tensor]:
        """`known` are `forward`'s further arguments."""
        clock, boundary = (*known, None, None)[:2]
        given = self._at_boundary(boundary)
        if self.teacher_forcing:
            forced = torch.rand_like(target[..., :1]) < self.teacher_forcing
            given = target.where(forced, torch.nan if given is None else given)
        forecast, issued = self.unroll(history, clock, given)
        target = target[:, : self.horizon]
        return {"data": squared_error(forecast, target)} | self.own_losses(issued, history, target)

    def own_losses(self, issued: Tensor, history: Tensor, target: Tensor) -> dict[str, Tensor]:
        """Any further terms, from the state at the issue time."""
        return {}

    @property
    def _state_size(self) -> int:
        return STATE_SIZE.get(self.is_boundary.device.type, STATE_SIZE["cuda"])

    def _at_boundary(self, values: Tensor | None) -> Tensor | None:
        return None if values is None else values.where(self.is_boundary, torch.nan)

    def _inputs(self, levels: Tensor, clock: Tensor | None, first: int) -> Tensor:
        """Rows of channels for (node, step, batch) levels that start at step `first`."""
        if self.depth is None or clock is None:
            return levels.reshape(-1, 1)
        time = clock[:, first : first + levels.shape[1]].permute(2, 1, 0)
        channels = torch.broadcast_tensors(levels, self.depth[:, None, None], *time)
        return torch.stack(channels, -1).view(-1, 4)


def squared_error(forecast: Tensor, target: Tensor) -> Tensor:
    """The mean with a gap counted as no error, so that the pieces of a batch add up exactly."""
    return ((forecast - target.nan_to_num()) * ~target.isnan()).square().mean()
