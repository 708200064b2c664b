"""Writing verdicts as SigMF annotations, beside the samples that they describe."""

import copy
import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from paralimr.atomic import replacing, require_new, write_bytes
from paralimr.errors import ParalimrError
from paralimr.recordings.recording import Capture, Recording
from paralimr.recordings.sigmf_reader import DATA, META
from paralimr.verdict import Verdict

GENERATOR = "gr-paralimr"
SIGMF_VERSION = "1.2.0"


def annotation_of(verdict: Verdict, first_index: int = 0) -> dict[str, Any]:
    # The label is repeated here so that a later run can tell if someone has corrected it.
    comment = f"{verdict.label}, confidence {verdict.confidence:.2f}"
    if verdict.snr_db is not None:
        comment += f", SNR {verdict.snr_db:.0f} dB"
    annotation = {
        "core:sample_start": verdict.sample_start + first_index,
        "core:sample_count": verdict.sample_count,
        "core:label": verdict.label,
        "core:comment": comment,
        "core:generator": GENERATOR,
    }
    centre = verdict.frequency_offset if verdict.frequency is None else verdict.frequency
    if centre is not None and verdict.bandwidth is not None:
        annotation["core:freq_lower_edge"] = round(centre - verdict.bandwidth / 2, 3)
        annotation["core:freq_upper_edge"] = round(centre + verdict.bandwidth / 2, 3)
    return annotation


def new_metadata(datatype: str, sample_rate: float, capture: Capture) -> dict[str, Any]:
    common: dict[str, Any] = {"core:datatype": datatype, "core:version": SIGMF_VERSION}
    segment: dict[str, Any] = {"core:sample_start": 0}
    if sample_rate:
        common["core:sample_rate"] = sample_rate
    if capture.frequency is not None:
        segment["core:frequency"] = capture.frequency
    if capture.time is not None:
        moment = datetime.fromtimestamp(capture.time, timezone.utc)
        segment["core:datetime"] = moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return {"global": common, "captures": [segment], "annotations": []}


def metadata_bytes(metadata: dict[str, Any]) -> bytes:
    return json.dumps(metadata, indent=1).encode() + b"\n"


@contextmanager
def annotating(recording: Recording, out: Path) -> Iterator[tuple[Recording, list[Verdict]]]:
    """Yield the recording to read and a list to fill. On success, `out` is a whole SigMF pair.

    Its data is a link to the original where SigMF can describe that file, and otherwise a copy.
    Only the recording's own metadata is ever replaced, and all that others put there is kept.
    """
    base = re.sub(r"\.sigmf(-meta|-data)?$", "", str(out))
    metadata = _existing_metadata(recording)
    named = metadata["global"].get("core:dataset")
    meta_file = Path(base + META)
    data_file = meta_file.with_name(Path(named).name) if named else Path(base + DATA)
    if not _is_same(meta_file, recording.metadata_file):
        require_new(meta_file)
    has_data = _is_same(data_file, recording.data_file)
    if not has_data:
        require_new(data_file)
    spans: list[Verdict] = []
    with ExitStack() as stack:
        if recording.data_file is None:
            target = stack.enter_context(stack.enter_context(replacing(data_file)).open("wb"))
            source = recording.read

            def read_and_copy() -> Iterator[bytes]:
                for content in source():
                    target.write(content)
                    yield content

            recording = replace(recording, read=read_and_copy)
        yield recording, spans
    if recording.data_file and not has_data:
        data_file.symlink_to(
            os.path.relpath(recording.data_file.resolve(), data_file.parent.resolve())
        )
    metadata["annotations"] += [annotation_of(span, recording.first_index) for span in spans]
    metadata["annotations"].sort(key=lambda annotation: annotation["core:sample_start"])
    write_bytes(meta_file.resolve(), metadata_bytes(metadata))


def _existing_metadata(recording: Recording) -> dict[str, Any]:
    """Without the annotations of an earlier run of ours, unless someone has relabelled them."""
    fresh = new_metadata(recording.datatype.name, recording.sample_rate, recording.captures[0])
    if recording.metadata is None:
        return fresh
    metadata = copy.deepcopy(recording.metadata)
    metadata["global"] = {**fresh["global"], **metadata["global"]}
    metadata["captures"] = metadata.get("captures") or []
    try:
        metadata["annotations"] = [
            annotation
            for annotation in metadata.get("annotations") or []
            if annotation["core:sample_start"] < 0 or not is_untouched(annotation)
        ]
    except (KeyError, TypeError, ValueError):
        raise ParalimrError(f"an annotation of {recording.name} has no core:sample_start") from None
    return metadata


def is_untouched(annotation: dict[str, Any]) -> bool:
    """Whether we wrote it and its label and comment are still ours."""
    label, comment = annotation.get("core:label"), str(annotation.get("core:comment"))
    ours = re.fullmatch(r"(.*), confidence [\d.]+(, SNR -?\d+ dB)?", comment)
    return annotation.get("core:generator") == GENERATOR and ours is not None and ours[1] == label


def _is_same(path: Path, other: Path | None) -> bool:
    return other is not None and path.exists() and path.samefile(other)
