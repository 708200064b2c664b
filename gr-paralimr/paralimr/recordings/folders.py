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
    """By their names, in order, those in folders below included. A SigMF pair counts once."""
    files = sorted(path for path in folder.rglob("[!.]*") if path.is_file())
    return [path for path in files if _is_recording(path)]


def stem_of(path: Path) -> str:
    """Its name without the endings that tell its format."""
    return base_name(path) if is_sigmf(path) else _unpacked(path).stem


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in PACKED_SUFFIXES else path


def _is_recording(path: Path) -> bool:
    plain = _unpacked(path)
    if is_sigmf(path):
        return plain.suffix.lower() != DATA
    is_known = plain.suffix.lower() in (*EXTENSIONS, *_OTHER_SUFFIXES)
    return is_known or settings_in(plain.name).sample_format is not None
