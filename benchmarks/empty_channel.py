"""How much of an empty channel gets a modulation label. AWN has no noise class: all of it does.

python benchmarks/empty_channel.py [--samples N]
"""

import argparse
from collections import Counter

import numpy as np
from scipy import signal

from paralimr import NOISE, UNKNOWN, Recognizer
from scoring import verdicts_of

RECORDING = 1 << 19


def white(rng, count):
    return rng.standard_normal(2 * count, dtype=np.float32).view(np.complex64)


def filtered(rng, count):
    """From 1% to 90% of the band, with soft or sharp edges, over a floor 30 to 80 dB down."""
    width = np.exp(rng.uniform(np.log(0.01), np.log(0.9)))
    sections = signal.butter(rng.integers(2, 11), width, output="sos")
    shift = np.exp(
        1j * np.pi * rng.uniform(-1, 1) * (1 - width) * rng.integers(2) * np.arange(count)
    )
    shaped = signal.sosfilt(sections, white(rng, count)) * shift
    return shaped + white(rng, count) * 10 ** rng.uniform(-4, -1.5)


def eight_bit(rng, count):
    """Signed or unsigned, with a deviation from half a step to thirty."""
    noise = filtered(rng, count) if rng.random() < 0.3 else white(rng, count)
    scaled = noise.astype(np.complex64).view(np.float32) / noise.real.std()
    steps = np.floor(scaled * np.exp(rng.uniform(np.log(0.5), np.log(30))) + rng.choice([0, 0.5]))
    return steps.clip(-128, 127).astype(np.float32).view(np.complex64)


KINDS = {"white": white, "filtered": filtered, "8-bit": eight_bit}


def coverage(recognizer, make, with_spike, samples, rng):
    counts = Counter()
    while counts.total() < samples:
        noise = make(rng, RECORDING)
        spike = with_spike * noise.std() * 10 ** rng.uniform(-1, 1) * np.exp(7j * rng.random())
        for verdict in verdicts_of(recognizer, noise + spike):
            counts[verdict.label] += verdict.sample_count
    return counts


def modulated_share(counts):
    return 1 - (counts[NOISE] + counts[UNKNOWN]) / counts.total()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="live")
    parser.add_argument("--samples", type=float, default=100e6, help="of each kind")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    recognizer, rng = (
        Recognizer(arguments.model, device="cpu"),
        np.random.default_rng(arguments.seed),
    )
    for kind, make in KINDS.items():
        for with_spike in (False, True):
            counts = coverage(recognizer, make, with_spike, arguments.samples / 2, rng)
            print(
                f"{kind + ', DC spike' * with_spike:20}{counts.total():>12,} samples: modulation "
                f"{modulated_share(counts):.4%}, unknown {counts[UNKNOWN] / counts.total():.4%}"
            )


if __name__ == "__main__":
    main()
