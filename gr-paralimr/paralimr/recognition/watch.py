"""One track's part in recognition: the samples that wait for a look, and when that is due."""

from collections import deque

import numpy as np

from paralimr import thresholds
from paralimr.detection.extraction import Channel, Slice, channel_of
from paralimr.detection.track import Track
from paralimr.labels import NOISE, UNKNOWN
from paralimr.measurement.meter import Meter
from paralimr.recognition.evidence import Evidence, is_mixed
from paralimr.recognition.second_opinion import SecondOpinion
from paralimr.recognition.tuning import Look, is_weak


class Watch:
    """Everything here is counted in samples, so neither timing nor chunk sizes change a result."""

    def __init__(
        self,
        track: Track,
        evidence: Evidence,
        opinion: SecondOpinion,
        sample_rate: float,
        keeps_look: bool,
    ) -> None:
        self.track, self.evidence, self._opinion = track, evidence, opinion
        self.meter, self._keeps_look = Meter(), keeps_look
        self.longest_look: Look | None = None
        self._rate = sample_rate or thresholds.ASSUMED_RATE
        self._slices: deque[Slice] = deque()
        self._held = 0
        self._on_before = 0
        """The track's samples on the air before those that are held."""
        self._wanted_samples = thresholds.FIRST_LOOK_CYCLES / track.band.width
        self._resting_until = 0.0
        self._rested_width = track.band.width
        self._looks_in_a_row = self._on_at_look = 0
        self._has_stood_out = False

    def wants(self, start: int) -> bool:
        """Whether it has a use for the step that begins at `start`."""
        if self._slices:
            return not self._is_full()
        if self.track.stop <= start:
            return False
        if self.track.band.width > thresholds.WAKING_WIDTH_RATIO * self._rested_width:
            self._resting_until, self._rested_width = 0, self.track.band.width
            self._wanted_samples = thresholds.FIRST_LOOK_CYCLES / self.track.band.width
            self._looks_in_a_row = 0
        return start >= self._resting_until

    def keep(self, own: Slice) -> None:
        if not self._slices:
            self._on_before = max(0, self.track.on_samples - (self.track.stop - own.start))
        self._slices.append(own)
        self._held += own.bins.size

    def is_due(self, is_ending: bool) -> bool:
        if not self._slices:
            return False
        on_samples = self.track.on_samples - self._on_before
        if is_ending:  # a scrap at the end of a named signal would only mislead
            least = thresholds.MIN_WINDOW_SHARE * min(self._wanted_samples, self._on_before)
            return not self.evidence.looks or on_samples > least
        return on_samples >= self._wanted_samples or self._is_full()

    def _is_full(self) -> bool:
        span = self._slices[-1].stop - self._slices[0].start
        return self._held >= thresholds.MAX_LOOK_SAMPLES or (
            span >= thresholds.MAX_LOOK_SECONDS * self._rate
        )

    @property
    def has_gaps(self) -> bool:
        return self.track.on_samples < thresholds.KEYED_DUTY * (self.track.stop - self.track.start)

    def channel(self) -> Channel:
        band = self.track.band
        whole = channel_of(self._slices, band.centre, thresholds.CHANNEL_WIDTHS * band.width)
        margin = round(thresholds.MARGIN_CYCLES / band.width)
        return whole.between(self.track.start - margin, self.track.stop + margin)

    def should_wait(self, look: Look) -> bool:
        """A signal that is narrower than the detector's bins needs longer than its box says."""
        needed = look.windows.shape[1] * look.occupancy
        is_bare = look.is_line and not (look.is_keyed or self.has_gaps)
        if look.cycles >= needed or is_bare or self._is_full():
            return False
        on_samples = self.track.on_samples - self._on_before
        self._wanted_samples = on_samples * min(
            thresholds.MAX_WAIT_GROWTH, 1 + needed / max(look.cycles, 1)
        )
        return True

    def forget_samples(self) -> None:
        self._slices.clear()
        self._held = 0

    @property
    def is_convincing(self) -> bool:
        """Whether it is a signal, and no false alarm."""
        track, (label, confidence, band, snr_db, _) = self.track, self.evidence.finding
        is_named = label != UNKNOWN and confidence >= thresholds.CONVINCING_CONFIDENCE
        is_named &= snr_db is None or snr_db > thresholds.NAMEABLE_SNR_DB
        # With no floor in sight it is very strong, or at the centre it may itself be the floor.
        is_loud = (
            self._has_stood_out and track.band.is_beside_centre
            if snr_db is None
            else snr_db > thresholds.CONVINCING_SNR_DB
        )
        is_strong = is_loud and track.probability > thresholds.CONVINCING_CONFIDENCE
        if self.is_bare and band and not band.is_beside_centre:
            return False  # the receiver's DC offset
        # Any line gets a name, and an overdriven receiver makes its own noise look like keying.
        is_named &= track.band.width > thresholds.LINE_WIDTH and not self.is_bare
        may_be_floor = track.was_clipped and track.band.width > thresholds.FLOOR_WIDTH
        if label == NOISE:
            return track.is_sure or (is_strong and track.band.is_beside_centre)
        return track.is_sure or (not may_be_floor and (is_named or is_strong))

    @property
    def is_bare(self) -> bool:
        return self.evidence.card.facts_of(self.evidence.finding.label).is_carrier

    @property
    def is_nameless(self) -> bool:
        finding = self.evidence.finding
        return finding.label == NOISE or finding.confidence < thresholds.CONVINCING_CONFIDENCE

    def weighed(self, look: Look, windows: np.ndarray, may_ask: bool) -> np.ndarray:
        return self._opinion.weighed(look, windows, self.track.is_sure, may_ask)

    def add(self, look: Look, probabilities: np.ndarray, is_thorough: bool) -> None:
        """With those of the look's windows. Unless `is_thorough`, there is no time to measure."""
        on_samples, self._on_at_look = (
            self.track.on_samples - self._on_at_look,
            self.track.on_samples,
        )
        self._has_stood_out |= not look.is_flat
        self.evidence.add(look, probabilities, self.has_gaps, on_samples)
        if self._keeps_look and look.cycles > (
            self.longest_look.cycles if self.longest_look else 0
        ):
            self.longest_look = look
        facts = self.evidence.card.facts_of(self.evidence.finding.label)
        if is_thorough and not is_mixed(probabilities, self.evidence.card, facts):
            self.meter.add(look, facts, self.track.was_clipped)
        self.looked()

    def looked(self) -> None:
        track, finding = self.track, self.evidence.finding
        self.forget_samples()
        facts, width = (
            self.evidence.card.facts_of(finding.label),
            (finding.band or track.band).width,
        )
        track.pause = min(facts.pause_seconds * self._rate, (facts.pause_cycles or 1e300) / width)
        is_noise_like = finding.label == NOISE or facts.has_cyclic_prefix
        is_long = is_noise_like or is_weak(finding.snr_db)
        cycles = thresholds.LONG_LOOK_CYCLES if is_long else thresholds.LOOK_CYCLES
        cycle = 1 / min(width, track.band.width)
        # A label from a glimpse must not put the next look far off.
        soon = max(
            thresholds.FIRST_LOOK_CYCLES * cycle, thresholds.MAX_WAIT_GROWTH * track.on_samples
        )
        self._wanted_samples = min(cycles * cycle, soon)
        self._looks_in_a_row += 1
        is_doubtful = finding.confidence < thresholds.SETTLED_CONFIDENCE or self.meter.may_drift
        if self._looks_in_a_row >= thresholds.EAGER_LOOKS[is_doubtful]:
            rest = min(track.stop - track.start, thresholds.MAX_REST_SECONDS * self._rate)
            self._resting_until, self._rested_width = track.stop + rest, track.band.width
