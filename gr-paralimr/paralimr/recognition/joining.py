"""Tracks that prove, once they are named, to be more of another transmission, or a part of one."""

from collections.abc import Iterable

from paralimr import thresholds
from paralimr.detection.spectrograms import FRAME
from paralimr.detection.track import Track
from paralimr.detection.turns import ratio
from paralimr.dsp.band import wrapped
from paralimr.labels import ANALOGUE
from paralimr.recognition.watch import Watch


def goes_on_from(later: Watch, earlier: Watch) -> bool:
    """Of two whose tracks lie as two stretches of one transmission would."""
    parts = sorted([later, earlier], key=lambda watch: watch.track.band.width)
    narrower, wider = (part.evidence.finding for part in parts)
    weaker, stronger = sorted(part.track.power for part in parts)
    if not (narrower.band and wider.band) or stronger > thresholds.JOINING_POWER_RATIO * weaker:
        return False
    if narrower.band.within(wider.band).width < thresholds.RESUMING_OVERLAP * narrower.band.width:
        return False
    may_pause = any(part.track.pause and not part.is_bare for part in parts)
    is_alike = narrower.band.resembles(wider.band, thresholds.SAME_BAND_TOLERANCE)
    # One syllable of speech, or one pulse of a train, says little by itself.
    is_scrap = may_pause and parts[0].track.is_brief
    if narrower.label == wider.label:
        return is_scrap or is_alike
    if may_pause and is_alike:
        return min(narrower.confidence, wider.confidence) < thresholds.SETTLED_CONFIDENCE
    is_near = stronger < earlier.track.power_range * weaker
    return is_scrap and is_near and any(part.is_bare or part.is_nameless for part in parts)


def is_part_of_another(watch: Watch, others: Iterable[Watch]) -> bool:
    """What spends most of its time inside a longer or wider signal may be a pilot, a formant of
    speech, the edge of a burst, a spur, or the same signal boxed twice."""
    middle = (watch.track.start + watch.track.stop) / 2
    round_it = (o for o in others if o.track.start < middle < o.track.stop + o.track.pause)
    return any(_is_part_of(watch, other) for other in round_it if other is not watch)


def _is_part_of(watch: Watch, other: Watch) -> bool:
    track, whole = watch.track, other.track
    shared = min(track.stop, whole.stop + whole.pause) - max(track.start, whole.start)
    if 2 * shared <= track.stop - track.start or _is_carrier_of(whole, watch):
        return False
    if _is_harmonic_of(track, whole) or _is_carrier_of(track, other) or _is_splash_of(watch, whole):
        return True
    if other.is_bare or track.power > thresholds.JOINING_POWER_RATIO * whole.power:
        return False
    is_round_several = _is_glimpse_round(watch, whole)
    # A doubtful track may itself be false, so it takes in only what is likely to be.
    may_take_it = (is_round_several or watch.is_bare) and whole.on_samples > track.on_samples
    if not (whole.is_sure or (may_take_it and other.is_convincing)):
        return False
    return is_round_several or _lies_within(watch, other)


def _is_line(watch: Watch) -> bool:
    return watch.is_bare or (watch.is_nameless and watch.track.is_brief)


def _is_splash_of(watch: Watch, carrier: Track) -> bool:
    """Of a carrier's own start or end."""
    track = watch.track
    is_round_it = track.band.holds(carrier.band.centre)
    is_shorter = track.on_samples < carrier.on_samples
    return is_round_it and is_shorter and carrier.is_line and _is_line(watch)


def _is_glimpse_round(watch: Watch, station: Track) -> bool:
    """A brief, wide box that has its power from a station inside. With that at its edge, it passes
    for speech."""
    track, evidence = watch.track, watch.evidence
    return (
        track.band.holds(station.band.centre)
        and track.stop - track.start <= thresholds.GLIMPSE_FRAMES * FRAME
        and track.band.width > thresholds.SAME_BOX_WIDTH_RATIO * station.band.width
        and track.power < thresholds.TURN_POWER_RATIO * station.power
        and (not track.is_sure or evidence.card.facts_of(evidence.finding.label).family == ANALOGUE)
    )


def _lies_within(watch: Watch, other: Watch) -> bool:
    """A line must be the narrower. A scrap, or the same signal boxed twice, may be the wider."""
    track, whole, finding = watch.track, other.track, other.evidence.finding
    bands = [band for band in (whole.band, finding.band) if band and band.holds(track.band.centre)]
    if not bands:
        return False
    is_scrap = track.cycles < thresholds.MIN_BURST_CYCLES and not watch.is_bare
    is_twice = watch.evidence.finding.label == finding.label and not _is_line(watch)
    width = max(band.width for band in bands)
    if (is_scrap or is_twice) and whole.on_samples > track.on_samples:
        return thresholds.SAME_TRACK_WIDTH_RATIO * width > track.band.width
    return _is_line(watch) and width > track.band.width


def _is_carrier_of(track: Track, speech: Watch) -> bool:
    """Where sidebands are faint, the carrier may be followed by itself as well."""
    whole, facts = speech.track, speech.evidence.card.facts_of(speech.evidence.finding.label)
    reach = thresholds.SAME_CENTRE_SHARE * whole.band.width
    return (
        facts.pauses_as_carrier
        and track.band.width < whole.band.width
        and abs(track.band.centre - whole.band.centre) < reach
        and ratio(track.power, whole.power) < thresholds.SAME_CENTRE_POWER_RATIO
    )


def _is_harmonic_of(track: Track, loud: Track) -> bool:
    if not loud.was_clipped or loud.power < thresholds.HARMONIC_POWER_RATIO * track.power:
        return False
    return track.band.width > loud.band.width and any(
        abs(wrapped(order * loud.band.centre - track.band.centre))
        < thresholds.SAME_CENTRE_SHARE * track.band.width
        for order in thresholds.CLIPPING_HARMONICS
    )
