"""The bundled detector: from frames of samples to a box round each signal."""

from pathlib import Path

import numpy as np

from paralimr import thresholds
from paralimr.detection import change, tiles
from paralimr.detection.arrays import HOST, Array, Tensors
from paralimr.detection.boxes import Detection, box_of, boxes_in, detections_of
from paralimr.detection.floor import FloorTest
from paralimr.detection.grid import BINS, CELL_STRIDES, OUTPUTS
from paralimr.detection.spectrograms import FEATURES, FRAME, Spectrograms
from paralimr.detection.tones import with_tones_joined
from paralimr.detection.viewing import Viewer
from paralimr.dsp.band import Band
from paralimr.engines import ON_CPU, Engine, Placement, ReopeningEngine, open_graph
from paralimr.model_file import BUNDLED_FOLDER

DETECTOR_PATH = BUNDLED_FOLDER / "detector.onnx"


def open_detector(path: Path = DETECTOR_PATH, placement: Placement = ON_CPU) -> ReopeningEngine:
    return open_graph(path, FEATURES, len(CELL_STRIDES) * len(OUTPUTS), placement)


class Detector:
    """Takes a stream's steps in order. A step is a frame, or `zoom` frames."""

    def __init__(self, engine: Engine, zoom: int = 1, strongest_only: bool = False) -> None:
        self.arrays = HOST if engine.device is None else Tensors(engine.device)
        self._whole, self._zoom = _WholeBand(Viewer(engine, 1, self.arrays, strongest_only)), zoom
        self._zoomed = _Tiles(Viewer(engine, zoom, self.arrays)) if zoom > 1 else None
        self.step = zoom * FRAME

    def detect(self, samples: np.ndarray, placed: Array, start: int) -> list[list[list[Detection]]]:
        """For each step of finite `samples`, of which the last may be short: those of each of its
        frames, and then those of the closer pass. `placed` is the same samples, in its `arrays`."""
        found = self._whole.detect(samples, placed, start)
        if self._zoomed is None:
            return [[frame] for frame in found]
        return [
            _merged(found[number * self._zoom :][: self._zoom], narrow)
            for number, narrow in enumerate(self._zoomed.detect(samples, placed, start))
        ]


class _Pass:
    """The network over frames of one length."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer, self._length = viewer, viewer.zoom * FRAME
        self._last: list[Detection] = []

    def _read(
        self, cells: np.ndarray, seen: Spectrograms, samples: np.ndarray, start: int
    ) -> list[Detection]:
        raise NotImplementedError

    def _longest_gap(self, detection: Detection) -> float:
        """A frame may end in a run of zeros, too short for the test of change to see."""
        return min(thresholds.MIN_GAP_CYCLES / detection.band.width, self._length / change.PARTS)

    def detect(self, samples: np.ndarray, placed: Array, start: int) -> list[list[Detection]]:
        frames = [samples[at : at + self._length] for at in range(0, len(samples), self._length)]
        found = []
        for frame, (is_same, seen, output) in zip(frames, self._viewer.views(placed), strict=True):
            if is_same:
                self._last = [
                    each._replace(
                        bursts=[(start, start + len(frame))], frame_start=start, is_repeat=True
                    )
                    for each in self._last
                    if start - each.stop < self._longest_gap(each)
                ]
            else:
                cells = output.reshape(-1, len(CELL_STRIDES), len(OUTPUTS))
                self._last = self._read(cells, seen, frame, start) if seen else []
            found.append(self._last)
            start += len(frame)
        return found


class _WholeBand(_Pass):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__(viewer)
        self._floor = FloorTest()

    def _read(
        self, cells: np.ndarray, seen: Spectrograms, samples: np.ndarray, start: int
    ) -> list[Detection]:
        boxes = boxes_in(cells[0])
        found = detections_of(boxes, seen, start, len(samples), self._last)
        found = with_tones_joined(found, seen, len(samples))
        sure = [each for each in found if each.is_sure]
        doubtful = (
            each.energy for each in found if not each.is_sure and _has_neighbours(each, sure)
        )
        found_power = max([sum(each.energy for each in sure), *doubtful]) / FRAME
        if band := self._floor.signal_in(samples, seen, found_power):
            boxes = np.vstack([boxes, box_of(thresholds.ALL_BUT_SURE, band)])
            return detections_of(boxes, seen, start, len(samples), self._last)
        return found


class _Tiles(_Pass):
    """The same network, on overlapping tiles of a finer spectrum, for narrow signals alone."""

    def __init__(self, viewer: Viewer) -> None:
        super().__init__(viewer)
        self._bins, self._firsts = viewer.zoom * BINS, tiles.first_bins(viewer.zoom)

    def _read(
        self, cells: np.ndarray, seen: Spectrograms, samples: np.ndarray, start: int
    ) -> list[Detection]:
        boxes = []
        for first, own in zip(self._firsts, map(boxes_in, cells), strict=True):
            # A signal on the border of two tiles may seem to each to be the other's.
            own = own[np.abs(own[:, 1] - BINS / 2) < (BINS - tiles.MARGIN) / 2]
            own[:, 1] += first
            boxes.append(own[(own[:, 1] >= 0) & (own[:, 1] < self._bins)])
        narrow = np.concatenate(boxes)
        narrow = narrow[
            narrow[:, 2] < thresholds.ZOOM_OVERLAP * thresholds.ZOOMED_WIDTH * self._bins
        ]
        return detections_of(narrow, seen, start, len(samples), self._last)


def _has_neighbours(detection: Detection, sure: list[Detection]) -> bool:
    """Off to a side, with a sure signal elsewhere: the floor's one box would take in both."""
    band, is_likely = detection.band, detection.probability >= thresholds.OPENING_PROBABILITY
    is_aside = is_likely and band.is_beside_centre
    return is_aside and any(not other.band.overlaps(band) for other in sure)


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
