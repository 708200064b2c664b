"""The fast CPU engine: the model file's ONNX graph, on OpenVINO."""

from collections import deque
from typing import Any

import numpy as np

from paralimr.telemetry import import_openvino

BATCH_SAMPLES = 8192
"""Small enough that a batch's activations stay in a core's own cache."""


class OpenVinoEngine:
    """Deals batches out to one single-threaded stream per core."""

    def __init__(self, graph: bytes, window: int, precision: str) -> None:
        self.name = f"openvino {precision}"
        core = import_openvino().Core()
        network = core.read_model(graph)
        # One fixed shape is faster, and gives a window the same logits in whatever company.
        self._batch = max(1, BATCH_SAMPLES // window)
        network.reshape([self._batch, 2, window])
        compiled = core.compile_model(
            network,
            "CPU",
            {
                "PERFORMANCE_HINT": "THROUGHPUT",
                "ENABLE_CPU_PINNING": False,
                # Left alone, OpenVINO picks bfloat16, which the exporter has not measured.
                "INFERENCE_PRECISION_HINT": "f32",
            },
        )
        self._classes = compiled.output(0).shape[1]
        streams = compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS")
        # Two requests a stream, so that one is always waiting while Python refills the other.
        self._requests = [compiled.create_infer_request() for _ in range(2 * streams)]
        for request in self._requests:
            request.get_input_tensor().data[:] = 0

    def logits(self, windows: np.ndarray) -> np.ndarray:
        logits = np.empty((len(windows), self._classes), np.float32)
        idle = list(self._requests)
        running: deque[tuple[Any, np.ndarray]] = deque()

        def collect_oldest() -> None:
            request, destination = running.popleft()
            request.wait()
            destination[:] = request.get_output_tensor().data[: len(destination)]
            idle.append(request)

        for start in range(0, len(windows), self._batch):
            if not idle:
                collect_oldest()
            request = idle.pop()
            batch = windows[start : start + self._batch]
            request.get_input_tensor().data[: len(batch)] = batch
            request.start_async()
            running.append((request, logits[start : start + len(batch)]))
        while running:
            collect_oldest()
        return logits
