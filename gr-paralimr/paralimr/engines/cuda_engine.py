"""The GPU engine for our own models: CUDA graphs on several streams, fed from pinned memory."""

import threading
from collections import deque

import numpy as np
import torch

from paralimr.engines.engine import Engine
from paralimr.engines.torch_graph import TorchGraph
from paralimr.model_card import ModelCard

BATCH_SAMPLES = 1 << 19
LANES = 3
"""While one lane computes, another's copies are under way and the host fills the third."""
WARM_UP_CALLS = 2
_CAPTURING = threading.Lock()
"""PyTorch records one graph at a time, and two blocks may load models at once."""


class _Lane:
    """One batch's way to the GPU and back, recorded once as a graph."""

    def __init__(self, module: TorchGraph, card: ModelCard, device: torch.device) -> None:
        count = max(1, BATCH_SAMPLES // card.window)
        # I and Q interleaved, as a stream has them, so that the host copies in one straight run.
        self._input = torch.ones(count, card.window, 2).pin_memory()
        self._on_device = self._input.to(device)
        self._output = torch.empty(count, len(card.classes)).pin_memory()
        self._stream, self._graph = torch.cuda.Stream(device), torch.cuda.CUDAGraph()
        # PyTorch deals streams from pools. This one's is apart from those that serve a stream.
        recording = torch.cuda.Stream(device, priority=-1)
        recording.wait_stream(torch.cuda.current_stream(device))
        with _CAPTURING, torch.no_grad(), torch.cuda.stream(recording):
            for _ in range(WARM_UP_CALLS):
                module(self._on_device.transpose(1, 2))
            with torch.cuda.graph(self._graph, stream=recording, capture_error_mode="thread_local"):
                self._logits = module(self._on_device.transpose(1, 2))

    def __len__(self) -> int:
        return len(self._input)

    def start(self, windows: torch.Tensor) -> None:
        count = len(windows)
        self._input[:count].copy_(windows.transpose(1, 2))
        with torch.cuda.stream(self._stream):
            self._on_device[:count].copy_(self._input[:count], non_blocking=True)
            self._graph.replay()
            self._output.copy_(self._logits, non_blocking=True)

    def finish(self, logits: np.ndarray) -> None:
        self._stream.synchronize()
        logits[:] = self._output.numpy()[: len(logits)]


class CudaEngine(Engine):
    def __init__(self, graph: bytes, card: ModelCard, device: str) -> None:
        self.name = f"torch {device} {card.gpu_precision}"
        # The CUDA graphs read its weights in place.
        self._module = TorchGraph(graph, device, card.gpu_precision)
        self._class_count = len(card.classes)
        with torch.cuda.device(device):
            self._lanes = [_Lane(self._module, card, torch.device(device)) for _ in range(LANES)]

    def logits(self, windows: np.ndarray) -> np.ndarray:
        logits = np.empty((len(windows), self._class_count), np.float32)
        source, size = torch.from_numpy(np.require(windows, np.float32, "W")), len(self._lanes[0])
        running: deque[tuple[_Lane, np.ndarray]] = deque()
        for number, start in enumerate(range(0, len(windows), size)):
            if len(running) == LANES:
                _Lane.finish(*running.popleft())
            lane = self._lanes[number % LANES]
            lane.start(source[start : start + size])
            running.append((lane, logits[start : start + size]))
        for lane, destination in running:
            lane.finish(destination)
        return logits
