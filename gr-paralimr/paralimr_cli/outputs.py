"""The annotations and the picture that `classify` and `survey` make of a recording."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from paralimr import ParalimrError
from paralimr.atomic import require_new
from paralimr.listener import Listener, Result
from paralimr.recordings import Recording, recognize
from paralimr.recordings.annotations import annotating


def checked_plot(path: Path) -> Path:
    require_new(path)
    if path.suffix.lower() != ".png":
        raise ParalimrError(f"--plot writes PNG, so {path} should end in .png")
    return path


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

        spectrogram = Spectrogram(recording, checked_plot(plot))
    with ExitStack() as stack:
        marked: list[Any] = []
        if annotate:
            recording, marked = stack.enter_context(annotating(recording, annotate, search))
        yield recognize(recording, listener, spectrogram.add if spectrogram else None), marked
        if not listener.position:
            raise ParalimrError(f"{recording.name} holds no samples")
        if spectrogram:
            spectrogram.save(marked)
