"""The default block and `learn`, in turns with those of an earlier release.

python benchmarks/release.py CHECKOUT

CHECKOUT is a folder that holds that release, as `git worktree add` makes one.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import numpy as np
from gnuradio import paralimr

import radio

HERE, ROUNDS = Path(__file__).resolve().parent, 11
COMMAND = """
if __name__ == "__main__":
    from torch import jit
    from torch.jit import _serialization, _trace
    jit.trace, jit.save, jit.load = _trace.trace, _serialization.save, _serialization.load
    from paralimr_cli.main import main
    main()
"""
"""`paralimr`, with the three calls that 0.1.0 needs and PyTorch has since withdrawn."""


def environment_of(checkout):
    folders = (checkout / "gr-paralimr", checkout / "python_training", HERE)
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}


def answer():
    """For each signal that is named on standard input: MS/s, and its verdicts' delays."""
    channel, kept = cache(radio.channel), paralimr.classifier(device="cpu")
    for name in sys.stdin:
        samples = channel(radio.SIGNALS[name.strip()])
        rate = radio.rate(paralimr.classifier(kept.model_path(), device="cpu"), samples, 0.5)
        delays = radio.on_the_air(samples, 2.4e6, 1.5)[-1]
        print(json.dumps([rate, delays]), file=sys.stderr, flush=True)


def asked(child, name):
    print(name, file=child.stdin, flush=True)
    return json.loads(next(line for line in child.stderr if line.startswith("[")))


def compare_blocks(checkouts):
    command = [sys.executable, "-c", "import release; release.answer()"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with ExitStack() as stack:
        children = [
            stack.enter_context(subprocess.Popen(command, env=env, text=True, **pipes))
            for env in map(environment_of, checkouts)
        ]
        for name in radio.SIGNALS:
            rounds = [[asked(child, name) for child in children] for _ in range(ROUNDS)]
            figures = []
            for own in zip(*rounds, strict=True):
                rates, delays = zip(*own, strict=True)
                median, late = np.percentile(np.concatenate(delays), [50, 99]) * 1e3
                figures.append(f"{np.median(rates):.1f} MS/s, {median:.0f} and {late:.0f} ms")
            print(f"{name}: now {figures[0]}; then {figures[1]}", flush=True)


def compare_learning(checkouts, name="Barker"):
    import captures  # only this release's own can be imported

    with tempfile.TemporaryDirectory() as folder:
        addition = f"{name}={captures.first_capture(name, Path(folder))}"
        for title, checkout in zip(("now", "then"), checkouts, strict=True):
            model, start = Path(folder, f"{title}.pt"), time.perf_counter()
            command = ["-c", COMMAND, "learn", "live", "--add", addition, "--out", model]
            subprocess.run(
                [sys.executable, *command],
                env=environment_of(checkout),
                check=True,
                capture_output=True,
            )
            seconds, share = time.perf_counter() - start, captures.share_named(model, name)
            print(f"learn, {title}: {seconds:.0f} s; {share:.0%} of another capture is named")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    both = HERE.parent, parser.parse_args().checkout.resolve()
    print("The rate, and the median and 99th percentile of the delay at 2.4 MS/s")
    compare_blocks(both)
    compare_learning(both)
