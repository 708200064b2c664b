"""Stock GNU Radio demodulators on real recordings, set only from what `survey --extract` gives.

python benchmarks/demodulating.py DATA [--plot PNG]

The eye is the share of decisions that lie at least half their mean distance from the threshold.
Each is run again with the symbol rate set 10% wrong, which shows what no lock looks like.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from gnuradio import analog, blocks, digital, filter
from gnuradio.filter import firdes, pfb
from matplotlib.figure import Figure

from gr_signals import run
from off_air import SETS, recordings
from paralimr.recordings import open_recording

NAMES = ("horus_wenet.cu8", "meteor_m2_lrpt.cf32")
SPS, SETTLING_SYMBOLS = 4, 3000


def extracted(path, rate, folder):
    """The longest transmission's figures, and its own recording."""
    command = ["survey", path, "--rate", str(rate), "--json", "--extract", folder]
    lines = subprocess.check_output([sys.executable, "-m", "paralimr_cli", *command]).splitlines()
    found = max(map(json.loads, lines), key=lambda row: row["sample_count"] * row["bandwidth"])
    return found, next(Path(folder).glob(f"*-{found['id']:04}.sigmf-meta"))


def decisions(found, path):
    rate, clock = open_recording(path).sample_rate, found["symbol_rate"]
    source = blocks.file_source(8, data := str(path.with_suffix(".sigmf-data")))
    resampler = pfb.arb_resampler_ccf(SPS * clock / rate)
    timing = (digital.TED_GARDNER, SPS, 0.005, 1.0, 1.0, 0.005)
    if found["family"] == "FSK":
        gain = SPS * clock / (2 * np.pi * found["deviation"])
        chain = [analog.quadrature_demod_cf(gain), filter.fir_filter_fff(1, [1 / SPS] * SPS)]
        return run(source, resampler, *chain, digital.symbol_sync_ff(*timing), real=True)
    roll_off = np.clip(2 * (found["bandwidth"] / clock - 1), 0.2, 1)
    chain = [
        filter.fir_filter_ccf(1, firdes.root_raised_cosine(1, SPS, 1, roll_off, 11 * SPS)),
        blocks.multiply_const_cc(1 / float(np.fromfile(data, np.complex64).std())),
        digital.symbol_sync_cc(*timing),
        digital.costas_loop_cc(0.02, {"BPSK": 2, "QPSK": 4}[found["label"]]),
    ]
    return run(source, resampler, *chain)


def eye(symbols):
    rails = np.abs(symbols[SETTLING_SYMBOLS:].view(np.float32))
    return np.mean(rails > rails.mean() / 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds more-off-air/")
    parser.add_argument("--plot", type=Path)
    arguments, figure = parser.parse_args(), Figure(figsize=(10, 4), layout="constrained")
    chosen = [entry for entry, _ in recordings(arguments.data, SETS[1]) if entry["file"] in NAMES]
    for entry, axes in zip(chosen, figure.subplots(1, len(chosen)), strict=True):
        with tempfile.TemporaryDirectory() as folder:
            path = arguments.data / SETS[1] / entry["file"]
            found, own = extracted(path, entry["sample_rate"], folder)
            symbols = decisions(found, own)
            unlocked = decisions({**found, "symbol_rate": 1.1 * found["symbol_rate"]}, own)
        print(
            f"{entry['file']}: {found['label']} at {found['symbol_rate']:,.0f} Bd, eye "
            f"{eye(symbols):.1%}; at the wrong rate {eye(unlocked):.1%}"
        )
        axes.plot(symbols.real, ",")
        axes.set(title=entry["file"], xlabel="symbol")
    if arguments.plot:
        figure.savefig(arguments.plot)


if __name__ == "__main__":
    main()
