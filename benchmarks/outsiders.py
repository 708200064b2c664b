"""Signals outside the classes. No training and no threshold has seen these kinds."""

import numpy as np

from gr_signals import SPS


def _swept(frequencies):
    return np.exp(2j * np.pi * np.cumsum(frequencies))


def lora(rng, symbols=None, spreading=None, oversampling=4):
    """A preamble of up-chirps, two and a quarter down-chirps, then cyclically shifted ones."""
    chips = 2 ** int(spreading or rng.integers(7, 10))
    ramp = (np.arange(chips * oversampling) / (chips * oversampling) - 0.5) / oversampling
    shifts = rng.integers(chips, size=symbols or rng.integers(12, 40)) * oversampling
    parts = [ramp] * 8 + [-ramp, -ramp, -ramp[: len(ramp) // 4]]
    return _swept(np.concatenate(parts + [np.roll(ramp, -shift) for shift in shifts]))


def fsk16(rng):
    tones = (rng.integers(16, size=500) - 7.5) * rng.choice([1, 1, 2])
    return _swept(np.repeat(tones, 12 * SPS) / (12 * SPS))


def stepped_tones(rng):
    count, dwell = rng.integers(8, 25), rng.integers(40, 300)
    staircase = np.repeat(np.linspace(-0.12, 0.12, count), dwell) * rng.choice([-1, 1])
    return _swept(np.tile(staircase, 1 + 12_000 // len(staircase)))


def triangular_sweep(rng):
    """As from an FMCW radar."""
    phase = np.arange(12_000) / rng.uniform(300, 3000) % 1
    return _swept(0.5 * np.abs(phase - 0.5) - 0.125)


def zadoff_chu(rng):
    length = rng.choice([31, 63, 139])
    index = np.arange(length)
    sequence = np.exp(-1j * np.pi * rng.choice([2, 5, 25, 29]) * index * (index + 1) / length)
    spectrum = np.fft.fftshift(np.fft.fft(np.tile(sequence, 2000 // length)))
    return np.fft.ifft(np.fft.ifftshift(np.pad(spectrum, 2 * len(spectrum))))


OUTSIDERS = {
    "LoRa-style chirps": lora,
    "16FSK": fsk16,
    "stepped tones": stepped_tones,
    "triangular sweep": triangular_sweep,
    "Zadoff-Chu": zadoff_chu,
}
