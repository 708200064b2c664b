"""Verdicts and captures in SigMF's terms."""

import json
from datetime import datetime, timezone
from typing import Any

from paralimr.recordings.recording import Capture
from paralimr.stream.clock import EARLIEST_DATE
from paralimr.transmission import Transmission
from paralimr.verdict import Verdict

GENERATOR = "gr-paralimr"
SIGMF_VERSION = "1.2.0"
LATEST_DATE = 32_503_680_000
"""The year 3000, in seconds since 1970. A later time is nonsense, which Python may refuse."""


def annotation_of(verdict: Verdict | Transmission, first_index: int = 0) -> dict[str, Any]:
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


def capture_segment(capture: Capture) -> dict[str, Any]:
    segment: dict[str, Any] = {"core:sample_start": capture.start}
    if capture.frequency is not None:
        segment["core:frequency"] = capture.frequency
    if capture.time is not None and EARLIEST_DATE <= capture.time < LATEST_DATE:
        moment = datetime.fromtimestamp(capture.time, timezone.utc)
        segment["core:datetime"] = moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return segment


def new_metadata(datatype: str, sample_rate: float, *captures: Capture) -> dict[str, Any]:
    common: dict[str, Any] = {"core:datatype": datatype, "core:version": SIGMF_VERSION}
    if sample_rate:
        common["core:sample_rate"] = sample_rate
    return {"global": common, "captures": list(map(capture_segment, captures)), "annotations": []}


def metadata_bytes(metadata: dict[str, Any]) -> bytes:
    return json.dumps(metadata, indent=1).encode() + b"\n"
