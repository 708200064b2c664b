#!/usr/bin/env python3
"""Runs a flowgraph on a generated signal that keeps changing, and prints its tags by the truth."""

import sys
from collections import Counter

import numpy as np
import pmt
from gnuradio import analog, blocks, channels, digital, gr, paralimr

SAMPLE_RATE = 250_000
SECTION = 100_000


def transmitters() -> list[tuple[str, float, list]]:
    """Each one's true label, its offset in hertz, and its chain of stock GNU Radio blocks."""
    rng = np.random.default_rng(0)

    def data():
        return blocks.vector_source_b(rng.integers(256, size=20_000).tolist(), repeat=True)

    def linear(constellation, samples_per_symbol):
        return [data(), digital.generic_mod(constellation.base(), False, samples_per_symbol)]

    keying = np.repeat(rng.integers(2, size=3000), 40).astype(complex)
    time = np.arange(SECTION) / SAMPLE_RATE
    chord = sum(np.sin(2 * np.pi * pitch * time) / 3 for pitch in (440, 1109, 2637))
    return [
        ("noise", 0, [blocks.null_source(gr.sizeof_gr_complex)]),
        ("BPSK", 30e3, linear(digital.constellation_bpsk(), 25)),
        ("2FSK", -60e3, [data(), digital.gfsk_mod(20, sensitivity=np.pi * 1.6 / 20, bt=0.5)]),
        ("FM", 10e3, [blocks.vector_source_f(chord, True), analog.frequency_modulator_fc(0.15)]),
        ("QPSK", -25e3, linear(digital.constellation_qpsk(), 6)),
        ("OOK", 80e3, [blocks.vector_source_c(keying, repeat=True)]),
        ("GMSK", 0, [data(), digital.gmsk_mod(12)]),
        ("16QAM", 55e3, linear(digital.constellation_16qam(), 10)),
    ]


def main() -> int:
    sent = transmitters()
    graph = gr.top_block()
    # Each transmitter is followed by a short silence.
    switch = blocks.stream_mux(gr.sizeof_gr_complex, [SECTION * 9 // 10, SECTION // 10] * len(sent))
    for number, (_, offset, chain) in enumerate(sent):
        shift = blocks.rotator_cc(2 * np.pi * offset / SAMPLE_RATE)
        graph.connect(*chain, shift, (switch, 2 * number))
        graph.connect(blocks.null_source(gr.sizeof_gr_complex), (switch, 2 * number + 1))
    sink = blocks.vector_sink_c()
    graph.connect(
        switch,
        blocks.head(gr.sizeof_gr_complex, SECTION * len(sent)),
        channels.channel_model(noise_voltage=0.25, noise_seed=1),
        paralimr.classifier(sample_rate=SAMPLE_RATE),
        sink,
    )
    graph.run()

    verdicts = [pmt.to_python(t.value) for t in sink.tags() if str(t.key) == "modulation_info"]
    ends = [verdict["sample_start"] for verdict in verdicts[1:]] + [SECTION * len(sent)]
    covered: list[Counter] = [Counter() for _ in sent]
    print(f"{'time, s':>7}  {'sent':18}  tag")
    for verdict, end in zip(verdicts, ends, strict=True):
        start, label = verdict["sample_start"], verdict["label"]
        section, place = divmod((start + min(end, start + SECTION)) // 2, SECTION)
        truth, offset, _ = sent[section] if place < SECTION * 9 // 10 else sent[0]
        covered[section][label] += end - start
        sent_text = "noise" if truth == "noise" else f"{truth:6} {offset / 1e3:+6.1f} kHz"
        tag_text = label
        if "frequency_offset" in verdict:
            tag_text = f"{label:7} {verdict['frequency_offset'] / 1e3:+6.1f} kHz"
            tag_text += f"  {verdict['confidence']:4.0%} sure"
        print(f"{start / SAMPLE_RATE:7.3f}  {sent_text:18}  {tag_text}")
    right = sum(
        max(counts, key=counts.get, default=None) == truth
        for counts, (truth, _, _) in zip(covered, sent, strict=True)
    )
    print(f"\n{right} of {len(sent)} right")
    return int(right < len(sent))


if __name__ == "__main__":
    sys.exit(main())
