"""Keying of frequency. Each takes a length in cycles of its own bandwidth."""

import numpy as np

from paralimr_training.synthesis import pulses
from paralimr_training.synthesis.live import bits
from paralimr_training.synthesis.live.digital import SPS
from paralimr_training.synthesis.live.emission import Emission, log_uniform, pick

WIDE_INDEX = 2.5
"""Beyond it, smoothing saves little bandwidth, so few transmitters bother."""
NARROW_INDICES = 0.15, 0.43
"""Of 2FSK below minimum shift, as Bluetooth's is."""


def _shift_keyed(
    rng: np.random.Generator, cycles: int, order: int, index: float, smooth_share: float
) -> Emission:
    """FSK whose neighbouring tones are `index` symbol rates apart."""
    width = 0.6 + index * (order - 1)
    count, sps = max(min(12 * order, 64), int(cycles / width)), max(SPS, int(5 * width))
    is_smooth = rng.random() < smooth_share * min(1, WIDE_INDEX / index)
    symbols, telling = bits.framed(rng, count, order, not is_smooth or index < WIDE_INDEX)
    if order == 2 and rng.random() < 0.15:
        symbols, telling = bits.manchester(symbols)[:count], np.repeat(telling, 2)[:count]
    levels = (symbols - (order - 1) / 2).astype(np.float32)
    times = pulses.pulse_times(sps, 8)
    if not is_smooth:
        tones = np.repeat(levels, sps)
    else:
        if rng.random() < (0.5 if order == 4 else 0.1):
            form = pick(rng, (pulses.root_raised_cosine, pulses.raised_cosine), (2, 1))
            pulse = form(times, pick(rng, (0.2, rng.uniform(0.2, 1)), (1, 1)))
        else:
            products = (rng.uniform(0.1, 0.25), rng.uniform(0.25, 0.55), 1, 2)
            pulse = pulses.gaussian_pulse(times, pick(rng, products, (1.5, 5, 0.7, 0.3)))
        tones = pulses.shape(levels, pulse * sps / pulse.sum(), sps)
    samples = pulses.frequency_modulate(2 * np.pi * index / sps * tones)
    if index > 1.5 and rng.random() < 0.1:  # an oscillator for each tone, so the phase jumps
        time = np.arange(len(tones))
        samples = pulses.phasor(np.repeat(levels, sps) * (2 * np.pi * index / sps * time + 1))
    if rng.random() < 0.15:  # a filter's slope makes the tones unequal
        samples *= (1 + rng.normal(0, 0.15) * tones / (order - 1)).astype(np.float32)
    return Emission(samples, width / sps, telling)


def fsk2(rng: np.random.Generator, cycles: int) -> Emission:
    indices = NARROW_INDICES, (0.58, 1.2), (1, 1), (1.2, 5), (5, 24)
    return _two_tones(rng, cycles, *pick(rng, indices, (2, 4, 1, 4, 1.5)))


def narrow_fsk2(rng: np.random.Generator, cycles: int) -> Emission:
    return _two_tones(rng, cycles, *NARROW_INDICES)


def _two_tones(rng: np.random.Generator, cycles: int, low: float, high: float) -> Emission:
    return _shift_keyed(rng, cycles, 2, log_uniform(rng, low, high), 0.55)


def gmsk(rng: np.random.Generator, cycles: int) -> Emission:
    return _shift_keyed(rng, cycles, 2, pick(rng, (0.5, rng.uniform(0.45, 0.55)), (3, 2)), 0.75)


def narrow_fsk4(rng: np.random.Generator, cycles: int) -> Emission:
    return _shift_keyed(rng, cycles, 4, rng.uniform(0.12, 0.36), 0.85)


def fsk4(rng: np.random.Generator, cycles: int) -> Emission:
    if rng.random() < 0.4:
        return narrow_fsk4(rng, cycles)
    index = pick(rng, (0.5, 1, log_uniform(rng, 0.36, 4)), (1, 1, 3))
    return _shift_keyed(rng, cycles, 4, index, 0.5)


def mfsk(rng: np.random.Generator, cycles: int) -> Emission:
    order = pick(rng, (6, 8, 16, 32, 64), (0.5, 5, 4, 1, 0.5))
    index = pick(rng, (0.5, 1, 2, log_uniform(rng, 0.2, 6)), (2, 3, 1, 3))
    return _shift_keyed(rng, cycles, order, min(index, 40 / order), 0.35)
