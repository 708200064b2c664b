"""Replaying a training step as one CUDA graph: its kernels are too small to launch one by one."""

from collections.abc import Callable

import torch
from torch import Tensor

WARM_UP_CALLS = 3


class Replayed:
    """Calls `step`. Its arguments aside, it must read and write only tensors that stay in place."""

    def __init__(self, step: Callable[..., None], device: torch.device) -> None:
        self._step = step
        # Graphs that are recorded on one stream share a workspace, so a run keeps to its own.
        current, default = torch.cuda.current_stream(device), torch.cuda.default_stream(device)
        self._stream = torch.cuda.Stream(device) if current == default else current
        self._graph = torch.cuda.CUDAGraph()
        self._arguments: list[Tensor] = []
        self._calls = 0

    def __call__(self, *arguments: Tensor) -> None:
        self._calls += 1
        if self._calls <= WARM_UP_CALLS:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                self._step(*arguments)
            torch.cuda.current_stream().wait_stream(self._stream)
            return
        if self._calls == WARM_UP_CALLS + 1:
            self._arguments = [argument.clone() for argument in arguments]
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._step(*self._arguments)
        for own, argument in zip(self._arguments, arguments, strict=True):
            own.copy_(argument)
        self._graph.replay()
