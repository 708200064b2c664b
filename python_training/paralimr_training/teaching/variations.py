"""Windows that show a recording's modulation as other receivers, on other days, would get it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import signal

from paralimr.cores import in_parallel
from paralimr.dsp.band import EVERYTHING, Band
from paralimr_training.datasets.dataset import TEST, TRAIN, VALIDATION
from paralimr_training.datasets.hdf5 import Block
from paralimr_training.synthesis import pulses
from paralimr_training.synthesis.live import receiver, scenes
from paralimr_training.synthesis.live.emission import Emission, log_uniform
from paralimr_training.synthesis.live.windows import WINDOWS_PER_SCENE, windows_of
from paralimr_training.teaching.clips import Clip, Footage

WINDOWS_PER_TASK = 100
MAX_ATTEMPTS_PER_WINDOW = 10
HELD_OUT_WINDOWS = 100
SHORT_CLIP = 2048

Task = tuple[Any, ...]
"""A function that makes a block, and then its arguments."""


def made(function: Callable[..., Block], *arguments: Any) -> Block:
    return function(*arguments)


def varied_blocks(
    footage: dict[int, Footage], window: int, tuned: bool, per_class: int, seed: int
) -> Iterator[Block]:
    return in_parallel(made, variation_tasks(footage, window, tuned, per_class, seed))


def variation_tasks(
    footage: dict[int, Footage], window: int, tuned: bool, per_class: int, seed: int
) -> list[Task]:
    """`per_class` training windows for each label number, then validation and test windows."""
    rng, tasks = np.random.default_rng(seed), []
    for label, own in footage.items():
        for part, count in (
            (TRAIN, per_class),
            (VALIDATION, HELD_OUT_WINDOWS),
            (TEST, HELD_OUT_WINDOWS),
        ):
            clips = own.parts[part]
            lengths = np.array([len(clip.samples) for clip in clips])
            for done in range(0, count, WINDOWS_PER_TASK):
                size = min(WINDOWS_PER_TASK, count - done)
                chosen = [clips[n] for n in rng.choice(len(clips), size, p=lengths / lengths.sum())]
                own_seed = int(rng.integers(1 << 62))
                tasks.append((_vary, chosen, label, part, window, tuned, own_seed))
    return tasks


def _vary(
    clips: Sequence[Clip], label: int, part: int, window: int, tuned: bool, seed: int
) -> Block:
    """About as many windows as there are clips."""
    rng, windows, snrs = np.random.default_rng(seed), list[np.ndarray](), list[int]()
    for attempt in range(MAX_ATTEMPTS_PER_WINDOW * len(clips)):
        if len(windows) >= len(clips):
            break
        clip = clips[attempt % len(clips)]
        if len(clip.samples) < SHORT_CLIP and rng.random() < 0.5:
            clip = _lengthened(rng, clip, clips)
        # Added noise mostly exceeds the clip's own, whose shape would otherwise mark the capture.
        lowest = min(4.0, clip.snr_db) if part == TRAIN else min(12.0, clip.snr_db + 3)
        added_snr = rng.uniform(lowest, min(clip.snr_db + 8, 40))
        found = (
            _retuned(rng, clip, added_snr) if tuned else _as_received(rng, clip, added_snr, window)
        )
        windows += [found[index] for index in rng.permutation(len(found))[:WINDOWS_PER_SCENE]]
        snr = -10 * np.log10(10 ** (-added_snr / 10) + 10 ** (-clip.snr_db / 10))
        snrs += [2 * round(snr / 2)] * (len(windows) - len(snrs))
    count = min(len(windows), len(clips))
    stacked = np.array(windows[:count], np.complex64).reshape(count, window)
    return Block(stacked, np.full(count, label), np.array(snrs[:count]), np.full(count, part))


def _lengthened(rng: np.random.Generator, clip: Clip, others: Sequence[Clip]) -> Clip:
    """Short bursts joined without their ramps, so that shortness cannot stand for the label."""
    alike = [o for o in others if len(o.samples) < SHORT_CLIP and 0.7 < o.rate / clip.rate < 1.4]
    parts: list[np.ndarray] = []
    while sum(map(len, parts)) < 2 * SHORT_CLIP:
        other = alike[rng.integers(len(alike))]
        part = signal.resample(other.samples, round(len(other.samples) * clip.rate / other.rate))
        part = receiver.unit_power(part[len(part) // 16 : len(part) - len(part) // 16])
        turn = np.angle(parts[-1][-1]) - np.angle(part[0]) if parts else 0
        parts.append(part[bool(parts) :] * np.complex64(np.exp(1j * turn)))
    return clip._replace(samples=np.concatenate(parts))


def _retuned(rng: np.random.Generator, clip: Clip, snr_db: float) -> list[np.ndarray]:
    """Through a random channel and receiver, at another rate and offset, and tuned again."""
    samples = clip.samples
    if len(samples) > 1024:
        length = round(log_uniform(rng, 600, min(len(samples), 12 * 1024)))
        start = rng.integers(len(samples) - length + 1)
        samples = samples[start : start + length]
    emission = Emission(samples, clip.band.width / clip.rate)
    width = log_uniform(rng, 0.06, 0.8) * min(1.0, emission.bandwidth / 0.25)
    return windows_of(rng, scenes.received(rng, emission, width, snr_db))


def _as_received(
    rng: np.random.Generator, clip: Clip, snr_db: float, window: int
) -> list[np.ndarray]:
    """For a model without tuning: near the recording's own rate and offset."""
    stretch = rng.uniform(0.9, 1.1) / clip.rate
    length = min(len(clip.samples), int(4 * window / stretch) + 32)
    start = rng.integers(len(clip.samples) - length + 1)
    samples = receiver.resampled(rng, clip.samples[start : start + length], stretch, 3)
    centre = clip.band.centre * rng.integers(2) + rng.normal(0, 0.1 * clip.band.width)
    samples = receiver.unit_power(samples) * pulses.phasor(
        2 * np.pi * centre * np.arange(len(samples))
    )
    samples += (10 ** (-snr_db / 10) / clip.band.width) ** 0.5 * pulses.white_noise(
        rng, len(samples)
    )
    return list(samples[: len(samples) // window * window].reshape(-1, window))


def decoy_tasks(
    footage: Sequence[Footage], classes: dict[int, str], per_class: int, seed: int
) -> list[Task]:
    """Old classes in the recordings' own noise, where and as strong as the new signal was.

    With these, nothing about the receiver can stand for the new label.
    """
    rng, tasks = np.random.default_rng([seed, 1]), []
    heard = [own for own in footage if own.backgrounds]
    for label, name in classes.items():
        if heard and name in scenes.TRANSMITTERS:
            own = heard[rng.integers(len(heard))]
            clip = own.parts[TRAIN][rng.integers(len(own.parts[TRAIN]))]
            background = np.concatenate(own.backgrounds)[: 1 << 18]
            own_seed = int(rng.integers(1 << 62))
            tasks.append((_decoys, name, label, clip, background, per_class, own_seed))
    return tasks


def _decoys(
    name: str, label: int, clip: Clip, background: np.ndarray, count: int, seed: int
) -> Block:
    rng, windows = np.random.default_rng(seed), list[np.ndarray]()
    for _ in range(MAX_ATTEMPTS_PER_WINDOW * count):
        if len(windows) >= count:
            break
        band = Band.around(clip.band.centre, max(0.01, clip.band.width * rng.uniform(0.7, 1.2)))
        emission = scenes.TRANSMITTERS[name](rng, int(log_uniform(rng, 200, 1000)))
        sent = receiver.resampled(rng, emission.samples, emission.bandwidth / band.width, 1)
        sent = receiver.unit_power(sent) * pulses.phasor(
            2 * np.pi * band.centre * np.arange(len(sent))
        )
        noise = np.resize(np.roll(background, rng.integers(len(background))), len(sent))
        samples = (sent + noise / np.float64(clip.power) ** 0.5).astype(np.complex64)
        telling = None if emission.telling is None else emission.telling > 0.15
        scene = scenes.Scene(samples, EVERYTHING, 0, len(samples), band, telling)
        windows += windows_of(rng, scene)[:2]
    stacked = np.array(windows, np.complex64).reshape(-1, 1024)
    return Block(stacked, np.full(len(stacked), label), np.full(len(stacked), round(clip.snr_db)))
