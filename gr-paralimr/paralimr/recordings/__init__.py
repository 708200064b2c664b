"""Reading recordings of any size as a stream, and recognising what is in them."""

import sys
from pathlib import Path

from paralimr.errors import ParalimrError
from paralimr.recordings import file_meta, raw, sdriq, sigmf_reader, signatures, wav
from paralimr.recordings.recording import Recording, recognize
from paralimr.recordings.stored import StoredFile

__all__ = ["Recording", "open_recording", "recognize"]


def open_recording(
    name: str | Path,
    sample_format: str | None = None,
    sample_rate: float | None = None,
    frequency: float | None = None,
) -> Recording:
    """Open a file, or standard input as "-". `sample_format` is for raw samples only.

    `sample_rate` and `frequency` take the place of what the recording says.
    """
    recording = _open(name, sample_format, sample_rate)
    if recording.sample_count == 0:
        raise ParalimrError(f"{name} holds no samples")
    return recording.restated(sample_rate, frequency)


def _open(name: str | Path, sample_format: str | None, sample_rate: float | None) -> Recording:
    if str(name) == "-":
        return raw.open_stream("standard input", lambda: sys.stdin.buffer, sample_format)
    path = Path(name).expanduser()
    if sigmf_reader.is_sigmf(path):
        recording = sigmf_reader.open_sigmf(path)
    elif not path.exists() or path.is_dir():
        raise ParalimrError(f"recording {path} {'is a folder' if path.is_dir() else 'not found'}")
    elif not path.is_file():  # a named pipe
        return raw.open_stream(str(path), lambda: path.open("rb"), sample_format)
    elif wav.is_sound(file := StoredFile(path)):
        if sample_format:
            raise ParalimrError(f"{path} is a WAV file, which states its own format; omit --format")
        return wav.open_sound(file)
    elif file_meta.is_file_meta(file):
        recording = file_meta.open_file_meta(file, sample_rate)
    elif sdriq.is_sdriq(file):
        recording = sdriq.open_sdriq(file)
    else:
        signatures.refuse_if_not_samples(str(path), file.head)
        return raw.open_raw(file, sample_format)
    if sample_format and raw.FORMATS[sample_format] != recording.datatype.name:
        raise ParalimrError(f"{path} says that it is {recording.datatype.name}; omit --format")
    return recording
