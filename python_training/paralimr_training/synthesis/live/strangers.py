"""Made-up signals that belong to no class, from which a model learns to say unknown.

The kinds in benchmarks/outsiders.py are left out on purpose, to measure how well this carries over.
"""

import numpy as np
from numpy.polynomial import legendre
from scipy import signal

from paralimr_training.synthesis import pulses
from paralimr_training.synthesis.live.emission import (
    Emission,
    log_uniform,
    low_passed,
    pick,
    wander,
)

WIDTH = 0.2


def stranger(rng: np.random.Generator, cycles: int) -> Emission:
    kinds = _frequency_curves, _waveform_alphabet, _ringing, _scattered_points
    return pick(rng, kinds, (3, 3, 1.5, 1))(rng, cycles)


def _sequence(rng: np.random.Generator, alphabet: np.ndarray, cycles: int) -> np.ndarray:
    count = max(3, int(cycles / WIDTH / alphabet.shape[1]))
    return alphabet[rng.integers(len(alphabet), size=count)].ravel()


def _frequency_curves(rng: np.random.Generator, cycles: int) -> Emission:
    """Each symbol is a random cubic in frequency, with a jump to the next."""
    length, order = int(log_uniform(rng, 12, 400) / WIDTH), pick(rng, (1, 2, 4, 16), (2, 1, 1, 3))
    weights = rng.standard_normal((4, order)) * np.array([[0.7], [0.7], [0.6], [0.4]])
    weights[2:] += np.sign(weights[2:]) * 0.3  # a straight one would be a chirp
    curves = legendre.legval(np.linspace(-1, 1, length), weights)
    if rng.random() < 0.4:  # folded back into the band
        curves = curves % (np.ptp(curves) * rng.uniform(0.4, 0.9))
    steps = _sequence(rng, (curves - curves.mean()) / np.ptp(curves), cycles)
    samples = pulses.frequency_modulate(2 * np.pi * WIDTH * steps)
    if rng.random() < 0.3:  # and its level follows a curve of its own
        samples *= np.resize(np.exp(0.5 * wander(rng, length, rng.uniform(1, 4))), len(samples))
    return Emission(samples, 0.8 * WIDTH)


def _waveform_alphabet(rng: np.random.Generator, cycles: int) -> Emission:
    """One short random waveform over and over, or two in turn."""
    length = int(log_uniform(rng, 8, 60) / WIDTH)
    alphabet = pulses.white_noise(rng, rng.integers(1, 3), length)
    samples = low_passed(_sequence(rng, alphabet, cycles), WIDTH / 2, 8)
    return Emission(samples, WIDTH)


def _ringing(rng: np.random.Generator, cycles: int) -> Emission:
    """Kicks that die away, as a switching supply's or an engine's do."""
    period = log_uniform(rng, 5, 60) / WIDTH
    count, jitter = max(4, int(cycles / WIDTH / period)), rng.uniform(0, 0.3) * rng.integers(2)
    places = np.cumsum(period * np.exp(jitter * rng.standard_normal(count))).astype(int)
    kicks = np.zeros(places[-1] + int(period), np.complex64)
    levels = np.exp(rng.uniform(0, 0.6) * rng.standard_normal(count))
    kicks[places] = levels * pulses.phasor(2 * np.pi * rng.random() * np.arange(count))
    ring = signal.lfilter([1], [1, -np.exp(-WIDTH / rng.uniform(0.3, 1.5))], kicks)
    return Emission(low_passed(ring, 2 * WIDTH, 4), 0.5 * WIDTH)


def _scattered_points(rng: np.random.Generator, cycles: int) -> Emission:
    """Pulses from a constellation that has no symmetry."""
    points, sps = pulses.white_noise(rng, pick(rng, (3, 5, 6, 7), (1, 1, 1, 1))), round(1 / WIDTH)
    pulse = pulses.root_raised_cosine(pulses.pulse_times(sps, 12), rng.uniform(0.2, 0.8))
    return Emission(pulses.shape(rng.choice(points - points.mean(), cycles), pulse, sps), WIDTH)
