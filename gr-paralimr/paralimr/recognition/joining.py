"""Tracks that prove, once they are named, to be more of another transmission, or a part of one."""

from collections.abc import Iterable

from paralimr import thresholds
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
    # One syllable of speech, or one pulse of a train, says little by itself.
    is_scrap = parts[0].is_brief and any(part.track.pause and not part.is_bare for part in parts)
    if narrower.label == wider.label:
        return is_scrap or narrower.band.resembles(wider.band, thresholds.SAME_BAND_TOLERANCE)
    return is_scrap and any(part.is_bare or part.is_nameless for part in parts)


def is_part_of_another(watch: Watch, others: Iterable[Watch]) -> bool:
    """A carrier or a scrap that spends most of its time inside a wider signal is a pilot, a formant
    of speech, the edge of a burst, or a spur."""
    track = watch.track
    is_scrap = track.on_samples * track.band.width < thresholds.MIN_BURST_CYCLES
    if not (is_scrap or watch.is_bare or (watch.is_nameless and watch.is_brief)):
        return False
    least = track.band.width / (
        thresholds.SAME_TRACK_WIDTH_RATIO if is_scrap and not watch.is_bare else 1
    )
    for other in others:
        whole = other.track
        shared = min(track.stop, whole.stop + whole.pause) - max(track.start, whole.start)
        if (
            2 * shared > track.stop - track.start
            and whole.is_sure
            and not other.is_bare
            and other is not watch
        ):
            if is_scrap and whole.on_samples < track.on_samples:
                continue
            bands = (whole.band, other.evidence.finding.band or whole.band)
            if any(b.width > least and b.low < track.band.centre < b.high for b in bands):
                return True
    return False
