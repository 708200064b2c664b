"""A recording's survey, into a log."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from paralimr import ParalimrError, Surveyor
from paralimr.log.logbook import Logbook
from paralimr.model_file import BUNDLED_FOLDER
from paralimr.recordings import Recording
from paralimr.transmission import Burst


@contextmanager
def logging(
    path: Path, recording: Recording, surveyor: Surveyor, search: object, keep: str, budget: float
) -> Iterator[Logbook]:
    """The caller adds the transmissions."""
    if not recording.sample_rate:
        raise ParalimrError(f"a log needs the sample rate of {recording.name}; give --rate")
    model, began, run, source = surveyor.model.path, None, None, recording.name
    if not recording.is_pipe:
        file = recording.data_file or Path(recording.name).expanduser()
        began, source = _began(recording, file), str(file.resolve())
        # The same survey of the same file, as after a kill, must count nothing twice.
        settings = recording.sample_rate, recording.captures[0], search, surveyor.model.card
        identity = repr((source, recording.captures[0].time or began, *settings)).encode()
        run = int(hashlib.sha256(identity).hexdigest()[:13], 16)
    logbook = Logbook(
        path,
        lambda warning: click.echo(f"paralimr: {warning}", err=True),
        keep=keep,
        max_megabytes=budget,
        began=began,
        run=run,
        source=click.format_filename(source),
        model=model.stem
        if model.parent == BUNDLED_FOLDER
        else click.format_filename(model.resolve()),
    )
    extract = surveyor.on_burst

    def on_burst(burst: Burst) -> None:
        logbook.keep(burst)
        if extract:
            extract(burst)

    surveyor.on_coverage = logbook.cover
    surveyor.on_burst = on_burst if logbook.keeps_samples else extract
    try:
        yield logbook
    finally:
        logbook.close()


def _began(recording: Recording, file: Path) -> float:
    """A recorder last wrote to its file as the recording ended."""
    return file.stat().st_mtime - (recording.sample_count or 0) / recording.sample_rate
