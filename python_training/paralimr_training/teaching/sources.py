"""Which stretches of which recordings hold which label."""

from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from paralimr import NOISE, UNKNOWN, ParalimrError
from paralimr.labels import class_key
from paralimr.recordings import Recording, open_recording
from paralimr.recordings.folders import recordings_in
from paralimr.recordings.sigmf_reader import is_sigmf
from paralimr.search_band import Offsets, RadioBand, TypedBand

MAX_LABEL_LENGTH = 64


class Span(NamedTuple):
    label: str
    start: int = 0
    stop: float = float("inf")
    band: Offsets | RadioBand | None = None


@dataclass(frozen=True)
class Source:
    recording: Recording
    spans: tuple[Span, ...]


def open_sources(
    texts: Iterable[str],
    sample_format: str | None = None,
    sample_rate: float | None = None,
    typed_band: TypedBand | None = None,
    frequency: float | None = None,
) -> list[Source]:
    """Each text is LABEL=RECORDING, or a SigMF recording whose annotations hold the labels."""
    sources, spellings = [], dict[str, str]()
    for text in texts:
        label, equals, name = text.partition("=")
        is_annotated = not equals or Path(text).exists()
        for file in _files(text if is_annotated else name, is_annotated):
            recording = open_recording(file, sample_format, sample_rate, frequency)
            band = recording.search_band(typed_band)
            spans = (
                _annotated(recording, band)
                if is_annotated
                else [Span(checked_label(label), band=band)]
            )
            spans = [
                s._replace(label=spellings.setdefault(class_key(s.label), s.label)) for s in spans
            ]
            sources.append(Source(recording, tuple(sorted(spans, key=lambda span: span.start))))
    return sources


def _files(name: str, is_annotated: bool) -> list[str]:
    """A folder stands for the recordings in it."""
    if not name:
        raise ParalimrError("--add takes LABEL=RECORDING, with no spaces around the sign")
    if not (folder := Path(name).expanduser()).is_dir():
        return [name]
    if files := [str(path) for path in recordings_in(folder) if is_sigmf(path) or not is_annotated]:
        return files
    raise ParalimrError(f"the folder {name} holds no {'SigMF ' * is_annotated}recordings")


def checked_label(label: str) -> str:
    label = label.strip()
    if not class_key(label) or len(label) > MAX_LABEL_LENGTH or not label.isprintable():
        raise ParalimrError(f"a label must be 1 to {MAX_LABEL_LENGTH} characters, not {label!r}")
    if label.lower() == NOISE:
        raise ParalimrError("noise cannot be taught: it is what lies between the signals")
    return label


def _annotated(recording: Recording, band: Offsets | RadioBand | None) -> list[Span]:
    try:
        spans = [
            _span(annotation, recording, band)
            for annotation in (recording.metadata or {}).get("annotations") or []
            if str(annotation.get("core:label") or NOISE).strip().lower() not in (NOISE, UNKNOWN)
        ]
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise ParalimrError(f"an annotation of {recording.name} is not valid SigMF") from None
    if not spans:
        raise ParalimrError(
            f"{recording.name} has no SigMF annotations with a label; give it as LABEL=RECORDING"
        )
    return spans


def _span(
    annotation: dict[str, Any], recording: Recording, band: Offsets | RadioBand | None
) -> Span:
    start = int(annotation["core:sample_start"]) - recording.first_index
    # Without a count, SigMF's annotation runs to the end of its capture.
    stop = min((c.start for c in recording.captures if c.start > start), default=float("inf"))
    if "core:sample_count" in annotation:
        stop = start + int(annotation["core:sample_count"])
    if recording.sample_rate and "core:freq_lower_edge" in annotation:
        band = _band_round(annotation, recording, start)
    return Span(checked_label(str(annotation["core:label"])), max(0, start), stop, band)


def _band_round(annotation: dict[str, Any], recording: Recording, start: int) -> Offsets:
    """SigMF's edges are radio frequencies where the centre is known, but some tools' are not."""
    low, high = (float(annotation[f"core:freq_{edge}_edge"]) for edge in ("lower", "upper"))
    capture = recording.captures[max(0, bisect(recording.captures, start, key=itemgetter(0)) - 1)]
    own_rate = recording.own_sample_rate or recording.sample_rate
    if capture.frequency is not None:
        centre = capture.frequency - recording.frequency_shift
        if abs((low + high) / 2 - centre) <= own_rate / 2:
            low, high = low - centre, high - centre
    low, high = (edge * recording.sample_rate / own_rate for edge in (low, high))
    margin = max((high - low) / 2, 0.004 * recording.sample_rate)  # people draw tight boxes
    return low - margin, high + margin
