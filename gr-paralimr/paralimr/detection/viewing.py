"""The detector's network over a batch of frames: in turn on the host, or all at once on a GPU."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from paralimr.detection import tiles
from paralimr.detection.arrays import HOST, Array, Arrays
from paralimr.detection.change import ChangeTest
from paralimr.detection.spectrograms import FEATURES, FRAME, Analyser, Spectrograms
from paralimr.engines import Engine


class View(NamedTuple):
    is_unchanged: bool
    """If so, the last frame's detections stand, and the rest of this is to be ignored."""
    seen: Spectrograms | None
    """None if its samples are all the same."""
    outputs: np.ndarray
    """The network's, for each tile."""


class Viewer:
    """Takes a stream's frames in order, of which the very last may be short."""

    def __init__(
        self, engine: Engine, zoom: int, arrays: Arrays, strongest_only: bool = False
    ) -> None:
        self._engine, self._arrays, self._length = engine, arrays, zoom * FRAME
        self.zoom, self._analyser = zoom, Analyser(zoom, arrays)
        self._change = ChangeTest(zoom, arrays, strongest_only)

    def views(self, samples: Array) -> list[View]:
        if self._arrays is HOST:
            return self._in_turn(samples)
        whole = len(samples) - len(samples) % self._length
        batches = samples[:whole].reshape(-1, self._length), samples[None, whole:]
        return [view for frames in batches if all(frames.shape) for view in self._together(frames)]

    def _in_turn(self, samples: np.ndarray) -> list[View]:
        """One frame fits in a core's cache, and other cores run the network on the one before."""
        analysed: list[tuple[bool, Spectrograms | None]] = []

        def planes_of(start: int) -> np.ndarray:
            frame = samples[None, start : start + self._length]

            def summary() -> list[np.ndarray]:
                return [each[0] for each in self._change.summaries(frame)]

            is_same = self._change.is_unchanged(summary if frame.size == self._length else None)
            seen, rows = None, np.empty((0, FEATURES), np.float32)
            if not is_same and (frame[0, 0] or frame.any()):
                analysis = self._analyser.analyse(frame)
                (seen,), rows = analysis.spectrograms(), tiles.tiles_of(analysis.features)
            analysed.append((is_same, seen))
            return rows.reshape(-1, FEATURES // 2, 2).transpose(0, 2, 1)

        if len(samples) <= self._length:  # as from a radio: waking a thread would only delay it
            outputs = [self._engine.logits(planes_of(0))]
        else:
            starts = range(0, len(samples), self._length)
            outputs = self._engine.logits_of_each(map(planes_of, starts))
        return [View(*own, output) for own, output in zip(analysed, outputs, strict=True)]

    def _together(self, frames: Array) -> Iterator[View]:
        """Here it costs less to analyse every frame than to ask first whether it has changed."""
        analysis, arrays = self._analyser.analyse(frames), self._arrays
        pairs = tiles.tiles_of(analysis.features, arrays).reshape(-1, FEATURES // 2, 2)
        logits = self._engine.logits_on_device(pairs)
        is_whole = frames.shape[1] == self._length
        wanted = [logits, *(self._change.summaries(frames) if is_whole else ())]
        outputs, *summaries = arrays.fetched(wanted)
        outputs = outputs.reshape(len(frames), -1, outputs.shape[1])
        for seen, own, *summary in zip(
            analysis.spectrograms(arrays), outputs, *summaries, strict=True
        ):
            yield View(
                self._change.is_unchanged(partial(list, summary) if summary else None), seen, own
            )
