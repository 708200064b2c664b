"""The index of a dataset, with its samples left wherever they are until asked for."""

import hashlib
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from paralimr import ParalimrError
from paralimr.labels import class_key

TRAIN, VALIDATION, TEST = 0, 1, 2
FINGERPRINT_ROWS = 256


@dataclass(frozen=True, kw_only=True)
class Dataset:
    path: Path
    classes: tuple[str, ...]
    window: int
    labels: np.ndarray
    snrs: np.ndarray
    fetch: Callable[[np.ndarray], np.ndarray] = field(repr=False)
    """Ascending row numbers to float32 [count, 2, window]."""
    parts: np.ndarray | None = None
    """TRAIN, VALIDATION or TEST for each row, where related windows must stay together."""
    tuned: bool = False
    """Whether the windows came through the front end."""
    origin: dict[str, Any] = field(default_factory=dict)
    """How a generated dataset was made."""

    def __post_init__(self) -> None:
        if not len(self.labels):
            raise ParalimrError(f"dataset {self.path} holds no windows")
        if len({class_key(name) for name in self.classes}) != len(self.classes):
            raise ParalimrError(f"dataset {self.path} lists one class under two names")

    def __len__(self) -> int:
        return len(self.labels)

    def class_number(self, name: str) -> int | None:
        keys = [class_key(own) for own in self.classes]
        return keys.index(class_key(name)) if class_key(name) in keys else None

    def read(self, rows: np.ndarray) -> np.ndarray:
        """The windows at ascending `rows`."""
        needed = len(rows) * self.window * 8
        if needed > 0.8 * psutil.virtual_memory().available:
            raise ParalimrError(
                f"{len(rows):,} windows of {self.path} need {needed / 1e9:.1f} GB, more memory "
                "than is free; select fewer with --per-class or --min-snr"
            )
        windows = self.fetch(rows)
        finite = np.isfinite(windows.min(axis=(1, 2))) & np.isfinite(windows.max(axis=(1, 2)))
        if not finite.all():
            row = rows[finite.argmin()]
            raise ParalimrError(f"dataset {self.path}: window {row} holds NaN or infinity")
        return windows

    def select(
        self,
        classes: Iterable[str] | None = None,
        min_snr: float | None = None,
        per_class: int | None = None,
        seed: int = 0,
    ) -> np.ndarray:
        """Ascending rows of those classes and SNRs: at most `per_class` for each class and SNR."""
        numbers = None if classes is None else {self.class_number(name) for name in classes}
        chosen = [
            rows[:per_class]
            for label, snr, rows in self._shuffled_groups(seed, salt=1)
            if (numbers is None or label in numbers) and (min_snr is None or snr >= min_snr)
        ]
        return np.sort(np.concatenate([np.empty(0, np.int64), *chosen]))

    def split(self, seed: int, validation_share: float, test_share: float) -> np.ndarray:
        """Each row's part. It depends on the seed alone, never on what a run selects."""
        if self.parts is not None:
            return self.parts
        parts = np.full(len(self), TRAIN, np.int8)
        for _, _, rows in self._shuffled_groups(seed, salt=0):
            tests = round(len(rows) * test_share)
            validations = round(len(rows) * validation_share)
            parts[rows[:tests]] = TEST
            parts[rows[tests : tests + validations]] = VALIDATION
        return parts

    @cached_property
    def fingerprint(self) -> str:
        """Identifies the contents, under any file name, without reading all of a large file."""
        rows = np.unique(np.linspace(0, len(self) - 1, FINGERPRINT_ROWS).astype(np.int64))
        digest = hashlib.sha256("\n".join(self.classes).encode())
        for array in (self.labels.astype("<i8"), self.snrs.astype("<f4"), self.fetch(rows)):
            digest.update(np.ascontiguousarray(array).tobytes())
        return digest.hexdigest()[:32]

    def _shuffled_groups(self, seed: int, salt: int) -> Iterable[tuple[int, float, np.ndarray]]:
        order = np.lexsort((self.snrs, self.labels))
        changes = (np.diff(self.labels[order]) != 0) | (np.diff(self.snrs[order]) != 0)
        for rows in np.split(order, np.flatnonzero(changes) + 1):
            label, snr = int(self.labels[rows[0]]), float(self.snrs[rows[0]])
            group = zlib.crc32(f"{class_key(self.classes[label])} {snr:g}".encode())
            yield label, snr, np.random.default_rng([seed, salt, group]).permutation(rows)
