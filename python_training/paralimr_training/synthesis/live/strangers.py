"""Made-up signals that belong to no class, from which a model learns to say unknown.

The kinds in benchmarks/outsiders.py are left out on purpose, to measure how well this carries over.
"""

import numpy as np
from numpy.polynomial import legendre
from scipy import fft, signal

from paralimr.dsp.spectrum import power_of, without_tails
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
    """The more the kinds differ, the more a model takes each class to be an island among them."""
    odds = {
        _frequency_curves: 4.5,
        _waveform_alphabet: 2.5,
        _ringing: 1,
        _scattered_points: 0.7,
        _pulse_groups: 1.5,
        _walk_along_a_loop: 2,
        _bent_drivers: 2.5,
        _chords: 0.8,
    }
    return pick(rng, list(odds), list(odds.values()))(rng, cycles)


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
    """One short random waveform over and over, or a few in turn."""
    length = int(log_uniform(rng, 4, 40) / WIDTH)
    alphabet = pulses.white_noise(rng, pick(rng, (1, 2, 3, 5), (3, 2, 1, 1)), length)
    if rng.random() < 0.5:  # each swells and fades
        alphabet *= np.hanning(length) ** rng.uniform(0.5, 2)
    samples = low_passed(_sequence(rng, alphabet, cycles), WIDTH / 2, log_uniform(rng, 2, 12))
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


def _pulse_groups(rng: np.random.Generator, cycles: int) -> Emission:
    """As radars and navigation beacons send: evenly spaced, so that no data is in their timing."""
    spacing, count = log_uniform(rng, 4, 40) / WIDTH, int(rng.integers(5, 17))
    silence = spacing * pick(rng, (0, log_uniform(rng, 2, 12)), (1, 2))
    numbers = np.arange(max(count, int(cycles / WIDTH / spacing)))
    places = (5 / WIDTH + numbers * spacing + numbers // count * silence).astype(int)
    kicks = np.zeros(places[-1] + int(5 / WIDTH), np.complex64)
    phases = np.pi * rng.integers(2, size=count), rng.uniform(0, 7, len(places)), np.zeros(1)
    kicks[places] = np.resize(pulses.phasor(pick(rng, phases, (3, 1, 1))), len(places))
    return Emission(low_passed(kicks, WIDTH / 2, log_uniform(rng, 1.5, 20)), WIDTH)


def _driver(rng: np.random.Generator, length: int) -> np.ndarray:
    """A slow, real signal of about unit size. A staircase would give QAM with square pulses."""
    turns = length * log_uniform(rng, 0.015, 0.07)
    if rng.random() < 0.55:
        return wander(rng, length, turns)
    waver = log_uniform(rng, 0.01, 3) * wander(rng, length, turns / 4)
    return 1.4 * np.sin(np.linspace(0, np.pi * turns, length) + waver + 7 * rng.random())


def _walk_along_a_loop(rng: np.random.Generator, cycles: int) -> Emission:
    """I and Q trace a random closed curve, at an unsteady pace."""
    length, orders = int(2 * cycles / WIDTH), np.arange(-3, 4)
    pace = 0.03 * (log_uniform(rng, 0.1, 1) * _driver(rng, length) + rng.integers(2))
    loop = pulses.white_noise(rng, len(orders)) * (orders != 0) / np.hypot(1, orders)
    outline = pulses.phasor(np.outer(np.arange(4096) * (2 * np.pi / 4096), orders)) @ loop
    places = np.cumsum(pace / np.abs(pace).mean()) * (0.08 * 4096 / (2 * np.pi))
    return _with_its_width(outline[places.astype(int) % 4096])


def _bent_drivers(rng: np.random.Generator, cycles: int) -> Emission:
    """One or two slow signals and their own past, through a small random network."""
    length = int(4 * cycles / WIDTH)
    drivers = [_driver(rng, length) for _ in range(rng.integers(1, 3))]
    inputs = np.array([*drivers, np.roll(drivers[0], rng.integers(2, 15))], np.float32)
    weights = log_uniform(rng, 0.7, 2) * rng.standard_normal((5, len(inputs)))
    bends: list[np.ufunc] = [np.tanh, np.sin, np.abs, np.square]
    bend = pick(rng, bends, (2, 2, 1, 1))
    samples = pulses.white_noise(rng, 5) @ bend(weights @ inputs + rng.standard_normal((5, 1)))
    return _with_its_width(samples - samples.mean())


def _chords(rng: np.random.Generator, cycles: int) -> Emission:
    """Several tones of a set at once, and then others."""
    length, count = int(log_uniform(rng, 15, 200) / WIDTH), rng.integers(2, 5)
    tones = rng.uniform(-0.5, 0.5, rng.integers(count + 2, 12)) * WIDTH
    chosen = np.array([rng.choice(tones, count, replace=False) for _ in range(12)])
    alphabet = pulses.phasor(2 * np.pi * chosen[..., None] * np.arange(length)).sum(axis=1)
    return Emission(_sequence(rng, alphabet, cycles), WIDTH)


def _with_its_width(samples: np.ndarray) -> Emission:
    """Centred, for a signal whose band is known only once it is made."""
    powers = fft.fftshift(power_of(fft.fft(samples := samples.astype(np.complex64))))
    low, high = (edge / len(powers) - 0.5 for edge in without_tails(powers + 1e-20, 0.02))
    centred = samples * pulses.phasor(-np.pi * (low + high) * np.arange(len(samples)))
    return Emission(centred, max(high - low, WIDTH / 8))
