"""The published AWN classifier, as the yardstick that several benchmarks share."""

from pathlib import Path

import numpy as np

from paralimr.telemetry import import_onnxruntime


class Awn:
    def __init__(self, path: Path) -> None:
        self._session = import_onnxruntime().InferenceSession(str(path))
        self.classes = self._session.get_modelmeta().custom_metadata_map["classes"].split(",")

    def labels(self, windows: np.ndarray) -> np.ndarray:
        """The name that it gives each of float32 [count, 2, window]."""
        batches = np.array_split(np.ascontiguousarray(windows), len(windows) // 256 + 1)
        logits = np.concatenate([self._session.run(None, {"iq": batch})[0] for batch in batches])
        return np.array(self.classes)[logits.argmax(axis=1)]
