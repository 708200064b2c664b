from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal
from threadpoolctl import threadpool_info, threadpool_limits

import night
from paralimr import ParalimrError, Surveyor
from paralimr.detection import detector
from paralimr.detection.boxes import Detection
from paralimr.dsp.band import Band
from paralimr.stream import Settings
from support import bpsk, fsk, in_noise, noise, three_signals, tone

BAND = three_signals()


def rows(samples, chunk=1 << 30, **options):
    surveyor = Surveyor(**{"sample_rate": 1e6, "device": "cpu", **options})
    found = [
        r for at in range(0, len(samples), chunk) for r in surveyor.push(samples[at : at + chunk])
    ]
    return found + surveyor.flush()


def closed(samples, **options):
    found = (row for row in rows(samples, **options) if row.state == "closed")
    return sorted(found, key=lambda row: row.sample_start)


def labels(samples, **options):
    return [row.label for row in closed(samples, **options)]


def test_each_transmission_is_one_row_with_its_place():
    found = closed(BAND, frequency=1e8)
    assert [row.label for row in found] == ["CW", "BPSK", "2FSK"]
    assert [row.frequency for row in found] == pytest.approx([100.35e6, 100.2e6, 99.9e6], abs=1e3)
    assert [row.sample_start for row in found] == pytest.approx([0, 40_000, 90_000], abs=600)
    assert [row.sample_count for row in found] == pytest.approx(
        [400_000, 160_000, 200_000], abs=900
    )
    assert (found[1].bandwidth, found[1].time) == pytest.approx((29e3, 0.04), rel=0.1)
    assert found[1].snr_db == pytest.approx(10 * np.log10(100 * 40 / 1.05), abs=1.5)


def test_a_transmission_is_announced_while_it_is_still_on():
    surveyor = Surveyor(sample_rate=1e6, device="cpu")
    early = {row.label: row for row in surveyor.push(BAND[:150_000])}
    late = {row.label: row for row in surveyor.push(BAND[150_000:]) if row.state == "closed"}
    assert (early["BPSK"].state, early["BPSK"].id) == ("open", late["BPSK"].id)


@settings(max_examples=8)
@given(st.integers(500, 300_000), st.sampled_from([1e6, 1e7]))
def test_chunk_sizes_change_nothing(chunk, rate):
    assert rows(BAND, chunk, sample_rate=rate) == rows(BAND, sample_rate=rate)


@pytest.mark.parametrize("gain", [1e-15, 1e15])
def test_nor_does_the_gain_or_a_few_samples_that_are_not_finite(gain):
    samples = BAND * np.float32(gain)
    samples[[5, 100_000]] = np.nan, np.inf
    assert labels(samples) == ["CW", "BPSK", "2FSK"]


@pytest.mark.parametrize("samples", [noise(1_000_000), np.ones(99_999), np.zeros(99_999), noise(9)])
def test_an_empty_band_has_no_rows(samples):
    assert rows(samples) == []


def test_nor_has_a_doubtful_box_in_which_nothing_stands_out(monkeypatch):
    def mistaken(_pass, _cells, _seen, samples, start):
        return [Detection(Band(0.15, 0.25), [(start, start + len(samples))], 0.77, 0.1, start)]

    monkeypatch.setattr(detector._WholeBand, "_read", mistaken)
    assert labels(noise(100_000)) == []


def test_a_signal_50_db_below_its_neighbour():
    samples = in_noise(300 * fsk(3000, 100, 0.5, 0.1) + bpsk(3000, 100, -0.2), level=1.5)
    assert {"GMSK", "BPSK"} <= set(labels(samples))


def test_tdma_is_one_row_and_packets_far_apart_are_not():
    sent = fsk(10_000, 100, 1, 0.2)
    assert labels(in_noise(sent * (np.arange(len(sent)) % 60_000 < 27_500))) == ["2FSK"]
    assert labels(in_noise(sent * (np.arange(len(sent)) % 350_000 < 27_500))) == ["2FSK"] * 3


def test_speech_that_begins_with_a_bare_carrier_is_fm_from_its_start():
    time = np.arange(600_000) / 250e3
    sound = sum(np.sin(2 * np.pi * pitch * time) for pitch in (440, 1109, 2637)) * (time > 0.8)
    (row,) = closed(
        in_noise(tone(600_000, 0.2) * np.exp(0.04j * np.cumsum(sound))), sample_rate=250e3
    )
    assert (row.label, row.sample_start, row.sample_count) == ("FM", 0, 600_000)


def test_a_noise_like_emission_is_unknown():
    bins = np.fft.fft(noise(100_000)) * (np.abs(np.fft.fftfreq(100_000) - 0.2) < 0.02)
    assert labels(in_noise(50_000, 3 * np.fft.ifft(bins), 50_000)) == ["unknown"]


def test_ofdm_without_a_prefix_is_never_surely_unknown():
    points = np.random.default_rng(0).choice([1, 1j, -1, -1j], (300, 32))
    sent = 50 * np.fft.ifft(points, 320).ravel()
    (row,) = closed(in_noise(50_000, sent * tone(len(sent), 0.1), 50_000))
    assert row.label == "OFDM" or (row.runner_up, row.confidence < 0.9) == ("OFDM", True)


def test_bands_real_samples_and_the_lowest_snr():
    assert labels(BAND, bands=[(-2e5, 0), (349.9e3, 350.1e3)]) == ["CW", "2FSK"]
    audio = in_noise(9000, bpsk(2400, 40, 2000 / 48_000), 9000).real
    assert labels(audio, sample_rate=48e3, is_real=True) == ["BPSK"]
    samples = in_noise(bpsk(3000, 40, 0.2) + 0.1 * bpsk(3000, 40, -0.3, seed=1))
    assert [len(closed(samples, min_snr_db=least)) for least in (None, 25)] == [2, 1]
    with pytest.raises(ParalimrError, match="must cover"):
        Surveyor(sample_rate=1e6, bands=[(6e5, 7e5)])


def test_a_retune_closes_every_transmission_and_a_skip_none():
    surveyor, sent = (
        Surveyor(sample_rate=1e6, frequency=1e8, device="cpu"),
        in_noise(bpsk(5000, 40, 0.2)),
    )
    found = surveyor.push(sent) + surveyor.skip(500_000)[0] + surveyor.push(sent)
    found += surveyor.apply(Settings(1e6, 2e8)) + surveyor.push(sent) + surveyor.flush()
    ended = [(r.id, r.sample_count, round(r.frequency, -4)) for r in found if r.state == "closed"]
    assert ended == [(1, 900_000, 100.2e6), (2, 200_000, 200.2e6)]


def test_the_parts_of_a_long_burst_join_without_a_seam():
    bursts, sent = [], fsk(200_000, 10, 0.5, 0.2)
    rows(in_noise(sent, level=0.01), on_burst=bursts.append)
    assert [burst.transmission.state for burst in bursts] == ["open"] * (len(bursts) - 1) + [
        "closed"
    ]
    assert len(bursts) > 2
    joined = np.concatenate([burst.samples for burst in bursts])
    assert len(joined) == pytest.approx(len(sent) * bursts[0].rate, abs=2)
    assert np.abs(np.diff(np.unwrap(np.angle(joined[99:-99])))).max() < 1.5


def test_ofdm_that_fills_the_band_is_told_from_the_floor_by_its_prefix():
    grid = noise(600 * 256).reshape(600, -1) * (np.abs(np.fft.fftfreq(256)) < 0.46)
    symbols = np.fft.ifft(grid)
    assert labels(symbols.ravel()) == []
    assert labels(np.hstack([symbols[:, -32:], symbols]).ravel()) == ["OFDM"]


def test_keying_that_fills_the_receivers_filter_is_told_from_its_noise():
    narrow = signal.butter(10, 0.5, output="sos")
    assert labels(signal.sosfilt(narrow, in_noise(bpsk(50_000, 2.2)))) == ["BPSK"]
    assert labels(signal.sosfilt(narrow, noise(110_000))) == []


def test_a_pilot_inside_a_wider_signal_is_no_row():
    sent = bpsk(20_000, 10, 0.2) + 0.3 * tone(200_000, 0.23)
    assert len(closed(in_noise(20_000, sent, 20_000))) == 1


def test_fsk_whose_shift_is_far_wider_than_its_speed():
    assert labels(in_noise(9000, fsk(600, 208, 79), 9000), sample_rate=250e3) == ["2FSK"]


def test_bands_that_overlap_or_touch_are_one():
    samples = in_noise(9000, bpsk(4000, 40, 0.2), 9000)
    whole = closed(samples, bands=[(1e5, 3e5)])
    assert closed(samples, bands=[(1.95e5, 2.05e5), (1e5, 3e5)]) == whole
    assert closed(samples, bands=[(1e5, 2e5), (2e5, 3e5)]) == whole


def test_the_snr_is_that_of_most_of_a_transmission():
    sent = bpsk(50_000, 20, 0.2)
    (row,) = closed(in_noise(sent * np.linspace(0.02, 1, len(sent)).clip(0.05, 0.3) / 0.3))
    assert row.snr_db == pytest.approx(10 * np.log10(100 * 20 / 1.05), abs=2)


def test_the_samples_of_a_drifting_signal_follow_it():
    sent, bursts = bpsk(10_000, 100, 0.1), []
    sent = sent * np.exp(0.04j * np.pi * len(sent) * np.linspace(0, 1, len(sent)) ** 2)
    rows(in_noise(sent, level=0.01), on_burst=bursts.append)
    tenths = np.array_split(np.concatenate([burst.samples for burst in bursts]), 10)
    assert [np.var(tenth) for tenth in tenths] == pytest.approx([1] * 10, abs=0.1)
    assert bursts[-1].centre == pytest.approx(0.14, abs=0.008)


def test_without_a_rate_a_row_still_says_where_it_is():
    (row,) = closed(in_noise(9000, bpsk(4000, 20, 0.2), 9000), sample_rate=0)
    edges = [row.as_dict()[key] for key in ("band_low", "band_high")]
    assert edges == pytest.approx([0.171, 0.229], abs=0.003)


@pytest.mark.parametrize(("frequency", "level"), [(0.123456, 0.01), (0.125, 1e-3), (0.25, 0)])
def test_a_signal_generators_tone_is_one_row(frequency, level):
    assert labels(tone(300_000, frequency) + level * noise(300_000)) == ["CW"]


@pytest.mark.parametrize("start", [30_900, 31_050, 31_200])
def test_so_is_one_that_starts_late_in_a_frame(start):
    assert labels(in_noise(start, tone(85_000, 0.28), 9000, level=2.3)) == ["CW"]


def test_am_by_one_tone_is_one_row():
    sent = (1 + 0.8 * tone(300_000, 1e-3).real) * tone(300_000, 0.1)
    assert labels(in_noise(sent)) == ["AM"]


def test_am_whose_carrier_is_boxed_as_well_is_one_row():
    label, _, bursts, _ = night.emitters(4, 8 * 3600)[8]
    for number, burst in enumerate(bursts):
        samples = in_noise(49_000, burst, 40_000, level=1, seed=number)
        assert labels(samples, sample_rate=night.RATE) == [label]


@pytest.mark.parametrize("seed", [5, 6, 7])
def test_one_box_round_two_stations_as_one_keys_up_is_no_row(seed):
    stations = night.emitters(4, 8 * 3600)
    keyed, spoken = stations[16][2][seed], stations[13][2][0]
    samples = in_noise(40_000, keyed, 40_000, level=1, seed=seed)
    samples[131_072 - 150 * seed :][: len(spoken)] += spoken
    assert labels(samples, sample_rate=night.RATE) == ["OOK", "FM"]


def test_a_signal_across_the_edge_of_the_band_is_no_floor():
    assert set(labels(in_noise(bpsk(15_000, 20, 0.495), level=0.4))) == {"BPSK"}


def test_a_weak_one_that_only_comes_near_the_edge_keeps_its_band():
    (row,) = closed(in_noise(9000, fsk(20_000, 12, 4.8, 0.19), 9000, level=1.4))
    assert (row.label, row.frequency_offset) == ("2FSK", pytest.approx(190e3, abs=10e3))


def test_the_copy_that_clipping_makes_of_a_signal_is_no_row():
    loud = in_noise(bpsk(15_000, 20, 0.13), level=0.03)
    samples = (loud.view(np.float32) / loud.real.std()).clip(-0.9, 0.9).view(np.complex64)
    surveyor = Surveyor(device="cpu")
    rows = [row for row in surveyor.push(samples) + surveyor.flush() if row.state == "closed"]
    assert [(round(sum(row.band) / 2, 2), row.clipped) for row in rows] == [(0.13, True)]


@pytest.mark.parametrize("rate", [1e6, 1e7])
def test_a_gpus_front_end_finds_the_same_in_any_chunks(pretend_gpu, rate):
    samples = np.concatenate([np.zeros(70_000, np.complex64), BAND])
    expected = closed(samples, sample_rate=rate)
    for chunk in (100_000, 1 << 30):
        found = closed(samples, chunk=chunk, sample_rate=rate, device="cuda")
        assert [row.label for row in found] == [row.label for row in expected]
        for key, tolerance in (("sample_start", 100), ("frequency_offset", rate / 1000)):
            places = [[getattr(row, key) for row in each] for each in (found, expected)]
            assert places[0] == pytest.approx(places[1], abs=tolerance)


def test_blas_has_one_thread_while_it_works_and_gets_its_own_back():
    def counts():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    inside = []
    with threadpool_limits(2, "blas"):
        surveyor = Surveyor(device="cpu", on_burst=lambda _: inside.append(counts()))
        with ThreadPoolExecutor(1) as worker:  # as in a block
            worker.submit(surveyor.push, BAND).result()
        assert (inside[0], counts()) == ({1}, {2})
