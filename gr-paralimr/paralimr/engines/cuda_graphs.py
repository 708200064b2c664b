"""Calls on a GPU that are recorded once and then replayed: one by one, launching them is slower
than running them."""

import threading
from collections.abc import Callable, Iterable
from weakref import WeakValueDictionary

import torch
from torch import Tensor

WARM_UP_CALLS = 2
POOLED_STREAMS = 32
"""PyTorch deals out this many of one priority, and then the same ones again."""
_RECORDING = threading.RLock()
"""PyTorch records one graph at a time, and two blocks may load models at once."""
_owners: "WeakValueDictionary[tuple[int, int], _Owner]" = WeakValueDictionary()


class _Owner:
    """Of a stream. cuBLAS has one workspace for each, so graphs that shared a stream would write
    over each other's, and freeing one would free the other's."""

    def __init__(self, device: torch.device) -> None:
        for _ in range(POOLED_STREAMS):
            self.stream = torch.cuda.Stream(device, priority=-1)
            if _owners.setdefault((self.stream.device_index, self.stream.stream_id), self) is self:
                return
        raise RuntimeError(f"{POOLED_STREAMS} networks are on that GPU already")


class Recorded:
    """`function` of the first rows of `argument`, for each of `counts`. Calls take turns on
    `stream`, and each result holds until the next call."""

    def __init__(
        self, function: Callable[[Tensor], Tensor], argument: Tensor, counts: Iterable[int]
    ) -> None:
        # Attributes are freed in order, so the graphs go before what they use.
        self._graphs: dict[int, tuple[torch.cuda.CUDAGraph, Tensor]] = {}
        self._function, self._argument = function, argument
        with _RECORDING, torch.cuda.device(argument.device), torch.no_grad():
            self._owner = _Owner(argument.device)
            self.stream, pool = self._owner.stream, torch.cuda.graph_pool_handle()
            self.stream.wait_stream(torch.cuda.current_stream())
            for count in sorted(counts, reverse=True):
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.stream(self.stream):
                    for _ in range(WARM_UP_CALLS):
                        function(argument[:count])
                    with torch.cuda.graph(graph, pool, self.stream, "thread_local"):
                        self._graphs[count] = graph, function(argument[:count])

    def __call__(self, rows: Tensor) -> Tensor:
        """By the smallest graph that holds them. `stream` must be the current one."""
        graph, result = self._graphs[min(count for count in self._graphs if count >= len(rows))]
        self._argument[: len(rows)].copy_(rows, non_blocking=True)
        graph.replay()
        return result[: len(rows)]
