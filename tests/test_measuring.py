import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, signal

import gr_signals
import measuring
from outsiders import hermite_pulses
from paralimr import Recognizer, Surveyor
from paralimr.measurement import symbol_rate
from paralimr.measurement.clipping import is_clipped
from paralimr.measurement.frequency import chirp_rate
from paralimr.measurement.subcarriers import spacing_and_rate
from paralimr.measurement.symbols import symbols_of
from paralimr.recognition.look_features import FEATURES
from paralimr.recordings import open_recording
from paralimr_cli.main import main
from scoring import verdicts_of
from support import bpsk, fsk, in_noise, noise, three_signals, tone

RATE = 1e6
SURVEYOR = Surveyor(sample_rate=RATE, device="cpu")


def only_row(samples, surveyor=SURVEYOR):
    (row,) = (row for row in surveyor.push(samples) + surveyor.flush() if row.state == "closed")
    return row


@settings(max_examples=12)
@given(st.floats(4, 150), st.floats(0.05, 0.3))
def test_the_symbol_rate_and_bandwidth_of_psk(samples_per_symbol, offset):
    row = only_row(in_noise(3000, bpsk(1500, samples_per_symbol, offset), 3000))
    assert row.symbol_rate == pytest.approx(RATE / samples_per_symbol, rel=0.002)
    assert row.bandwidth == pytest.approx(1.17 * row.symbol_rate, rel=0.1)
    assert (row.family, row.deviation, row.bursts, row.clipped) == ("PSK", None, None, None)


@pytest.mark.parametrize("index", [0.5, 1, 3, 10])
def test_the_symbol_rate_and_deviation_of_fsk(index):
    row = only_row(in_noise(3000, fsk(1000, 100, index, 0.2), 3000))
    assert (row.family, row.symbol_rate) == ("FSK", pytest.approx(10e3, rel=0.002))
    assert row.deviation == pytest.approx(5e3 * index, rel=0.05)


@pytest.mark.parametrize("smoothing", [12, 19])
def test_the_clock_of_smooth_fsk_with_a_low_index_does_not_alias(smoothing):
    levels = np.repeat(np.random.default_rng(0).choice([-4e3, 4e3], 2000), 40) / RATE
    tones = 0.2 + ndimage.gaussian_filter1d(levels, smoothing)
    row = only_row(in_noise(3000, np.exp(2j * np.pi * np.cumsum(tones)), 3000))
    assert (row.symbol_rate, row.deviation) == pytest.approx((25e3, 4e3), rel=0.05)


def test_a_stop_bit_and_a_half_does_not_double_the_rate():
    bits = np.repeat(np.random.default_rng(0).choice([-1.0, 1.0], (100, 5)), 2, axis=1)
    halves = np.hstack([-np.ones((100, 2)), bits, np.ones((100, 3))]).ravel()
    steps = symbol_rate.of_steps([np.repeat(halves, 10) + noise(15_000).real])
    assert steps.rate / steps.to_a_symbol == pytest.approx(1 / 20, rel=0.002)


@pytest.mark.parametrize("seed", range(5))
def test_noise_has_no_figures(seed):
    samples = signal.sosfilt(signal.butter(8, 0.3, output="sos"), noise(8000, seed))
    assert symbol_rate.of_pulses([samples], 0.3) is None
    assert symbol_rate.of_offset_pulses([samples], 0.3) is None
    assert symbol_rate.of_steps([np.abs(samples)]) is None
    assert (chirp_rate(samples), spacing_and_rate(samples, 3.3)) == (None, None)


def test_ofdm_whose_pilots_repeat_more_than_its_prefix():
    grid = noise(400 * 128).reshape(400, -1) * (np.abs(np.fft.fftfreq(128)) < 0.15)
    grid[:, 1:18:3] = 2
    symbols = np.fft.ifft(grid)
    found = spacing_and_rate(np.hstack([symbols[:, -16:], symbols]).ravel(), 3.3)
    assert found == pytest.approx((1 / 128, 1 / 144), rel=0.003)


def test_a_harmonic_is_not_given_as_an_unknown_signals_symbol_rate():
    sent = signal.resample_poly(hermite_pulses(np.random.default_rng(0)), 3, 1)
    row = only_row(in_noise(3000, sent * tone(len(sent), 0.2), 3000))
    assert (row.label, row.symbol_rate) == ("unknown", None)


def test_a_chirp_has_its_rate_and_no_symbol_rate():
    shifts = np.random.default_rng(0).random((60, 1))
    sweeps = 0.125 * ((np.arange(1024) / 1024 + shifts) % 1 - 0.5)
    row = only_row(in_noise(9000, np.exp(2j * np.pi * np.cumsum(sweeps + 0.2)), 9000))
    assert (row.chirp_rate, row.symbol_rate) == (pytest.approx(125e9 / 1024, rel=0.02), None)


def test_steady_keying_is_not_lost_where_a_frame_ends_in_zeros():
    bits = np.random.default_rng(0).integers(2, size=(10, 256))
    bits[:, -4:] = 0
    keyed = np.repeat(bits, 128) * tone(bits.size * 128, 0.28)
    row = only_row(in_noise(keyed, level=1))
    assert (row.label, row.sample_count > 0.99 * len(keyed), row.bursts) == ("OOK", True, None)


def test_slots_have_their_count_duty_and_period():
    sent = fsk(6000, 100, 1, 0.2)
    row = only_row(in_noise(5000, sent * (np.arange(len(sent)) % 60_000 < 27_500)))
    assert (row.bursts, row.burst_period) == (10, pytest.approx(0.06, rel=0.01))
    assert row.duty_cycle == pytest.approx(275 / 567.5, rel=0.05)


def test_drift_is_given_only_where_there_is_some():
    sent = bpsk(40_000, 25, 0.2)
    drifting = sent * np.exp(1j * np.pi * 15e3 * np.square(np.arange(len(sent)) / RATE))
    assert only_row(in_noise(drifting)).drift == pytest.approx(15e3, rel=0.1)
    assert only_row(in_noise(sent)).drift is None


def test_a_fast_drift_is_measured_before_a_short_transmission_ends():
    sent = bpsk(10_000, 20, 0.13)
    drifting = sent * np.exp(1j * np.pi * 500e3 * np.square(np.arange(len(sent)) / RATE))
    assert only_row(in_noise(drifting)).drift == pytest.approx(500e3, rel=0.1)


def test_clipping_is_told_from_a_steady_envelope_and_from_few_bits():
    def converted(samples, gain):
        return np.round(samples.view(np.float32) * gain).clip(-127, 127).view(np.complex64)

    steady = in_noise(tone(30_000, 0.123), level=0.01)
    assert [is_clipped(converted(steady, gain)) for gain in (1, 100, 200)] == [False, False, True]


def test_verdicts_follow_a_change_of_rate_and_have_no_units_without_one():
    samples = in_noise(5000, bpsk(4000, 20, 0.2), 5000, bpsk(4000, 22, 0.2), 5000)
    found = verdicts_of(Recognizer(sample_rate=RATE, device="cpu"), samples)
    rates = [v.symbol_rate for v in found if v.label == "BPSK" and v.symbol_rate]
    assert (rates[0], rates[-1]) == pytest.approx((RATE / 20, RATE / 22), rel=0.002)
    assert {v.symbol_rate for v in verdicts_of(Recognizer(device="cpu"), samples)} == {None}


def test_details_hold_the_probabilities_and_samples_that_demodulate():
    samples = in_noise(5000, bpsk(3000, 20, 0.2), 5000)
    row = only_row(samples, Surveyor(sample_rate=RATE, details=True, device="cpu"))
    verdict = verdicts_of(Recognizer(sample_rate=RATE, details=True, device="cpu"), samples)[1]
    for found in (row, verdict):
        details = found.details
        assert details.probabilities["BPSK"] == found.confidence
        burst = details.samples[slice(*details.bursts[0])]
        symbols = symbols_of(burst, found.symbol_rate / RATE / details.rate, False)
        assert np.abs(symbols.real[5:-5]).min() > 0.7
        assert "details" not in found.as_dict()
    assert only_row(samples).details is None
    assert row.details.features.shape == verdict.details.features.shape == (FEATURES,)


@pytest.mark.parametrize("emit", ["every", "change"])
def test_details_with_tuning_off_are_of_the_verdicts_own_window(emit):
    samples = in_noise(3000, bpsk(800, 8, 0), 3000)
    recognizer = Recognizer("rml2016", emit=emit, details=True, device="cpu")
    found = [v for part in np.array_split(samples, 37) for v in recognizer.push(part)]
    assert len(found) > 1
    for verdict in found + recognizer.flush():
        assert np.array_equal(verdict.details.samples, samples[verdict.sample_start :][:128])
        assert verdict.details.probabilities[verdict.label] == pytest.approx(verdict.confidence)


def test_noise_is_not_taken_for_a_weak_packets_skirts():
    packets = (in_noise(9000, bpsk(500, 10, 0.2), 9000, level=1.3, seed=n) for n in range(16))
    assert max(only_row(each).bandwidth for each in packets) < 0.135 * SURVEYOR.sample_rate


def test_narrow_fm_is_as_wide_as_its_sidebands_and_not_its_carrier():
    rng, errors = np.random.default_rng(7), []
    for _ in range(4):
        sent = measuring.sent_with_truths(rng, "FM")[0]
        row = only_row(gr_signals.over_the_air(rng, sent, 20, stretch=2).samples)
        errors.append(2 * row.bandwidth / RATE / measuring.true_bandwidth(sent) - 1)
    assert errors == pytest.approx([0] * 4, abs=0.15)


def test_a_nameless_signal_that_only_repeats_itself_has_no_symbol_rate():
    arches = np.tile(np.linspace(-0.5, 1, 1500) ** 2 - 0.5, 60)
    row = only_row(in_noise(9000, np.exp(2j * np.pi * np.cumsum(0.06 * arches + 0.2)), 9000))
    assert (row.label, row.symbol_rate) == ("unknown", None)


def test_details_of_a_band_far_narrower_than_a_bin():
    samples = in_noise(tone(300_000, 0.2))
    surveyor = Surveyor(sample_rate=RATE, bands=[(199_995, 200_005)], details=True, device="cpu")
    assert len(only_row(samples, surveyor).details.spectrum[0]) >= 16


def test_inspect_explains_the_transmission_that_is_pointed_to(tmp_path, capsys):
    three_signals().tofile(path := tmp_path / "band.cf32")
    command, labels = ["inspect", str(path), "--rate", "1M"], []
    for where in (["--at", "0.06"], ["--at", "0.25"], ["--band", "+340k:+360k"]):
        main([*command, *where, "--json", "--plot", str(tmp_path / f"{len(labels)}.png")])
        labels.append(json.loads(capsys.readouterr().out)["label"])
    assert (labels, len(list(tmp_path.glob("*.png")))) == (["BPSK", "2FSK", "CW"], 3)
    main([*command, "--at", "0.25"])
    assert re.search(r"symbol rate +(9\.99\d*|10|10\.00\d) kBd", capsys.readouterr().out)
    for wrong, cause in (
        ([*command, "--at", "9"], "no transmission at 9 s"),
        (command[:2], "--rate"),
    ):
        with pytest.raises(SystemExit):
            main(wrong)
        assert cause in capsys.readouterr().err


def test_data_that_repeats_does_not_pass_for_the_clock(outside_data):
    recording = open_recording(outside_data / "off-air" / "dmr_capacity_plus_48k.sigmf-meta")
    samples = np.concatenate([block for _, block in recording.stretches()])
    row = measuring.row_for(Surveyor(sample_rate=48e3, device="cpu"), samples, 0, len(samples))
    assert row.symbol_rate == pytest.approx(4800, rel=0.001)
