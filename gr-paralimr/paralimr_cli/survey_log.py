"""A recording's survey, into a log."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from paralimr import UNKNOWN, ParalimrError, Surveyor
from paralimr.labels import class_key
from paralimr.log.logbook import EVERY_LABEL, Logbook
from paralimr.recordings import Recording
from paralimr.stream.clock import EARLIEST_DATE
from paralimr.transmission import Burst

SAMPLED_PARTS, PART_BYTES = 64, 4096


def require_labels(keep: str, labels: tuple[str, ...]) -> None:
    known = {"", *map(class_key, (*labels, UNKNOWN, EVERY_LABEL))}
    if strange := [name.strip() for name in keep.split(",") if class_key(name) not in known]:
        raise ParalimrError(f"--keep: the model has no {strange[0]!r}, only {', '.join(labels)}")


@contextmanager
def logging(
    path: Path,
    recording: Recording,
    surveyor: Surveyor,
    search: object,
    is_complete: bool,
    keep: str,
    budget: float,
) -> Iterator[Logbook]:
    """The caller adds the transmissions."""
    if not recording.sample_rate:
        raise ParalimrError(f"a log needs the sample rate of {recording.name}; give --rate")
    began, run, stream, source = None, None, None, recording.name
    if not recording.is_pipe:
        file, first = recording.data_file or Path(source).expanduser(), recording.captures[0]
        began, source = _began(recording, file), str(file.resolve())
        stream = f"{_content_of(file)}:{_digest(began, recording.sample_rate)}"
        # So that the very same survey, as after a kill, writes over its own rows.
        run = int(_digest(stream, first.frequency, search, surveyor.model.card), 16)
    logbook = Logbook(
        path,
        lambda warning: click.echo(f"paralimr: {warning}", err=True),
        keep=keep,
        max_megabytes=budget,
        began=began,
        run=run,
        source=click.format_filename(source),
        stream=stream,
        is_complete=is_complete,
    )
    extract = surveyor.on_burst

    def on_burst(burst: Burst) -> None:
        logbook.keep(burst)
        if extract:
            extract(burst)

    surveyor.on_coverage = logbook.cover
    surveyor.on_burst = on_burst if logbook.keeps_samples else extract
    is_whole = False
    try:
        yield logbook
        is_whole = True
    finally:
        logbook.close(is_whole)


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:13]


def _content_of(file: Path) -> str:
    """Two receivers may write files of one name and date, but not of the same noise."""
    size, parts = file.stat().st_size, []
    with file.open("rb") as content:
        for number in range(SAMPLED_PARTS):
            content.seek(size * number // SAMPLED_PARTS)
            parts.append(content.read(PART_BYTES))
    return _digest(file.resolve().name, size, parts)


def _began(recording: Recording, file: Path) -> float:
    """A recorder last wrote to its file as the recording ended."""
    if (date := recording.captures[0].time) and date >= EARLIEST_DATE:
        return date
    count = recording.sample_count or sum(map(len, recording.read())) / recording.datatype.size
    return file.stat().st_mtime - count / recording.sample_rate
