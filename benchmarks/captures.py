"""Generated captures of signals to teach, each from its own receiver."""

from typing import NamedTuple

import numpy as np
from scipy import signal

from gr_signals import SPS
from paralimr import Recognizer
from paralimr.recordings.recording import Capture
from paralimr.recordings.sigmf_metadata import metadata_bytes, new_metadata
from scoring import label_of, verdicts_of


class Kind(NamedTuple):
    make: object
    width: float
    """Of what `make` returns, in cycles a sample."""


def _lora(rng):
    """A preamble of up-chirps, two and a quarter down-chirps, then cyclically shifted ones."""
    ramp = np.linspace(-0.125, 0.125, 4 * 128, endpoint=False)
    parts = [ramp] * 8 + [-ramp, -ramp, -ramp[:128]]
    parts += [np.roll(ramp, -4 * shift) for shift in rng.integers(128, size=rng.integers(12, 40))]
    return np.exp(2j * np.pi * np.cumsum(np.concatenate(parts)))


def _stepped_tones(rng):
    staircase = np.repeat(np.linspace(-0.12, 0.12, 12), 100)
    return np.exp(2j * np.pi * np.cumsum(np.tile(staircase, rng.integers(8, 14))))


def _triangular_sweep(rng):
    phase = (np.arange(rng.integers(9000, 15_000)) / 900 + rng.random()) % 1
    return np.exp(2j * np.pi * np.cumsum(0.5 * np.abs(phase - 0.5) - 0.125))


def _fsk16(rng):
    tones = np.repeat(rng.integers(16, size=rng.integers(120, 200)) - 7.5, 8 * SPS)
    return np.exp(2j * np.pi * np.cumsum(tones) / (8 * SPS))


def _barker_pulses(rng):
    code = np.repeat([1, 1, 1, 1, 1, -1, -1, 1, 1, -1, 1, -1, 1, *[0] * 13], 6)
    return np.tile(code, rng.integers(60, 100)).astype(complex)


def _rotated_bpsk(rng):
    """BPSK that turns a third of a circle with each symbol."""
    count = rng.integers(1500, 2500)
    symbols = rng.choice([-1, 1], count) * np.exp(2j * np.pi / 3 * np.arange(count))
    return signal.resample_poly(symbols, 4, 1, window=("kaiser", 14))


KINDS = {
    "LoRa": Kind(_lora, 0.25),
    "16FSK": Kind(_fsk16, 0.25),
    "Steps": Kind(_stepped_tones, 0.25),
    "FMCW": Kind(_triangular_sweep, 0.25),
    "Barker": Kind(_barker_pulses, 0.25),
}
MISTAKEN = {"Rotated": Kind(_rotated_bpsk, 0.25)}
"""Signals of a class that `live` has, to which it gives another."""


def capture(kind, seconds, rate, offset, snr_db, seed, bandwidth=125e3):
    """Bursts with gaps, and where each one is."""
    rng, parts, bursts, position = np.random.default_rng(seed), [], [], 0
    stretch = kind.width * rate / bandwidth
    while position < seconds * rate:
        gap, sent = int(rng.uniform(0.03, 0.15) * rate), kind.make(rng)
        sent = signal.resample(sent, round(len(sent) * stretch))
        parts += [np.zeros(gap), sent / np.sqrt(np.mean(np.abs(sent) ** 2))]
        bursts.append((position + gap, position + gap + len(sent)))
        position = bursts[-1][1]
    clean = np.concatenate([*parts, np.zeros(5000)])
    clean *= np.exp(2j * np.pi * offset / rate * np.arange(len(clean)))
    deviation = np.sqrt(10 ** (-snr_db / 10) * rate / bandwidth / 2)
    noise = deviation * rng.standard_normal(2 * len(clean)).view(np.complex128)
    return (0.1 * (clean + noise + 0.3 * rng.random())).astype(np.complex64), bursts


def first_capture(name, folder, seconds=10):
    """The one that is taught from: 500 kS/s, 60 kHz off centre, 20 dB."""
    samples, _ = capture((KINDS | MISTAKEN)[name], seconds, 500e3, 60e3, 20, seed=1)
    samples.tofile(folder / f"{name}.sigmf-data")
    path = folder / f"{name}.sigmf-meta"
    path.write_bytes(metadata_bytes(new_metadata("cf32_le", 500e3, Capture())))
    return path


def share_named(model, name, seconds=12, seed=2, label=None):
    """Of the bursts of another capture: other payloads, 1.2 MS/s, -310 kHz off centre, 11 dB."""
    samples, bursts = capture((KINDS | MISTAKEN)[name], seconds, 1.2e6, -310e3, 11, seed)
    verdicts = verdicts_of(Recognizer(model, device="cpu"), samples)
    return np.mean([label_of(verdicts, *burst) == (label or name) for burst in bursts])
