"""From a sender's frames to what is published: results, and events where the stream broke."""

from collections.abc import Callable, Iterable, Iterator

from paralimr.errors import ParalimrError
from paralimr.listener import Listener, Result
from paralimr.remote.frames import Frame, read_frame
from paralimr.stream import Receiver, announcement_of, split_at

Message = dict[str, str | float | int]


def messages_about(
    frames: Iterable[bytes | None],
    listener: Listener[Result],
    warn: Callable[[str], None] = lambda _: None,
) -> Iterator[Message]:
    """None among the frames is the end of a connection. No verdict spans an event."""
    receiver = Receiver(listener.sample_rate, listener.frequency, warn)
    is_connected = has_begun = False
    for frame in _counted_in_samples(_parsed(frames)):
        if not isinstance(frame, Frame):
            yield from _described(listener.flush())
            if frame is None:
                is_connected = False
            else:
                cause = f"a frame was dropped: {frame}"
                yield _event("malformed", listener.position, cause=cause)
            continue
        expected = listener.position
        start = expected if frame.offset is None else frame.offset
        if is_connected and start != expected:
            yield from _described(listener.flush())
            yield _event("gap", expected, resumes_at=start)
        if not is_connected:
            # This sender may be tuned elsewhere than the last, and its first tags may never arrive.
            receiver.restart(start)
            listener.restart(receiver.settings, start)
            if has_begun:
                yield _event("reconnected", start)
        elif start < expected:  # the sender's count starts again at unlock()
            listener.restart(receiver.settings, start)
        elif start > expected:
            listener.skip_to(start)
        receiver.advance(start - receiver.position)
        is_connected = has_begun = True
        yield from _recognized(frame, receiver, listener)


def _parsed(frames: Iterable[bytes | None]) -> Iterator[Frame | ValueError | None]:
    has_header = False
    for content in frames:
        try:
            frame = None if content is None else read_frame(content, has_header)
        except ValueError as error:
            yield error
        else:
            has_header = frame is not None and frame.offset is not None
            yield frame


def _counted_in_samples(
    frames: Iterable[Frame | ValueError | None],
) -> Iterator[Frame | ValueError | None]:
    """A sink counts vectors, and does not say how long they are.

    That shows in the step from one frame's offset to the next, so a connection's first frame waits
    for its second. A gap only makes vectors seem shorter, so the longest so far is the true length.
    """
    length, last, is_held = 1, None, False
    for frame in frames:
        counted = frame if isinstance(frame, Frame) and frame.offset is not None else None
        if last and counted:
            step, count = (counted.offset or 0) - (last.offset or 0), len(last.samples)
            if step > 0 and not count % step and not len(counted.samples) % (count // step or 1):
                length = max(length, count // step)
        if last and is_held:
            yield _scaled(last, length)
        is_held = counted is not None and last is None
        if not is_held:
            yield _scaled(counted, length) if counted else frame
        length, last = (1, None) if frame is None else (length, counted or last)


def _scaled(frame: Frame, length: int) -> Frame:
    tags = [(place * length, tag) for place, tag in frame.tags]
    inside = [(place, tag) for place, tag in tags if place < len(frame.samples)]
    return Frame(frame.samples, (frame.offset or 0) * length, inside)


def _recognized(frame: Frame, receiver: Receiver, listener: Listener[Result]) -> Iterator[Message]:
    for tags, samples in split_at(frame.samples, frame.tags):
        if settings := receiver.hear(announcement_of(tags)):
            try:
                yield from _described(listener.apply(settings))
            except ParalimrError as error:  # a rate that leaves no room for the search band
                yield from _described(listener.flush())
                yield _event("malformed", listener.position, cause=f"a tag was ignored: {error}")
        receiver.advance(len(samples))
        yield from _described(listener.push(samples))


def _described(results: list[Result]) -> Iterator[Message]:
    return (result.as_dict() for result in results)


def _event(name: str, sample_start: int, **details: str | int) -> Message:
    return {"event": name, "sample_start": sample_start, **details}
