"""A replica of RML2018.01a's layout and classes. docs/datasets.md says what it leaves out."""

from collections.abc import Iterator, Sequence

import numpy as np

from paralimr.cores import in_parallel
from paralimr_training.datasets.hdf5 import Block
from paralimr_training.datasets.radioml import RML2018_CLASSES
from paralimr_training.synthesis import fading, pulses, textbook

WINDOW = 1024
CLASSES = RML2018_CLASSES
SNR_LABELS = range(-20, 32, 2)
LOWEST_USEFUL_SNR, LOWEST_CLEAR_SNR = -4, 10
WINDOWS_PER_TRANSMISSION = 10
CARRIER_OFFSET = 1e-4
"""Its deviation, in cycles a sample."""
DELAY_SPREADS = (0, 0.5, 1, 2)
PATHS = 3


def blocks(per_class: int, seed: int, snrs: Sequence[int] = SNR_LABELS) -> Iterator[Block]:
    tasks = [(label, snr, per_class, seed) for label in range(len(CLASSES)) for snr in snrs]
    return in_parallel(make_block, tasks)


def make_block(label: int, snr: int, count: int, seed: int) -> Block:
    rng = np.random.default_rng([seed, label, snr + 100])
    transmissions = -(-count // WINDOWS_PER_TRANSMISSION)
    windows = np.concatenate([_windows(CLASSES[label], snr, rng) for _ in range(transmissions)])
    return Block(windows[:count], np.full(count, label), np.full(count, snr))


def _windows(name: str, snr: int, rng: np.random.Generator) -> np.ndarray:
    count = WINDOWS_PER_TRANSMISSION
    sent = textbook.transmit(name, fading.length_for(WINDOW, count), rng.uniform(0.1, 0.4), rng)
    delays = rng.random((count, 1)) + rng.rayleigh(rng.choice(DELAY_SPREADS), (count, PATHS))
    gains = pulses.phasor(2 * np.pi * rng.random((count, 1))) * np.ones(PATHS)
    gains[:, 1:] *= 0.2 * pulses.white_noise(rng, count, PATHS - 1)
    pieces = fading.through_paths(fading.pieces_of(sent, WINDOW, count, rng), delays, gains)
    offsets = rng.normal(0, CARRIER_OFFSET, (count, 1))
    pieces *= pulses.phasor(2 * np.pi * offsets * np.arange(pieces.shape[1]))
    windows = fading.received(pieces, snr, rng)
    return windows / np.sqrt(np.mean(np.abs(windows) ** 2))
