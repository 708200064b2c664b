"""The four datasets of the paper's section 5.6: RML2016's classes and sizes, other channels."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from paralimr_training.datasets.hdf5 import Block
from paralimr_training.synthesis import fading, pulses, rml2016, textbook

DELAYS = np.array([0, 1.8, 3.4])
GAINS = 10 ** (np.array([0, -2, -10]) / 20)
RAYLEIGH, RICIAN = 0.0, 4.0
"""The first path's direct power over its scattered power."""
WINDOWS_PER_TRANSMISSION = 50


class ChannelPreset:
    WINDOW, CLASSES, SNR_LABELS = rml2016.WINDOW, rml2016.CLASSES, rml2016.SNR_LABELS
    LOWEST_USEFUL_SNR, LOWEST_CLEAR_SNR = -4, 6

    def __init__(self, *k_factors: float) -> None:
        self._k_factors = k_factors

    def blocks(
        self, per_class: int, seed: int, snrs: Sequence[int] = SNR_LABELS
    ) -> Iterator[Block]:
        # No two channels share a transmission, or testing on another would test on training data.
        own = zlib.crc32(repr(self._k_factors).encode())
        for label, name in enumerate(self.CLASSES):
            for snr in snrs:
                rng = np.random.default_rng([seed, own, label, snr + 100])
                count = -(-per_class // WINDOWS_PER_TRANSMISSION)
                windows = np.concatenate([self._windows(name, snr, rng) for _ in range(count)])
                yield Block(windows[:per_class], np.full(per_class, label), np.full(per_class, snr))

    def _windows(self, name: str, snr: int, rng: np.random.Generator) -> np.ndarray:
        count = WINDOWS_PER_TRANSMISSION
        sent = textbook.transmit(name, fading.length_for(self.WINDOW, count), 0.35, rng)
        pieces = fading.pieces_of(sent, self.WINDOW, count, rng)
        for k_factor in self._k_factors:
            gains = pulses.white_noise(rng, count, len(DELAYS))
            gains[:, 0] = (gains[:, 0] + k_factor**0.5) / (1 + k_factor) ** 0.5
            pieces = fading.through_paths(pieces, DELAYS[None], gains * GAINS)
        return fading.received(pieces, snr, rng)


PRESETS = {
    "awgn": ChannelPreset(),
    "rayleigh": ChannelPreset(RAYLEIGH),
    "rician": ChannelPreset(RICIAN),
    "combined": ChannelPreset(RAYLEIGH, RICIAN),
}
