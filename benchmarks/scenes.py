"""Bands whose signals are known, and how a survey of one is scored."""

import json
from collections import Counter
from typing import NamedTuple

import numpy as np
import soxr
from scipy import fft, signal

import gr_signals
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


def _band_of(rng, parts, rate, seconds):
    """`parts` are samples at a rate of their own, an offset and a width in hertz, and a label."""
    length = round(rate * seconds)
    bins = (
        rng.standard_normal(2 * length, dtype=np.float32).view(np.complex64) / (2 * length) ** 0.5
    )
    truths = []
    for samples, own_rate, offset, width, label in parts:
        own = np.resize(samples, round(own_rate * seconds))
        own = (
            own
            / np.sqrt(np.mean(np.abs(own) ** 2))
            * (10 ** rng.uniform(1.5, 4) * width / rate) ** 0.5
        )
        places = round(offset * seconds) + fft.fftfreq(len(own), 1 / len(own)).round().astype(int)
        bins[places] += fft.fft(own, norm="forward")
        edges = ((offset - width / 2) / rate, (offset + width / 2) / rate)
        truths.append(Truth(0, length, *edges, [label], label))
    return fft.ifft(bins, norm="forward"), rate, truths


def channel_grid(seed, count=200, rate=20e6, seconds=1.0):
    """Neighbours 12.5 kHz apart, at 15 to 40 dB: speech at 2.5 kHz deviation, and 4,800 Bd data."""
    rng, parts, own_rate = np.random.default_rng(seed), [], 4800 * gr_signals.SPS
    for number in range(count):
        label = ("FM", "4FSK", "PI4DQPSK")[rng.integers(3)]
        if label == "FM":
            sound = gr_signals.audio(rng, int(own_rate * seconds), own_rate)
            samples = np.exp(2j * np.pi * 2500 / own_rate * np.cumsum(sound))
        elif label == "4FSK":
            samples = gr_signals.c4fm(rng, int(4800 * seconds))
        else:
            samples = gr_signals.MODULATORS[label](rng, int(4800 * seconds))
        parts.append((samples, own_rate, 1e6 + 12.5e3 * number, 7e3, label))
    return _band_of(rng, parts, rate, seconds)


def narrow_signals(seed, rate=2.4e6, seconds=8.0):
    """Three each of Morse at 15 to 30 words a minute, and 100 Bd FSK of three shifts."""
    rng, parts, own_rate = np.random.default_rng(seed), [], 4000
    for shift in (170, 425, 850):
        steps = np.repeat(rng.choice([-0.5, 0.5], int(100 * seconds)), own_rate // 100) * shift
        parts.append((np.exp(2j * np.pi * np.cumsum(steps) / own_rate), shift + 100, "2FSK"))
        dot = int(own_rate * 1.2 / rng.uniform(15, 30))
        runs = np.column_stack([rng.choice([1, 3], 99), rng.choice([1, 1, 1, 1, 3, 3, 7], 99)])
        keying = np.repeat(np.tile([1.0, 0.0], 99), dot * runs.ravel())
        parts.append((signal.lfilter(np.hanning(40), 1, keying), 2 * own_rate / dot, "OOK"))
    offsets = rng.permutation(np.arange(-9, 10, 2))[:6] * 1e5 + rng.uniform(-4e4, 4e4, 6)
    placed = [(s, own_rate, at, width, n) for (s, width, n), at in zip(parts, offsets, strict=True)]
    return _band_of(rng, placed, rate, seconds)
