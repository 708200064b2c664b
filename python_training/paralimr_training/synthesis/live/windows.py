"""Training windows: scenes passed through the same fine tuning as live signals."""

from collections.abc import Iterator, Sequence

import numpy as np

from paralimr import NOISE
from paralimr.cores import in_parallel
from paralimr.detection.extraction import Channel
from paralimr.dsp.band import Band
from paralimr.recognition.tuning import Look, look_at
from paralimr.thresholds import OCCUPANCY
from paralimr_training.datasets.dataset import TEST, TRAIN, VALIDATION
from paralimr_training.datasets.hdf5 import Block
from paralimr_training.synthesis.live.scenes import TRANSMITTERS, Scene, make_scene

WINDOW = 1024
CLASSES = (*TRANSMITTERS, NOISE)
SNR_LABELS = (2, 5, 8, 11, 14, 16, 18, 21, 24, 28, 34, 50)
LOWEST_USEFUL_SNR, LOWEST_CLEAR_SNR = 2, 11
WINDOWS_PER_SCENE = 4
WINDOWS_PER_TASK = 100
BOX_ERROR = 0.15
"""Of a signal's width: about how far out the detector's edges are."""
# Scenes take turns, so that even a small dataset has every part of the split.
PART_OF_SCENE = (TRAIN, TEST, VALIDATION, *[TRAIN] * 22)


def blocks(
    per_class: int, seed: int, snrs: Sequence[int] = SNR_LABELS, names: Sequence[str] = CLASSES
) -> Iterator[Block]:
    """`per_class` windows for each class and in-band SNR."""
    tasks = [
        (label, snr, min(WINDOWS_PER_TASK, per_class - done), seed, done)
        for label in map(CLASSES.index, names)
        for snr in snrs
        for done in range(0, per_class, WINDOWS_PER_TASK)
    ]
    return in_parallel(make_block, tasks)


def make_block(label: int, snr: int, count: int, seed: int, first: int) -> Block:
    rng = np.random.default_rng([seed, label, snr, first])
    windows: list[np.ndarray] = []
    parts: list[int] = []
    turn = 3 * SNR_LABELS.index(snr) + first // WINDOWS_PER_TASK * 7
    while len(windows) < count:
        scene = make_scene(rng, CLASSES[label], snr + rng.uniform(-1.5, 1.5))
        found = windows_of(rng, scene)
        for index in rng.permutation(len(found))[:WINDOWS_PER_SCENE]:
            windows.append(found[index])
            parts.append(PART_OF_SCENE[turn % len(PART_OF_SCENE)])
        turn += bool(found)
    labels, snrs = np.full(count, label), np.full(count, snr)
    return Block(np.stack(windows[:count]), labels, snrs, np.array(parts[:count]))


def look_at_scene(rng: np.random.Generator, scene: Scene) -> Look | None:
    """Tuned from a box as the detector might draw it. None if that leaves the signal out."""
    box = Band(*(edge + rng.normal(0, BOX_ERROR) * scene.band.width / 2 for edge in scene.band))
    margin = round(2 / scene.band.width)
    channel = Channel(scene.samples, 0, 0.0, 1.0, 1.0).between(
        scene.start - margin, scene.stop + margin
    )
    look = look_at(channel, box.within(scene.limits), scene.limits, WINDOW, OCCUPANCY)
    return None if look is None or _is_stripped(look, scene) else look


def windows_of(rng: np.random.Generator, scene: Scene) -> list[np.ndarray]:
    """Those that show the scene's signal."""
    if (look := look_at_scene(rng, scene)) is None:
        return []
    spans = zip(look.windows, look.window_spans, strict=True)
    return [window for window, span in spans if shows(scene, *span)]


def _is_stripped(look: Look, scene: Scene) -> bool:
    """A carrier cut out of its sidebands, or one tone out of several, is truly a carrier."""
    is_narrow = look.is_line or look.band.width < 0.07 * scene.band.width
    return is_narrow and scene.telling is not None


def shows(scene: Scene, start: float, stop: float) -> bool:
    first, end = max(start, scene.start), min(stop, scene.stop)
    if end - first < 0.5 * (stop - start):
        return False
    if scene.telling is None:
        return True
    scale = len(scene.telling) / (scene.stop - scene.start)
    shown = scene.telling[int((first - scene.start) * scale) : int((end - scene.start) * scale) + 1]
    return len(shown) > 0 and shown.mean() > 0.35
