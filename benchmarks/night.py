"""A simulated night of twenty emitters through the survey and logger blocks, with a kill -9.

python benchmarks/night.py FOLDER [--hours H] [--seed S]
"""

import argparse
import json
import multiprocessing
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pmt
from gnuradio import gr, paralimr
from gnuradio.paralimr import messages
from scipy import signal

import gr_signals
from outsiders import whistlers

RATE, CENTRE, BEGAN = 250_000, 446e6, 1.8e9
OFF_SECONDS, SPACING = 60, 11.5e3
CHANNEL_FILTER = signal.butter(8, SPACING / 2, fs=RATE, output="sos")
KINDS = ("2FSK", "4FSK", "GMSK", "FM", "BPSK", "QPSK", "OOK", "PI4DQPSK", "AM", "unknown")


def emitters(seed, seconds):
    """Each one's label, offset, a few bursts, and the sample at which each transmission starts."""
    rng, made = np.random.default_rng(seed), []
    for number in range(20):
        label, offset, bursts = KINDS[number % 10], SPACING * (number - 9.75), []
        make = gr_signals.MODULATORS.get(label, lambda rng, _: whistlers(rng))
        settings, count = rng.integers(1 << 30), int(rng.integers(600, 2500))
        sent = make(np.random.default_rng(settings), count)
        stretch = gr_signals.occupied_width(sent) * RATE / rng.uniform(3e3, 7e3)
        sent = signal.resample(sent, round(len(sent) * stretch))
        sent = signal.sosfilt(CHANNEL_FILTER, sent)
        for _ in range(8):  # it fades, and its oscillator wanders
            turns = (offset + rng.normal(0, 100)) / RATE * np.arange(len(sent))
            gain = 10 ** ((12 + number % 7 * 3 + rng.normal(0, 1.5)) / 20) * (6e3 / RATE) ** 0.5
            level = gain / np.sqrt(np.mean(np.abs(sent) ** 2))
            bursts.append((level * sent * np.exp(2j * np.pi * turns)).astype(np.complex64))
        period = rng.uniform(20, 240)
        gaps = np.full(int(seconds / 10), period)
        if number % 3 == 0:  # as people talk
            gaps = 10 + rng.exponential(period, len(gaps))
        starts = np.cumsum(gaps) - rng.uniform(0, 10)
        made.append((label, offset, bursts, (RATE * starts[starts < seconds - 10]).astype(int)))
    return made


class Band(gr.sync_block):
    def __init__(self, stations, start, stop, progress):
        gr.sync_block.__init__(self, "band", None, [np.complex64])
        self.set_min_output_buffer(0, 1 << 18)
        self._start, self._stop, self._progress = start, stop, progress
        self._rng = np.random.default_rng(start)
        self._noise = (self._rng.standard_normal(1 << 24, np.float32) * 0.5**0.5).view(np.complex64)
        sent = [(at, bursts[n % 8]) for *_, bursts, ats in stations for n, at in enumerate(ats)]
        self._sent = sorted(sent, key=lambda each: each[0])
        self._starts = np.array([at for at, _ in self._sent])
        self._longest = max(len(burst) for _, burst in sent)

    def work(self, _, output_items):
        self._progress.value = position = self._start + self.nitems_written(0)
        if position == self._start:
            date = messages.time_to_pmt(BEGAN + position / RATE)
            self.add_item_tag(0, 0, pmt.intern("rx_time"), date)
        out = output_items[0][: self._stop - position]
        # In order, since noise that repeated soon would truly be a signal.
        out = out[: len(self._noise) - position % len(self._noise)]
        out[:] = self._noise[position % len(self._noise) :][: len(out)]
        first, end = np.searchsorted(self._starts, [position - self._longest, position + len(out)])
        for at, burst in self._sent[first:end]:
            own = burst[max(0, position - at) : position + len(out) - at]
            out[max(0, at - position) :][: len(own)] += own
        return len(out) or -1


def monitor(log, stations, start, stop, progress):
    graph, band = gr.top_block(), Band(stations, start, stop, progress)
    survey = paralimr.survey(sample_rate=RATE, frequency=CENTRE, overload="wait", device="cpu")
    logger = paralimr.logger(log)
    graph.connect(band, survey)
    for port in ("transmissions", "bursts", "coverage"):
        graph.msg_connect(survey, port, logger, port)
    graph.run()


def night(log, seconds, seed):
    """The report, and for each emitter its label, how often it sent, and what was listed there."""
    stations, context = emitters(seed, seconds), multiprocessing.get_context("spawn")
    progress, end = context.RawValue("q", 0), int(seconds * RATE)
    first = context.Process(target=monitor, args=(log, stations, 0, end, progress))
    first.start()
    while progress.value < end / 2 and first.is_alive():
        time.sleep(0.01)
    first.kill()
    first.join()
    killed, again = progress.value, progress.value + OFF_SECONDS * RATE
    second = context.Process(target=monitor, args=(log, stations, again, end, progress))
    second.start()
    second.join()
    command = [sys.executable, "-m", "paralimr_cli", "report", log, "--json"]
    report, scores = json.loads(subprocess.check_output(command)), []
    for label, offset, _, starts in stations:
        listed = [
            e for e in report["emitters"] if abs(e["frequency"] - CENTRE - offset) < SPACING / 2
        ]
        scores.append((label, int(np.sum((starts < killed) | (starts > again))), listed))
    return report, scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--hours", type=float, default=8)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.folder.mkdir()
    report, scores = night(arguments.folder / "log.sqlite", 3600 * arguments.hours, arguments.seed)
    for label, count, listed in scores:
        print(f"{label:9}{count:6}  listed as", *(f"{e['label']} {e['count']}," for e in listed))
    right = sum(
        len(own) == 1 and abs(own[0]["count"] / count - 1) <= 0.05 for _, count, own in scores
    )
    print(f"{right} of 20 are listed once, with counts within 5%; {len(report['emitters'])} in all")
    print("outages:", report["outages"])


if __name__ == "__main__":
    main()
