"""The TorchScript engine, for GPUs and for other people's classifiers."""

import io
import warnings

import numpy as np
import torch

BATCH_SAMPLES = {"cpu": 1 << 15, "cuda": 1 << 20}


class TorchScriptEngine:
    def __init__(self, archive: bytes, window: int, device: str) -> None:
        self.name = f"torchscript {device}"
        self._device = torch.device(device)
        self._batch = max(1, BATCH_SAMPLES[self._device.type] // window)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # TorchScript's deprecation is not the user's to mend
            self._module = torch.jit.load(io.BytesIO(archive), map_location=self._device).eval()

    def logits(self, windows: np.ndarray) -> np.ndarray:
        batches = torch.from_numpy(np.require(windows, np.float32, ["C", "W"])).split(self._batch)
        # The optimiser would stall the stream to recompile for each new batch size.
        with torch.inference_mode(), torch.jit.optimized_execution(False):
            outputs = [self._module(batch.to(self._device)) for batch in batches]
            return torch.cat(outputs).float().cpu().numpy()
