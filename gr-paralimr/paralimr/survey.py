"""The survey of one unbroken stretch of a stream, at one rate and centre.

samples → spectrograms → detect → track → extract → fine-tune → engine → weigh → transmissions
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from paralimr import thresholds
from paralimr.detection.extraction import Slice
from paralimr.detection.scanner import Scanner, Step
from paralimr.detection.track import Track
from paralimr.dsp.band import Band, wrapped
from paralimr.engines import Engine
from paralimr.labels import NOISE, UNKNOWN
from paralimr.model_card import ModelCard
from paralimr.recognition.evidence import Evidence, alternatives, probabilities_of
from paralimr.recognition.explaining import details_of
from paralimr.recognition.joining import goes_on_from, is_part_of_another
from paralimr.recognition.keeper import Keeper
from paralimr.recognition.second_opinion import SecondOpinion
from paralimr.recognition.tuning import look_at_track, occupancy_for
from paralimr.recognition.watch import Watch
from paralimr.transmission import Burst, Transmission


@dataclass
class _Entry:
    """A track, and what has been said of it."""

    watch: Watch
    id: int | None = None
    announced: str | None = None
    is_part: bool = False
    """Of another transmission, as far as its last look could tell."""
    keeper: Keeper = field(default_factory=Keeper)


@dataclass(kw_only=True)
class Setup:
    card: ModelCard
    classifier: Engine
    detector: Engine
    look_network: Engine
    ids: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    min_snr_db: float | None = None
    on_burst: Callable[[Burst], None] | None = None
    gives_details: bool = False
    is_real: bool = False
    dropped_tracks: int = 0


class Survey:
    """Its transmissions have no units yet: only `band` says where they are."""

    def __init__(
        self, setup: Setup, limits: Sequence[Band], sample_rate: float, start: int
    ) -> None:
        self.setup, self._rate = setup, sample_rate
        self._zoom = thresholds.ZOOM if sample_rate > thresholds.ZOOM_ABOVE_RATE else 1
        self._scanner = Scanner(setup.detector, limits, sample_rate, self._zoom, start)
        self.tracker = self._scanner.tracker
        self._entries: dict[Track, _Entry] = {}
        self._looks_saved: float = thresholds.SAVED_LOOKS

    @property
    def settled(self) -> int:
        """No transmission that is still to be reported starts before this sample."""
        return min((track.start for track in self._entries), default=self._scanner.position)

    def push(self, samples: np.ndarray) -> list[Transmission]:
        return [each for step in self._scanner.push(samples) for each in self._advance(step)]

    def skip(self, count: int) -> list[Transmission]:
        """Pass over samples unseen. Tracks that were on before are taken to go on through them."""
        found = self._drain()
        for entry in self._entries.values():
            self._hand_over(entry, "open")
        self._scanner.skip(count)
        return found

    def flush(self) -> list[Transmission]:
        return self._drain() + self._close(list(self._entries))

    def _drain(self) -> list[Transmission]:
        """Survey all that is held, and look at what waits, as no more samples follow on."""
        found = [each for step in self._scanner.drain() for each in self._advance(step)]
        found += self._look([e for e in self._entries.values() if e.watch.is_due(True)], True)
        for entry in self._entries.values():
            entry.watch.forget_samples()
        return found

    def _advance(self, step: Step) -> list[Transmission]:
        found = self._follow_tracker()
        for track, entry in self._entries.items():
            if (is_wanted := entry.watch.wants(step.start)) or self.setup.on_burst:
                own = step.blocks.around(track.band)
                if is_wanted:
                    entry.watch.keep(own)
                if self.setup.on_burst:
                    self._keep(entry, own)
        self._looks_saved = min(
            self._looks_saved + thresholds.LOOKS_PER_FRAME * self._zoom, thresholds.SAVED_LOOKS
        )
        # A track is named at its first silence, as its label says how long a silence may be.
        silent = set(self.tracker.silent(step.stop))
        ending = [
            entry
            for track, entry in self._entries.items()
            if track in silent or (track.stop < step.stop and not entry.watch.evidence.looks)
        ]
        found += self._look([entry for entry in ending if entry.watch.is_due(True)], True)
        found += self._look([e for e in self._entries.values() if e.watch.is_due(False)], False)
        if not silent:
            return found
        unnamed = [track for track, e in self._entries.items() if not e.watch.evidence.looks]
        ended = self.tracker.silent(step.stop)
        going_on = [track for track in unnamed if track.stop == step.stop]
        waiting = {earlier for earlier, _ in self.tracker.successions(ended, going_on)}
        return found + self._close([track for track in ended if track not in waiting])

    def _follow_tracker(self) -> list[Transmission]:
        """Take on its new tracks, and let go of those that it has merged or dropped."""
        alive, found = set(self.tracker.tracks), []
        self.setup.dropped_tracks += self.tracker.dropped
        self.tracker.dropped = 0
        for track in self.tracker.tracks:
            if track not in self._entries:
                setup, card = self.setup, self.setup.card
                opinion = SecondOpinion(setup.look_network, card)
                watch = Watch(track, Evidence(card), opinion, self._rate, setup.gives_details)
                self._entries[track] = _Entry(watch)
        for track in [track for track in self._entries if track not in alive]:
            entry, heir = self._entries.pop(track), self._entries.get(track.absorbed_by or track)
            if heir and heir.id is None:
                heir.id, heir.announced = entry.id, entry.announced
                heir.keeper.take_over(entry.keeper)
            elif entry.id is not None:  # what was announced as open must be closed
                found += self._ended(entry)
        return found

    def _look(self, due: list[_Entry], is_ending: bool) -> list[Transmission]:
        """The least known come first, as far as the budget goes."""
        due = sorted(due, key=lambda e: (e.watch.evidence.looks, -e.watch.track.power))
        due = due[: int(self._looks_saved)]
        self._looks_saved -= len(due)
        if not due:
            return []
        card, looks = self.setup.card, []
        for entry in due:
            watch, channel = entry.watch, entry.watch.channel()
            room = self._scanner.room_round(watch.track, channel.start)
            look = look_at_track(watch.track, channel, room, card.window, occupancy_for(card))
            if look is None:
                watch.looked()
            elif is_ending or not watch.should_wait(look):
                looks.append((entry, look))
        seen = probabilities_of([look for _, look in looks], self.setup.classifier, card)
        found, judged = [], []
        for (entry, look), windows in zip(looks, seen, strict=True):
            is_thorough = self._looks_saved >= thresholds.THOROUGH_RESERVE
            judged.append((entry.watch.weighed(look, windows, is_thorough), is_thorough))
            entry.watch.add(look, *judged[-1])
            if is_thorough and entry.watch.evidence.looks == 1:
                self._looks_saved -= thresholds.THOROUGH_COST
        unannounced = [entry.watch.track for entry, _ in looks if entry.id is None]
        earlier_of = defaultdict(list)
        for earlier, later in self.tracker.successions(self.tracker.tracks, unannounced):
            earlier_of[later].append(earlier)
        for (entry, look), (weighed, is_thorough) in zip(looks, judged, strict=True):
            if whole := self._joined(entry, earlier_of[entry.watch.track]):
                # A nameless scrap may be noise, whose figures are not the transmission's.
                whole.watch.add(look, weighed, is_thorough and not entry.watch.is_nameless)
                entry = whole
            entry.is_part = self._is_part(entry)
            if (
                entry.id is None
                and is_ending
                and entry.watch.is_bare
                and entry.watch.track.is_brief
            ):
                continue  # it may yet prove to be the first syllable or pulse of something
            if (described := self._described(entry, "open")) and described.label != entry.announced:
                entry.announced = described.label
                found.append(described)
        return found

    def _is_part(self, entry: _Entry) -> bool:
        watches = (other.watch for other in self._entries.values())
        return entry.id is None and is_part_of_another(entry.watch, watches)

    def _joined(self, entry: _Entry, earlier: list[Track]) -> _Entry | None:
        """The entry that has taken it in, if it is more of one of `earlier`."""
        for whole in filter(None, map(self._entries.get, earlier)):
            if goes_on_from(entry.watch, whole.watch):
                whole.watch.track.go_on_as(entry.watch.track)
                whole.keeper.take_over(entry.keeper)
                self.tracker.close([entry.watch.track])
                del self._entries[entry.watch.track]
                return whole
        return None

    def _described(self, entry: _Entry, state: str) -> Transmission | None:
        """None for a false alarm, or a signal that is weaker than was asked for."""
        track = entry.watch.track
        label, confidence, band, snr_db, belief = entry.watch.evidence.finding
        if entry.id is None:
            if entry.is_part or not entry.watch.is_convincing:
                return None
            least = self.setup.min_snr_db
            if least is not None and snr_db is not None and snr_db < least:
                return None
            entry.id = next(self.setup.ids)
        if label == NOISE:
            label, band = UNKNOWN, track.band
        band = band or track.band
        figures = entry.watch.meter.figures | track.figures()
        figures |= alternatives(self.setup.card, label, belief)
        if entry.watch.longest_look and belief is not None:
            figures["details"] = details_of(
                entry.watch.longest_look, self.setup.card.classes, belief
            )
        width = max(band.width, figures.pop("bandwidth", 0))
        band = Band.around(float(wrapped(band.centre)), float(width))
        figures["patience"] = self.tracker.patience(track)
        span = track.start, track.stop - track.start
        return Transmission(
            entry.id, state, label, confidence, *span, snr_db=snr_db, band=band, **figures
        )

    def _close(self, tracks: list[Track]) -> list[Transmission]:
        self.tracker.close(tracks)
        for entry in map(self._entries.__getitem__, tracks):
            entry.is_part |= self._is_part(entry)
        tracks = sorted(tracks, key=lambda track: (track.start, track.band))
        return [each for track in tracks for each in self._ended(self._entries.pop(track))]

    def _ended(self, entry: _Entry) -> list[Transmission]:
        if (described := self._described(entry, "closed")) is None:
            return []
        self._hand_over(entry, "closed")
        return [described]

    def _keep(self, entry: _Entry, own: Slice) -> None:
        watch = entry.watch
        entry.keeper.keep(own, watch.track)
        # The first part fixes the width, and a bare carrier may yet be spoken on.
        is_settled = entry.id is not None and not watch.is_bare
        longest = thresholds.EXTRACT_SECONDS * (self._rate or thresholds.ASSUMED_RATE)
        if entry.keeper.is_due(watch.track, longest if is_settled else math.inf):
            self._hand_over(entry, "open")

    def _hand_over(self, entry: _Entry, state: str) -> None:
        track, is_last = entry.watch.track, state == "closed"
        if not (self.setup.on_burst and (described := self._described(entry, state))):
            entry.keeper.forget()
            return
        measured = entry.watch.evidence.finding.band or track.band
        stop = track.stop if is_last else self._scanner.position
        if part := entry.keeper.part(track, measured, stop, is_last, self.setup.is_real):
            self.setup.on_burst(Burst(described, part.samples, part.start, part.centre, part.rate))
