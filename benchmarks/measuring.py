"""How well transmissions are measured: on real recordings, and on GNU Radio's modulators.

python benchmarks/measuring.py DATA [--count N] [--seed S] [--faults]
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from gnuradio import analog, blocks, digital
from gnuradio.filter import firdes

import gr_signals
from gr_signals import SPS
from off_air import SETS, recordings
from paralimr import Surveyor
from scoring import overlap

RATE, SYMBOLS, SNR_DB = 1e6, 2000, 15
TOLERANCES = {"symbol_rate": 0.002, "deviation": 0.05, "bandwidth": 0.15}
REAL_TOLERANCE = 0.01
PULSED = ("BPSK", "QPSK", "OQPSK", "PI4DQPSK", "8PSK", "16APSK", "16QAM", "64QAM")


def row_for(surveyor, samples, start, stop, centre=None, width=None):
    """The one that covers most of the stretch, in the band if that is known."""
    surveyor.skip_to(0)
    rows = [row for row in surveyor.push(samples) + surveyor.flush() if row.state == "closed"]
    rows = [r for r in rows if centre is None or abs(sum(r.band) / 2 - centre) < 0.75 * width]
    return max(
        rows, key=lambda r: overlap(r, start, stop) * (r.band[1] - r.band[0]) ** 0.5, default=None
    )


def real_recordings(arguments):
    errors = {}
    for entry, recording in (each for name in SETS for each in recordings(arguments.data, name)):
        is_counted = any(kind in name for name in entry["accept"] for kind in ("SK", "QAM"))
        if is_counted and entry["samples_per_symbol"]:
            rate = recording.sample_rate or RATE
            surveyor = Surveyor(sample_rate=rate, is_real=recording.datatype.is_real, device="cpu")
            samples = np.concatenate([block for _, block in recording.stretches()])
            place = (entry["offset"], entry["width"]) if "offset" in entry else ()
            row = row_for(surveyor, samples, *entry["signal"], *place)
            found = row and row.symbol_rate
            errors[entry["file"]] = found and found * entry["samples_per_symbol"] / rate - 1
    right = [name for name, e in errors.items() if e is not None and abs(e) < REAL_TOLERANCE]
    missing = [name for name, error in errors.items() if error is None]
    print(
        f"{len(errors)} real recordings: symbol rate within 1% in {len(right)}, left out in "
        f"{len(missing)}, wrong in {len(errors) - len(right) - len(missing)}"
    )
    if arguments.faults:
        print({name: error for name, error in errors.items() if name not in right})


def sent_with_truths(rng, name):
    """The samples, and their figures in cycles a sample."""
    bits = blocks.vector_source_b(rng.integers(256, size=SYMBOLS // 8).tolist())
    if name in ("2FSK", "GMSK"):
        index = 0.5 if name == "GMSK" else rng.choice([0.32, 0.7, 1, 1.5, 2.5, 5])
        samples = gr_signals.run(
            bits, digital.gfsk_mod(2 * SPS, np.pi * index / (2 * SPS), rng.choice([0.35, 0.5, 1]))
        )
        return samples, {"symbol_rate": 1 / (2 * SPS), "deviation": index / (4 * SPS)}
    if name == "4FSK":
        shaped = firdes.root_raised_cosine(SPS, SPS, 1, 0.2, 11 * SPS)
        index, taps = [(0.27, shaped), (0.5, [1] * SPS), (1, [1] * SPS)][rng.integers(3)]
        samples = gr_signals.four_tones(rng, SYMBOLS, index, taps)
        return samples, {"symbol_rate": 1 / SPS, "deviation": 1.5 * index / SPS}
    if name == "FM":
        sound, peak = gr_signals.audio(rng, SYMBOLS * SPS, 96_000), rng.choice([2.5e3, 5e3]) / 96e3
        modulator = analog.frequency_modulator_fc(2 * np.pi * peak)
        return gr_signals.run(blocks.vector_source_f(sound), modulator), {"deviation": peak}
    return gr_signals.MODULATORS[name](rng, SYMBOLS), {"symbol_rate": 1 / SPS}


def true_bandwidth(samples):
    """With any carrier left out."""
    powers = np.fft.fftshift(np.abs(np.fft.fft(samples - samples.mean())) ** 2)
    low, high = np.searchsorted(np.cumsum(powers) / powers.sum(), [0.005, 0.995]) / len(powers)
    return high - low


def generated(arguments):
    rng, surveyor = np.random.default_rng(arguments.seed), Surveyor(sample_rate=RATE, device="cpu")
    errors = defaultdict(lambda: defaultdict(list))
    for name in np.repeat([*PULSED, "2FSK", "GMSK", "4FSK", "FM"], arguments.count):
        sent, truths = sent_with_truths(rng, name)
        burst = gr_signals.over_the_air(rng, sent, SNR_DB)
        row = row_for(surveyor, burst.samples, *burst[1:])
        for key, truth in {**truths, "bandwidth": true_bandwidth(sent)}.items():
            in_hertz = truth * RATE * len(sent) / (burst.stop - burst.start)
            errors[key][name].append(((row and getattr(row, key)) or np.nan) / in_hertz - 1)
    for key, by_name in errors.items():
        every = np.abs(np.concatenate(list(by_name.values())))
        print(
            f"{key}: {np.mean(every < TOLERANCES[key]):.1%} of {len(every)} within "
            f"{TOLERANCES[key]:.1%}, {np.isnan(every).mean():.1%} left out"
        )
        for name, own in by_name.items() if arguments.faults else ():
            if wrong := [round(e, 3) for e in own if not abs(e) < TOLERANCES[key]]:
                print(f"  {name}: {wrong}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds off-air/ and more-off-air/")
    parser.add_argument("--count", type=int, default=50, help="generated bursts of each class")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--faults", action="store_true")
    arguments = parser.parse_args()
    real_recordings(arguments)
    generated(arguments)


if __name__ == "__main__":
    main()
