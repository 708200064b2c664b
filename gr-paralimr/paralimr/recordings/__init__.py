"""Reading recordings of any size as a stream, and recognising what is in them."""

import sys
from dataclasses import replace
from pathlib import Path

from paralimr.errors import ParalimrError
from paralimr.recordings import raw, sigmf_reader
from paralimr.recordings.recording import Recording, recognize

__all__ = ["Recording", "open_recording", "recognize"]


def open_recording(
    name: str | Path, sample_format: str | None = None, sample_rate: float | None = None
) -> Recording:
    """Open a file, or standard input as "-". `sample_format` is for raw samples only."""
    recording = _open(name, sample_format)
    if recording.sample_count == 0:
        raise ParalimrError(f"{name} holds no samples")
    return replace(recording, sample_rate=sample_rate) if sample_rate else recording


def _open(name: str | Path, sample_format: str | None) -> Recording:
    if str(name) == "-":
        return raw.open_stream("standard input", lambda: sys.stdin.buffer, sample_format)
    path = Path(name).expanduser()
    if sigmf_reader.is_sigmf(path):
        recording = sigmf_reader.open_sigmf(path)
    elif not path.exists() or path.is_dir():
        raise ParalimrError(f"recording {path} {'is a folder' if path.is_dir() else 'not found'}")
    elif not path.is_file():  # a named pipe
        return raw.open_stream(str(path), lambda: path.open("rb"), sample_format)
    elif _is_wav(path):
        from paralimr.recordings.wav import open_wav

        recording = open_wav(path)
        if sample_format:
            raise ParalimrError(f"{path} is a WAV file, which states its own format; omit --format")
    else:
        return raw.open_raw(path, sample_format)
    if sample_format and raw.FORMATS[sample_format] != recording.datatype.name:
        raise ParalimrError(f"{path} says that it is {recording.datatype.name}; omit --format")
    return recording


def _is_wav(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.read(12)
    return header[8:] == b"WAVE" or path.suffix.lower() in (".wav", ".wave", ".w64", ".rf64")
