"""What lies behind a label, for programs that ask for it."""

from typing import NamedTuple

import numpy as np


class Details(NamedTuple):
    """Of a verdict's own look at its signal, or of the longest look at a transmission.

    With tuning off they are of its window, and there is no spectrum and there are no features.
    """

    probabilities: dict[str, float]
    """Of each of the model's labels, from all the evidence so far."""
    samples: np.ndarray
    """Filtered, centred and resampled, as the model was given them."""
    sample_start: int
    """Of the first of them, in the stream."""
    rate: float
    """Samples here for each sample of the stream."""
    bursts: list[tuple[int, int]]
    """Where among them the signal is on."""
    spectrum: tuple[np.ndarray, np.ndarray] | None = None
    """Round the signal, unfiltered: cycles a sample from its centre, and relative powers."""
    features: np.ndarray | None = None
    """What the look network is given: a vector that no level, offset or sample rate changes."""
