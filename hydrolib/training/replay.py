"""A training pass as a CUDA graph. Our networks are so small that launching kernels is the cost."""

import functools
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

#: From a batch's rows to its loss terms, leaving gradients on the parameters.
Pass = Callable[[Tensor], dict[str, Tensor]]


class Replayed:
    """The first call runs `work`, the second records its kernels, and later ones replay them.

    Gradients must be cleared between calls, as `zero_grad` does.
    """

    def __init__(self, work: Pass, parameters: Sequence[nn.Parameter]) -> None:
        self._work, self._parameters = work, parameters
        self._rows: Tensor | None = None
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, rows: Tensor) -> dict[str, Tensor]:
        device = self._parameters[0].device
        if self._rows is None:
            self._rows = rows.to(device)
            return self._warm_up(self._rows)
        self._rows.copy_(rows, non_blocking=True)
        if self._graph is None:
            self._graph = torch.cuda.CUDAGraph()
            # A Dask worker has other threads, which must not void the recording.
            with torch.cuda.graph(
                self._graph, stream=_stream(device), capture_error_mode="thread_local"
            ):
                self._terms = self._work(self._rows)
            self._gradients = [parameter.grad for parameter in self._parameters]
        self._graph.replay()
        for parameter, gradient in zip(self._parameters, self._gradients, strict=True):
            parameter.grad = gradient
        return {name: term.clone() for name, term in self._terms.items()}

    def _warm_up(self, rows: Tensor) -> dict[str, Tensor]:
        """Whatever is set up on first use cannot be recorded."""
        own, side = torch.cuda.current_stream(rows.device), _stream(rows.device)
        side.wait_stream(own)
        with torch.cuda.stream(side):
            terms = self._work(rows)
        own.wait_stream(side)
        return terms


@functools.cache
def _stream(device: torch.device) -> torch.cuda.Stream:
    """The default stream cannot be recorded, and each other one gets its own cuBLAS workspace."""
    return torch.cuda.Stream(device)
