"""Signals from GNU Radio's own modulators and channel model. Training shares no code with this."""

from typing import NamedTuple

import numpy as np
from gnuradio import analog, blocks, channels, digital, filter, gr
from gnuradio.filter import firdes, pfb
from scipy import signal

SPS = 8
AUDIO_RATE = 24_000


class Burst(NamedTuple):
    samples: np.ndarray
    start: int
    stop: int
    offset: float
    bandwidth: float


def run(source, *chain, real=False):
    graph, sink = gr.top_block(), blocks.vector_sink_f() if real else blocks.vector_sink_c()
    graph.connect(source, *chain, sink)
    graph.run()
    return np.array(sink.data(), np.float32 if real else np.complex64)


def _bytes(values):
    return blocks.vector_source_b(np.asarray(values).tolist())


def _pulse_shaper(rng):
    taps = firdes.root_raised_cosine(SPS, SPS, 1, rng.uniform(0.2, 0.5), 11 * SPS)
    return filter.interp_fir_filter_ccf(SPS, taps)


def _mapped(rng, count, points, shaper):
    indices = rng.integers(len(points), size=count)
    return run(_bytes(indices), digital.chunks_to_symbols_bc(list(points)), shaper)


def _generic(constellation):
    def make(rng, count):
        data = rng.integers(256, size=count * constellation.bits_per_symbol() // 8 + 1)
        return run(
            _bytes(data),
            digital.generic_mod(constellation, False, SPS, True, rng.uniform(0.2, 0.5)),
        )

    return make


def _square():
    return blocks.repeat(gr.sizeof_gr_complex, SPS)


def _oqpsk(rng, count):
    aligned = _mapped(rng, count, digital.constellation_qpsk().points(), _pulse_shaper(rng))
    late = run(blocks.vector_source_f(aligned.imag), blocks.delay(4, SPS // 2), real=True)
    return aligned.real + 1j * late[: len(aligned)]


def _pi4dqpsk(rng, count):
    steps = _bytes(2 * rng.integers(4, size=count) + 1)
    points = digital.chunks_to_symbols_bc(np.exp(2j * np.pi * np.arange(8) / 8).tolist())
    return run(steps, digital.diff_encoder_bb(8), points, _pulse_shaper(rng))


def _apsk16(rng, count):
    return _mapped(rng, count, np.r_[_ring(4), _ring(12, 2.85)], _pulse_shaper(rng))


def _fsk2(rng, count):
    index = rng.choice([0.32, 0.7, 1, 1.5, 2.5, 5])
    if rng.random() < 0.5:
        return run(_bytes(rng.integers(2, size=count)), analog.cpfsk_bc(index, 1, 2 * SPS))
    modulator = digital.gfsk_mod(2 * SPS, np.pi * index / (2 * SPS), rng.choice([0.35, 0.5]))
    return run(_bytes(rng.integers(256, size=count // 8 + 1)), modulator)


def _gmsk(rng, count):
    if rng.random() < 0.3:
        return run(_bytes(rng.integers(2, size=count)), analog.cpfsk_bc(0.5, 1, SPS))
    data = _bytes(rng.integers(256, size=count // 8 + 1))
    return run(data, digital.gmsk_mod(SPS, rng.choice([0.3, 0.35, 0.5])))


def c4fm(rng, count):
    return four_tones(rng, count, 0.27, firdes.root_raised_cosine(SPS, SPS, 1, 0.2, 11 * SPS))


def _fsk4(rng, count):
    if rng.random() < 0.5:
        return c4fm(rng, count)
    return four_tones(rng, count, rng.choice([0.5, 1, 1.5]), [1] * SPS)


def four_tones(rng, count, index, taps):
    levels = digital.chunks_to_symbols_bf([-1.5, -0.5, 0.5, 1.5])
    modulator = analog.frequency_modulator_fc(2 * np.pi * index / SPS)
    return run(
        _bytes(rng.integers(4, size=count)),
        levels,
        filter.interp_fir_filter_fff(SPS, taps),
        modulator,
    )


def _ofdm(rng, count):
    """GNU Radio's transmitter, for as long as `count` of the single-carrier symbols would last."""
    packet = 96
    data = _bytes(rng.integers(256, size=packet * max(2, count // 250)))
    tagger = blocks.stream_to_tagged_stream(1, 1, packet, "length")
    transmitter = digital.ofdm_tx(64, 16, "length", bps_payload=int(rng.integers(1, 3)))
    return signal.resample_poly(run(data, tagger, transmitter), 4, 1)


def audio(rng, length, rate=AUDIO_RATE):
    """Voice-like: a gliding sawtooth, swelling and fading, through a telephone's filter."""
    time = np.arange(length) / rate
    pitch = rng.uniform(110, 240) * (1 + 0.12 * np.sin(2 * np.pi * rng.uniform(2, 5) * time))
    voice = signal.sawtooth(2 * np.pi * np.cumsum(pitch) / rate)
    voice *= 0.65 + 0.35 * np.sin(2 * np.pi * (rng.uniform(3, 6) * time + rng.random()))
    taps = firdes.band_pass(1, rate, 300, 3200, 300)
    padded = blocks.vector_source_f(np.r_[voice, np.zeros(len(taps))])
    sound = run(padded, filter.fir_filter_fff(1, taps), real=True)[len(taps) // 2 :][:length]
    return sound / np.abs(sound).max()


def _am(rng, count):
    sound = blocks.vector_source_f(rng.uniform(0.5, 0.95) * audio(rng, count * SPS))
    return run(sound, blocks.add_const_ff(1), blocks.float_to_complex())


def _ssb(rng, count):
    upper = run(blocks.vector_source_f(audio(rng, count * SPS)), filter.hilbert_fc(129))
    return upper if rng.random() < 0.5 else upper.conj()


def _fm(rng, count):
    sound = blocks.vector_source_f(audio(rng, count * SPS // 2))
    if rng.random() < 0.6:
        return run(
            sound, analog.nbfm_tx(AUDIO_RATE, 4 * AUDIO_RATE, max_dev=rng.choice([2.5e3, 5e3]))
        )
    return run(sound, analog.frequency_modulator_fc(rng.uniform(0.4, 1.2)))


MODULATORS = {
    "CW": lambda rng, count: run(
        analog.sig_source_c(1, analog.GR_COS_WAVE, 0, 1), blocks.head(8, count * SPS)
    ),
    "OOK": lambda rng, count: _mapped(rng, count, [0, 1], _square()),
    "4ASK": lambda rng, count: _mapped(
        rng, count, [0, 1, 2, 3], _square() if rng.random() < 0.5 else _pulse_shaper(rng)
    ),
    "BPSK": _generic(digital.constellation_bpsk().base()),
    "QPSK": _generic(digital.constellation_qpsk().base()),
    "OQPSK": _oqpsk,
    "PI4DQPSK": _pi4dqpsk,
    "8PSK": _generic(digital.constellation_8psk().base()),
    "16APSK": _apsk16,
    "16QAM": _generic(digital.constellation_16qam().base()),
    "64QAM": _generic(digital.qam_constellation(64, False).base()),
    "2FSK": _fsk2,
    "GMSK": _gmsk,
    "4FSK": _fsk4,
    "OFDM": _ofdm,
    "AM": _am,
    "SSB": _ssb,
    "FM": _fm,
}


def _shaped(*alphabets):
    def make(rng, count):
        return _mapped(rng, count, alphabets[rng.integers(len(alphabets))], _pulse_shaper(rng))

    return make


def _ring(count, radius=1):
    return radius * np.exp(2j * np.pi * (np.arange(count) + 0.5) / count)


def _grid(side, corner=0):
    """A square of points, less a smaller square at each corner."""
    i, q = np.meshgrid(*[np.arange(1 - side, side, 2)] * 2)
    return (i + 1j * q)[np.minimum(abs(i), abs(q)) < side - 2 * corner]


def _mfsk(rng, count):
    tones, sps = int(rng.choice([8, 16])), 6 * SPS
    step = 2 * np.pi * rng.choice([0.5, 1]) / sps
    return run(
        _bytes(rng.integers(tones, size=max(40, count // 3))),
        digital.chunks_to_symbols_bf((np.arange(tones) - (tones - 1) / 2).tolist()),
        blocks.repeat(gr.sizeof_float, sps),
        analog.frequency_modulator_fc(step),
    )


def _dsb(rng, count):
    return run(blocks.vector_source_f(audio(rng, count * SPS)), blocks.float_to_complex())


def _chirp(rng, count):
    shape = (analog.GR_SAW_WAVE, analog.GR_TRI_WAVE)[rng.integers(2)]
    sweep = analog.sig_source_f(1, shape, 1 / (SPS * rng.uniform(20, 200)), 1, -0.5)
    return run(sweep, blocks.head(4, count * SPS), analog.frequency_modulator_fc(2 * np.pi / SPS))


RARER_MODULATORS = {
    "MASK": _shaped(np.arange(8), np.arange(16)),
    "MPSK": _shaped(_ring(16), _ring(32)),
    "32APSK": _shaped(np.r_[_ring(4), _ring(12, 2.72), _ring(16, 4.87)]),
    "32QAM": _shaped(_grid(6, 1)),
    "MQAM": _shaped(_grid(12, 2), _grid(16)),
    "MFSK": _mfsk,
    "DSB": _dsb,
    "CHIRP": _chirp,
}
EVERY_MODULATOR = MODULATORS | RARER_MODULATORS


def occupied_width(samples):
    """The band that holds 99% of the power, and no less than one symbol rate."""
    powers = np.fft.fftshift(np.abs(np.fft.fft(samples)) ** 2)
    low, high = np.searchsorted(np.cumsum(powers) / powers.sum(), [0.005, 0.995]) / len(powers)
    return float(np.clip(high - low, 1 / SPS, 3 / SPS if abs(samples.mean()) > 0.3 else 1))


def over_the_air(rng, sent, snr_db, stretch=None):
    """At a random rate and offset, with a clock error, between two silences, in white noise."""
    sent = np.asarray(sent / np.sqrt(np.mean(np.abs(sent) ** 2)), np.complex64)
    width = occupied_width(sent)
    # From about 2.5 to 200 samples a symbol, as far as the signal then fits in the band.
    stretch = stretch or max(np.exp(rng.uniform(np.log(2.5), np.log(200))) / SPS, width / 0.7)
    padded = blocks.vector_source_c(np.pad(sent, (0, 64)))
    resampled = run(padded, pfb.arb_resampler_ccf(stretch))
    width, length = width / stretch, round(len(sent) * stretch)
    offset = rng.uniform(-1, 1) * (0.48 - width / 2)
    before, after = rng.integers(1000, 40_000, size=2)
    channel = channels.channel_model(
        frequency_offset=offset,
        epsilon=1 + rng.uniform(-5e-5, 5e-5),
        taps=[np.exp(7j * rng.random())],
    )
    clean = run(blocks.vector_source_c(np.pad(resampled, (before, after))), channel)
    # The channel model's own noise repeats every 8,192 samples, so the noise is drawn here.
    deviation = np.sqrt(10 ** (-snr_db / 10) / width / 2)
    noise = deviation * rng.standard_normal(2 * len(clean)).view(np.complex128)
    received = (clean + noise) * 10 ** rng.uniform(-3, 2)
    return Burst(received.astype(np.complex64), int(before), int(before) + length, offset, width)


def burst(rng, name, snr_db, symbols=500, stretch=None):
    return over_the_air(rng, EVERY_MODULATOR[name](rng, symbols), snr_db, stretch)


def fm_band(rng, offsets, seconds, rate=2.4e6):
    """Stereo FM stations with RDS, within 2 dB of one another, as an RTL-SDR's bytes."""
    time = np.arange(int(seconds * rate)) / rate
    band = 0.03 * rng.standard_normal(2 * len(time)).view(np.complex128) + 0.05
    for offset in offsets:
        left, right = (
            signal.resample_poly(audio(rng, len(time) // 25 + 1), 25, 1)[: len(time)] for _ in "LR"
        )
        pilot = 2 * np.pi * 19e3 * time + 7 * rng.random()
        bits = rng.choice([-1, 1], int(seconds * 1187.5) + 1)[(time * 1187.5).astype(int)]
        rds = bits * np.sin(2 * np.pi * 1187.5 * time) * np.sin(3 * pilot)
        multiplex = 0.43 * (left + right + (left - right) * np.sin(2 * pilot))
        multiplex += 0.09 * np.sin(pilot) + 0.04 * rds
        station = run(
            blocks.vector_source_f(multiplex),
            analog.frequency_modulator_fc(2 * np.pi * 75e3 / rate),
            blocks.rotator_cc(2 * np.pi * offset / rate),
        )
        band += station * 10 ** rng.uniform(-0.05, 0.05)
    return np.clip(band.view(np.float64) * 22 + 128, 0, 255).astype(np.uint8)
