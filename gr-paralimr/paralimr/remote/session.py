"""From a sender's frames to what is published: verdicts, and events where the stream broke."""

import math
from collections.abc import Iterable, Iterator

from paralimr.errors import ParalimrError
from paralimr.recognizer import Recognizer
from paralimr.remote.frames import Frame, read_frame
from paralimr.verdict import Verdict

Message = dict[str, str | float | int]


def messages_about(frames: Iterable[bytes | None], recognizer: Recognizer) -> Iterator[Message]:
    """None among the frames is the end of a connection. No verdict spans an event."""
    has_header = has_begun = was_disconnected = False
    stated_rate, stated_frequency = recognizer.sample_rate, recognizer.frequency
    for content in frames:
        if content is None:
            # The next sender may be tuned elsewhere, and its first tags may never arrive.
            yield from _described(recognizer.retune(sample_rate=stated_rate))
            recognizer.frequency = stated_frequency
            has_header, was_disconnected = False, has_begun
            continue
        try:
            frame = read_frame(content, has_header)
        except ValueError as error:
            yield from _described(recognizer.flush())
            yield _event("malformed", recognizer.position, cause=f"a frame was dropped: {error}")
            continue
        has_header, expected = frame.offset is not None, recognizer.position
        if frame.offset is not None and frame.offset != expected:
            yield from _described(_jump(recognizer, frame.offset))
            if has_begun and not was_disconnected:
                yield _event("gap", expected, resumes_at=frame.offset)
        if was_disconnected:
            yield _event("reconnected", recognizer.position)
        has_begun, was_disconnected = True, False
        yield from _recognized(frame, recognizer)


def _jump(recognizer: Recognizer, offset: int) -> list[Verdict]:
    verdicts, is_restart = recognizer.flush(), offset < recognizer.position
    recognizer.skip_to(offset)
    if is_restart:
        recognizer.retune(time=offset / (recognizer.sample_rate or math.inf))
    return verdicts


def _recognized(frame: Frame, recognizer: Recognizer) -> Iterator[Message]:
    done = 0
    for place, arguments in sorted(frame.retunes.items()):
        yield from _described(recognizer.push(frame.samples[done:place]))
        done = place
        try:
            yield from _described(recognizer.retune(**arguments))
        except ParalimrError as error:  # a rate that leaves no room for the search band
            yield from _described(recognizer.flush())
            yield _event("malformed", recognizer.position, cause=f"a tag was ignored: {error}")
    yield from _described(recognizer.push(frame.samples[done:]))


def _described(verdicts: list[Verdict]) -> Iterator[Message]:
    return (verdict.as_dict() for verdict in verdicts)


def _event(name: str, sample_start: int, **details: str | int) -> Message:
    return {"event": name, "sample_start": sample_start, **details}
