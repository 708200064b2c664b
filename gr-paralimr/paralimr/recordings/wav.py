"""WAV: stereo is I and Q, and mono is a receiver's audio."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from paralimr.errors import ParalimrError
from paralimr.recordings.datatype import Datatype
from paralimr.recordings.recording import BLOCK_SAMPLES, Recording

PROBES, PROBE_FRAMES = 16, 4096


def open_wav(path: Path) -> Recording:
    try:
        with soundfile.SoundFile(path) as sound:
            if sound.channels > 2:
                raise ParalimrError(
                    f"{path} has {sound.channels} channels; give mono or I/Q stereo"
                )
            rate, frames, channel = sound.samplerate, sound.frames, _audio_channel(sound)
    except soundfile.LibsndfileError as error:
        raise ParalimrError(f"{path} is not a readable WAV file: {error.error_string}") from None

    def read() -> Iterator[bytes]:
        try:
            for block in soundfile.blocks(path, BLOCK_SAMPLES, dtype="float32", always_2d=True):
                yield (block if channel is None else block[:, channel]).tobytes()
        except soundfile.LibsndfileError as error:
            raise ParalimrError(f"{path} is damaged: {error.error_string}") from None

    datatype = Datatype("cf32_le" if channel is None else "rf32_le")
    return Recording(
        name=str(path), datatype=datatype, read=read, sample_rate=rate, sample_count=frames
    )


def _audio_channel(sound: soundfile.SoundFile) -> int | None:
    """The channel that holds audio, or None for I/Q. Editors often save mono as two channels."""
    if sound.channels == 1 or not sound.frames:
        return 0
    probes = []
    for start in np.linspace(0, max(0, sound.frames - PROBE_FRAMES), PROBES):
        sound.seek(int(start))
        probes.append(sound.read(PROBE_FRAMES))
    frames = np.nan_to_num(np.concatenate(probes)).clip(-1e30, 1e30)
    left, right = np.square(frames).sum(axis=0)
    if min(left, right) < 1e-5 * max(left, right):
        return int(right > left)
    return 0 if np.square(frames[:, 0] - frames[:, 1]).sum() < 1e-5 * left else None
