"""How a stretch of signal gets one label, from our verdicts or from AWN's windows."""

from collections import Counter
from functools import cache

import numpy as np
import soxr

from paralimr import NOISE, Surveyor
from paralimr.windows import as_planes

# AWN's RML2018 classes, under our names.
AWN_NAMES = {
    **{name: name for name in ("OOK", "4ASK", "BPSK", "QPSK", "OQPSK", "8PSK", "16APSK")},
    **{name: name for name in ("16QAM", "64QAM", "GMSK", "FM")},
    **{"AM-DSB-WC": "AM", "AM-DSB-SC": "AM", "AM-SSB-WC": "SSB", "AM-SSB-SC": "SSB"},
}
AWN_OCCUPANCIES = (0.08, 0.1, 0.125, 0.15, 0.18, 0.22)
"""Bandwidths over the rate, round RadioML's. AWN is credited with whichever suits a set best."""


@cache
def keep_compiled(model="live"):
    """While one listener lives, others share its compiled graphs, and so start at once."""
    return Surveyor(model, device="cpu")


def verdicts_of(recognizer, samples):
    """On `samples` as a stream of their own."""
    recognizer.skip_to(0)
    return recognizer.push(samples) + recognizer.flush()


def overlap(verdict, start, stop):
    end = verdict.sample_start + verdict.sample_count
    return max(0, min(stop, end) - max(start, verdict.sample_start))


def label_of(verdicts, start, stop):
    """The label that covers most of the stretch, leaving out noise; None if there is none."""
    coverage = Counter()
    for verdict in verdicts:
        if verdict.label != NOISE:
            coverage[verdict.label] += overlap(verdict, start, stop)
    return max(+coverage, key=coverage.get, default=None)


def awn_label(awn, samples, start, stop):
    """AWN has no detector, so it is handed the stretch, and its raw windows vote."""
    count = max(1, min(64, (stop - start) // 1024))
    windows = np.resize(samples[start:stop], (count, 1024)).astype(np.complex64)
    best = Counter(awn.labels(as_planes(windows))).most_common(1)[0][0]
    return AWN_NAMES.get(best, str(best))


def tuned_awn_labels(awn, samples, start, stop, centre, width):
    """AWN has no tuner either. Its label at each occupancy, with the signal centred for it."""
    stretch = samples[start : min(stop, start + int(20_000 / width))]
    centred = stretch * np.exp(-2j * np.pi * centre * np.arange(len(stretch)))
    parts = np.column_stack([centred.real, centred.imag])
    resampled = (soxr.resample(parts, occupancy, width) @ [1, 1j] for occupancy in AWN_OCCUPANCIES)
    return [awn_label(awn, tuned, 0, len(tuned)) for tuned in resampled]
