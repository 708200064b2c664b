"""Made-up signals that belong to no class, from which a model learns to say unknown.

The kinds in benchmarks/outsiders.py are left out on purpose, to measure how well this carries over.
"""

import numpy as np
from numpy.polynomial import legendre

from paralimr_training.synthesis import pulses
from paralimr_training.synthesis.live.emission import (
    Emission,
    log_uniform,
    low_passed,
    pick,
)

WIDTH = 0.2


def stranger(rng: np.random.Generator, cycles: int) -> Emission:
    return pick(rng, (_frequency_curves, _waveform_alphabet), (3, 2))(rng, cycles)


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
    return Emission(pulses.frequency_modulate(2 * np.pi * WIDTH * steps), 0.8 * WIDTH)


def _waveform_alphabet(rng: np.random.Generator, cycles: int) -> Emission:
    """One short random waveform over and over, or two in turn."""
    length = int(log_uniform(rng, 8, 60) / WIDTH)
    alphabet = pulses.white_noise(rng, rng.integers(1, 3), length)
    samples = low_passed(_sequence(rng, alphabet, cycles), WIDTH / 2, 8)
    return Emission(samples, WIDTH)
