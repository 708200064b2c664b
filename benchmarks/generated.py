"""Accuracy, calibration and unknowns on bursts from GNU Radio's modulators, with AWN beside us.

python benchmarks/generated.py [--data DATA] [--plot PNG] [--bursts N] [--seed S]
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import gr_signals
from awn import Awn
from outsiders import OUTSIDERS, UNSEEN_OUTSIDERS
from paralimr import NOISE, UNKNOWN, Recognizer
from scoring import AWN_NAMES, awn_label, label_of, overlap, tuned_awn_labels, verdicts_of

SNRS = (0, 3, 6, 9, 12, 15, 20, 25)
AWN_CLASSES = sorted(set(AWN_NAMES.values()))


def target_snr(name):
    return 25 if name in ("64QAM", "MASK", "MPSK", "32APSK", "32QAM", "MQAM") else 15


def trial(recognizer, awn, name, snr, count, seed):
    """For each burst, our label and AWN's: untuned, then tuned to each occupancy.

    Then each of our verdicts, as (confidence, is right).
    """
    rng = np.random.default_rng([seed, list(gr_signals.EVERY_MODULATOR).index(name), snr])
    ours, theirs, graded = [], [], []
    for _ in range(count):
        samples, start, stop, *band = gr_signals.burst(rng, name, snr)
        verdicts = verdicts_of(recognizer, samples)
        ours.append(label_of(verdicts, start, stop))
        graded += [
            (verdict.confidence, verdict.label == name and overlap(verdict, start, stop) > 0)
            for verdict in verdicts
            if verdict.label != NOISE
        ]
        if awn and name in AWN_CLASSES:
            tuned = tuned_awn_labels(awn, samples, start, stop, *band)
            theirs.append([awn_label(awn, samples, start, stop), *tuned])
    return ours, theirs, graded


def outsider_labels(recognizer, make, count, seed):
    rng, labels = np.random.default_rng(seed), []
    for _ in range(count):
        samples, start, stop, *_ = gr_signals.over_the_air(rng, make(rng), rng.uniform(12, 25))
        labels.append(label_of(verdicts_of(recognizer, samples), start, stop))
    return labels


def share(labels, wanted):
    return np.mean([label == wanted for label in labels])


def awn_shares(results, snr_of):
    """Untuned, then at each occupancy."""
    rights = [np.array(results[name, snr_of(name)][1]) == name for name in AWN_CLASSES]
    return np.mean([right.mean(axis=0) for right in rights], axis=0)


def plot(results, path):
    figure = Figure(figsize=(11, 5.2), dpi=100, layout="constrained")
    means, classes = figure.subplots(1, 2, width_ratios=(1, 1.2))
    names = list(gr_signals.EVERY_MODULATOR)
    for title, chosen in (("ours, all classes", names), ("ours, AWN's 13", AWN_CLASSES)):
        scores = [np.mean([share(results[n, snr][0], n) for n in chosen]) for snr in SNRS]
        means.plot(SNRS, 100 * np.array(scores), "o-", label=title)
    if results["BPSK", 15][1]:
        scores = [awn_shares(results, lambda _, snr=snr: snr)[1:].max() for snr in SNRS]
        means.plot(SNRS, 100 * np.array(scores), "o-", label="AWN, its 13, tuned for it")
    means.set(xlabel="in-band SNR, dB", ylabel="bursts right, %", ylim=(0, 101), xticks=SNRS)
    means.legend()
    means.grid(alpha=0.3)
    table = [[100 * share(results[name, snr][0], name) for snr in SNRS] for name in names]
    classes.imshow(table, cmap="Blues", vmin=0, vmax=160, aspect="auto")
    for (row, column), score in np.ndenumerate(table):
        classes.text(column, row, f"{score:.0f}", ha="center", va="center", size=8)
    classes.set_xticks(range(len(SNRS)), SNRS)
    classes.set_yticks(range(len(names)), names, size=8)
    classes.set_xlabel("in-band SNR, dB")
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="holds reference-models/")
    parser.add_argument("--model", default="live")
    parser.add_argument("--plot", type=Path, help="draw accuracy against SNR here")
    parser.add_argument("--bursts", type=int, default=100, help="for each class at its target SNR")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    recognizer = Recognizer(arguments.model, device="cpu")
    awn = arguments.data and Awn(arguments.data / "reference-models/awn-rml2018.01a.onnx")
    results = {}
    print(f"{'class':10}{'ours':>6}  our mistakes")
    for name in gr_signals.EVERY_MODULATOR:
        for snr in SNRS:
            count = arguments.bursts if snr == target_snr(name) else arguments.bursts // 4
            results[name, snr] = trial(recognizer, awn, name, snr, count, arguments.seed)
        ours = results[name, target_snr(name)][0]
        mistakes = dict(Counter(label for label in ours if label != name))
        print(f"{name:10}{share(ours, name):6.0%}  {mistakes or ''}", flush=True)
    at_target = {name: results[name, target_snr(name)] for name in gr_signals.EVERY_MODULATOR}
    for kinds in (gr_signals.MODULATORS, gr_signals.RARER_MODULATORS):
        mean = np.mean([share(at_target[name][0], name) for name in kinds])
        print(f"right, from {next(iter(kinds))} to {list(kinds)[-1]}: {mean:.1%}")
    if awn:
        mean = np.mean([share(at_target[name][0], name) for name in AWN_CLASSES])
        untuned, *tuned = awn_shares(results, target_snr)
        print(f"on AWN's classes: ours {mean:.1%}, AWN {max(tuned):.1%} tuned, {untuned:.1%} not")
    print(f"called unknown: {np.mean([share(r[0], UNKNOWN) for r in at_target.values()]):.1%}")
    confidence, right = np.array([entry for r in results.values() for entry in r[2]]).T
    print(
        f"of {len(right)} verdicts, those of 90% confidence are right "
        f"{right[confidence >= 0.9].mean():.1%} of the time, and "
        f"{(confidence[right > 0] >= 0.9).mean():.1%} of the right ones reach it\n"
    )
    for kind, make in (OUTSIDERS | UNSEEN_OUTSIDERS).items():
        labels = outsider_labels(recognizer, make, arguments.bursts, arguments.seed)
        print(f"{kind:20}{share(labels, UNKNOWN):5.0%} unknown  {dict(Counter(labels))}")
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
