"""What a receiver adds to a band. None of it is a transmission. Its noise has a power of 1."""

import numpy as np
from scipy import signal

from paralimr.detection.grid import BINS
from paralimr_training.synthesis import pulses
from paralimr_training.synthesis.live.emission import log_uniform, pick, wander

FREQUENCIES = np.arange(BINS) / BINS - 0.5


def passband(rng: np.random.Generator, is_audio: bool, is_wide: bool) -> np.ndarray:
    """The filter's power gain by bin: flat, rounded, or cut off well inside the band."""
    if is_audio:
        top = pick(rng, (log_uniform(rng, 0.05, 0.4), rng.uniform(0.4, 0.6)), (2, 1))
        bottom = top * pick(rng, (1e-3, rng.uniform(0.02, 0.25)), (1, 2))
        places = np.abs(FREQUENCIES) + 1e-6
        gain = 1 / (1 + (places / top).clip(max=8) ** log_uniform(rng, 4, 300))
        gain *= (FREQUENCIES > 0) / (1 + (bottom / places) ** log_uniform(rng, 2, 30))
        gain *= (1 + places / top * 4) ** rng.normal(-0.5, 1.2)
        gain *= np.exp(rng.uniform(0, 0.5) * wander(rng, BINS, rng.uniform(1, 3) / top))
    else:
        widths = (9, rng.uniform(0.75, 1.05), log_uniform(rng, 0.06, 0.75))
        width = pick(rng, widths, (3, 4.5, 0.5 if is_wide else 3))
        centre = rng.normal(0, 0.1 * width * max(0, 1 - width)) * rng.integers(2)
        places = np.abs(2 * (FREQUENCIES - centre) / width)
        if width < 0.9 and rng.random() < 0.3:  # a recursive filter, which falls to nothing
            places = np.abs(np.tan(np.pi * (FREQUENCIES - centre)) / np.tan(np.pi * width / 2))
            return 1 / (1 + places.clip(max=99) ** rng.integers(6, 25))
        gain = 1 / (1 + places.clip(max=8) ** log_uniform(rng, 3 + 9 * (width < 0.3), 300))
    if rng.random() < 0.6:
        gain *= np.exp(
            log_uniform(rng, 0.02, 0.45)
            * wander(rng, BINS, log_uniform(rng, 0.5, 3 / gain.mean() + 3))
        )
    return gain / gain.max()


def floor_after(rng: np.random.Generator, gain: np.ndarray, is_audio: bool) -> np.ndarray:
    """What follows the filter has a floor of its own, by bin.

    A shallow one would make a narrow band of noise look just like a noise-like signal.
    """
    is_deep = rng.random() < 0.5 or (gain.mean() < 0.3 and not is_audio)
    level = log_uniform(rng, 1e-10, 1e-4) if is_deep else log_uniform(rng, 1e-4, 0.3)
    is_shaped = is_audio and is_deep and rng.random() < 0.5  # by dither, or by a lossy codec
    return level * np.exp(is_shaped * rng.uniform(0.3, 2) * wander(rng, BINS, rng.uniform(2, 10)))


def floor_density(rng: np.random.Generator) -> np.ndarray:
    """Of the noise before the filter, by bin: white, or rising as 1/f towards the centre."""
    if rng.random() < 0.75:
        return np.ones(BINS)
    corner, slope = log_uniform(rng, 3e-4, 0.03), rng.uniform(0.7, 2)
    return 1 + (corner / (np.abs(FREQUENCIES) + log_uniform(rng, 2e-6, 1e-3))) ** slope


def interference(rng: np.random.Generator, length: int) -> np.ndarray:
    """Static crashes and clicks, and the ringing of a switching supply."""
    samples = np.zeros(length, np.complex64)
    if rng.random() < 0.2:
        level, longest = log_uniform(rng, 1.5, 100), log_uniform(rng, 1, 1500)
        count = int(log_uniform(rng, 1, 30 + 300 / longest))
        for start in rng.integers(len(samples), size=count):
            crash = samples[start : start + int(log_uniform(rng, 1, longest + 1))]
            decay = np.exp(-np.linspace(0, rng.uniform(0, 6), len(crash)))
            crash += level * rng.uniform(0.2, 1) * decay * pulses.white_noise(rng, len(crash))
    if rng.random() < 0.07:  # lightning, whose strokes run together into a rumble
        for start in rng.integers(length, size=rng.integers(1, 3 + length // 20_000)):
            rumble = samples[start : start + int(log_uniform(rng, 1500, 40_000))]
            strokes = wander(rng, len(rumble), len(rumble) / log_uniform(rng, 15, 400) + 1)
            envelope = np.exp(rng.uniform(0.6, 1.5) * strokes) * np.hanning(len(rumble)) ** 0.5
            rumble += log_uniform(rng, 0.3, 6) * envelope * pulses.white_noise(rng, len(rumble))
    if rng.random() < 0.04:
        kicks = np.zeros(len(samples), np.complex64)
        kicks[np.arange(0, len(samples) - 1, log_uniform(rng, 100, 5000)).astype(int)] = 1
        pole = rng.uniform(0.5, 0.95) * np.exp(7j * rng.random())
        samples += signal.lfilter([log_uniform(rng, 3, 30)], [1, -pole], kicks)
    return samples


def with_gain_changes(rng: np.random.Generator, samples: np.ndarray) -> np.ndarray:
    if rng.random() < 0.12:
        for start in rng.integers(len(samples), size=rng.integers(1, 4)):
            samples[start:] *= np.float32(log_uniform(rng, 0.1, 10))
    if rng.random() < 0.08:  # automatic gain control
        step = int(log_uniform(rng, 200, 8000))
        starts = np.arange(0, len(samples), step)
        powers = np.add.reduceat(np.abs(samples) ** 2, starts) / np.diff([*starts, len(samples)])
        gains = (powers / powers.mean() + 1e-9) ** -rng.uniform(0.25, 0.5)
        samples *= np.interp(np.arange(len(samples)), starts + step, gains).astype(np.float32)
    return samples


def with_mixer_faults(rng: np.random.Generator, samples: np.ndarray) -> np.ndarray:
    """Images, and a DC offset that may wander or step."""
    if rng.random() < 0.35:
        samples += (
            np.complex64(log_uniform(rng, 0.003, 0.1) * np.exp(7j * rng.random())) * samples.conj()
        )
    if rng.random() < 0.55:
        offset = np.complex64(log_uniform(rng, 0.05, 100) * np.exp(7j * rng.random()))
        samples += offset
        change = pick(rng, ("none", "wander", "steps"), (5, 2.5, 1.5))
        if change == "wander":
            count = len(samples)
            turns = log_uniform(rng, 0.5, 8 + count / 8000)
            drift = wander(rng, count, turns) + 1j * wander(rng, count, turns)
            samples += offset * log_uniform(rng, 0.003, 0.3) * drift
        elif change == "steps":
            for start in rng.integers(len(samples), size=rng.integers(1, 6)):
                samples[start:] += offset * log_uniform(rng, 0.1, 1.5) * np.exp(7j * rng.random())
    return samples


def converted(rng: np.random.Generator, samples: np.ndarray) -> np.ndarray:
    """Clipping, and a few bits of resolution."""
    parts = samples.view(np.float32)
    deviation = float(np.std(samples[::16])) + 1e-20
    if rng.random() < 0.12:
        peak = float(np.abs(parts[::15]).max())
        limit = max(peak * rng.uniform(0.25, 0.9), abs(samples[::16].mean()) + deviation / 2)
        parts.clip(-limit, limit, out=parts)
    if rng.random() < 0.25:
        step = np.float32(deviation / log_uniform(rng, 0.25, 40))
        parts[:] = np.floor(parts / step + np.float32(rng.random())) * step
    return samples


def overdriven(rng: np.random.Generator, samples: np.ndarray) -> np.ndarray:
    """A transmitter beside the antenna, which a byte's range cuts to nearly a square wave."""
    parts = (samples - samples.mean()).view(np.float32)
    limit = np.float32(np.abs(parts).max() * log_uniform(rng, 0.04, 0.6))
    return np.rint(parts.clip(-limit, limit) * (127 / (limit + 1e-20))).view(np.complex64)


def with_dropouts(rng: np.random.Generator, samples: np.ndarray) -> np.ndarray:
    if rng.random() < 0.08:
        for start in rng.integers(len(samples), size=rng.integers(1, 5)):
            samples[start : start + int(log_uniform(rng, 100, 25_000))] = 0
    return samples
