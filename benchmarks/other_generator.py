"""Single signals from TorchSig, a generator that shares no code with ours.

python benchmarks/other_generator.py FOLDER [--model MODEL] [--faults]

FOLDER holds the sets `clean` and `impaired`, each with a manifest.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import scenes
from paralimr import Recognizer
from paralimr.class_facts import usual_facts
from scoring import label_of, overlap, verdicts_of

SURE = 0.9


def judged(recognizer, samples, truth):
    """The label that covers most of it, its confidence, and the family that covers most."""
    verdicts, span = verdicts_of(recognizer, samples), (truth.start, truth.stop)
    label, families = label_of(verdicts, *span), Counter()
    own = [(v.confidence, overlap(v, *span)) for v in verdicts if v.label == label]
    for verdict in verdicts:
        families[verdict.family] += overlap(verdict, *span) * bool(verdict.family)
    confidence = np.average([c for c, _ in own], weights=[w for _, w in own]) if own else 0
    return label, confidence, max(+families, key=families.get, default=None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="live")
    parser.add_argument("--faults", action="store_true")
    arguments = parser.parse_args()
    recognizer = Recognizer(arguments.model, sample_rate=1e7, device="cpu")
    for name in ("clean", "impaired"):
        scores, faults = [], defaultdict(list)
        for samples, _, (truth,) in scenes.torchsig_scenes(arguments.folder / name):
            label, confidence, family = judged(recognizer, samples, truth)
            is_right = label in truth.accept
            families = {facts.family for facts in usual_facts(truth.accept).values()}
            scores.append(
                (is_right, is_right or family in families, not is_right and confidence >= SURE)
            )
            if not is_right:
                faults[truth.name.split()[-1]].append(f"{label} {confidence:.0%}")
        right, by_family, sure_and_wrong = np.mean(scores, axis=0)
        print(
            f"{name}, {len(scores)} signals: {right:.1%} right, {by_family:.1%} by family, "
            f"{sure_and_wrong:.1%} wrong at {SURE:.0%} confidence",
            flush=True,
        )
        for kind, labels in faults.items() if arguments.faults else ():
            print(f"  {kind}: {', '.join(labels)}")


if __name__ == "__main__":
    main()
