"""RGrN's recurrence (Eqs. 1-5) for a stack of models at once, with its gradient written out.

The recurrence is tiny and a year long, so autograd would spend its time on bookkeeping and on
allocating memory. Here a day is a few operations on the whole stack, into buffers that are
reused. Nodes are the last axis, which keeps each gate contiguous.
"""

from collections import deque
from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten


def graph_lstm(inputs: Tensor, weights: Tensor, adjacency: Tensor, delay: Tensor) -> Tensor:
    """Hidden states (model, day, hidden, batch, node), starting from zero.

    `inputs` is (model, day, feature, batch, node), and `weights` is (model, row, column). The
    columns act on the features, a constant and the last hidden state. The rows are blocks of
    `hidden`: the forget, input and output gates, the candidate state and the transferred state.
    Without that last block this is a plain LSTM. `adjacency` is a constant (model, source,
    target), and `delay` is each model's, in days.
    """
    return _Recurrence.apply(inputs, weights, adjacency, delay)[0]


class _Tape:
    """What the forward pass keeps for the backward one, with views ready for each day."""

    def __init__(self, inputs: Tensor, weights: Tensor) -> None:
        self.kind = _kind(inputs, weights)
        models, days, features, batch, nodes = inputs.shape
        rows, columns = weights.shape[1:]
        hidden = columns - features - 1
        self.linked = rows > 4 * hidden

        def buffer(width: int) -> Tensor:
            return weights.new_zeros(days + 1, models, width, batch * nodes)

        stacked, active, kept, squashed = map(buffer, (columns, rows, hidden, hidden))
        stacked[:, :, features] = 1
        self.inputs, self.states = stacked[:-1, :, :features], stacked[1:, :, -hidden:]
        series = stacked, active, kept, squashed, self.states, *_blocks(active, hidden)
        self.days = list(zip(*series, strict=False))
        # What crosses the edges on each day. The last stays zero, for times outside the window.
        self.sent = weights.new_zeros(days + 1, models, hidden * batch * self.linked, nodes)


#: The last tape that was done with. Touching fresh memory would cost as much as the arithmetic.
_spare: deque[_Tape] = deque(maxlen=1)


def _kind(inputs: Tensor, weights: Tensor) -> object:
    inference = torch.is_inference_mode_enabled()
    return inputs.shape, weights.shape, weights.dtype, weights.device, inference


def _tape_for(inputs: Tensor, weights: Tensor) -> _Tape:
    try:
        tape = _spare.pop()
    except IndexError:
        return _Tape(inputs, weights)
    return tape if tape.kind == _kind(inputs, weights) else _Tape(inputs, weights)


def _blocks(rows: Tensor, hidden: int) -> list[Tensor]:
    """The sigmoid rows, the tanh rows, then each block alone."""
    bounds = (0, 3), (3, 5), (0, 1), (1, 2), (2, 3), (3, 4), (4, 5)
    return [rows[..., first * hidden : last * hidden, :] for first, last in bounds]


def _shifted(shift: Tensor, days: int) -> tuple[Tensor, ...]:
    """For each day, where each model finds the day `shift` later among the (day × model) sent.

    A day sends what the day before it made, so the first has nothing to send.
    """
    day = torch.arange(days, device=shift.device)[:, None] + shift
    day = day.where((day > 0) & (day < days), days)
    return (day * len(shift) + torch.arange(len(shift), device=shift.device)).unbind()


def _run(inputs: Tensor, weights: Tensor, adjacency: Tensor, delay: Tensor) -> _Tape:
    tape = _tape_for(inputs, weights)
    tape.inputs.copy_(inputs.transpose(0, 1).flatten(-2))
    cell, minus_one = torch.zeros_like(tape.states[0]), weights.new_tensor(-1)
    # tanh(x) = 2 sigmoid(2x) - 1, and a CPU's sigmoid is several times faster than its tanh.
    doubled = weights.clone()
    _blocks(doubled, cell.shape[1])[1].mul_(2)
    sent, all_sent = tape.sent.unbind(), tape.sent.flatten(0, 1)
    for views, sending, arriving in zip(
        tape.days, sent, _shifted(1 - delay, len(tape.days)), strict=False
    ):
        stacked, active, kept, squashed, state, _, tanhs, f, g, o, candidate, q = views
        torch.bmm(doubled, stacked, out=active).sigmoid_()
        torch.add(minus_one, tanhs, alpha=2, out=tanhs)
        if tape.linked:
            torch.bmm(q.view_as(sending), adjacency, out=sending)
            torch.index_select(all_sent, 0, arriving, out=kept.view_as(sending))
            kept.add_(cell)
        else:
            kept.copy_(cell)
        torch.mul(f, kept, out=cell).addcmul_(g, candidate)
        torch.add(cell, cell, out=squashed).sigmoid_()
        torch.mul(o, torch.add(minus_one, squashed, alpha=2, out=squashed), out=state)
    return tape


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        inputs: Tensor, weights: Tensor, adjacency: Tensor, delay: Tensor
    ) -> tuple[Tensor, _Tape]:
        tape = _run(inputs, weights, adjacency, delay)
        states = tape.states.transpose(0, 1).unflatten(-1, inputs.shape[-2:])
        return states.clone(memory_format=torch.contiguous_format), tape

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, ...], output: tuple[Tensor, _Tape]) -> None:
        ctx.save_for_backward(*inputs)
        ctx.tape = output[1]

    @staticmethod
    def vmap(info: Any, dims: tuple[int | None, ...], *arguments: Tensor) -> tuple[Any, Any]:
        """A stack of stacks is one longer stack."""
        stacks = [
            argument.expand(info.batch_size, *argument.shape)
            if dim is None
            else argument.movedim(dim, 0)
            for argument, dim in zip(arguments, dims, strict=True)
        ]
        states = graph_lstm(*(stack.flatten(0, 1) for stack in stacks))
        return (states.unflatten(0, (info.batch_size, -1)), None), (0, None)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_states: Tensor, _: None) -> tuple[Tensor | None, Tensor, None, None]:
        inputs, weights, adjacency, delay = ctx.saved_tensors
        # The tape is passed on after one backward pass; a second one makes it again.
        tape, ctx.tape = ctx.tape or _run(inputs, weights, adjacency, delay), None
        days, hidden = d_states.shape[1:3]
        recurrent, upstream = weights[:, :, -hidden:].mT.contiguous(), adjacency.mT.contiguous()
        d_weights, d_active = weights.new_zeros(weights.mT.shape), torch.zeros_like(tape.days[0][1])
        d_gates, d_tanhs, d_f, d_g, d_o, d_candidate, d_q = _blocks(d_active, hidden)
        d_cell, d_state = d_f.new_zeros(d_f.shape), d_f.new_zeros(d_f.shape)
        d_outputs, d_inputs = d_states.flatten(-2).unbind(1), []
        sent, all_sent = tape.sent.unbind(), tape.sent.flatten(0, 1)
        leaving = _shifted(delay - 1, days)
        for day in reversed(range(days)):
            stacked, _, kept, squashed, _, gates, tanhs, f, g, o, candidate, _ = tape.days[day]
            torch.baddbmm(d_outputs[day], recurrent, d_active, out=d_state)
            torch.mul(d_state, squashed, out=d_o)
            d_cell.addcmul_(d_state.addcmul_(d_o, squashed, value=-1), o)
            torch.mul(d_cell, kept, out=d_f)
            torch.mul(d_cell, candidate, out=d_g)
            torch.mul(d_cell, g, out=d_candidate)
            d_cell.mul_(f)
            if tape.linked and day:
                torch.bmm(d_cell.view_as(sent[day]), upstream, out=sent[day])
                d_q.copy_(all_sent.index_select(0, leaving[day]).view_as(d_q))
            else:
                d_q.zero_()
            aten.sigmoid_backward.grad_input(d_gates, gates, grad_input=d_gates)
            aten.tanh_backward.grad_input(d_tanhs, tanhs, grad_input=d_tanhs)
            d_weights.baddbmm_(stacked, d_active.mT)
            if ctx.needs_input_grad[0]:
                d_inputs.append(weights[:, :, : -hidden - 1].mT @ d_active)
        _spare.append(tape)
        d_series = torch.stack(d_inputs[::-1], 1).view_as(inputs) if d_inputs else None
        return d_series, d_weights.mT, None, None
