"""Joining detections into tracks. A track is one transmission, from key-up to key-down."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from paralimr import thresholds
from paralimr.detection.boxes import Detection
from paralimr.detection.spectrograms import FRAME
from paralimr.dsp.band import Band
from paralimr.measurement.timing import Bursts
from paralimr.measurement.units import Figures


@dataclass(eq=False)
class Track:
    band: Band
    start: int
    stop: int
    """The end of its latest detection."""
    power: float
    on_samples: int = 0
    probability_sum: float = 0
    """Of its detections, each counted for its samples."""
    pause: float = 0
    """Samples of silence that its modulation allows for, once it has been named."""
    dc_carrier: tuple[float, float] | None = None
    """Where a look has found its carrier at zero frequency: the power of that, and of the whole."""
    absorbed_by: "Track | None" = None
    latest_band: Band | None = None
    """Of its latest detection, which `band` follows only slowly."""
    bursts: Bursts = field(default_factory=Bursts)
    was_clipped: bool = False

    @property
    def probability(self) -> float:
        return self.probability_sum / self.on_samples

    @property
    def is_sure(self) -> bool:
        return self.probability >= thresholds.SURE_PROBABILITY

    @property
    def power_range(self) -> float:
        """By what ratio it may change over a pause. A doubtful track gets little credit."""
        return thresholds.JOINING_POWER_RATIO if self.is_sure else thresholds.RESUMING_POWER_RATIO

    def figures(self) -> Figures:
        """The detector now and then loses a doubtful track, or one at DC. That is no gap."""
        figures: Figures = {"clipped": self.was_clipped or None}
        if self.bursts.count > 1 and self.is_sure and not self.dc_carrier:
            duty = self.bursts.on_samples / (self.stop - self.start)
            figures |= {
                "bursts": self.bursts.count,
                "duty_cycle": min(1.0, duty),
                "burst_period": self.bursts.period,
            }
        return figures

    def add(self, detection: Detection) -> None:
        """Take in its time. `follow` takes in its band."""
        self.bursts.add(
            detection.bursts, detection.frame_start, thresholds.MIN_GAP_CYCLES / self.band.width
        )
        fresh = min(detection.on_samples, detection.stop - self.stop * bool(self.on_samples))
        self.on_samples += max(0, fresh)
        self.probability_sum += max(0, fresh) * detection.probability
        self.start, self.stop = min(self.start, detection.start), max(self.stop, detection.stop)

    def go_on_as(self, later: "Track") -> None:
        """Take in a track that has proved to be more of the same transmission."""
        fresh = max(0, min(later.on_samples, later.stop - self.stop))
        self.on_samples += fresh
        self.bursts.add(
            [(later.start, later.stop)], -1, thresholds.MIN_GAP_CYCLES / self.band.width
        )
        self.probability_sum += fresh * later.probability
        if later.stop > self.stop:
            self.band = Band(
                min(self.band.low, later.band.low), max(self.band.high, later.band.high)
            )
            self.stop, self.power = later.stop, later.power
        self.start = min(self.start, later.start)

    def follow(self, detection: Detection) -> None:
        (low, high), new = self.band, detection.band
        self.latest_band = new
        if new.width > thresholds.SAME_TRACK_WIDTH_RATIO * self.band.width:
            self.band = new
        else:
            shares = (thresholds.NARROWING, thresholds.WIDENING)
            low += shares[new.low < low] * (new.low - low)
            self.band = Band(low, high + shares[new.high > high] * (new.high - high))
        self.power += thresholds.WIDENING * (detection.power - self.power)


class Tracker:
    def __init__(self, sample_rate: float, step: int = FRAME) -> None:
        self._slot_gap = thresholds.SLOT_GAP_SECONDS * (sample_rate or thresholds.ASSUMED_RATE)
        self._step = step
        self.tracks: list[Track] = []
        self.dropped = 0
        """How many detections and tracks found no room."""

    def patience(self, track: Track) -> float:
        """The longest silence, in samples, that is still a part of it."""
        cycle = 1 / track.band.width
        step = self._step if track.band.width < thresholds.ZOOMED_WIDTH else FRAME
        slot = thresholds.SLOT_GAP_RATIO * track.on_samples
        return max(
            (thresholds.MIN_GAP_FRAMES if track.is_sure else thresholds.WEAK_GAP_STEPS) * step,
            thresholds.MIN_GAP_CYCLES * cycle,
            min(slot, self._slot_gap, thresholds.SLOT_GAP_CYCLES * cycle),
            track.pause,
        )

    def update(self, detections: list[Detection]) -> list[tuple[Track, Detection]]:
        """With one frame's detections. Return those that are now a part of a track."""
        unmatched, heard = self._match(detections)
        fragments = []
        for detection in sorted(unmatched, key=lambda each: -each.band.width):
            if whole := self._holder_of(detection):
                if whole.band.width < thresholds.FRAGMENT_WIDTH_RATIO * detection.band.width:
                    whole.add(detection)
                    fragments.append((whole, detection))
            elif detection.probability >= thresholds.OPENING_PROBABILITY:
                track = Track(detection.band, detection.start, detection.stop, detection.power)
                track.add(detection)
                self.tracks.append(track)
                heard[track] = detection
        if len(heard) < len(self.tracks):
            self._absorb_fragments(heard)
        if (excess := len(self.tracks) - thresholds.MAX_TRACKS) > 0:
            self.dropped += excess
            self.close(sorted(self.tracks, key=lambda track: track.power)[:excess])
        return [*heard.items(), *fragments]

    def silent(self, now: int) -> list[Track]:
        """Those that have been so for too long to go on."""
        return [t for t in self.tracks if t.stop < now and now - t.stop > self.patience(t)]

    def successions(self, earlier: list[Track], later: list[Track]) -> list[tuple[Track, Track]]:
        """The pairs that lie as two parts of one transmission would. Their labels must tell."""
        if not earlier or not later:
            return []
        old = np.array([(*t.band, t.start, t.stop + self.patience(t)) for t in earlier]).T[
            ..., None
        ]
        lows, highs, starts, pauses = np.array([(*t.band, t.start, t.pause) for t in later]).T
        shared = np.minimum(old[1], highs) - np.maximum(old[0], lows)
        follows = shared > thresholds.RESUMING_OVERLAP * np.minimum(old[1] - old[0], highs - lows)
        follows &= (old[2] <= starts) & (starts <= old[3] + pauses)
        pairs = [(earlier[a], later[b]) for a, b in np.argwhere(follows).tolist()]
        return [(first, second) for first, second in pairs if first is not second]

    def neighbours_of(self, track: Track, since: int) -> list[Band]:
        """The bands of those that were on with it, and strong enough to matter."""
        least = track.power / thresholds.NEIGHBOUR_POWER_RATIO
        return [
            other.band
            for other in self.tracks
            if other.stop > since and other.start < track.stop and other.power > least
        ]

    def close(self, ended: Iterable[Track]) -> None:
        ended = set(ended)
        self.tracks = [track for track in self.tracks if track not in ended]

    def _match(self, detections: list[Detection]) -> tuple[list[Detection], dict[Track, Detection]]:
        """One to one, the most alike first."""
        heard: dict[Track, Detection] = {}
        if not detections or not self.tracks:
            return detections, heard
        rows_of = [
            (*d.band, d.start, d.power + 1e-300, d.probability, d.on_samples) for d in detections
        ]
        new_lows, new_highs, starts, new_powers, probabilities, lengths = np.array(rows_of).T[
            ..., None
        ]
        old = np.array(
            [
                (*t.band, t.stop, t.power + 1e-300, self.patience(t), t.pause, t.power_range)
                for t in self.tracks
            ]
        )
        lows, highs, stops, powers, patiences, pauses, power_ranges = old.T
        shared, gaps = np.minimum(new_highs, highs) - np.maximum(new_lows, lows), starts - stops
        narrower = np.minimum(new_highs - new_lows, highs - lows)
        wider = np.maximum(new_highs - new_lows, highs - lows)
        is_like = wider < thresholds.SAME_TRACK_WIDTH_RATIO * narrower
        is_centred = (
            abs(new_highs + new_lows - highs - lows) / 2 < thresholds.SAME_CENTRE_SHARE * wider
        )
        power_ratios = np.maximum(new_powers, powers) / np.minimum(new_powers, powers)
        is_centred &= power_ratios < thresholds.SAME_CENTRE_POWER_RATIO
        is_centred &= is_like | (probabilities >= thresholds.OPENING_PROBABILITY)
        is_near = power_ratios < thresholds.JOINING_POWER_RATIO
        is_sure = probabilities >= thresholds.SURE_PROBABILITY
        is_unbroken = gaps * narrower < thresholds.MIN_GAP_CYCLES
        only_paused = (gaps < pauses) & is_like & (shared > thresholds.RESUMING_OVERLAP * narrower)
        only_paused &= (probabilities >= thresholds.OPENING_PROBABILITY) & (
            power_ratios < power_ranges
        )
        goes_on = (is_unbroken & ((is_like & (is_near | is_sure)) | is_centred)) | only_paused
        goes_on &= shared > thresholds.SAME_TRACK_OVERLAP * narrower
        # The scrap of a burst at a frame's end is wide by its own shortness.
        is_scrap = is_like & (lengths * narrower < thresholds.MIN_GAP_CYCLES)
        resumes = shared > thresholds.RESUMING_OVERLAP * np.where(is_scrap, narrower, wider)
        resumes &= gaps <= patiences
        resumes &= power_ratios < thresholds.RESUMING_POWER_RATIO
        rows, columns = np.nonzero(goes_on | resumes)
        order = np.argsort(-(shared / wider)[rows, columns], kind="stable")
        matched = set()
        for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
            if row not in matched and (track := self.tracks[column]) not in heard:
                matched.add(row)
                heard[track] = detection = detections[row]
                track.add(detection)
                track.follow(detection)
        return [each for row, each in enumerate(detections) if row not in matched], heard

    def _holder_of(self, detection: Detection) -> Track | None:
        """The track that it is a part of: one that is on round it, or is only pausing."""
        centre, middle = detection.band.centre, (detection.start + detection.stop) / 2
        for track in self.tracks:
            is_inside = track.band.low < centre < track.band.high
            is_inside &= detection.band.width < thresholds.BOX_MARGIN * track.band.width
            is_inside &= (
                min(detection.probability, thresholds.SURE_PROBABILITY)
                <= track.probability + thresholds.PART_PROBABILITY_MARGIN
            )
            if is_inside and middle > track.stop:
                is_inside = detection.is_sure and detection.power < track.power_range * track.power
            if is_inside and track.start <= middle and middle - track.stop <= track.pause:
                return track
        return None

    def _absorb_fragments(self, heard: dict[Track, Detection]) -> None:
        """Tracks that fall silent inside one that goes on were parts of it, such as FSK's tones."""
        wholes = [t for t in heard if heard[t].is_sure]
        if not wholes:
            return
        lows, highs, starts, powers = np.array(
            [(*heard[t].band, heard[t].start, heard[t].power) for t in wholes]
        ).T
        for track in [track for track in self.tracks if track not in heard]:
            if track.is_sure and not track.pause and track.band.width >= thresholds.LINE_WIDTH:
                continue
            ratios = (highs - lows) / track.band.width
            holds = (lows < track.band.centre) & (track.band.centre < highs) & (ratios > 1)
            is_centred = abs(
                (lows + highs) / 2 - track.band.centre
            ) < thresholds.SAME_CENTRE_SHARE * (highs - lows)
            is_as_strong = powers < thresholds.SAME_CENTRE_POWER_RATIO * track.power
            holds &= (ratios < thresholds.FRAGMENT_WIDTH_RATIO) | (is_centred & is_as_strong)
            # After a pause, only what is centred on it can be the same transmitter.
            pauses = track.pause * is_centred
            holds &= starts - track.stop < pauses.clip(thresholds.MIN_GAP_CYCLES / track.band.width)
            if holds.any():
                track.absorbed_by = whole = wholes[int(holds.argmax())]
                whole.start = min(whole.start, track.start)
        self.close(track for track in self.tracks if track.absorbed_by)
