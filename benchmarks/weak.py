"""What more symbols are worth: bursts from GNU Radio's modulators, down to the noise and below.

python benchmarks/weak.py [--plot PNG] [--bursts N] [--symbols N,N] [--snrs DB,DB] [--seed S]
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import gr_signals
import scenes
from paralimr import Recognizer, Surveyor
from scoring import label_of, verdicts_of

NAMES = ("BPSK", "QPSK", "2FSK", "GMSK", "OFDM")
STRETCHES = 0.5, 2
"""Of the modulators' own samples a symbol. Long bursts at more would only take longer."""


def named(recognizer, surveyor, name, symbols, snr_db, rng):
    """Whether `classify` and the survey each get one burst right."""
    stretch = np.exp(rng.uniform(*np.log(STRETCHES)))
    samples, start, stop, centre, width = gr_signals.burst(rng, name, snr_db, symbols, stretch)
    surveyor.skip_to(0)
    rows = [row for row in surveyor.push(samples) + surveyor.flush() if row.state == "closed"]
    tally = scenes.Tally()
    tally.add(rows, [scenes.Truth(start, stop, centre - width / 2, centre + width / 2, [name])])
    return label_of(verdicts_of(recognizer, samples), start, stop) == name, tally.named


def plot(shares, lengths, snrs, path):
    figure = Figure(figsize=(12, 3), dpi=100, layout="constrained")
    panels = figure.subplots(1, len(NAMES), sharey=True)
    for axes, name in zip(panels, NAMES, strict=True):
        for symbols in lengths:
            scores = [100 * shares[name, symbols, snr][1] for snr in snrs]
            axes.plot(snrs, scores, "o-", label=f"{symbols:,} symbols")
        axes.set(title=name, xlabel="in-band SNR, dB", xticks=snrs, ylim=(-3, 103))
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("found and named by the survey, %")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.savefig(path)


def main():
    def numbers(text):
        return [int(each) for each in text.split(",")]

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--bursts", type=int, default=20)
    parser.add_argument("--symbols", type=numbers, default=[100, 1000, 20_000])
    parser.add_argument("--snrs", type=numbers, default=[-3, 0, 3, 6, 9, 12])
    parser.add_argument("--seed", type=int, default=0)
    arguments, shares = parser.parse_args(), {}
    listeners = Recognizer(device="cpu"), Surveyor(device="cpu")
    rng = np.random.default_rng(arguments.seed)
    print("classify / survey", *(f"{name:>12}" for name in NAMES))
    for symbols in arguments.symbols:
        for snr in arguments.snrs:
            for name in NAMES:
                trials = [
                    named(*listeners, name, symbols, snr, rng) for _ in range(arguments.bursts)
                ]
                shares[name, symbols, snr] = np.mean(trials, axis=0)
            cells = ("{:6.0%} /{:4.0%}".format(*shares[name, symbols, snr]) for name in NAMES)
            print(f"{symbols:7,} at {snr:3} dB", *cells, flush=True)
    if arguments.plot:
        plot(shares, arguments.symbols, arguments.snrs, arguments.plot)


if __name__ == "__main__":
    main()
