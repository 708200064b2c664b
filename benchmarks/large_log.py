"""How fast a log is written and reported on.

python benchmarks/large_log.py FOLDER [--count N] [--emitters N]
"""

import argparse
import itertools
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from gnuradio import blocks, gr, paralimr
from gnuradio.paralimr import messages

from paralimr import Transmission
from paralimr.log.logbook import Logbook

BEGAN = 1.8e9
LABELS = (("2FSK", "FSK"), ("4FSK", "FSK"), ("QPSK", "PSK"), ("FM", "analogue"), ("unknown", None))


def transmissions(count, emitters, seed=0):
    """Eight hours of emitters on a 12.5 kHz grid. One in fifty is unsure, and of any label."""
    rng = np.random.default_rng(seed)
    channels = rng.integers(emitters, size=count)
    is_unsure = rng.random(count) < 0.02
    kinds = np.where(is_unsure, rng.integers(5, size=count), channels % 5)
    offsets = 12.5e3 * (channels - emitters // 2) + rng.normal(0, 150, count)
    columns = kinds, offsets, np.sort(rng.uniform(0, 28_800, count)), rng.normal(1, 0.05, count)
    for number, (kind, offset, start, scatter) in enumerate(np.transpose(columns).tolist()):
        kind = int(kind)
        yield Transmission(
            *(
                number,
                "closed",
                LABELS[kind][0],
                0.95 - 0.4 * is_unsure[number].item(),
                int(start * 1e6),
                50_000,
            ),
            frequency_offset=offset,
            frequency=440e6 + offset,
            bandwidth=8e3 * scatter,
            snr_db=20 * scatter,
            time=BEGAN + start,
            duration=0.05 * scatter,
            family=LABELS[kind][1],
            symbol_rate=4800 + scatter if kind < 3 else None,
        )


def through_the_block(path, count):
    """Transmissions a second, from the first message until the flowgraph has stopped."""
    graph, logger = gr.top_block(), paralimr.logger(path)
    graph.msg_connect(blocks.message_strobe(messages.MODULATION, 100), "strobe", logger, "bursts")
    made = [messages.dictionary_of(each.as_dict()) for each in transmissions(count, 100)]
    graph.start()
    start = time.perf_counter()
    for message in made:
        logger.to_basic_block()._post(messages.TRANSMISSIONS_PORT, message)
    graph.stop()
    graph.wait()
    return count / (time.perf_counter() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=1_000_000)
    parser.add_argument("--emitters", type=int, default=1000)
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    path = arguments.folder.absolute() / f"{arguments.count}-{arguments.emitters}.sqlite"
    if not path.exists():
        sent = transmissions(arguments.count, arguments.emitters)
        while run := list(itertools.islice(sent, 100_000)):  # more would overflow its queue
            logbook = Logbook(path, sys.exit)
            for found in run:
                logbook.add(found)
            logbook.close()
    for options in ([], ["--json"], ["--html", path.with_suffix(".html")]):
        path.with_suffix(".html").unlink(missing_ok=True)
        start, command = time.perf_counter(), [sys.executable, "-m", "paralimr_cli", "report", path]
        child = subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True)
        last = child.stdout.read().splitlines()[-1][:60]
        megabytes = os.wait4(child.pid, 0)[2].ru_maxrss / 1000
        print(
            "report",
            *options[:1],
            f"{time.perf_counter() - start:.1f} s, {megabytes:.0f} MB: {last}",
        )
    copy = path.with_name("added.sqlite")
    copy.write_bytes(path.read_bytes())
    print(f"the logger adds {through_the_block(copy, 20_000):,.0f} a second to that log")


if __name__ == "__main__":
    main()
