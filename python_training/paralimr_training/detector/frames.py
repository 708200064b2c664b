"""Generated frames as the runtime analyses them, kept on disk in shards."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from paralimr import thresholds
from paralimr.atomic import replacing
from paralimr.detection import tiles
from paralimr.detection.grid import BINS
from paralimr.detection.spectrograms import FRAME, Analyser
from paralimr.dsp.band import Band, wrapped
from paralimr_training.detector.targets import HIDDEN_DEFLECTION, PLAIN_DEFLECTION
from paralimr_training.synthesis.bands.close_ups import make_close_up
from paralimr_training.synthesis.bands.scenes import BandScene, make_band
from paralimr_training.synthesis.bands.stations import Box
from paralimr_training.synthesis.shard_files import shard_files

SHARD_FRAMES = 500
OPTIONAL_DEFLECTION = (HIDDEN_DEFLECTION + PLAIN_DEFLECTION) / 2
ZOOMED_SHARE = 0.025
"""Of scenes. Each gives so many tiles that these are about a sixth of the frames."""


class Shard(NamedTuple):
    features: np.ndarray
    """float16 [frames, FEATURES]"""
    boxes: np.ndarray
    """A row for each `Box`, in order of frame."""


class Frame(NamedTuple):
    features: np.ndarray
    boxes: np.ndarray


def _any_band(rng: np.random.Generator) -> BandScene:
    return make_band(rng, zoom=thresholds.ZOOM if rng.random() < ZOOMED_SHARE else 1)


SCENES: dict[str, Callable[[np.random.Generator], BandScene]] = {
    "bands": _any_band,
    "close-ups": make_close_up,
    "empty": lambda rng: make_band(rng, is_empty=True),
}


def make_shard(kind: str, seed: int, number: int, frame_count: int) -> Shard:
    rng = np.random.default_rng([seed, number, list(SCENES).index(kind)])
    features: list[np.ndarray] = []
    boxes: list[tuple[float, ...]] = []
    while len(features) < frame_count:
        scene = SCENES[kind](rng)
        analyser = Analyser(zoom := scene.zoom)
        for frame, start in enumerate(range(0, len(scene.samples), zoom * FRAME)):
            seen = analyser.analyse(scene.samples[None, start : start + zoom * FRAME])
            if not seen.scales[0]:
                continue
            own = [box for box in scene.boxes if box.frame == frame]
            for first, tile in zip(
                tiles.first_bins(zoom), tiles.tiles_of(seen.features), strict=True
            ):
                if len(features) < frame_count:
                    inside = _in_tile(own, first, zoom) if zoom > 1 else own
                    boxes += [(len(features), *box[1:]) for box in inside]
                    features.append(tile.astype(np.float16))
    return Shard(np.array(features), np.array(boxes, np.float32).reshape(-1, 6))


def _in_tile(boxes: list[Box], first_bin: int, zoom: int) -> Iterator[Box]:
    """In the tile's own frequencies. What is the first pass's to find need not be found here."""
    middle, widest = (first_bin / BINS + 0.5) / zoom - 0.5, 2 * thresholds.ZOOMED_WIDTH
    for box in boxes:
        whole = Band.around(zoom * wrapped(box.centre - middle), zoom * box.width)
        part = Band(max(whole.low, -0.5), min(whole.high, 0.5))
        most = np.inf if part == whole and box.width < widest else OPTIONAL_DEFLECTION
        if part.width > 0:
            deflection = min(box.deflection, most)
            yield box._replace(centre=part.centre, width=part.width, deflection=deflection)


def _write_shard(path: Path, kind: str, seed: int, number: int, frame_count: int) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **make_shard(kind, seed, number, frame_count)._asdict())


def frames_of(folder: Path, kind: str, seed: int, frame_count: int) -> Iterator[Frame]:
    """Of one kind of `SCENES`. Those that the folder lacks are made first."""
    paths = shard_files(_write_shard, folder, ".npz", kind, seed, frame_count, SHARD_FRAMES)
    for features, boxes in (Shard(**np.load(path)) for path in paths):
        ends = np.searchsorted(boxes[:, 0], range(1, len(features)))
        # Copies, so that keeping a few frames does not keep their whole shard.
        yield from map(Frame, map(np.copy, features), np.split(boxes, ends))
