"""The bundled detector: from frames of samples to a box round each signal."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import special

from paralimr import thresholds
from paralimr.detection import tiles
from paralimr.detection.change import ChangeTest
from paralimr.detection.floor import FloorTest
from paralimr.detection.grid import BINS, CELL_CENTRES, CELL_STRIDES, MIN_WIDTH_BINS, OUTPUTS
from paralimr.detection.spectrograms import FEATURES, FRAME, Analyser, Spectrograms
from paralimr.dsp.band import Band
from paralimr.dsp.bursts import bursts_in
from paralimr.engines import Engine, ReopeningEngine
from paralimr.model_card import ModelCard
from paralimr.model_file import BUNDLED_FOLDER, Model

DETECTOR_PATH = BUNDLED_FOLDER / "detector.onnx"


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

    @property
    def energy(self) -> float:
        return self.power * self.on_samples


def open_detector(path: Path = DETECTOR_PATH) -> ReopeningEngine:
    """To an engine, a frame's features are one window, and the cells' outputs are its logits."""
    outputs = tuple(map(str, range(len(CELL_STRIDES) * len(OUTPUTS))))
    card = ModelCard(classes=outputs, window=FEATURES // 2)
    return ReopeningEngine(Model(path, card, b"", path.read_bytes()), "cpu", "auto")


class Detector:
    """Takes a stream's steps in order. A step is a frame, or `zoom` frames."""

    def __init__(self, engine: Engine, zoom: int = 1) -> None:
        self._whole, self._zoom = _WholeBand(engine, 1), zoom
        self._zoomed = _Tiles(engine, zoom) if zoom > 1 else None
        self.step = zoom * FRAME

    def detect(self, samples: np.ndarray, start: int) -> list[list[list[Detection]]]:
        """For each step of finite `samples`, of which the last may be short: those of each of its
        frames, and then those of the closer pass."""
        found = self._whole.detect(samples, start)
        if self._zoomed is None:
            return [[frame] for frame in found]
        return [
            _merged(found[number * self._zoom :][: self._zoom], narrow)
            for number, narrow in enumerate(self._zoomed.detect(samples, start))
        ]


class _Pass:
    """The network over frames of one length."""

    def __init__(self, engine: Engine, zoom: int) -> None:
        self._engine, self._length = engine, zoom * FRAME
        self._analyser, self._change = Analyser(zoom), ChangeTest(zoom)
        self._last: list[Detection] = []

    def _read(
        self, cells: np.ndarray, seen: Spectrograms, samples: np.ndarray, start: int
    ) -> list[Detection]:
        raise NotImplementedError

    def detect(self, samples: np.ndarray, start: int) -> list[list[Detection]]:
        frames = [samples[at : at + self._length] for at in range(0, len(samples), self._length)]
        unchanged = [self._change.is_unchanged(frame) for frame in frames]
        analysed = [
            None if is_same else self._analyser.analyse(frame)
            for frame, is_same in zip(frames, unchanged, strict=True)
        ]
        rows = [tiles.tiles_of(seen.features) if seen else [] for seen in analysed]
        planes = np.array([row for own in rows for row in own], np.float32).reshape(
            -1, FEATURES // 2, 2
        )
        cells = self._engine.logits(planes.transpose(0, 2, 1)).reshape(
            -1, len(CELL_STRIDES), len(OUTPUTS)
        )
        found = []
        for frame, is_same, seen, own in zip(frames, unchanged, analysed, rows, strict=True):
            if is_same:
                self._last = [
                    each._replace(bursts=[(start, start + len(frame))])
                    for each in self._last
                    if each.stop == start
                ]
            else:
                self._last = self._read(cells[: len(own)], seen, frame, start) if seen else []
            found.append(self._last)
            cells, start = cells[len(own) :], start + len(frame)
        return found


class _WholeBand(_Pass):
    def __init__(self, engine: Engine, zoom: int) -> None:
        super().__init__(engine, zoom)
        self._floor = FloorTest()

    def _read(
        self, cells: np.ndarray, seen: Spectrograms, samples: np.ndarray, start: int
    ) -> list[Detection]:
        found = _detections(_boxes(cells[0]), seen, start, len(samples))
        if len(samples) < FRAME:
            found = [each for each in found if not _is_floor(each, seen)]
        sure = [each for each in found if each.probability >= thresholds.OPENING_PROBABILITY]
        found_power = sum(each.energy for each in sure) / FRAME
        if filling := self._floor.signal_in(samples, seen, found_power):
            return [Detection(filling[0], [(start, start + len(samples))], 1.0, filling[1])]
        least = thresholds.DOMINANT_SHARE * float(seen.powers[2].mean()) * seen.scale * FRAME
        return [_given_the_benefit(each, sure) if each.energy > least else each for each in found]


class _Tiles(_Pass):
    """The same network, on overlapping tiles of a finer spectrum, for narrow signals alone."""

    def __init__(self, engine: Engine, zoom: int) -> None:
        super().__init__(engine, zoom)
        self._bins, self._firsts = zoom * BINS, tiles.first_bins(zoom)

    def _read(
        self, cells: np.ndarray, seen: Spectrograms, samples: np.ndarray, start: int
    ) -> list[Detection]:
        boxes = []
        for first, own in zip(self._firsts, map(_boxes, cells), strict=True):
            # A signal on the border of two tiles may seem to each to be the other's.
            own = own[np.abs(own[:, 1] - BINS / 2) < (BINS - tiles.MARGIN) / 2]
            own[:, 1] += first
            boxes.append(own[(own[:, 1] >= 0) & (own[:, 1] < self._bins)])
        narrow = np.concatenate(boxes)
        narrow = narrow[
            narrow[:, 2] < thresholds.ZOOM_OVERLAP * thresholds.ZOOMED_WIDTH * self._bins
        ]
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
    envelope = np.einsum("tf->t", powers[: max(1, round(count / size)), low:end])
    eighths = envelope.reshape(8, -1).sum(axis=1).tolist() if len(envelope) == rows else [0, 1]
    bursts = [(0, len(envelope))]
    if max(eighths) > thresholds.STEADY_RATIO * min(eighths):
        # A line's edges show in two rows, however few cycles those hold.
        bursts = bursts_in(envelope, min(1 / (band.width * size), 1 / 8), 0)
    on_rows = sum(stop - start for start, stop in bursts)
    totals = np.append(0, np.cumsum(envelope, dtype=np.float64))[np.array(bursts)]
    power = float(np.sum(totals[:, 1] - totals[:, 0])) / on_rows
    in_samples = [(a * size, count if b == len(envelope) else b * size) for a, b in bursts]
    return in_samples, power * seen.scale / size


def _is_floor(detection: Detection, seen: Spectrograms) -> bool:
    """Next to the zeros that fill up a short frame, the noise floor looks like a wide burst."""
    if detection.probability >= thresholds.SURE_PROBABILITY or detection.band.width < 0.5:
        return False
    spectrum = seen.powers[2].mean(axis=0)
    frequencies = np.linspace(-0.5, 0.5, len(spectrum), endpoint=False)
    inside = abs(frequencies - detection.band.centre) < detection.band.width / 2
    return not inside.all() and bool(
        np.median(spectrum[inside]) < thresholds.HUMP_EDGE_CONTRAST * np.median(spectrum[~inside])
    )


def _given_the_benefit(dominant: Detection, sure: list[Detection]) -> Detection:
    has_rival = any(
        each.band.overlaps(dominant.band)
        and each.probability >= thresholds.SURE_PROBABILITY
        and each.energy > thresholds.RIVAL_SHARE * dominant.energy
        for each in sure
    )
    band = dominant.band
    is_brief = dominant.on_samples * band.width < thresholds.DC_STEP_CYCLES
    widest_dc = thresholds.DC_STEP_WIDTH if is_brief else thresholds.DC_SKIRT_WIDTH
    may_be_dc = band.low < 0 < band.high and band.width < widest_dc
    least = 0 if has_rival or may_be_dc else thresholds.OPENING_PROBABILITY
    return dominant._replace(probability=max(dominant.probability, least))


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
