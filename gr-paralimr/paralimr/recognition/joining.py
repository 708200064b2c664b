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
    track, label = watch.track, watch.evidence.finding.label
    is_scrap = track.cycles < thresholds.MIN_BURST_CYCLES
    is_line = watch.is_bare or (watch.is_nameless and track.is_brief)
    # A box with a station at its edge passes for speech.
    is_suspect = not track.is_sure or watch.evidence.card.facts_of(label).family == ANALOGUE
    is_glimpse = is_suspect and track.stop - track.start <= thresholds.GLIMPSE_FRAMES * FRAME
    middle = (track.start + track.stop) / 2
    for other in [o for o in others if o.track.start < middle < o.track.stop + o.track.pause]:
        whole, finding = other.track, other.evidence.finding
        shared = min(track.stop, whole.stop + whole.pause) - max(track.start, whole.start)
        if 2 * shared <= track.stop - track.start or _is_carrier_of(whole, watch):
            continue
        if _is_harmonic_of(track, whole) or _is_carrier_of(track, other):
            return True
        is_round_it = track.band.low < whole.band.centre < track.band.high
        if is_line and is_round_it and whole.is_line and whole.on_samples > track.on_samples:
            return True  # the splash of a carrier's own start or end
        is_louder = track.power > thresholds.JOINING_POWER_RATIO * whole.power
        is_wider = track.band.width > thresholds.SAME_BOX_WIDTH_RATIO * whole.band.width
        is_as_loud = thresholds.TURN_POWER_RATIO * whole.power > track.power
        is_round_several = is_glimpse and is_round_it and is_wider and is_as_loud
        # A doubtful track may itself be false, so it takes in only what is likely to be.
        may_take_it = (is_round_several or watch.is_bare) and whole.on_samples > track.on_samples
        if (
            is_louder
            or other.is_bare
            or not (whole.is_sure or (may_take_it and other.is_convincing))
        ):
            continue
        if is_round_several:
            return True
        may_be_wider = (is_scrap and not watch.is_bare) or (label == finding.label and not is_line)
        if may_be_wider and whole.on_samples > track.on_samples:
            least = track.band.width / thresholds.SAME_TRACK_WIDTH_RATIO
        elif is_line:
            least = track.band.width
        else:
            continue
        for band in (whole.band, finding.band or whole.band):
            if (
                other is not watch
                and band.width > least
                and band.low < track.band.centre < band.high
            ):
                return True
    return False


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
