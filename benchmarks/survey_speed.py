"""What a survey costs, in plain spectrograms of the same samples, and its memory over a long run.

python benchmarks/survey_speed.py DATA [--soak SAMPLES]

The yardstick is the processor time of SciPy's spectrogram: complex64, 1,024 points, half overlap,
one thread, and no detrending, which is its fastest.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from scipy import signal

import gr_signals
import scenes
from paralimr import Recognizer, Surveyor

LENGTH, CHUNK, ROUNDS = 1 << 23, 1 << 18, 3


def noise(rng, count):
    return rng.standard_normal(2 * count, dtype=np.float32).view(np.complex64) / 2**0.5


def short_bursts(rng):
    """QPSK at two samples a symbol, on for 100 samples in every 600."""
    sent = np.resize(gr_signals.MODULATORS["QPSK"](rng, 50_000)[::4], LENGTH)
    return (0.03 * noise(rng, LENGTH) + sent * (np.arange(LENGTH) % 600 < 100)).astype("F")


def hoppers(rng, count=LENGTH, dwell=4096, at_once=8):
    """Each hop is a transmission that has to be named."""
    samples, sent = 0.03 * noise(rng, count), gr_signals.MODULATORS["GMSK"](rng, 1000)
    sent = signal.resample(sent, 8 * len(sent))[: dwell - 500]
    for start in np.repeat(np.arange(0, count - dwell, dwell), at_once):
        turn = np.exp(2j * np.pi * rng.uniform(-0.48, 0.48) * np.arange(len(sent)))
        samples[start:][: len(sent)] += sent * turn
    return samples


def packets(rng, channels=48, period=1 << 16):
    """A short one on each channel in each period."""
    samples, sent = 0.03 * noise(rng, LENGTH), gr_signals.MODULATORS["GMSK"](rng, 100)
    sent = signal.resample(sent, 8 * len(sent))
    for centre in np.linspace(-0.47, 0.47, channels):
        tuned = sent * np.exp(2j * np.pi * centre * np.arange(len(sent)))
        samples.reshape(-1, period)[:, rng.integers(period - len(sent)) :][:, : len(sent)] += tuned
    return samples


def carriers(rng, count=600):
    bins = np.zeros(LENGTH, np.complex64)
    bins[(LENGTH * np.linspace(0.01, 0.99, count)).astype(int)] = np.exp(7j * rng.random(count))
    return np.fft.ifft(bins, norm="forward").astype("F") + noise(rng, LENGTH)


def timed(call):
    """Processor and clock seconds."""
    start = np.array([time.process_time(), time.perf_counter()])
    call()
    return [time.process_time(), time.perf_counter()] - start


def cost_of(run, recordings):
    """In yardsticks, and in MS/s by the clock: medians over the rounds. A shared machine's speed
    changes from one second to the next, so the two take turns on each recording."""
    run(recordings[0][:CHUNK])

    def in_turn(samples):
        # The first spectrogram may wait for fresh memory, which would flatter us.
        plain = np.min([timed(partial(yardstick, samples)) for _ in range(3)], axis=0)
        return plain, timed(partial(run, samples))

    rounds = [np.sum(list(map(in_turn, recordings)), axis=0) for _ in range(ROUNDS)]
    (plain, _), (ours, clock) = np.transpose(rounds, (1, 2, 0))
    return np.median(ours / plain), np.median(sum(map(len, recordings)) / clock) / 1e6


def yardstick(samples):
    signal.spectrogram(samples, nperseg=1024, noverlap=512, detrend=False, return_onesided=False)


def through(listener, samples):
    found = [listener.push(samples[at : at + CHUNK]) for at in range(0, len(samples), CHUNK)]
    return [each for part in found for each in part] + listener.flush()


def compare(name, recordings, rate):
    surveyor, recognizer = (kind(sample_rate=rate, device="cpu") for kind in (Surveyor, Recognizer))
    whole, single = (cost_of(partial(through, each), recordings) for each in (surveyor, recognizer))
    print(
        f"{name:22} survey {whole[0]:5.1f} yardsticks, {whole[1]:5.1f} MS/s; "
        f"classify {single[0]:5.1f}, {single[1]:5.1f} MS/s",
        flush=True,
    )


def soak(total):
    """The band is busy for a third of the time."""
    rng, process = np.random.default_rng(0), psutil.Process()
    surveyor, count, memory = Surveyor(sample_rate=scenes.RATE, device="cpu"), 0, []
    samples = np.concatenate([packets(rng), 0.03 * noise(rng, 2 * LENGTH)])
    while surveyor.position < total:
        for chunk in samples.reshape(-1, CHUNK):
            count += sum(row.state == "closed" for row in surveyor.push(chunk))
        memory.append(process.memory_info().rss / 1e6)
        print(
            f"{surveyor.position:,} samples, {count:,} transmissions: "
            f"{memory[len(memory) // 10]:.0f} MB after a tenth, {memory[-1]:.0f} MB now",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds more-off-air/")
    parser.add_argument("--soak", type=float, help="only run this many samples, for the memory")
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    if arguments.soak:
        return soak(arguments.soak)
    signals = scenes.real_signals(arguments.data)
    compare("empty, 2.4 MS/s", [noise(rng, LENGTH)], 2.4e6)
    compare("empty, 20 MS/s", [noise(rng, LENGTH)], 20e6)
    compare("real signals", [scenes.real_scene(signals, [0, n])[0] for n in range(5)], 2.4e6)
    compare("200 channels, 20 MS/s", [scenes.channel_grid(0)[0]], 20e6)
    compare("short bursts", [short_bursts(rng)], 2.4e6)
    compare("packets on 48 channels", [packets(rng)], 2.4e6)
    compare("eight hoppers", [hoppers(rng)], 2.4e6)
    return compare("600 carriers", [carriers(rng)], 2.4e6)


if __name__ == "__main__":
    main()
