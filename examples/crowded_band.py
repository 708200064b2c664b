#!/usr/bin/env python3
"""Writes two seconds of a busy band at 1 MS/s, from stock GNU Radio blocks: crowded_band.py FILE"""

import argparse
from typing import NamedTuple

import numpy as np
from gnuradio import analog, blocks, digital, filter, gr

SAMPLE_RATE, SECONDS = 1_000_000, 2
INTERPOLATION = 10
"""Each transmitter runs at a tenth of the band's rate."""


class Station(NamedTuple):
    label: str
    offset: float
    start: float
    length: float
    gain: float
    chain: list


def stations() -> list[Station]:
    rng, rate = np.random.default_rng(0), SAMPLE_RATE // INTERPOLATION

    def data(values=256):
        return blocks.vector_source_b(rng.integers(values, size=40_000).tolist(), repeat=True)

    def linear(constellation, samples_per_symbol):
        return [data(), digital.generic_mod(constellation.base(), False, samples_per_symbol)]

    def four_tones():
        taps = filter.firdes.root_raised_cosine(20, 20, 1, 0.2, 221)
        levels = digital.chunks_to_symbols_bf([-1.5, -0.5, 0.5, 1.5])
        modulator = analog.frequency_modulator_fc(2 * np.pi * 0.27 / 20)
        return [data(4), levels, filter.interp_fir_filter_fff(20, taps), modulator]

    def fsk():
        return [data(), digital.gfsk_mod(10, sensitivity=np.pi * 1.6 / 10, bt=0.5)]

    time = np.arange(rate) / rate
    chord = sum(np.sin(2 * np.pi * pitch * time) / 3 for pitch in (440, 1109, 2637))
    fm = [blocks.vector_source_f(chord, True), analog.frequency_modulator_fc(0.5)]
    keying = np.repeat(rng.integers(2, size=3000), 40).astype(complex)
    return [
        Station("FM", -395e3, 0, 2, 0.5, fm),
        Station("QPSK", 310e3, 0.1, 1.1, 1, linear(digital.constellation_qpsk(), 2)),
        Station("2FSK", -270e3, 0.15, 0.25, 0.5, fsk()),
        Station("4FSK", 62.5e3, 0.25, 1.5, 0.3, four_tones()),
        Station("BPSK", -120e3, 0.35, 0.8, 0.3, linear(digital.constellation_bpsk(), 4)),
        Station("OOK", 170e3, 0.5, 0.5, 0.3, [blocks.vector_source_c(keying, repeat=True)]),
        Station("GMSK", 420e3, 0.7, 0.9, 0.4, [data(), digital.gmsk_mod(5)]),
        Station("2FSK", -270e3, 0.95, 0.25, 0.5, fsk()),
        Station("CW", -30e3, 1.05, 0.8, 0.1, [blocks.vector_source_c([1], repeat=True)]),
        Station("8PSK", 190e3, 1.25, 0.6, 0.8, linear(digital.constellation_8psk(), 3)),
        Station("16QAM", -170e3, 1.35, 0.5, 1.5, linear(digital.constellation_16qam(), 2)),
        Station("4FSK", 300e3, 1.45, 0.4, 0.2, four_tones()),
    ]


def on_the_air(graph: gr.top_block, sent: list[Station]) -> gr.basic_block:
    """Connects them all in `graph`, and returns the block that puts out the band."""
    size, total, band = gr.sizeof_gr_complex, SAMPLE_RATE * SECONDS, blocks.add_cc()
    noise = 0.1 * np.random.default_rng(1).standard_normal(2 * total).view(complex) + 0.05
    graph.connect(blocks.vector_source_c(noise), (band, 0))
    for number, station in enumerate(sent, 1):
        before, length = (round(SAMPLE_RATE * each) for each in (station.start, station.length))
        switch = blocks.stream_mux(size, [before, length, total])
        graph.connect(
            *station.chain,
            filter.rational_resampler_ccf(INTERPOLATION, 1),
            blocks.rotator_cc(2 * np.pi * station.offset / SAMPLE_RATE),
            blocks.multiply_const_cc(station.gain),
            (switch, 1),
        )
        for silence in (0, 2):
            graph.connect(blocks.null_source(size), (switch, silence))
        graph.connect(switch, (band, number))
    return band


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=argparse.FileType("xb"))
    file, flowgraph = parser.parse_args().file, gr.top_block()
    sink = blocks.file_sink(gr.sizeof_gr_complex, file.name)
    flowgraph.connect(on_the_air(flowgraph, stations()), sink)
    flowgraph.run()
