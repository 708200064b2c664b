"""Whether two channels are I and Q, or one receiver's audio twice over."""

import numpy as np

SAME_AUDIO_RATIO = 1e-5
"""Power that two channels do not share, over what they do: below this it is only rounding."""
PANNED_RATIO = 0.15
"""The same, where a sound card has added its own noise to each channel. I/Q has about 1."""
CARRIER_ANGLE = 0.1
"""Radians. A carrier lies along or across its sidebands, and a sound card's offset anywhere."""
SPECTRUM_BINS = 1024
BASEBAND_SHARE = 0.25
"""Of the spectrum's peak. Audio has less than this at zero frequency, and centred data more."""


def audio_channel(frames: np.ndarray) -> int | None:
    """For float [count, 2]: the louder channel if they are audio, or None for I and Q."""
    if not len(frames):
        return None
    frames = np.nan_to_num(frames.astype(np.float64), posinf=0, neginf=0).clip(-1e30, 1e30)
    mean = frames.mean(axis=0)
    frames -= mean
    products = frames.T @ frames
    (unshared, shared), axes = np.linalg.eigh(products)
    louder = int(products[1, 1] > products[0, 0])
    if unshared < SAME_AUDIO_RATIO * shared:
        return louder
    # BPSK, OOK or AM at exactly zero frequency and a fixed phase also lies on one line.
    across, along = sorted(np.abs(mean @ axes))
    has_carrier = len(frames) * along**2 > shared and across < CARRIER_ANGLE * along
    if unshared < PANNED_RATIO * shared and not has_carrier and not _is_baseband(frames[:, louder]):
        return louder
    return None


def _is_baseband(samples: np.ndarray) -> bool:
    rows = np.resize(samples, (max(1, len(samples) // SPECTRUM_BINS), SPECTRUM_BINS))
    powers = np.square(np.abs(np.fft.rfft(rows * np.hanning(SPECTRUM_BINS)))).mean(axis=0)
    return bool(powers[0] > BASEBAND_SHARE * powers.max())
