"""The bundled detector: from frames of samples to a box round each signal."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import special

from paralimr import thresholds
from paralimr.detection.floor import FloorTest
from paralimr.detection.grid import BINS, CELL_CENTRES, CELL_STRIDES, MIN_WIDTH_BINS, OUTPUTS
from paralimr.detection.spectrograms import FEATURES, FRAME, SIZES, Analyser, Spectrograms
from paralimr.dsp.band import Band
from paralimr.dsp.bursts import bursts_in
from paralimr.engines import Engine, ReopeningEngine
from paralimr.model_card import ModelCard
from paralimr.model_file import BUNDLED_FOLDER, Model

DETECTOR_PATH = BUNDLED_FOLDER / "detector.onnx"
TILE_MARGIN = 512
"""Bins at each end of a tile of the zoomed spectrum that are only there as context."""


class Detection(NamedTuple):
    band: Band
    bursts: list[tuple[int, int]]
    """The start and stop of each, as sample numbers in the stream."""
    probability: float
    power: float
    """The mean power in its band while it is on, noise included."""

    @property
    def start(self) -> int:
        return self.bursts[0][0]

    @property
    def stop(self) -> int:
        return self.bursts[-1][1]

    @property
    def on_samples(self) -> int:
        return sum(stop - start for start, stop in self.bursts)


def open_detector(path: Path = DETECTOR_PATH) -> ReopeningEngine:
    """To an engine, a frame's features are one window, and the cells' outputs are its logits."""
    outputs = tuple(map(str, range(len(CELL_STRIDES) * len(OUTPUTS))))
    card = ModelCard(classes=outputs, window=FEATURES // 2)
    return ReopeningEngine(Model(path, card, b"", path.read_bytes()), "cpu", "auto")


def packed(features: Sequence[np.ndarray]) -> np.ndarray:
    """One frame's features in a row, each bin's channels together."""
    return np.concatenate([level.T.ravel() for level in features])


class Detector:
    """Takes a stream's steps in order. A step is a frame, or `zoom` frames."""

    def __init__(self, engine: Engine, zoom: int = 1) -> None:
        self._engine, self._zoom = engine, zoom
        self._whole, self._zoomed = Analyser(), Analyser(zoom)
        self._floor = FloorTest()
        self.step = zoom * FRAME

    def detect(self, samples: np.ndarray, start: int) -> list[list[list[Detection]]]:
        """For each step of finite `samples`, of which the last may be short: those of each of its
        frames, and then those of the closer pass."""
        framed = [
            (self._whole.analyse(samples[at : at + FRAME]), at)
            for at in range(0, len(samples), FRAME)
        ]
        cells = iter(self._cells([packed(seen.features) for seen, _ in framed if seen]))
        found = [
            self._in_frame(next(cells), seen, samples[at : at + FRAME], start + at) if seen else []
            for seen, at in framed
        ]
        if self._zoom == 1:
            return [[frame] for frame in found]
        return [
            _merged(
                found[at // FRAME :][: self._zoom],
                self._narrow(samples[at : at + self.step], start + at),
            )
            for at in range(0, len(samples), self.step)
        ]

    def _in_frame(
        self, cells: np.ndarray, seen: Spectrograms, samples: np.ndarray, start: int
    ) -> list[Detection]:
        found = _detections(_boxes(cells), seen, start, len(samples))
        sure = [each for each in found if each.probability >= thresholds.OPENING_PROBABILITY]
        found_power = sum(each.power * each.on_samples for each in sure) / FRAME
        if filling := self._floor.signal_in(samples, seen, found_power):
            return [Detection(filling[0], [(start, start + len(samples))], 1.0, filling[1])]
        return found

    def _cells(self, rows: list[np.ndarray]) -> np.ndarray:
        planes = np.array(rows, np.float32).reshape(len(rows), FEATURES // 2, 2).transpose(0, 2, 1)
        return self._engine.logits(planes).reshape(len(rows), len(CELL_STRIDES), len(OUTPUTS))

    def _narrow(self, samples: np.ndarray, start: int) -> list[Detection]:
        """The same network, on overlapping tiles of a finer spectrum."""
        if (seen := self._zoomed.analyse(samples)) is None:
            return []
        kept, total = BINS - 2 * TILE_MARGIN, self._zoom * BINS
        firsts = range(-TILE_MARGIN, total - TILE_MARGIN, kept)
        tiles = [
            packed(
                [
                    level.take(np.arange(size) + first * size // BINS, axis=1, mode="wrap")
                    for level, size in zip(seen.features, SIZES, strict=True)
                ]
            )
            for first in firsts
        ]
        boxes = []
        for first, cells in zip(firsts, self._cells(tiles), strict=True):
            own = _boxes(cells)
            # A signal on the border of two tiles may seem to each to be the other's.
            own = own[np.abs(own[:, 1] - BINS / 2) < kept / 2 + TILE_MARGIN / 2]
            own[:, 1] += first
            boxes.append(own[(own[:, 1] >= 0) & (own[:, 1] < total)])
        narrow = np.concatenate(boxes)
        narrow = narrow[narrow[:, 2] < 1.25 * thresholds.ZOOMED_WIDTH * total]
        return _detections(narrow, seen, start, len(samples))


def _boxes(cells: np.ndarray) -> np.ndarray:
    """A row for each likely cell: probability, centre and width in bins."""
    likely = np.flatnonzero(cells[:, 0] > special.logit(thresholds.HOLDING_PROBABILITY))
    logits, offsets, log_widths = cells[likely].astype(np.float64).T
    strides = CELL_STRIDES[likely]
    widths = (strides * np.exp(log_widths.clip(-3, 3))).clip(MIN_WIDTH_BINS, BINS)
    centres = CELL_CENTRES[likely] + offsets * strides
    return np.column_stack([special.expit(logits), centres, widths])


def _detections(boxes: np.ndarray, seen: Spectrograms, start: int, count: int) -> list[Detection]:
    """The likeliest box of each signal. `count` samples from `start` on are real."""
    if not len(boxes):
        return []
    boxes = boxes[np.argsort(-boxes[:, 0], kind="stable")]
    _, centres, widths = boxes.T
    lows, highs = centres - widths / 2, centres + widths / 2
    shared = np.minimum.outer(highs, highs) - np.maximum.outer(lows, lows)
    narrower = np.minimum.outer(widths, widths)
    is_same = shared > thresholds.SAME_BOX_OVERLAP * narrower
    is_same &= np.maximum.outer(widths, widths) < thresholds.SAME_BOX_WIDTH_RATIO * narrower
    bins, is_taken, detections = seen.powers[0].shape[1], np.zeros(len(boxes), bool), []
    for number, (probability, centre, width) in enumerate(boxes.tolist()):
        if not is_taken[number]:
            is_taken |= is_same[number]
            band = Band.around(centre / bins - 0.5, width / bins)
            bursts, power = _when_on(seen, band, count)
            found = Detection(band, [(start + a, start + b) for a, b in bursts], probability, power)
            if found.on_samples >= thresholds.IMPULSE_SAMPLES:
                detections.append(found)
    return detections


def _when_on(seen: Spectrograms, band: Band, count: int) -> tuple[list[tuple[int, int]], float]:
    """A signal's bursts among the frame's first `count` samples, and its power."""
    powers = next((p for p in seen.powers[::-1] if band.width * p.shape[1] >= 3), seen.powers[0])
    rows, size = powers.shape
    count, low = min(count, rows * size), min(max(0, round((band.low + 0.5) * size)), size - 1)
    end = max(low + 1, round((band.high + 0.5) * size) + 1)
    envelope = powers[: max(1, round(count / size)), low:end] @ np.ones(min(end, size) - low, "f")
    eighths = envelope.reshape(8, -1).sum(axis=1).tolist() if len(envelope) == rows else [0, 1]
    bursts = []
    if max(eighths) > thresholds.STEADY_RATIO * min(eighths):
        # A line's edges show in two rows, however few cycles those hold.
        bursts = bursts_in(envelope, min(1 / (band.width * size), 1 / 8), 0)
    bursts = bursts or [(0, len(envelope))]
    on_rows = sum(stop - start for start, stop in bursts)
    power = sum(float(envelope[start:stop].sum()) for start, stop in bursts) / on_rows
    in_samples = [(a * size, count if b == len(envelope) else b * size) for a, b in bursts]
    return in_samples, power * seen.scale / size


def _merged(frames: list[list[Detection]], narrow: list[Detection]) -> list[list[Detection]]:
    """The first pass cannot tell a crowd of narrow signals from one wide one. The second can."""
    sure = [each for each in narrow if each.probability > thresholds.OPENING_PROBABILITY]
    centres, widths = np.array([(d.band.centre, d.band.width) for d in sure]).reshape(-1, 2).T

    def is_one_signal(band: Band) -> bool:
        filled = widths[(band.low < centres) & (centres < band.high)].sum()
        return (
            band.width >= thresholds.ZOOMED_WIDTH and filled < thresholds.CROWD_SHARE * band.width
        )

    return [*([each for each in frame if is_one_signal(each.band)] for frame in frames), narrow]
