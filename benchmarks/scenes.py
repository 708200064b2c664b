"""Bands whose signals are known, and how a survey of one is scored."""

import json
from collections import Counter
from typing import NamedTuple

import numpy as np
import soxr
from scipy import fft

from off_air import SETS, recordings, samples_of

RATE, SECONDS, SIGNALS = 2.4e6, 2, 12


class Truth(NamedTuple):
    start: int
    stop: int
    low: float
    high: float
    accept: list
    name: str = ""


def belongs(row, truth):
    width, start, stop = (
        truth.high - truth.low,
        row.sample_start,
        row.sample_start + row.sample_count,
    )
    is_placed = abs(sum(row.band) - truth.low - truth.high) / 2 <= 0.75 * width
    shared = min(stop, truth.stop) - max(start, truth.start)
    return is_placed and row.band[1] - row.band[0] <= 3 * width and 2 * shared >= row.sample_count


class Tally:
    """Shares are of the true signals."""

    def __init__(self):
        self.signals = self.found = self.named = self.rows = self.false = self.single = 0
        self.faults = []

    def add(self, rows, truths, counts_false=True):
        for truth in truths:
            own = [row for row in rows if belongs(row, truth)]
            covered, labels = np.zeros(truth.stop - truth.start, bool), Counter()
            for row in own:
                first = row.sample_start - truth.start
                covered[max(0, first) : first + row.sample_count] = True
                labels[row.label] += row.sample_count
            is_found = covered.mean() >= 0.5
            is_named = is_found and labels.most_common(1)[0][0] in truth.accept
            self.signals += 1
            self.found += is_found
            self.named += is_named
            self.rows += len(own) * is_found
            self.single += is_found and len(own) == 1
            if not is_found or len(own) > 1 or (truth.accept and not is_named):
                self.faults.append(
                    f"{truth.name}: {covered.mean():.0%} in {[r.label for r in own]}"
                )
        if counts_false:
            self.false += sum(not any(belongs(row, truth) for truth in truths) for row in rows)

    def __str__(self):
        return (
            f"{self.signals} signals: found {self.found / self.signals:.1%}, named "
            f"{self.named / self.signals:.1%}, false {self.false / self.signals:.1%}, "
            f"{self.rows / max(1, self.found):.2f} rows each"
        )


def real_signals(data):
    """The marked stretches of 1.5 to 300 kHz that last 250 cycles, each filtered and centred."""
    found = []
    for entry, recording in recordings(data, SETS[1]):
        rate, (start, stop), width = entry["sample_rate"], entry["signal"], entry["width"]
        is_signal = entry["accept"] and "noise" not in entry["accept"]
        if rate and is_signal and 1.5e3 <= width * rate <= 300e3 and (stop - start) * width >= 250:
            own = samples_of(recording)[start:stop][: int(0.9 * SECONDS * rate)]
            bins = fft.fft(own * np.exp(-2j * np.pi * entry["offset"] * np.arange(len(own))))
            bins[np.abs(fft.fftfreq(len(own))) > 0.75 * width] = 0
            parts = fft.ifft(bins).astype(np.complex64).view(np.float32).reshape(-1, 2)
            samples = soxr.resample(parts, rate, RATE).ravel().view(np.complex64)
            found.append((samples / samples.std(), width * rate / RATE, entry))
    return found


def real_scene(signals, seed):
    """Twelve, at 12 to 35 dB, that do not overlap, over a rounded floor with a DC spike."""
    rng, length = np.random.default_rng(seed), int(RATE * SECONDS)
    noise = fft.fft(rng.standard_normal(2 * length, dtype=np.float32).view(np.complex64)) / 2**0.5
    samples = fft.ifft(noise * (1 + (fft.fftfreq(length) / 0.46) ** 12).astype("f") ** -0.5) + 1
    truths = []
    for number in rng.choice(len(signals), SIGNALS, replace=False):
        own, width, entry = signals[number]
        while True:
            centre, start = rng.uniform(-1, 1) * (0.42 - width), rng.integers(length - len(own))
            if not any(
                abs(centre - (t.low + t.high) / 2) < 0.75 * (width + t.high - t.low)
                and start < t.stop
                and t.start < start + len(own)
                for t in truths
            ):
                break
        gain = (10 ** rng.uniform(1.2, 3.5) * width) ** 0.5
        samples[start:][: len(own)] += (
            gain * own * np.exp(2j * np.pi * centre * np.arange(len(own)))
        )
        edges = (centre - width / 2, centre + width / 2)
        truths.append(Truth(start, start + len(own), *edges, entry["accept"], entry["file"]))
    return samples, truths


def truths_in(entry):
    return [
        Truth(
            *(box[key] for key in Truth._fields[:5]), f"{entry['file']} {box.get('true_name', '')}"
        )
        for box in entry.get("signals", [])
    ]


def torchsig_scenes(folder):
    for entry in json.loads((folder / "manifest.json").read_bytes()):
        yield (
            np.fromfile(folder / entry["file"], np.complex64),
            entry["sample_rate"],
            truths_in(entry),
        )
