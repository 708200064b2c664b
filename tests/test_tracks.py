import pytest

from paralimr import thresholds
from paralimr.detection.boxes import Detection
from paralimr.detection.spectrograms import FRAME
from paralimr.detection.tracker import Tracker
from paralimr.dsp.band import Band


def seen(frame, centre, width, power=1.0, probability=0.99):
    start = frame * FRAME
    return Detection(Band.around(centre, width), [(start, start + FRAME)], probability, power)


def tracks_of(*frames, sample_rate=2.4e6):
    tracker = Tracker(sample_rate)
    for detections in frames:
        tracker.update(detections)
    return tracker.tracks


def test_a_track_follows_drift_over_many_times_its_width():
    (track,) = tracks_of(*([seen(n, 0.0004 * n, 0.005)] for n in range(100)))
    assert track.band.centre == pytest.approx(0.04, abs=0.0025)
    assert track.on_samples == 100 * FRAME


@pytest.mark.parametrize(
    ("later", "count"),
    [
        (seen(4, 0.1, 0.004), 1),
        (seen(40, 0.1, 0.004), 2),
        (seen(4, 0.1, 0.002), 2),
        (seen(4, 0.1, 0.004, power=100), 2),
    ],
    ids=["the next slot", "much later", "half as wide", "20 dB stronger"],
)
def test_what_goes_on_after_a_silence(later, count):
    assert len(tracks_of([seen(0, 0.1, 0.004)], [seen(1, 0.1, 0.004)], [later])) == count


def test_speech_that_begins_on_a_carrier_is_one_track_from_its_start():
    (track,) = tracks_of([seen(0, 0.1, 0.0007)], [seen(1, 0.1, 0.005)])
    assert (track.start, track.band.width) == (0, pytest.approx(0.005))


def test_tones_that_turn_out_to_be_one_signal_are_merged():
    (track,) = tracks_of([seen(0, 0.095, 0.001), seen(0, 0.105, 0.001)], [seen(1, 0.1, 0.011)])
    assert track.start == 0


def test_a_doubtful_detection_keeps_a_track_but_starts_none():
    doubtful = [seen(1, 0.1, 0.01, probability=0.3), seen(1, -0.2, 0.01, probability=0.3)]
    (track,) = tracks_of([seen(0, 0.1, 0.01)], doubtful)
    assert track.stop == 2 * FRAME


def test_beyond_the_limit_the_weakest_are_dropped_and_counted():
    tracker, count = Tracker(0), thresholds.MAX_TRACKS + 6
    tracker.update([seen(0, n / count - 0.5, 0.0007, power=n + 1) for n in range(count)])
    assert (tracker.dropped, min(track.power for track in tracker.tracks)) == (6, 7)


@pytest.mark.parametrize(("centre", "count"), [(0.171, 1), (0.19, 2)])
def test_a_pause_does_not_join_a_neighbour_that_starts_in_it(centre, count):
    tracker = Tracker(1e6)
    tracker.update([seen(0, 0.17, 0.015)])
    tracker.tracks[0].pause = 20 * FRAME
    tracker.update([seen(8, centre, 0.034)])
    assert len(tracker.tracks) == count
