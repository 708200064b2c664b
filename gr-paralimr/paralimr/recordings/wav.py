"""WAV and other sound files: stereo is I and Q, and mono is a receiver's audio."""

import re
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from paralimr.errors import ParalimrError
from paralimr.recordings import auxi
from paralimr.recordings.datatype import Datatype
from paralimr.recordings.file_names import settings_in
from paralimr.recordings.recording import BLOCK_SAMPLES, Recording
from paralimr.recordings.riff import Chunks, read_chunks
from paralimr.recordings.stereo import audio_channel
from paralimr.recordings.stored import SampleIndex, StoredFile, read_extents

PROBES, PROBE_FRAMES = 128, 4096
"""Spread over the file, to tell audio from I/Q."""
_RIFF = rb"(RIFF|RF64|BW64).{4}WAVE"
_OTHER_SOUND = rb"RIFX.{4}WAVE|riff\x2e\x91|fLaC|OggS|ID3[\x02-\x04]|FORM.{4}AIF|\.snd|caff\x00\x01"
_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_PART_TYPES = {
    (_PCM, 1): "u1",
    (_PCM, 2): "<i2",
    (_PCM, 3): "V3",
    (_PCM, 4): "<i4",
    (_FLOAT, 4): "<f4",
    (_FLOAT, 8): "<f8",
}


class _Sound(NamedTuple):
    sample_rate: int
    channels: int
    frame_count: int
    read: Callable[[Iterable[range]], Iterator[np.ndarray]]
    """Yields [count, channels] for some ranges of frames, which are in order."""


def is_sound(file: StoredFile) -> bool:
    is_named = file.name.suffix.lower() in (".wav", ".wave", ".w64", ".rf64")
    return is_named or bool(re.match(_RIFF + b"|" + _OTHER_SOUND, file.head, re.DOTALL))


def open_sound(file: StoredFile) -> Recording:
    chunks = Chunks({}, [])
    if re.match(_RIFF, file.head, re.DOTALL):
        with file.open() as opened:
            chunks = read_chunks(opened, file.size)
    sound = _plain(file, chunks) or _encoded(file)
    if sound.channels > 2:
        raise ParalimrError(f"{file.path} has {sound.channels} channels; give mono or I/Q stereo")
    step = max(PROBE_FRAMES, sound.frame_count // PROBES)
    starts = range(0, sound.frame_count, step)
    probes = list(sound.read(range(n, min(n + PROBE_FRAMES, sound.frame_count)) for n in starts))
    if not probes:
        raise ParalimrError(f"{file.path} holds no samples")
    named = settings_in(file.name.name)
    channel = audio_channel(np.concatenate(probes)) if sound.channels == 2 else 0
    if channel is None and named.is_audio:
        channel = 0
    capture = auxi.capture_of(chunks.descriptions.get(b"auxi", b""), named)

    def read_part(samples: range) -> Iterator[bytes]:
        for frames in sound.read([samples]):
            yield (frames if channel is None else frames[:, channel]).tobytes()

    part = probes[0].dtype
    return Recording(
        name=str(file.path),
        datatype=Datatype(
            f"{'c' if channel is None else 'r'}{part.kind}{8 * part.itemsize}"
            + "_le" * (part.itemsize > 1)
        ),
        read=lambda: read_part(range(sound.frame_count)),
        read_part=None if file.is_packed else read_part,
        sample_rate=sound.sample_rate,
        sample_count=sound.frame_count,
        # Where audio lay on the air depends on a demodulator that the file does not name.
        captures=(capture if channel is None else capture._replace(frequency=None),),
    )


def _plain(file: StoredFile, chunks: Chunks) -> _Sound | None:
    """Integer or float samples, which is all that radio programs write."""
    description = chunks.descriptions.get(b"fmt ", b"").ljust(26, b"\0")
    kind, channels, rate, bits, subformat = struct.unpack_from("<HHI6xH8xH", description)
    part = _PART_TYPES.get((subformat if kind == _EXTENSIBLE else kind, (bits + 7) // 8))
    if part is None or not channels or not chunks.data:
        return None
    frame_bytes = channels * np.dtype(part).itemsize
    index = SampleIndex(chunks.data, frame_bytes)

    def read(ranges: Iterable[range]) -> Iterator[np.ndarray]:
        extents = (extent for frames in ranges for extent in index.extents_of(frames))
        for content in read_extents(file.open, extents, frame_bytes, BLOCK_SAMPLES):
            yield _signed(np.frombuffer(content, part)).reshape(-1, channels)

    return _Sound(rate, channels, index.count, read)


def _signed(parts: np.ndarray) -> np.ndarray:
    """As a type that SigMF has."""
    if parts.dtype.kind == "u":
        return (parts ^ 0x80).view(np.int8)
    if parts.dtype.kind == "V":
        return np.pad(parts.view(np.uint8).reshape(-1, 3), ((0, 0), (1, 0))).view("<i4")
    return parts


def _encoded(file: StoredFile) -> _Sound:
    """Whatever else libsndfile reads, such as FLAC, Wave64 and ADPCM."""
    import soundfile

    def read(ranges: Iterable[range]) -> Iterator[np.ndarray]:
        try:
            with file.open() as opened, soundfile.SoundFile(opened) as sound:
                for frames in ranges:
                    sound.seek(frames.start)
                    yield from sound.blocks(BLOCK_SAMPLES, 0, len(frames), "float32", True)
        except soundfile.LibsndfileError as error:
            raise ParalimrError(f"{file.path} is damaged: {error.error_string}") from None

    try:
        with file.open() as opened, soundfile.SoundFile(opened) as sound:
            return _Sound(sound.samplerate, sound.channels, sound.frames, read)
    except soundfile.LibsndfileError as error:
        raise ParalimrError(
            f"{file.path} is not a readable WAV file: {error.error_string}"
        ) from None
