"""The annotations and the picture that `classify` and `survey` make of a recording."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from paralimr import ParalimrError
from paralimr.listener import Listener, Result
from paralimr.recordings import Recording, recognize
from paralimr.recordings.annotations import annotating


@contextmanager
def listening(
    recording: Recording,
    listener: Listener[Result],
    search: object,
    annotate: Path | None,
    plot: Path | None,
) -> Iterator[tuple[Iterator[Result], list[Any]]]:
    """Yield the results, and a list to fill with those that are to be marked at the end."""
    spectrogram = None
    if plot:
        from paralimr_cli.spectrogram import Spectrogram

        spectrogram = Spectrogram(recording, plot)
    with ExitStack() as stack:
        marked: list[Any] = []
        if annotate:
            recording, marked = stack.enter_context(annotating(recording, annotate, search))
        yield recognize(recording, listener, spectrogram.add if spectrogram else None), marked
        if not listener.position:
            raise ParalimrError(f"{recording.name} holds no samples")
        if spectrogram:
            spectrogram.save(marked)
