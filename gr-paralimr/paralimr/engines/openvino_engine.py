"""The fast CPU engine: the model file's ONNX graph, on OpenVINO."""

import os
from collections import deque
from collections.abc import Iterable
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from paralimr.engines.engine import Engine
from paralimr.telemetry import import_openvino

BATCH_SAMPLES, LIGHT_BATCH_SAMPLES = 1 << 13, 1 << 15
"""Small enough that a batch's activations stay in a core's own cache."""
LIGHT_GRAPH_BYTES = 200_000
"""A network this small is done with a short batch before Python has the next one ready."""


_in_use = WeakValueDictionary[tuple[int, bytes, int, int], Any]()
"""Compiling takes up to a second, so engines share a compiled graph for as long as one has it."""


def _compiled(graph: bytes, batch: int, window: int, threads: int) -> Any:
    key = os.getpid(), graph, window, threads  # its threads do not outlive a fork
    if (compiled := _in_use.get(key)) is not None:
        return compiled
    openvino = import_openvino()
    core = openvino.Core()
    network = core.read_model(graph)
    # One fixed shape is faster, and gives a window the same logits in whatever company.
    network.reshape([batch, 2, window])
    # A stream interleaves I and Q. Parting them here is faster than in NumPy, and parallel.
    steps = openvino.preprocess.PrePostProcessor(network)
    steps.input().preprocess().convert_layout([0, 2, 1])
    settings = {
        "PERFORMANCE_HINT": "THROUGHPUT",
        "INFERENCE_NUM_THREADS": threads,
        "NUM_STREAMS": str(threads),
        "ENABLE_CPU_PINNING": False,
        # Left alone, OpenVINO picks bfloat16, which the exporter has not measured.
        "INFERENCE_PRECISION_HINT": "f32",
    }
    compiled = _in_use[key] = core.compile_model(steps.build(), "CPU", settings)
    return compiled


class OpenVinoEngine(Engine):
    """Deals batches out to single-threaded streams."""

    def __init__(self, graph: bytes, window: int, precision: str, threads: int) -> None:
        self.name = f"openvino {precision}"
        is_light = len(graph) < LIGHT_GRAPH_BYTES
        self._batch = max(1, (LIGHT_BATCH_SAMPLES if is_light else BATCH_SAMPLES) // window)
        self._compiled = compiled = _compiled(graph, self._batch, window, threads)
        self._classes = compiled.output(0).shape[1]
        streams = compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS")
        # Two requests a stream, so that one is always waiting while Python refills the other.
        self._requests = [compiled.create_infer_request() for _ in range(2 * streams)]
        self._inputs = [request.get_input_tensor().data for request in self._requests]
        self._outputs = [request.get_output_tensor().data for request in self._requests]
        for batch in self._inputs:
            batch[:] = 0

    def logits(self, windows: np.ndarray) -> np.ndarray:
        if not 0 < len(windows) <= self._batch:
            return self.logits_of_each([windows])[0]
        # Waking another thread for one batch would take longer than running it in this one.
        self._inputs[0][: len(windows)] = windows.transpose(0, 2, 1)
        self._requests[0].infer(share_outputs=True)
        return self._outputs[0][: len(windows)].copy()

    def logits_of_each(self, batches: Iterable[np.ndarray]) -> list[np.ndarray]:
        found, idle = [], list(range(len(self._requests)))
        running: deque[tuple[int, np.ndarray]] = deque()

        def collect_oldest() -> None:
            slot, destination = running.popleft()
            self._requests[slot].wait()
            destination[:] = self._outputs[slot][: len(destination)]
            idle.append(slot)

        try:
            for windows in batches:
                found.append(logits := np.empty((len(windows), self._classes), np.float32))
                for start in range(0, len(windows), self._batch):
                    if not idle:
                        collect_oldest()
                    slot, own = idle.pop(), windows[start : start + self._batch]
                    self._inputs[slot][: len(own)] = own.transpose(0, 2, 1)
                    self._requests[slot].start_async()
                    running.append((slot, logits[start : start + len(own)]))
        finally:
            while running:
                collect_oldest()
        return found
