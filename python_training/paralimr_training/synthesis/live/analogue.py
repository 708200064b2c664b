"""Analogue transmitters. Each takes a length in cycles of its own bandwidth."""

import numpy as np
from scipy import signal

from paralimr_training.synthesis import pulses
from paralimr_training.synthesis.live import audio
from paralimr_training.synthesis.live.emission import Emission, log_uniform, low_passed, pick

WIDTH = 0.2
"""The bandwidth, in cycles a sample, that these signals are made at."""


def _depth(modulation: np.ndarray) -> np.ndarray:
    return modulation[: len(modulation) // 64 * 64].reshape(-1, 64).std(axis=1)


def am(rng: np.random.Generator, cycles: int) -> Emission:
    length = int(2 * cycles / WIDTH)
    if rng.random() < 0.15:  # a signal generator's noise, which may well overmodulate
        sound = log_uniform(rng, 0.15, 2.5) * audio.flat_noise(rng, length, WIDTH / 2)
    else:
        depth = pick(rng, (rng.uniform(0.25, 1), rng.uniform(1, 3)), (9, 1))
        sound = depth * audio.programme(rng, length, WIDTH / 2)
    return Emission((1 + sound).astype(np.complex64), WIDTH, _depth(sound))


def dsb(rng: np.random.Generator, cycles: int) -> Emission:
    sound = audio.programme(rng, int(2 * cycles / WIDTH), WIDTH / 2, audio.WITHOUT_TONES)
    return Emission(sound.astype(np.complex64), WIDTH, _depth(sound) > 0.03)


def ssb(rng: np.random.Generator, cycles: int) -> Emission:
    sound = audio.programme(rng, int(2 * cycles / WIDTH), WIDTH, audio.WITHOUT_TONES_OR_HISS)
    upper = signal.hilbert(sound) * pulses.phasor(-np.pi * WIDTH * np.arange(len(sound)))
    return Emission(upper if rng.random() < 0.5 else upper.conj(), WIDTH, _depth(sound) > 0.03)


def noise_like(rng: np.random.Generator, cycles: int) -> Emission:
    shaped = low_passed(pulses.white_noise(rng, 3 * cycles), 1 / 6, log_uniform(rng, 5, 100))
    return Emission(shaped, 1 / 3)


def fm(rng: np.random.Generator, cycles: int) -> Emission:
    return pick(rng, (_mono_fm, _tone_fm, _broadcast_fm, _video_fm), (6, 1, 2.5, 1.5))(rng, cycles)


def _tone_fm(rng: np.random.Generator, cycles: int) -> Emission:
    """A test tone, from a service monitor's deviation to a broadcaster's."""
    index = log_uniform(rng, 1.2, 80)
    pitch = WIDTH / 2 / (1 + index)
    time = np.arange(max(int(cycles / WIDTH), int(4 / pitch)))
    phase = index * np.sin(2 * np.pi * (pitch * time + rng.random()))
    return Emission(pulses.phasor(phase), WIDTH, np.ones(1))


def _mono_fm(rng: np.random.Generator, cycles: int) -> Emission:
    index = log_uniform(rng, 0.25, 8) if rng.random() < 0.85 else log_uniform(rng, 8, 60)
    top, length = WIDTH / 2 / (1 + index), int(1.5 * cycles / WIDTH)
    length = max(length, int(6 / top))
    sound = audio.programme(rng, length, top)
    if rng.random() < 0.4:  # pre-emphasis
        sound = sound + np.gradient(sound) / (2 * np.pi * top * log_uniform(rng, 0.1, 0.6))
        sound /= np.abs(sound).max() + 1e-9
    telling = 2 * index * _depth(sound)
    if rng.random() < 0.25:  # a squelch tone
        sound += 0.15 * np.sin(2 * np.pi * top * rng.uniform(0.022, 0.08) * np.arange(length))
    return Emission(
        pulses.frequency_modulate(2 * np.pi * index * top * sound), 0.7 * WIDTH, telling
    )


def _broadcast_fm(rng: np.random.Generator, cycles: int) -> Emission:
    rate = 800e3
    multiplex = audio.stereo_multiplex(rng, int(1.5 * cycles / WIDTH), rate)
    return Emission(pulses.frequency_modulate(2 * np.pi * 75e3 / rate * multiplex), 150e3 / rate)


def _video_fm(rng: np.random.Generator, cycles: int) -> Emission:
    line, deviation = 1800, log_uniform(rng, 0.03, 0.3)
    picture = audio.video(rng, max(2 * line, int(cycles / WIDTH)), line)
    steps = 2 * np.pi * deviation * (picture - picture.mean())
    return Emission(pulses.frequency_modulate(steps), 0.8 * deviation + 0.04)
