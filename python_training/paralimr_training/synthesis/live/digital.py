"""Keying of amplitude and phase. Each takes a length in cycles of its own bandwidth."""

import numpy as np

from paralimr_training.synthesis import constellations, pulses
from paralimr_training.synthesis.live import bits
from paralimr_training.synthesis.live.emission import (
    Emission,
    log_uniform,
    low_passed,
    pick,
    wander,
)

SPS = 12
"""Samples a symbol, before the scene resamples."""


def _shaped(
    rng: np.random.Generator, symbols: np.ndarray, square_share: float
) -> tuple[np.ndarray, float]:
    """The waveform, and its bandwidth in cycles a sample."""
    symbols = symbols.astype(np.complex64)
    if rng.random() < square_share:
        square = np.repeat(symbols, SPS)
        if rng.random() < 0.65:
            square = low_passed(square, log_uniform(rng, 0.5, 3) / SPS, rng.uniform(1, 5))
        return square, 1.5 / SPS
    rolloff = pick(rng, (0.35, rng.uniform(0.08, 0.55), rng.uniform(0.5, 1)), (1, 4.5, 1.5))
    form = pulses.root_raised_cosine if rng.random() < 0.85 else pulses.raised_cosine
    pulse = form(pulses.pulse_times(SPS, int(rng.choice([6, 8, 12]) + 2 / rolloff)), rolloff)
    return pulses.shape(symbols, pulse, SPS), (1 + rolloff / 2) / SPS


def _linear(
    rng: np.random.Generator, cycles: int, points: np.ndarray, square_share: float
) -> Emission:
    indices, telling = bits.framed(rng, cycles, len(points))
    return Emission(*_shaped(rng, points[indices], square_share), telling)


def bpsk(rng: np.random.Generator, cycles: int) -> Emission:
    data, telling = bits.framed(rng, cycles, 2)
    if rng.random() < 0.12:
        data, telling = bits.manchester(data)[:cycles], np.repeat(telling, 2)[:cycles]
    return Emission(*_shaped(rng, 2 * data - 1, 0.35), telling)


def qpsk(rng: np.random.Generator, cycles: int) -> Emission:
    return _linear(rng, cycles, constellations.psk(4), 0.2)


def psk8(rng: np.random.Generator, cycles: int) -> Emission:
    return _linear(rng, cycles, constellations.psk(8), 0.12)


def mpsk(rng: np.random.Generator, cycles: int) -> Emission:
    return _linear(rng, cycles, constellations.psk(pick(rng, (16, 32, 64), (3, 1, 1))), 0.12)


def apsk16(rng: np.random.Generator, cycles: int) -> Emission:
    return _linear(rng, cycles, constellations.apsk((4, 12), (1, rng.uniform(2.55, 3.2))), 0.08)


def apsk32(rng: np.random.Generator, cycles: int) -> Emission:
    middle = rng.uniform(2, 2.85)
    radii = 1, middle, middle * rng.uniform(1.5, 1.85)
    return _linear(rng, cycles, constellations.apsk((4, 12, 16), radii), 0.08)


def qam16(rng: np.random.Generator, cycles: int) -> Emission:
    return _linear(rng, cycles, constellations.qam(16)[::-1], 0.14)


def qam32(rng: np.random.Generator, cycles: int) -> Emission:
    """A cross, or eight by four with even steps or even sides."""
    stretch = pick(rng, (1, 7 / 3), (1, 1))
    oblong = (np.arange(-7, 8, 2)[:, None] + 1j * stretch * np.arange(-3, 4, 2)).ravel()
    return _linear(rng, cycles, pick(rng, (constellations.qam(32)[::-1], oblong), (3, 2)), 0.14)


def qam64(rng: np.random.Generator, cycles: int) -> Emission:
    return _linear(rng, cycles, constellations.qam(64)[::-1], 0.14)


def mqam(rng: np.random.Generator, cycles: int) -> Emission:
    order = pick(rng, (128, 256, 512, 1024), (2, 3, 1, 1))
    return _linear(rng, cycles, constellations.qam(order)[::-1], 0.14)


def _levels(rng: np.random.Generator, count: int) -> np.ndarray:
    return pick(rng, (0, (1 - count) / 2, 1, 0.5), (4, 3, 1.5, 1)) + np.arange(count)


def ask4(rng: np.random.Generator, cycles: int) -> Emission:
    return _linear(rng, cycles, _levels(rng, 4), 0.35)


def mask(rng: np.random.Generator, cycles: int) -> Emission:
    return _linear(rng, cycles, _levels(rng, pick(rng, (8, 16, 32, 64), (4, 2, 1, 1))), 0.2)


def pi4dqpsk(rng: np.random.Generator, cycles: int) -> Emission:
    steps, telling = bits.framed(rng, cycles, 4)
    symbols = pulses.phasor(np.cumsum(2 * steps + 1) * np.pi / 4)
    return Emission(*_shaped(rng, symbols, 0.04), telling)


def oqpsk(rng: np.random.Generator, cycles: int) -> Emission:
    indices, telling = bits.framed(rng, cycles, 4)
    rolloff = pick(rng, (rng.uniform(0.2, 0.6), rng.uniform(0.6, 1), 1.0), (4, 1.5, 2))
    pulse = pulses.root_raised_cosine(pulses.pulse_times(SPS, 10), rolloff)
    aligned = pulses.shape(constellations.psk(4, np.pi / 4)[indices], pulse, SPS)
    samples = aligned.real + 1j * np.roll(aligned.imag, SPS // 2)
    # The softest pulses make all but GMSK, which is far commoner. In noise, that is the better bet.
    return Emission(samples, (1 + rolloff / 2) / SPS, telling * min(1, 1.15 - 0.95 * rolloff))


def ook(rng: np.random.Generator, cycles: int) -> Emission:
    chips = bits.keying(rng, max(20, int(cycles / rng.uniform(1, 3))))
    chips[[0, -1]], chips[len(chips) // 2] = 1, 0
    leak = log_uniform(rng, 0.02, 0.3) if rng.random() < 0.25 else 0.0
    levels = (leak + (1 - leak) * chips).astype(np.complex64)
    if rng.random() < 0.3:  # the oscillator starts anew for each pulse
        levels *= pulses.phasor(rng.uniform(0, 7, len(chips) + 1))[np.cumsum(1 - chips)]
    samples, bandwidth = _shaped(rng, levels, 0.82)
    if rng.random() < 0.35:  # a cheap transmitter's level and frequency settle after each edge
        age = np.arange(len(samples)) - SPS * np.repeat(
            np.maximum.accumulate(np.where(chips, 0, np.arange(len(chips)) + 1)), SPS
        )
        settling = np.exp(-np.maximum(age, 0) / (SPS * log_uniform(rng, 0.1, 3)))
        samples = samples * (1 + rng.uniform(-0.3, 0.6) * settling).astype(np.float32)
        samples *= pulses.phasor(rng.normal(0, log_uniform(rng, 0.3, 4)) * settling)
    if rng.random() < 0.2:  # an unlocked oscillator wanders further than the keying is wide
        reach = log_uniform(rng, 0.1, 1.5) / SPS
        frequency = wander(rng, len(samples), log_uniform(rng, 0.5, len(chips) / 6))
        samples = samples * pulses.frequency_modulate(np.pi * reach * frequency)
        bandwidth += reach
    return Emission(samples, bandwidth, np.convolve(np.diff(chips) != 0, np.ones(15), "same") > 0)


def carrier(rng: np.random.Generator, cycles: int) -> Emission:
    length = 4 * min(cycles, 350)  # a line is tuned to the length of its burst
    phase = log_uniform(rng, 0.001, 1.5) * wander(rng, length, rng.uniform(0.5, 3))
    level = np.ones(length, np.float32)
    if rng.random() < 0.25:  # a spur hums or ticks with the circuit that makes it
        is_low = np.arange(length) / log_uniform(rng, 8, 300) % 1 < (duty := rng.uniform(0.03, 0.5))
        level -= rng.uniform(0, 0.035) / duty**0.5 * is_low
    return Emission(level * pulses.phasor(phase), 0.25)
