"""Signals and files that several test modules need. Nothing here needs GNU Radio."""

import io
import struct
import warnings
import zipfile
from pathlib import Path

import numpy as np
from scipy import signal

from paralimr_training.synthesis import pulses, rml2016

ROOT = Path(__file__).resolve().parent.parent
SHORT_LESSON = ("--set", "exemplars=60", "--set", "min_steps=60", "--set", "epochs=1")
TINY_TRAINING = (
    *("--order", "BPSK,GFSK,AM-SSB,PAM4", "--stages", "2,1,1", "--epochs", "6", "--device", "cpu"),
    *("--set", "blocks=1", "--set", "batch_size=32", "--set", "exemplars=40"),
)


def replica_stream(names, windows_each, seed=1):
    parts = [rml2016.make_windows(name, 10, windows_each, seed).ravel() for name in names]
    return np.concatenate(parts)


def noise(count, seed=0):
    return pulses.white_noise(np.random.default_rng(seed), count).copy()


def tone(count, frequency):
    return pulses.phasor(2 * np.pi * frequency * np.arange(count))


def bpsk(symbols, samples_per_symbol, offset=0.0, seed=0):
    """Of unit power, and about 1.05 symbol rates wide."""
    bits = np.random.default_rng(seed).choice([-1.0, 1.0], symbols)
    shaped = pulses.shape(bits, pulses.root_raised_cosine(pulses.pulse_times(4, 10), 0.35), 4)
    resampled = signal.resample(shaped, round(symbols * samples_per_symbol))
    return (resampled * tone(len(resampled), offset)).astype(np.complex64)


def fsk(symbols, samples_per_symbol, index, offset=0.0, seed=0):
    bits = np.random.default_rng(seed).choice([-0.5, 0.5], symbols)
    steps = np.repeat(bits, samples_per_symbol) * index / samples_per_symbol + offset
    return pulses.frequency_modulate(2 * np.pi * steps)


def in_noise(*parts, level=0.1, seed=0):
    """The parts one after another, where a number stands for that much silence."""
    clean = np.concatenate([np.zeros(part) if isinstance(part, int) else part for part in parts])
    return (clean + level * noise(len(clean), seed)).astype(np.complex64)


def two_bursts():
    """BPSK from 20,000 to 36,000 at +0.2, then 2FSK from 56,000 to 72,000 at -0.1."""
    return in_noise(20_000, bpsk(1600, 10, 0.2), 20_000, fsk(800, 20, 2, -0.1), 20_000)


def three_signals():
    """A carrier at +0.35, BPSK from 40,000 to 200,000 at +0.2, and 2FSK from 90,000 at -0.1."""
    first = np.pad(bpsk(4000, 40, 0.2), (40_000, 200_000))
    second = np.pad(fsk(2000, 100, 2, -0.1), (90_000, 110_000))
    return in_noise(first + second + 0.1 * tone(400_000, 0.35))


def save_torchscript(module, path):
    from torch.jit._script import script
    from torch.jit._serialization import save

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        save(script(module), path)
    return path


def with_entry_changed(archive, ending, change):
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            target.writestr(name, change(content) if name.endswith(ending) else content)
    return changed.getvalue()


def framed(samples, offset, tags=b"", tag_count=0):
    """As a ZeroMQ sink that passes tags sends them."""
    return struct.pack("<HBQQ", 0x5FF0, 1, offset, tag_count) + tags + samples.tobytes()
