"""Digital transmitters. Each takes a length in cycles of its own bandwidth."""

import numpy as np
from scipy import fft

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
    rolloff = pick(rng, (0.35, rng.uniform(0.15, 0.55), rng.uniform(0.5, 1)), (1, 4, 1.5))
    form = pulses.root_raised_cosine if rng.random() < 0.85 else pulses.raised_cosine
    pulse = form(pulses.pulse_times(SPS, int(rng.choice([6, 8, 12]))), rolloff)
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
    return _linear(rng, cycles, constellations.psk(4), 0.12)


def psk8(rng: np.random.Generator, cycles: int) -> Emission:
    return _linear(rng, cycles, constellations.psk(8), 0.06)


def apsk16(rng: np.random.Generator, cycles: int) -> Emission:
    return _linear(rng, cycles, constellations.apsk((4, 12), (1, rng.uniform(2.55, 3.2))), 0.03)


def qam16(rng: np.random.Generator, cycles: int) -> Emission:
    return _linear(rng, cycles, constellations.qam(16)[::-1], 0.04)


def qam64(rng: np.random.Generator, cycles: int) -> Emission:
    return _linear(rng, cycles, constellations.qam(64)[::-1], 0.04)


def ask4(rng: np.random.Generator, cycles: int) -> Emission:
    lowest = pick(rng, (0, -1.5, 1, 0.5), (4, 3, 1.5, 1))
    return _linear(rng, cycles, lowest + np.arange(4), 0.35)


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
    return Emission(samples, (1 + rolloff / 2) / SPS, telling)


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


def shift_keyed(
    rng: np.random.Generator, cycles: int, order: int, index: float, smooth_share: float
) -> Emission:
    """FSK whose neighbouring tones are `index` symbol rates apart."""
    width = 0.6 + index * (order - 1)
    count, sps = max(12 * order, int(cycles / width)), max(SPS, int(5 * width))
    symbols, telling = bits.framed(rng, count, order)
    if order == 2 and rng.random() < 0.15:
        symbols, telling = bits.manchester(symbols)[:count], np.repeat(telling, 2)[:count]
    levels = (symbols - (order - 1) / 2).astype(np.float32)
    times = pulses.pulse_times(sps, 8)
    if rng.random() >= smooth_share:
        tones = np.repeat(levels, sps)
    else:
        if rng.random() < (0.1 if order == 2 else 0.65):
            form = pick(rng, (pulses.root_raised_cosine, pulses.raised_cosine), (2, 1))
            pulse = form(times, pick(rng, (0.2, rng.uniform(0.2, 1)), (1, 1)))
        else:
            pulse = pulses.gaussian_pulse(times, pick(rng, (rng.uniform(0.25, 0.55), 1), (5, 1)))
        tones = pulses.shape(levels, pulse * sps / pulse.sum(), sps)
    samples = pulses.frequency_modulate(2 * np.pi * index / sps * tones)
    if index > 1.5 and rng.random() < 0.1:  # an oscillator for each tone, so the phase jumps
        time = np.arange(len(tones))
        samples = pulses.phasor(np.repeat(levels, sps) * (2 * np.pi * index / sps * time + 1))
    if rng.random() < 0.15:  # a filter's slope makes the tones unequal
        samples *= (1 + rng.normal(0, 0.15) * tones / (order - 1)).astype(np.float32)
    return Emission(samples, width / sps, telling)


def fsk2(rng: np.random.Generator, cycles: int) -> Emission:
    low, high = pick(rng, ((0.25, 0.43), (0.58, 1.2), (1, 1), (1.2, 5), (5, 24)), (2, 4, 1, 4, 1.5))
    return shift_keyed(rng, cycles, 2, log_uniform(rng, low, high), 0.55)


def gmsk(rng: np.random.Generator, cycles: int) -> Emission:
    return shift_keyed(rng, cycles, 2, pick(rng, (0.5, rng.uniform(0.45, 0.55)), (3, 2)), 0.75)


def fsk4(rng: np.random.Generator, cycles: int) -> Emission:
    if rng.random() < 0.5:
        return shift_keyed(rng, cycles, 4, rng.uniform(0.2, 0.36), 0.9)
    return shift_keyed(rng, cycles, 4, pick(rng, (1, log_uniform(rng, 0.36, 4)), (1, 3)), 0.4)


def ofdm(rng: np.random.Generator, cycles: int) -> Emission:
    size = int(rng.choice([32, 64, 64, 128, 256, 512]))
    half = int(size * rng.uniform(0.3, 0.47))
    carriers = np.arange(-half, half + 1)
    if rng.random() < 0.7:
        carriers = carriers[carriers != 0]
    points = pick(rng, (2, 4, 16, 64), (1, 3, 2, 2))
    alphabet = constellations.psk(2) if points == 2 else constellations.qam(points)
    grid = np.zeros((max(4, cycles // size), 2 * size), np.complex64)
    grid[:, carriers] = rng.choice(alphabet, (len(grid), len(carriers)))
    if rng.random() < 0.6:
        pilots = carriers[3 :: rng.integers(6, 16)]
        grid[:, pilots] = rng.uniform(1, 1.4) * rng.choice([-1, 1], len(pilots))
    symbols = fft.ifft(grid)
    prefix = 2 * size // int(rng.choice([4, 4, 8, 16]))
    return Emission(np.hstack([symbols[:, -prefix:], symbols]).ravel(), half / size)


def carrier(rng: np.random.Generator, cycles: int) -> Emission:
    length = 4 * min(cycles, 350)  # a line is tuned to the length of its burst
    phase = log_uniform(rng, 0.001, 1.5) * wander(rng, length, rng.uniform(0.5, 3))
    return Emission(pulses.phasor(phase), 0.25)
