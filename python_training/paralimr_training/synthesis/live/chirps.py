"""Linear sweeps. Each takes a length in cycles of its own bandwidth."""

import numpy as np

from paralimr_training.synthesis import pulses
from paralimr_training.synthesis.live.emission import Emission, log_uniform, pick

WIDTH = 0.25


def chirp(rng: np.random.Generator, cycles: int) -> Emission:
    return pick(rng, (_shifted, _keyed, _radar), (5, 2, 3))(rng, cycles)


def _ramp(chips: float) -> np.ndarray:
    """The frequencies of one sweep, as shares of the band."""
    return np.linspace(-0.5, 0.5, round(chips / WIDTH), endpoint=False)


def _swept(rng: np.random.Generator, shares: np.ndarray) -> np.ndarray:
    return pulses.frequency_modulate(rng.choice([-2, 2]) * np.pi * WIDTH * shares)


def _shifted(rng: np.random.Generator, cycles: int) -> Emission:
    """As LoRa sends: plain sweeps, a few the other way, then data as where each sweep begins."""
    chips = 2 ** pick(rng, range(5, 13), (1, 1, 3, 2, 2, 2, 1.5, 1.5))
    ramp, preamble = _ramp(chips), []
    if rng.random() < 0.4 and chips < cycles:
        preamble = [ramp] * int(rng.integers(1, 9)) + [-ramp, -ramp, -ramp[: len(ramp) // 4]]
    shifts = rng.integers(len(ramp), size=cycles // chips + 1)
    sweeps = [*preamble, *(np.roll(ramp, shift) for shift in shifts)]
    return Emission(_swept(rng, np.concatenate(sweeps)), WIDTH)


def _keyed(rng: np.random.Generator, cycles: int) -> Emission:
    """Each bit is a sweep up or down."""
    chips = log_uniform(rng, 12, 1500)
    signs = rng.choice([-1, 1], (int(cycles / chips) + 1, 1))
    return Emission(_swept(rng, (signs * _ramp(chips)).ravel()), WIDTH)


def _radar(rng: np.random.Generator, cycles: int) -> Emission:
    """A sawtooth, a triangle, or pulses with silence between."""
    ramp = _ramp(log_uniform(rng, 12, 3000))
    period = np.concatenate([ramp, -ramp]) if rng.random() < 0.35 else ramp
    silence = int(len(period) * pick(rng, (0, log_uniform(rng, 0.1, 3)), (2, 1)))
    count = int(cycles / WIDTH / (len(period) + silence)) + 1
    sweeps = _swept(rng, np.tile(period, count)).reshape(count, -1)
    samples = np.pad(sweeps, ((0, 0), (0, silence))).ravel()
    return Emission(samples[: len(samples) - silence], WIDTH)
