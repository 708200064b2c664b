"""Joining consecutive verdicts that say the same thing, for people to read."""

from collections.abc import Iterable, Iterator

from paralimr.verdict import Verdict

_AVERAGED = ("confidence", "frequency_offset", "frequency", "bandwidth", "snr_db")
_OF_FIRST = ("sample_start", "time")


def joined(
    verdicts: Iterable[Verdict], breaks: Iterable[int] = (), longest: int | None = None
) -> Iterator[Verdict]:
    """One verdict for each run on one signal, with its mean figures. None crosses `breaks`."""
    breaks, run = set(breaks), None
    for verdict in verdicts:
        if run and verdict.sample_start not in breaks and _same_signal(run, verdict):
            run = _extended(run, verdict)
        else:
            if run:
                yield run
            run = verdict
        if longest and run.sample_count >= longest:
            yield run
            run = None
    if run:
        yield run


def _same_signal(run: Verdict, verdict: Verdict) -> bool:
    if run.label != verdict.label or run.sample_start + run.sample_count != verdict.sample_start:
        return False
    if run.frequency_offset is None or verdict.frequency_offset is None:
        return True
    widest = max(run.bandwidth or 0, verdict.bandwidth or 0)
    return abs(run.frequency_offset - verdict.frequency_offset) <= widest / 2


def _extended(run: Verdict, verdict: Verdict) -> Verdict:
    count = run.sample_count + verdict.sample_count
    means = {}
    for name in _AVERAGED:
        old, new = getattr(run, name), getattr(verdict, name)
        if new is not None:
            means[name] = new if old is None else old + (new - old) * verdict.sample_count / count
    # The other figures are pooled over the signal's looks already, so the latest are the best.
    latest = {name: value for name, value in verdict.as_dict().items() if name not in _OF_FIRST}
    return run._replace(**{**latest, **means, "sample_count": count})
