import itertools

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import signal

from paralimr import Recognizer
from paralimr.detection.change import ChangeTest
from paralimr.detection.detector import open_detector
from paralimr.detection.spectrograms import FRAME
from paralimr.dsp.band import EVERYTHING, Band, wrapped
from paralimr.dsp.long_fft import Bins, inverse
from paralimr.recognition.follower import Follower
from paralimr.thresholds import MAX_HELD_FRAMES, OCCUPANCY
from paralimr_training.synthesis import pulses
from paralimr_training.synthesis.live import CLASSES
from paralimr_training.synthesis.live.scenes import make_scene
from scoring import verdicts_of
from support import bpsk, fsk, in_noise, noise, tone

DETECTOR = open_detector()


def pieces_of(samples, limits=EVERYTHING):
    follower = Follower(DETECTOR, 1024, limits=limits)
    pieces = follower.push(np.asarray(samples, np.complex64)) + follower.flush()
    assert (pieces[0].start, pieces[-1].stop) == (0, len(samples))
    assert all(a.stop == b.start for a, b in itertools.pairwise(pieces))
    return pieces


def signals_of(samples, limits=EVERYTHING):
    return [piece for piece in pieces_of(samples, limits) if piece.look]


def assert_tuned(pieces, centre, width, tolerance=0.25):
    longest = max(pieces, key=lambda piece: piece.stop - piece.start).look.band
    assert abs(wrapped(longest.centre - centre)) < 0.1 * width
    assert longest.width == pytest.approx(width, rel=tolerance)


@given(st.floats(0.3, 3), st.floats(-0.5, 0.5), st.integers(-25, 25))
def test_any_rate_anywhere_in_the_band_at_any_gain(log_rate, offset, log_gain):
    rate = 10**log_rate
    offset = offset if rate > 4 else 0  # a wide signal across the band's edge has no one centre
    # The limits at the centre and at the edge that the manual states.
    assume((rate < 700 or abs(offset) > 0.001) and abs(offset) + 0.5 / rate < 0.5)
    samples = in_noise(5000, bpsk(400, rate, offset), 5000, level=0.15 * rate**0.5)
    found = signals_of(samples * np.float32(10.0**log_gain))
    assert_tuned(found, offset, 1.05 / rate)
    assert found[0].start == pytest.approx(5000, abs=20 * rate + 2500 * (rate > 200))
    # At over 90 samples a symbol, the silence at the end is short enough to be a run of zeros.
    assert found[-1].stop == pytest.approx(len(samples) - 5000, abs=20 * rate + 5000 * (rate > 90))


def test_windows_are_centred_and_fill_their_share_of_the_rate():
    windows = signals_of(in_noise(bpsk(3000, 17.3, -0.31)))[0].look.windows
    frequencies, powers = signal.welch(windows, nperseg=128, return_onesided=False, detrend=False)
    inside = powers.sum(axis=0)[abs(frequencies) <= OCCUPANCY / 2].sum() / powers.sum()
    assert 0.9 < inside < 0.97


def eight_bit(samples):
    return np.round(samples.view(np.float32) * 6).view(np.complex64)


FAULTS = {
    "DC spike": lambda x: x + 10 - 5j,
    "I/Q imbalance": lambda x: x + 0.1 * x.conj(),
    "clipping": lambda x: x.view(np.float32).clip(-0.6, 0.6).view(np.complex64),
    "8 bits": eight_bit,
    "drift": lambda x: x * np.exp(1j * 100 * np.linspace(-1, 1, len(x)) ** 2),
    "filtered floor": lambda x: signal.sosfilt(signal.butter(10, 0.5, output="sos"), x),
    "a weaker neighbour": lambda x: x + 0.5 * bpsk(len(x) // 20, 20, 0.17, seed=1),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_receiver_faults_on_a_signal_present_from_the_first_sample(fault):
    found = signals_of(FAULTS[fault](in_noise(bpsk(4000, 20, 0.1), level=0.5)))
    assert (found[0].start, found[-1].stop > 79_000) == (0, True)
    assert_tuned(found, 0.1, 0.0525)


@pytest.mark.parametrize("index", [1, 4, 15])
def test_both_tones_of_fsk_are_one_signal(index):
    assert_tuned(
        signals_of(in_noise(3000, fsk(400, 100, index, 0.2), 3000)), 0.2, (index + 0.5) / 100, 0.35
    )


@pytest.mark.parametrize("offset", [0, 0.2])
def test_ook_keeps_its_gaps_and_its_carrier(offset):
    chips = np.tile([1, 0, 1, 1, *[0] * 8, 1, 0, 1], 10) & (
        np.random.default_rng(0).random(150) < 0.9
    )
    chips[[0, -1]] = 1
    keyed = np.repeat(chips, 50) * tone(7500, offset)
    (piece,) = signals_of(in_noise(9000, keyed, 9000, level=0.05))
    assert (piece.start, piece.stop) == pytest.approx((9000, 16_500), abs=200)
    magnitudes = np.abs(piece.look.windows[0][piece.look.windows[0] != 0])
    assert np.median(magnitudes) < 0.25 * magnitudes.max()


def test_a_burst_shorter_than_a_window_is_padded():
    (piece,) = signals_of(in_noise(50_000, bpsk(60, 4, 0.1), 50_000))
    assert (piece.start, piece.stop) == pytest.approx((50_000, 50_240), abs=12)
    assert piece.look.windows.shape == (1, 1024)
    assert not piece.look.windows[0, 512:].any()


def test_it_stays_on_one_of_two_signals_that_take_turns_at_being_stronger():
    swell = 1 + 0.2 * np.cos(np.linspace(0, 20, 400_000))
    both = in_noise(swell * bpsk(20_000, 20, 0.2) + bpsk(20_000, 20, -0.3, seed=1))
    assert {round(piece.look.band.centre, 1) for piece in signals_of(both)} == {0.2}
    assert_tuned(signals_of(both, Band(-0.4, -0.2)), -0.3, 0.0525)


def labels_of(samples):
    return {verdict.label for verdict in verdicts_of(Recognizer(device="cpu"), samples)}


def test_plain_noise_never_reaches_the_model_and_filtered_noise_is_noise():
    for samples in (noise(300_000) + 3, np.ones(100_000), np.zeros(100_000)):
        assert signals_of(samples) == []
    shaped = signal.sosfilt(signal.butter(8, 0.4, output="sos"), noise(300_000))
    assert labels_of(shaped) == {"noise"}


@pytest.mark.parametrize("seed", range(3))
def test_a_dc_offset_that_steps_is_noise(seed):
    offsets = np.repeat(10 * noise(5, seed=seed), 100_000)
    assert labels_of(noise(500_000) + offsets) == {"noise"}


def test_the_cyclic_prefix_tells_ofdm_from_a_noise_like_emission():
    grid = np.zeros((30, 4096), complex)
    grid[:, :2048] = noise(30 * 2048).reshape(30, -1)
    symbols = 64 * np.fft.ifft(grid)
    assert labels_of(in_noise(symbols.ravel())) <= {"noise", "unknown"}
    prefixed = in_noise(np.hstack([symbols[:, -512:], symbols]).ravel())
    assert labels_of(prefixed[: 4 * FRAME]) == {"OFDM"}


@given(st.sampled_from(CLASSES), st.integers(0, 1000))
def test_pieces_are_bounded_and_finite_on_any_scene(name, seed):
    scene = make_scene(np.random.default_rng(seed), name, 15)
    for piece in pieces_of(scene.samples, scene.limits):
        assert 0 < piece.stop - piece.start <= MAX_HELD_FRAMES * FRAME
        assert piece.look is None or np.isfinite(piece.look.windows).all()


@pytest.mark.parametrize("length", [1000, 1 << 15, 7 << 15])
@pytest.mark.parametrize(("first", "end"), [(0, 1000), (-700, 13), (255, 257), (990, 1100)])
def test_the_long_fft_is_numpys(length, first, end):
    samples = noise(length)
    expected = np.fft.fft(samples, norm="forward").take(np.arange(first, end), mode="wrap")
    assert np.allclose(Bins(samples).between(first, end), expected, atol=1e-6)
    assert np.allclose(inverse(Bins(samples).between(0, length)), samples, atol=1e-4)


@pytest.mark.parametrize(("chip", "level"), [(20, 0.1), (100, 0.01), (200, 0.05), (500, 0.02)])
def test_clean_slow_keying_is_one_burst_at_its_own_width(chip, level):
    keying = np.repeat(np.random.default_rng(0).integers(2, size=90_000 // chip), chip)
    found = signals_of(in_noise(20_000, keying * tone(len(keying), 0.32), 20_000, level=level))
    assert sum(not piece.continues for piece in found) <= 3
    assert sum(p.stop - p.start for p in found if p.look.band.width < 6 / chip) > 80_000


def test_sidebands_under_the_noise_are_found_and_a_bare_carrier_has_none():
    sound = signal.lfilter(*signal.butter(6, 0.1), noise(30_000, seed=1).real)
    bare, modulated = (
        signals_of(in_noise((1 + depth * sound / sound.std()) * tone(30_000, 0.2), level=0.7))[0]
        for depth in (0, 0.15)
    )
    assert (bare.look.is_line, modulated.look.has_amplitude_sidebands) == (True, True)
    assert modulated.look.band.width > 0.03


def test_a_steady_signal_is_looked_at_less_but_a_change_of_symbols_soon_shows():
    rng, count = np.random.default_rng(0), 20 * FRAME // 5
    symbols = np.concatenate([rng.choice(points, count) for points in ([1, -1], [1, 1j, -1, -1j])])
    pulse = pulses.root_raised_cosine(pulses.pulse_times(5, 12), 0.35)
    samples = in_noise(
        pulses.shape(symbols.astype("F"), pulse, 5) * tone(40 * FRAME, 0.2), level=0.1
    )
    pieces = Follower(DETECTOR, 1024, sample_rate=2.4e6).push(samples)
    assert len({piece.look for piece in pieces}) < 0.6 * len(pieces)
    verdicts = Recognizer(sample_rate=2.4e6, emit="change", device="cpu").push(samples)
    assert [verdict.label for verdict in verdicts] == ["BPSK", "QPSK"]
    assert 0 <= verdicts[1].sample_start - 20 * FRAME <= 0.035 * 2.4e6


@pytest.mark.parametrize(("level", "rival", "passed"), [(0, 0, 5), (0.4, 0, 15), (0.4, 0.3, 5)])
def test_the_detector_rests_for_longer_beside_a_signal_that_has_no_rival(level, rival, passed):
    frames = np.tile(in_noise(level * bpsk(256, 128, 0.2) + 1, level=1), (17, 1, 1))
    frames[1:] += rival * noise(FRAME, 1)
    test = ChangeTest(strongest_only=True)
    summaries = [[each[0] for each in test.summaries(frame)] for frame in frames]
    answers = [test.is_unchanged(summary.copy) for summary in summaries]
    assert answers[: passed + 2] == [False, *[True] * passed, False]
