"""Labelled recordings as a dataset."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from paralimr import ParalimrError
from paralimr.recordings import open_recording
from paralimr.recordings.folders import recordings_in
from paralimr.windows import as_planes
from paralimr_training.datasets.dataset import Dataset
from paralimr_training.datasets.hdf5 import Block
from paralimr_training.progress import counted
from paralimr_training.teaching.clips import WINDOW, gather
from paralimr_training.teaching.sources import Source, Span, checked_label
from paralimr_training.teaching.variations import varied_blocks

MIN_WINDOWS = 2000
ORIGIN = {"recorded": True}


def recorded_blocks(
    sources: Sequence[Source], windows: int | None, seed: int
) -> tuple[list[str], Iterator[Block]]:
    """The labels, and `windows` tuned windows of each to train on, with more to hold out."""
    footage = gather(sources)
    for label, own in footage.items():
        own.require_enough(label)
    windows = windows or max(
        MIN_WINDOWS, *(2 * own.sample_count // WINDOW for own in footage.values())
    )
    blocks = varied_blocks(dict(enumerate(footage.values())), WINDOW, True, windows, seed)
    return list(footage), counted(
        blocks, "varying", windows * len(footage), lambda b: len(b.labels)
    )


def read_recordings(folder: Path) -> Dataset:
    """Each folder in it is a class, and holds recordings of that."""
    sources = []
    for inner in filter(Path.is_dir, sorted(folder.glob("[!.]*"))):
        if not (files := recordings_in(inner)):
            raise ParalimrError(f"the folder {inner} holds no recordings")
        sources += [
            Source(open_recording(file), (Span(checked_label(inner.name)),)) for file in files
        ]
    if not sources:
        raise ParalimrError(f"{folder} holds no X.npy, and no folder of recordings for each class")
    classes, blocks = recorded_blocks(sources, None, seed=0)
    windows, labels, snrs, parts = map(np.concatenate, zip(*blocks, strict=True))
    return Dataset(
        path=folder,
        classes=tuple(classes),
        window=WINDOW,
        labels=labels,
        snrs=snrs.astype(np.float32),
        fetch=lambda rows: np.ascontiguousarray(as_planes(windows[rows])),
        parts=parts,
        tuned=True,
        origin=ORIGIN,
    )
