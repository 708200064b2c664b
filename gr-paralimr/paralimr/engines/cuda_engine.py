"""The GPU engine for our own models: CUDA graphs, fed from pinned memory."""

from collections import deque

import numpy as np
import torch

from paralimr.engines.cuda_graphs import Recorded
from paralimr.engines.engine import Engine
from paralimr.engines.torch_graph import TorchGraph
from paralimr.model_card import ModelCard

BATCH_SAMPLES = 1 << 21
FRACTIONS = 1, 4, 16, 128
"""A graph is recorded for each, so that a few windows do not pay for a whole batch."""
LANES = 3
"""While one lane computes, another's copy is under way and the host fills the third."""
TOLERANCE = 0.05
"""Of the largest logit. Rounding gives less, and a kernel that a driver gets wrong gives more."""


class _Lane:
    """One batch's way to the GPU and back."""

    def __init__(self, network: Recorded, like: torch.Tensor, classes: int) -> None:
        self._network, self._on_device = network, torch.empty_like(like)
        self._input = torch.empty(like.shape, pin_memory=True)
        self._output = torch.empty(len(like), classes, pin_memory=True)
        self._copying, self._done = torch.cuda.Stream(like.device), torch.cuda.Event()

    def start(self, windows: torch.Tensor) -> None:
        count, computing = len(windows), self._network.stream
        self._input[:count].copy_(windows)
        with torch.cuda.stream(self._copying):
            self._on_device[:count].copy_(self._input[:count], non_blocking=True)
        computing.wait_stream(self._copying)
        with torch.cuda.stream(computing):
            self._output[:count].copy_(self._network(self._on_device[:count]), non_blocking=True)
        self._done.record(computing)

    def finish(self, logits: np.ndarray) -> None:
        self._done.synchronize()
        logits[:] = self._output.numpy()[: len(logits)]


class CudaEngine(Engine):
    def __init__(self, graph: bytes, card: ModelCard, device: str) -> None:
        self.name, self.device = f"torch {device} {card.gpu_precision}", torch.device(device)
        self._class_count, self._batch = len(card.classes), max(1, BATCH_SAMPLES // card.window)
        module = TorchGraph(graph, device, card.gpu_precision)
        # I and Q interleaved, as a stream has them, so that the host copies in one straight run.
        pairs = torch.ones(self._batch, card.window, 2, device=device)
        sizes = {max(1, self._batch // fraction) for fraction in FRACTIONS}
        self._network = Recorded(lambda rows: module(rows.transpose(1, 2)), pairs, sizes)
        self._lanes = [_Lane(self._network, pairs, self._class_count) for _ in range(LANES)]
        probe = np.random.default_rng(0).standard_normal((3, 2, card.window), dtype=np.float32)
        exact = TorchGraph(graph, "cpu")(torch.from_numpy(probe)).numpy()
        if not np.abs(self.logits(probe) - exact).max() <= TOLERANCE * np.abs(exact).max():
            raise ValueError("the GPU's answers are not the CPU's")

    def logits_on_device(self, pairs: torch.Tensor) -> torch.Tensor:
        logits = pairs.new_empty(len(pairs), self._class_count)
        callers, own = torch.cuda.current_stream(self.device), self._network.stream
        own.wait_stream(callers)
        with torch.cuda.stream(own):
            for rows, answers in zip(
                pairs.split(self._batch), logits.split(self._batch), strict=True
            ):
                answers.copy_(self._network(rows))
        callers.wait_stream(own)
        return logits

    def logits(self, windows: np.ndarray) -> np.ndarray:
        logits = np.empty((len(windows), self._class_count), np.float32)
        source = torch.from_numpy(np.require(windows, np.float32, "W")).transpose(1, 2)
        running: deque[tuple[_Lane, np.ndarray]] = deque()
        for number, start in enumerate(range(0, len(windows), self._batch)):
            if len(running) == LANES:
                _Lane.finish(*running.popleft())
            lane = self._lanes[number % LANES]
            lane.start(source[start : start + self._batch])
            running.append((lane, logits[start : start + self._batch]))
        for lane, destination in running:
            lane.finish(destination)
        return logits
