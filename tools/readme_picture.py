"""Draws the README's spectrogram, of GNU Radio's modulators: python tools/readme_picture.py PNG"""

import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "benchmarks"))

import gr_signals
from outsiders import lora
from paralimr_cli.main import main

SENT = (("BPSK", 0.25), ("2FSK", -0.2), ("FM", 0.05), ("OOK", -0.33), ("16QAM", 0.3), ("", -0.1))
BURST, GAP = 30_000, 8000

rng, parts = np.random.default_rng(1), []
for name, offset in SENT:
    sent = gr_signals.MODULATORS[name](rng, 4000) if name else lora(rng, 20, 9)
    shifted = sent[:BURST] * np.exp(2j * np.pi * offset * np.arange(BURST))
    parts.append(np.pad(shifted / np.sqrt(np.mean(np.abs(shifted) ** 2)), GAP // 2))
samples = np.concatenate(parts)
samples += 0.2 * rng.standard_normal(2 * len(samples)).view(complex)
with tempfile.TemporaryDirectory() as folder:
    samples.astype(np.complex64).tofile(recording := Path(folder, "generated.cf32"))
    main(["classify", str(recording), "--rate", "250k", "--plot", sys.argv[1]])
