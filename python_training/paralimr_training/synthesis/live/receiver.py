"""Everything between an antenna and the samples: the channel, the noise and a receiver's faults."""

import numpy as np
from scipy import fft

from paralimr.dsp.band import Band
from paralimr_training.synthesis import pulses
from paralimr_training.synthesis.live.emission import log_uniform, pick, wander


def resampled(
    rng: np.random.Generator,
    samples: np.ndarray,
    ratio: float,
    echo_cycle: float,
    harshness: float = 1,
) -> np.ndarray:
    """At `ratio` times the rate, and perhaps with echoes up to about `echo_cycle` samples late.

    `harshness` scales the odds of many paths.
    """
    size = fft.next_fast_len(len(samples) + 16)
    bins = fft.fft(samples.astype(np.complex64), size)
    frequencies = fft.fftfreq(size)
    response = pulses.phasor(-2 * np.pi * frequencies * rng.random() / min(1, ratio))
    for _ in range(rng.choice(3, p=(0.65, 0.25, 0.1))):
        delay = echo_cycle * log_uniform(rng, 0.05, 1.5)
        gain = log_uniform(rng, 0.05, 0.6) / (1 + 2 * delay / echo_cycle)
        response += gain * pulses.phasor(2 * np.pi * (rng.random() - frequencies * delay))
    if rng.random() < 0.12 * harshness:
        response = _scattered(rng, response, frequencies * echo_cycle)
    elif rng.random() < 0.09 * harshness:
        response = _without_line_of_sight(rng, frequencies * echo_cycle)
    if rng.random() < 0.1:  # a filter's ripple is a pair of faint, distant echoes
        delay = echo_cycle * log_uniform(rng, 3, 30)
        response *= 1 + log_uniform(rng, 0.03, 0.25) * np.cos(2 * np.pi * frequencies * delay + 1)
    bins *= response
    new_size = fft.next_fast_len(max(16, round(size * ratio)))
    half = min(size, new_size) // 2
    new_bins = np.zeros(new_size, np.complex64)
    new_bins[:half], new_bins[-half:] = bins[:half], bins[-half:]
    return fft.ifft(new_bins)[: max(16, len(samples) * new_size // size)]


def _scattered(rng: np.random.Generator, direct: np.ndarray, places: np.ndarray) -> np.ndarray:
    """A town's or the ionosphere's many paths, which cut deep notches at `places` in the band."""
    delays = log_uniform(rng, 0.2, 6) * rng.random(rng.integers(2, 8))
    gains = log_uniform(rng, 0.2, 1.2) * pulses.white_noise(rng, len(delays)) / len(delays) ** 0.5
    return direct + gains @ pulses.phasor(-2 * np.pi * np.outer(delays, places))


def _without_line_of_sight(rng: np.random.Generator, places: np.ndarray) -> np.ndarray:
    """Rayleigh's channel: many paths of like strength, spread over up to twenty cycles."""
    spread = log_uniform(rng, 1, 20)
    delays = np.linspace(-0.5, 0.5, 3 + int(1.2 * spread)) * spread
    turns = pulses.phasor(-2 * np.pi * np.outer(delays, coarse := np.linspace(-3, 3, 2048)))
    return np.interp(places, coarse, pulses.white_noise(rng, len(delays)) @ turns).astype("F")


def transmitter_faults(rng: np.random.Generator, samples: np.ndarray, cycles: float) -> np.ndarray:
    """Compression, fading, drift, phase noise and a soft start. The result has unit power."""
    length = len(samples)
    samples = unit_power(samples)
    if rng.random() < 0.15:
        samples = _amplified(rng, samples)
    elif rng.random() < 0.05:  # third-order products, in any phase
        product = log_uniform(rng, 0.02, 0.3) * pulses.phasor(7 * rng.random(1))
        samples = unit_power(samples * (1 + product * np.abs(samples).clip(max=2.5) ** 2))
    gain, phase = np.ones(length), np.zeros(length)
    if rng.random() < 0.3:
        turns = cycles / log_uniform(rng, 150, max(3000, cycles))
        scattered = wander(rng, length, turns) + 1j * wander(rng, length, turns)
        fading = 1 + log_uniform(rng, 0.03, 0.5) * scattered
        gain, phase = np.abs(fading), np.angle(fading)
    # What one window can bear would smear the lines of a long signal, as few transmitters do.
    calm = min(1, log_uniform(rng, 500, 10_000) / cycles)
    if rng.random() < 0.4:  # drift, as slow as a crystal's or as fast as a satellite's
        radians = rng.normal(0, pick(rng, (0.3, 2, 10), (2, 2, 1))) * (calm * cycles / 500) ** 1.5
        phase += radians * np.linspace(-1, 1, length) ** 2
    if rng.random() < 0.4:
        step = log_uniform(rng, 0.002, 0.04) * (calm * cycles / length) ** 0.5
        phase += np.cumsum(rng.normal(0, step, length))
    if rng.random() < 0.3:
        ramp = np.linspace(0, 1, 2 + int(min(0.1, rng.uniform(1, 12) / cycles) * length))
        gain[: len(ramp)] *= ramp
        gain[-len(ramp) :] *= ramp[::-1]
    return unit_power(samples * gain.astype(np.float32) * pulses.phasor(phase))


def _amplified(rng: np.random.Generator, samples: np.ndarray) -> np.ndarray:
    """Rapp's compression, and a phase that turns with the drive."""
    drive = np.square(np.abs(samples) / np.float32(rng.uniform(1, 2.5)))
    turn = pulses.phasor(rng.normal(0, 0.3) * drive / (1 + drive))
    return samples * turn / (1 + drive**2) ** 0.25


def unit_power(samples: np.ndarray) -> np.ndarray:
    return (samples / np.float32(_rms(samples))).astype(np.complex64)


def _rms(samples: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.abs(samples) ** 2))) + 1e-20


def filtered(rng: np.random.Generator, samples: np.ndarray, passband: Band) -> np.ndarray:
    """Through a channel filter with some tilt and ripple, onto the floor of whatever follows it."""
    size = fft.next_fast_len(len(samples))
    places = ((fft.fftfreq(size) - passband.centre + 0.5) % 1 - 0.5) / (passband.width / 2)
    places = places.astype(np.float32).clip(-8, 8)
    response = (1 + np.abs(places) ** np.float32(log_uniform(rng, 6, 36))) ** -0.5
    tilt, ripple = rng.normal(0, 0.1, 2).tolist()
    response *= np.exp(
        tilt * places.clip(-1, 1) + 0.5 * ripple * np.cos(rng.uniform(2, 9) * places)
    )
    response += np.float32(log_uniform(rng, 1e-4, 0.05))
    return fft.ifft(fft.fft(samples, size) * response)[: len(samples)]


def levelled(rng: np.random.Generator, samples: np.ndarray, cycle: float) -> np.ndarray:
    """Through an automatic gain control that takes tens to hundreds of cycles."""
    step = max(1, min(len(samples) // 4, int(cycle * log_uniform(rng, 30, 400))))
    starts = np.arange(0, len(samples) - step + 1, step)
    powers = np.add.reduceat(np.abs(samples) ** 2, starts) / step + 1e-12
    gains = np.interp(np.arange(len(samples)), starts + step, powers ** -rng.uniform(0.25, 0.5))
    return samples * gains.astype(np.float32)


def with_gain_step(rng: np.random.Generator, samples: np.ndarray) -> np.ndarray:
    is_after = np.arange(len(samples)) >= rng.integers(len(samples))
    return np.where(is_after, np.float32(log_uniform(rng, 0.4, 2.5)) * samples, samples)


def with_impulses(rng: np.random.Generator, samples: np.ndarray, level: float) -> np.ndarray:
    """Clicks and short crashes of interference."""
    samples = samples.copy()
    for start in rng.integers(len(samples), size=rng.integers(1, 12)):
        crash = samples[start : start + int(log_uniform(rng, 1, 30))]
        crash += level * log_uniform(rng, 2, 10) * pulses.white_noise(rng, len(crash))
    return samples


def digitised(rng: np.random.Generator, samples: np.ndarray, full_scale: float) -> np.ndarray:
    """A direct-conversion receiver: I/Q imbalance, a DC spike, clipping and 8-bit samples."""
    if rng.random() < 0.3:
        image = log_uniform(rng, 0.015, 0.12) * pulses.white_noise(rng, 1)
        samples = samples + image * samples.conj()
    if rng.random() < 0.4:
        spike = np.complex64(full_scale * log_uniform(rng, 0.01, 3) * np.exp(7j * rng.random()))
        samples = samples + spike
        if rng.random() < 0.25:
            drift = log_uniform(rng, 0.001, 0.03) * wander(rng, len(samples), rng.uniform(1, 5))
            samples += spike * drift.astype(np.float32)
        full_scale += float(abs(spike))
    parts = np.ascontiguousarray(samples, np.complex64).view(np.float32)
    if rng.random() < 0.09:
        limit = full_scale * log_uniform(rng, 0.45, 1.8)
        parts = parts.clip(-limit, limit)
    if rng.random() < 0.3:
        step = np.float32(full_scale / log_uniform(rng, 5, 60))
        parts = (np.floor(parts / step) + np.float32(0.5)) * step
    return parts.view(np.complex64)
