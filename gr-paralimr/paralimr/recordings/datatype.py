"""SigMF's sample types, which also describe every raw format."""

import re
from typing import Any

import numpy as np


class Datatype:
    def __init__(self, name: str) -> None:
        parsed = re.fullmatch(r"([cr])([fiu])(?:(8)(?:_[lb]e)?|(16|32|64)_([lb])e)", name)
        if not parsed or parsed[2] + (parsed[3] or parsed[4]) in ("f8", "f16", "i64", "u64"):
            raise ValueError(f"{name!r} is not a SigMF datatype, such as cf32_le or ci16_le")
        self.name, self.is_real = name, parsed[1] == "r"
        bits = int(parsed[3] or parsed[4])
        self._part = np.dtype(f"{'>' if parsed[5] == 'b' else '<'}{parsed[2]}{bits // 8}")
        self._full_scale = 2.0 ** (bits - 1)
        self.size = self._part.itemsize * (1 if self.is_real else 2)
        """Bytes a sample."""

    def decode(self, content: bytes) -> np.ndarray:
        """Whole samples as complex64, with integers scaled to ±1."""
        parts: Any = np.frombuffer(content, self._part)
        if self._part.kind != "f":
            zero = self._full_scale - 0.5 if self._part.kind == "u" else 0
            exact = np.float32 if self._part.itemsize < 4 else np.float64
            parts = np.subtract(parts, zero, dtype=exact) if zero else parts.astype(exact)
            parts *= exact(1 / self._full_scale)
        with np.errstate(over="ignore", invalid="ignore"):
            parts = parts.astype(np.float32, copy=False)
            return parts.astype(np.complex64) if self.is_real else parts.view(np.complex64)
