"""The plain TorchScript engine: any classifier, on any device, in float32."""

import io
import warnings
from contextlib import AbstractContextManager

import numpy as np
import torch
from torch.jit._serialization import load

from paralimr.engines.engine import Engine

BATCH_SAMPLES = {"cpu": 1 << 15, "cuda": 1 << 20}


def load_module(archive: bytes, device: str) -> torch.nn.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # TorchScript's deprecation is not the user's to mend
        return load(io.BytesIO(archive), map_location=device).eval()


def unoptimized() -> AbstractContextManager[None]:
    """The optimiser would stall the stream to recompile for each new batch size."""
    return torch.jit.optimized_execution(False)


class TorchScriptEngine(Engine):
    def __init__(self, archive: bytes, window: int, device: str, threads: int) -> None:
        self.name, self._threads = f"torchscript {device}", threads
        self._device = torch.device(device)
        self._batch = max(1, BATCH_SAMPLES[self._device.type] // window)
        self._module = load_module(archive, device)

    def logits(self, windows: np.ndarray) -> np.ndarray:
        batches = torch.from_numpy(np.require(windows, np.float32, ["C", "W"])).split(self._batch)
        if torch.get_num_threads() > self._threads:  # each calling thread has a count of its own
            torch.set_num_threads(self._threads)
        with torch.inference_mode(), unoptimized():
            outputs = [self._module(batch.to(self._device)) for batch in batches]
            return torch.cat(outputs).float().cpu().numpy()
