"""Joining detections into tracks."""

from collections.abc import Iterable

import numpy as np

from paralimr import thresholds
from paralimr.detection.boxes import Detection
from paralimr.detection.matching import matches
from paralimr.detection.spectrograms import FRAME
from paralimr.detection.track import Track
from paralimr.dsp.band import Band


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
        heard, unmatched = self._as_before(detections) or matches(
            detections, self.tracks, self.patience
        )
        for track, detection in heard.items():
            track.add(detection)
            track.follow(detection)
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

    def _as_before(
        self, detections: list[Detection]
    ) -> tuple[dict[Track, Detection], list[Detection]] | None:
        """The matches, if each detection only repeats the one that a track last followed."""
        if not all(each.is_repeat for each in detections):
            return None
        owners = {(track.latest_band, track.stop): track for track in self.tracks}
        heard = {owners[key]: d for d in detections if (key := (d.band, d.start)) in owners}
        return (heard, []) if len(heard) == len(detections) else None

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
        others = [
            other
            for other in self.tracks
            if other.stop > since and other.start < track.stop and other.power > least
        ]
        sidebands = _sidebands_of(track, others) if track.is_line else ()
        return [other.band for other in others if other not in sidebands]

    def close(self, ended: Iterable[Track]) -> None:
        ended = set(ended)
        self.tracks = [track for track in self.tracks if track not in ended]

    def _holder_of(self, detection: Detection) -> Track | None:
        """The track that it is a part of: one that is on round it, or is only pausing."""
        centre, middle = detection.band.centre, (detection.start + detection.stop) / 2
        for track in [t for t in self.tracks if t.band.holds(centre)]:
            is_inside = detection.band.width < thresholds.BOX_MARGIN * track.band.width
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
            if track.is_sure and not track.pause and not track.is_line:
                continue
            ratios = (highs - lows) / track.band.width
            holds = (lows < track.band.centre) & (track.band.centre < highs) & (ratios > 1)
            is_centred = abs(
                (lows + highs) / 2 - track.band.centre
            ) < thresholds.SAME_CENTRE_SHARE * (highs - lows)
            is_as_strong = powers < thresholds.SAME_CENTRE_POWER_RATIO * track.power
            holds &= (ratios < thresholds.FRAGMENT_WIDTH_RATIO) | (is_centred & is_as_strong)
            # After a pause, only a carrier or a glimpse can be the start of what is centred on it.
            pauses = track.pause * is_centred * (track.is_line or track.is_brief)
            holds &= starts - track.stop < pauses.clip(thresholds.MIN_GAP_CYCLES / track.band.width)
            if holds.any():
                track.absorbed_by = whole = wholes[int(holds.argmax())]
                whole.start = min(whole.start, track.start)
        self.close(track for track in self.tracks if track.absorbed_by)


def _sidebands_of(carrier: Track, others: list[Track]) -> tuple[Track, ...]:
    """Its nearest neighbours, if they mirror each other."""
    centre = carrier.band.centre
    sides = [
        min(
            (other for other in others if side * (other.band.centre - centre) > 0),
            key=lambda other: abs(other.band.centre - centre),
            default=carrier,
        )
        for side in (-1, 1)
    ]
    weaker, stronger = sorted(side.power for side in sides)
    is_even = abs(sum(side.band.centre for side in sides) / 2 - centre) < carrier.band.width / 2
    is_alike = stronger < min(thresholds.MIRROR_POWER_RATIO * weaker, carrier.power / 2)
    return tuple(sides) if is_even and is_alike and all(side.is_line for side in sides) else ()
