"""Writing verdicts as SigMF annotations, beside the samples that they describe."""

import bisect
import copy
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from paralimr.atomic import replacing, require_new, require_writable, write_bytes
from paralimr.errors import ParalimrError
from paralimr.recordings.recording import Recording
from paralimr.recordings.sigmf_metadata import annotation_of, metadata_bytes, new_metadata
from paralimr.recordings.sigmf_reader import DATA, META, base_name

_START, _UUID = "core:sample_start", "core:uuid"
_EDGES = ("core:freq_lower_edge", "core:freq_upper_edge")


@contextmanager
def annotating(
    recording: Recording, out: Path, search: object = None
) -> Iterator[tuple[Recording, list[Any]]]:
    """Yield the recording to read and a list to fill with verdicts or transmissions.

    On success, `out` is a whole SigMF pair.

    Only the recording's own metadata is ever replaced. Of its annotations, only those go that an
    earlier run of the same `search` wrote and nobody has changed since. That is anything that JSON
    can hold, such as the band.
    """
    own = recording.metadata_file
    is_in_place = own is not None and _is_same(out.with_name(base_name(out) + own.suffix), own)
    metadata = _kept_metadata(recording, search, is_in_place)
    if is_in_place and own:
        meta_file, data_file = own.resolve(), None
        require_writable(meta_file)
    else:
        meta_file = out.with_name(base_name(out) + META)
        data_file = _new_data_file(recording, meta_file, metadata)
        require_new(meta_file)
    spans: list[Any] = []
    with ExitStack() as stack:
        if data_file and recording.data_file is None:
            target = stack.enter_context(stack.enter_context(replacing(data_file)).open("wb"))
            source = recording.read

            def read_and_copy() -> Iterator[bytes]:
                for content in source():
                    target.write(content)
                    yield content

            recording = replace(recording, read=read_and_copy)
        yield recording, spans
    if data_file and recording.data_file:
        _link_or_copy(recording.data_file.resolve(), data_file)
    taken = set(map(_box, metadata["annotations"]))
    for span in spans:
        annotation = annotation_of(span, recording.first_index)
        if _box(annotation) not in taken:
            metadata["annotations"].append(annotation | {_UUID: _seal(annotation, search)})
    metadata["annotations"].sort(key=lambda annotation: annotation[_START])
    write_bytes(meta_file, metadata_bytes(metadata))


def _new_data_file(recording: Recording, meta_file: Path, metadata: dict[str, Any]) -> Path | None:
    """Where the pair's samples must be put, or None if they are there already."""
    if recording.data_file is None:  # the copy will hold nothing but samples
        for entries in (metadata["global"], *metadata["captures"]):
            for key in ("core:dataset", "core:header_bytes", "core:trailing_bytes"):
                entries.pop(key, None)
    named = Path(metadata["global"].get("core:dataset") or "").name
    data_file = meta_file.with_name(named or base_name(meta_file) + DATA)
    if _is_same(data_file, recording.data_file):
        return None
    require_new(data_file)
    return data_file


def _link_or_copy(original: Path, new: Path) -> None:
    """Windows and memory cards have no symbolic links, and some have no hard ones."""
    with suppress(OSError, ValueError):
        return new.symlink_to(os.path.relpath(original, new.parent.resolve()))
    with suppress(OSError):
        return os.link(original, new)
    with replacing(new) as scratch:
        shutil.copyfile(original, scratch)
    return None


def _kept_metadata(recording: Recording, search: object, is_in_place: bool) -> dict[str, Any]:
    fresh = new_metadata(recording.datatype.name, recording.sample_rate, *recording.captures)
    if recording.metadata is None:
        return fresh
    metadata = copy.deepcopy(recording.metadata)
    metadata["global"] = {**fresh["global"], **metadata["global"]}
    metadata["captures"] = metadata.get("captures") or []
    is_contradicted = recording.own_sample_rate not in (0, recording.sample_rate)
    if is_in_place and (is_contradicted or recording.frequency_shift):
        raise ParalimrError(
            f"{recording.name} states another rate or frequency than you gave, and is not "
            "overwritten; give --annotate a new name"
        )
    try:
        metadata["annotations"] = [
            annotation
            for annotation in metadata.get("annotations") or []
            if annotation[_START] < 0 or annotation.get(_UUID) != _seal(annotation, search)
        ]
        _restate(metadata, recording)
    except (KeyError, TypeError, ValueError):
        raise ParalimrError(f"an annotation of {recording.name} is not valid SigMF") from None
    return metadata


def _restate(metadata: dict[str, Any], recording: Recording) -> None:
    """Write the user's rate and centre, and move the boxes so that they stay on their signals."""
    stated = recording.captures[0].frequency
    segments = metadata["captures"]
    segments.sort(key=lambda segment: segment.get(_START, 0))
    if not segments and stated is not None:
        segments.append({_START: recording.first_index})
    starts = [segment.get(_START, 0) for segment in segments]
    own_starts = [capture.start + recording.first_index for capture in recording.captures]
    centres = []
    for segment, start in zip(segments, starts, strict=True):
        new = recording.captures[max(0, bisect.bisect(own_starts, start) - 1)].frequency
        centres.append((float(segment.get("core:frequency") or 0), new or 0))
        if new is not None and new != segment.get("core:frequency"):
            segment["core:frequency"] = new
    stretch = recording.sample_rate / (recording.own_sample_rate or recording.sample_rate or 1) or 1
    if recording.sample_rate != recording.own_sample_rate:
        metadata["global"]["core:sample_rate"] = recording.sample_rate
    for annotation in metadata["annotations"]:
        place = bisect.bisect(starts, annotation[_START]) - 1
        old, new = centres[place] if place >= 0 else (0, 0)
        if (old, stretch) != (new, 1):
            for edge in set(_EDGES) & set(annotation):
                annotation[edge] = new + (annotation[edge] - old) * stretch


def _box(annotation: dict[str, Any]) -> str:
    return repr([annotation.get(key) for key in (_START, "core:sample_count", *_EDGES)])


def _seal(annotation: dict[str, Any], search: object) -> str:
    """An identifier that matches only while the annotation and the search are as they were."""
    content = {key: value for key, value in annotation.items() if key != _UUID}
    return str(uuid.uuid5(uuid.NAMESPACE_OID, json.dumps([content, search], sort_keys=True)))


def _is_same(path: Path, other: Path | None) -> bool:
    return other is not None and path.exists() and path.samefile(other)
