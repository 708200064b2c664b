"""The recordings in a folder."""

from pathlib import Path

from paralimr.recordings.file_names import settings_in
from paralimr.recordings.raw import EXTENSIONS
from paralimr.recordings.sigmf_reader import DATA, base_name, is_sigmf
from paralimr.recordings.stored import PACKED_SUFFIXES

_OTHER_SUFFIXES = (
    ".wav",
    ".wave",
    ".w64",
    ".rf64",
    ".flac",
    ".sdriq",
    ".iq",
    ".raw",
    ".bin",
    ".dat",
)


def recordings_in(folder: Path) -> list[Path]:
    """By their names, in order, those in folders below included. A SigMF pair counts once, and so
    does a raw file that one links to."""
    files = sorted(path for path in folder.rglob("[!.]*") if path.is_file())
    linked = {_identity(path) for path in files if path.suffix.lower() == DATA}
    return [path for path in files if _is_recording(path) and _identity(path) not in linked]


def stem_of(path: Path) -> str:
    """Its name without the endings that tell its format."""
    return base_name(path) if is_sigmf(path) else _unpacked(path).stem


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in PACKED_SUFFIXES else path


def _is_recording(path: Path) -> bool:
    plain = _unpacked(path)
    if is_sigmf(path):
        return plain.suffix.lower() != DATA
    is_known = plain.suffix.lower() in (*EXTENSIONS, *_OTHER_SUFFIXES)
    return is_known or settings_in(plain.name).sample_format is not None
