"""One station's part of a band, made at a rate of its own, and where it shows in each frame."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from paralimr.detection.grid import BINS, MIN_WIDTH_BINS
from paralimr.detection.spectrograms import FRAME, MEMORY_FRAMES
from paralimr_training.synthesis import pulses
from paralimr_training.synthesis.live import receiver
from paralimr_training.synthesis.live.emission import Emission, log_uniform, pick, wander

MAX_CYCLES = 12_000
"""A longer transmission repeats itself, which no spectrogram here is fine enough to show."""
TAIL_SHARE = 0.02
"""Of a signal's visible power, what its box leaves out on each side."""
TRUTH_BINS = 512


class Box(NamedTuple):
    """What the detector should say of a signal in one frame."""

    frame: int
    centre: float
    width: float
    start: float
    stop: float
    deflection: float
    """How many deviations of the noise its energy comes to. Below a few, it cannot be seen."""


class Station(NamedTuple):
    samples: np.ndarray
    """A whole number of them to each frame, and zero while it is off. Noise has density 1."""
    centre: float
    is_on: np.ndarray
    is_at_dc: bool = False
    """Its carrier is the stream's mean, which the detector cannot tell from a DC offset."""


def cycles_of(width: float, length: int) -> int:
    """How many to make of a signal that lasts `length` samples."""
    return int(np.clip(width * length, 64, MAX_CYCLES))


def keying(rng: np.random.Generator, length: int, width: float) -> list[tuple[int, int]]:
    """When it is on: all along, once, in TDMA slots, or in bursts at random."""
    pattern = pick(rng, ("steady", "once", "slots", "bursts"), (4, 3.5, 1.5, 1))
    shortest = min(30 / width, length / 2)
    if pattern == "steady":
        return [(0, length)]
    if pattern == "once":
        duration = log_uniform(rng, max(shortest, min(length / 50, 300 / width)), 2 * length)
        start = rng.uniform(-0.7 * duration, length - 0.3 * min(duration, length))
        return [(int(max(0, start)), int(min(length, start + duration)))]
    duration = log_uniform(rng, shortest, min(length / 2, 100 * shortest))
    period = duration * pick(rng, (rng.uniform(1.05, 2.3), rng.uniform(2.3, 12)), (1, 1))
    starts = np.arange(-rng.uniform(0, period), length, period)
    if pattern == "bursts":
        starts += rng.uniform(0, period - duration, len(starts))
        starts = starts[rng.random(len(starts)) < 0.8]
    return [(int(max(0, s)), int(min(length, s + duration))) for s in starts if s + duration > 0]


def on_the_air(
    rng: np.random.Generator,
    emission: Emission,
    spans: list[tuple[int, int]],
    frames: int,
    centre: float,
    width: float,
    snr_db: float,
) -> Station:
    sent = receiver.unit_power(emission.samples)
    if rng.random() < 0.15:  # an amplifier's compression, which raises shoulders
        sent = sent / (1 + (np.abs(sent) / np.float32(rng.uniform(1, 2.5))) ** 4) ** 0.25
    rate = width / emission.bandwidth
    if rate < 0.1 and rng.random() < 0.3:  # at a higher rate, key clicks reach further
        sent, rate = (
            _interpolated(sent, 8, rng.random() < 0.3 and emission.bandwidth < 0.15),
            8 * rate,
        )
    per_frame = fft.next_fast_len(max(8, round(rate * FRAME)))
    count, scale = frames * per_frame, per_frame / FRAME
    samples = np.resize(np.roll(sent, rng.integers(len(sent))), count)
    is_on = np.zeros(count, bool)
    for start, stop in spans:
        is_on[int(start * scale) : int(np.ceil(stop * scale))] = True
    gain = is_on * np.float32((10 ** (snr_db / 10) * max(width, 2 / BINS)) ** 0.5)
    if rng.random() < 0.25:
        gain *= np.exp(rng.uniform(0.1, 0.7) * wander(rng, count, log_uniform(rng, 0.5, 20)))
    samples = samples * gain
    if rng.random() < 0.15:  # drift, of up to its own width over the scene
        reach = rng.uniform(-1, 1) * min(max(width, 2 / BINS) / scale, 0.1)
        samples *= pulses.phasor(np.pi * reach * count * np.linspace(-0.5, 0.5, count) ** 2)
    elif rng.random() < 0.08:  # an oscillator that wanders
        reach = min(log_uniform(rng, 0.05, 1) * max(width, 2 / BINS) / scale, 0.05)
        turns = log_uniform(rng, 0.5, 20)
        samples *= pulses.frequency_modulate(np.pi * reach * wander(rng, count, turns))
    if rng.random() < 0.35:  # an echo, which cuts notches
        delay = max(1, int(log_uniform(rng, 0.3, 6) * scale / width))
        echo = rng.uniform(0.2, 0.85) * np.exp(7j * rng.random())
        samples[delay:] += np.complex64(echo) * samples[: max(0, count - delay)]
    return Station(samples.astype(np.complex64), centre, is_on)


def _interpolated(samples: np.ndarray, factor: int, is_held: bool) -> np.ndarray:
    if is_held:
        return np.repeat(samples, factor)
    size = fft.next_fast_len(len(samples))
    bins, half = fft.fft(samples, size, norm="forward"), size // 2
    padded = np.insert(bins, half, np.zeros((factor - 1) * size, np.complex64))
    return fft.ifft(padded, norm="forward")[: factor * len(samples)]


def add_to_spectrum(station: Station, bins: np.ndarray, wraps: bool) -> None:
    """`bins` is the band's whole transform, lowest frequency first."""
    own = fft.fftshift(fft.fft(station.samples, norm="forward"))
    first = round((station.centre + 0.5) * len(bins)) - len(own) // 2
    for turn in (-1, 0, 1) if wraps else (0,):
        start = first + turn * len(bins)
        low, high = max(0, start), min(len(bins), start + len(own))
        if high > low:
            bins[low:high] += own[low - start : high - start]


def boxes_of(station: Station, frames: int, response: np.ndarray, zoom: int) -> list[Box]:
    """As much of it as rises out of the noise, in each frame and those that are remembered.

    `response` is the share of a signal that the receiver leaves over its own floor, by bin.
    With `zoom`, a frame is that many times longer.
    """
    length = zoom * FRAME
    rows, on = station.samples.reshape(frames, -1), station.is_on.reshape(frames, -1)
    size = rows.shape[1]
    if station.is_at_dc:
        rows = rows - on * rows.sum(1, keepdims=True) / on.sum(1, keepdims=True).clip(1)
    pool = -(-size // min(size, TRUTH_BINS))
    # Without a taper, the cut at each frame's edge would look like skirts.
    taper = np.minimum(1, np.minimum(np.arange(size) + 1, size - np.arange(size)) / (size / 16))
    powers = np.abs(fft.fftshift(fft.fft(rows * taper.astype(np.float32), norm="forward"), 1)) ** 2
    powers = np.add.reduceat(powers, np.arange(0, size, pool), axis=1)
    edges = station.centre + (np.arange(powers.shape[1] + 1) * pool - size // 2 - 0.5) / length
    middles = (edges[1:] + edges[:-1]) / 2
    powers *= np.interp((middles + 0.5) * BINS, np.arange(BINS), response, 0, 0)
    boxes, shares, noise = [], on.mean(axis=1), pool / length
    for frame in np.flatnonzero(shares).tolist():
        seen = slice(max(0, frame - MEMORY_FRAMES), frame + 1)
        low, high = _visible_band(powers[seen].sum(axis=0) / shares[seen].sum(), edges, noise)
        width = max(high - low, MIN_WIDTH_BINS / BINS / zoom)
        cycles = max(width * length * shares[frame], 8)
        deflection = powers[frame].sum() * length / cycles**0.5
        start, stop = np.flatnonzero(on[frame])[[0, -1]] / size
        boxes.append(Box(frame, (low + high) / 2, width, start, stop + 1 / size, deflection))
    return boxes


def _visible_band(powers: np.ndarray, edges: np.ndarray, noise: float) -> tuple[float, float]:
    visible = np.where(powers > min(0.3 * noise, powers.max() / 10), powers, 0) + 1e-30
    peak = int(visible.argmax())
    line = slice(max(0, peak - 2), peak + 3)
    rest = visible.sum() - visible[line].sum()
    # Else a carrier would hide sidebands that are plain to see.
    if max(3e-4 * visible.sum(), 30 * noise) < rest < visible[line].sum() / 3:
        visible[line] *= 3 * rest / visible[line].sum()
    shares = np.concatenate([[0], np.cumsum(visible)]) / visible.sum()
    low, high = np.interp([TAIL_SHARE, 1 - TAIL_SHARE], shares, edges)
    return low, high
