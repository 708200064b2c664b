import numpy as np
import pytest

from paralimr.detection import detector
from paralimr.detection.boxes import detections_of
from paralimr.detection.grid import BINS
from paralimr.detection.spectrograms import FRAME, Analyser
from paralimr.detection.tones import with_tones_joined
from paralimr.dsp.bursts import faint_burst_in
from support import bpsk, fsk, in_noise, tone


def rows_of(*boxes):
    """Each box is a probability, and a centre and a width in cycles a sample."""
    rows = [(p, (centre + 0.5) * BINS, width * BINS) for p, centre, width in boxes]
    return np.reshape(rows, (-1, 3))


def found_in(samples, *boxes, start=0, before=()):
    (seen,) = Analyser().analyse(samples[None, :FRAME]).spectrograms()
    return detections_of(rows_of(*boxes), seen, start, FRAME, list(before))


def test_the_likeliest_box_of_a_signal_stands_and_gets_its_time_and_power():
    samples = in_noise(8000, bpsk(1600, 10, 0.2), 9000)
    (found,) = found_in(samples, (0.7, 0.21, 0.08), (0.95, 0.2, 0.13))
    assert (found.probability, found.band.width) == pytest.approx((0.95, 0.13))
    assert (found.start, found.stop) == pytest.approx((8000, 24_000), abs=100)
    assert found.power == pytest.approx(1, rel=0.1)


@pytest.mark.parametrize(
    ("second", "count"),
    [(bpsk(1200, 10, 0.2), 1), (4 * bpsk(1200, 10, 0.2), 2), (bpsk(300, 40, 0.23), 2)],
    ids=["the same again", "12 dB stronger", "narrower"],
)
def test_stations_that_take_turns_in_one_box_are_parted(second, count):
    samples = in_noise(2000, bpsk(1200, 10, 0.2), 5000, second, 2000)
    assert len(found_in(samples, (0.99, 0.2, 0.13))) == count


@pytest.mark.parametrize(("gain", "counts"), [(1, [1, 0]), (0.5, [0, 0])])
def test_a_signal_that_goes_on_unchanged_outlasts_one_frame_without_a_box(gain, counts):
    sent = bpsk(4000, 10, 0.2)
    first = found_in(in_noise(sent), (0.99, 0.2, 0.13))
    second = found_in(in_noise(gain * sent), start=FRAME, before=first)
    third = found_in(in_noise(gain * sent), start=2 * FRAME, before=second)
    assert [len(second), len(third)] == counts


def test_doubtful_boxes_of_two_widths_round_one_signal_add_up():
    samples = in_noise(8000, tone(8000, 0.2), 17_000)
    line, wide, elsewhere = (0.35, 0.2, 0.002), (0.3, 0.2, 0.1), (0.3, -0.2, 0.1)
    assert found_in(samples, line, wide)[0].probability == pytest.approx(0.65)
    assert found_in(samples, line, elsewhere)[0].probability == 0.35


@pytest.mark.parametrize(("other_width", "total"), [(0.03, 0.65), (0.004, 0.65), (0.012, 0.35)])
def test_so_do_those_that_stand_for_one_signal_unless_they_are_one_answer(other_width, total):
    samples = in_noise(8000, tone(1500, 0.2), 24_000)
    (found,) = found_in(samples, (0.35, 0.2, 0.01), (0.3, 0.2, other_width))
    assert found.probability == pytest.approx(total)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("snr_db", [2, 5, 8])
def test_a_faint_burst_has_its_own_edges(snr_db, seed):
    level = (10 * 10 ** (-snr_db / 10)) ** 0.5
    samples = in_noise(12_000, bpsk(800, 10, 0.2), 13_000, level=level, seed=seed)
    (found,) = found_in(samples, (0.9, 0.2, 0.11))
    assert (found.start, found.stop) == pytest.approx((12_000, 20_000), abs=1000)


def test_so_has_one_that_follows_a_short_dropout():
    assert faint_burst_in(np.repeat(np.float32([0, 4]), [10, 502]), 30) == (10, 512)


def test_a_signal_that_only_fades_has_none():
    fading = bpsk(3300, 10, 0.2) * np.repeat([0.6, 1, 0.6], 11_000)
    assert found_in(in_noise(fading), (0.9, 0.2, 0.11))[0].bursts == [(0, FRAME)]


def _keyed(frequency, seed, chip=12):
    bits = np.random.default_rng(seed).integers(2, size=FRAME // chip + 1)
    return np.repeat(bits, chip)[:FRAME] * tone(FRAME, frequency)


@pytest.mark.parametrize(
    ("sent", "widths"),
    [
        (fsk(2800, 12, 4.8), [0.48]),
        (_keyed(-0.2, 1) + _keyed(0.2, 2), [0.08, 0.08]),
        (fsk(66, 500, 200, seed=3), [0.08, 0.08]),
        (30 * np.exp(1j * np.angle(bpsk(3300, 10, -0.2) + bpsk(3300, 10, 0.2, 1))), [0.08, 0.08]),
    ],
    ids=["FSK", "two keyed carriers", "a hopper", "two stations through a limiter"],
)
def test_tones_that_take_turns_are_one_signal(sent, widths):
    samples = in_noise(sent, level=1.3)
    (seen,) = Analyser().analyse(samples[None, :FRAME]).spectrograms()
    found = with_tones_joined(found_in(samples, (0.9, -0.2, 0.08), (0.8, 0.2, 0.08)), seen, FRAME)
    assert [each.band.width for each in found] == pytest.approx(widths)


def test_unless_that_would_hide_a_station_between_them():
    samples = in_noise(fsk(2800, 12, 4.8) + 2 * bpsk(840, 40), level=1.3)
    (seen,) = Analyser().analyse(samples[None, :FRAME]).spectrograms()
    found = found_in(samples, (0.9, -0.2, 0.08), (0.8, 0.2, 0.08), (0.99, 0, 0.03))
    assert with_tones_joined(found, seen, FRAME) == found


def test_a_loud_doubtful_signal_is_not_boxed_together_with_a_faint_neighbour(monkeypatch):
    samples = in_noise(4 * tone(FRAME, 0.2) + tone(FRAME, -0.15))
    boxes = rows_of((0.6, 0.2, 0.004), (0.99, -0.15, 0.004))
    monkeypatch.setattr(detector, "boxes_in", lambda _cells: boxes)
    ((found, *_),) = detector.Detector(detector.open_detector()).detect(samples, samples, 0)
    assert sorted(each.band.centre for each in found) == pytest.approx([-0.15, 0.2], abs=0.01)
    assert max(each.band.width for each in found) < 0.01
