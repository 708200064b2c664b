"""A block's input, parted at its tags, with the settings that hold for each part."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pmt
from gnuradio.paralimr import messages

from paralimr.measurement.units import at_rate
from paralimr.stream import Announcement, Receiver, Settings, announcement_of, split_at
from paralimr.stream.clock import checked_frequency, checked_rate
from paralimr.stream.tags import SETTING_OF_TAG


class Part(NamedTuple):
    samples: np.ndarray
    tags: list[Any]
    """Those of its first sample."""
    changes: list[Settings]
    """What is new from that sample on, in order."""


class TaggedInput:
    def __init__(
        self, sample_rate: float, frequency: float | None, warn: Callable[[str], None]
    ) -> None:
        self.receiver = Receiver(checked_rate(sample_rate), checked_frequency(frequency), warn)
        self.model_labels: tuple[str, ...] = ()
        """Of the classifier upstream, once it has said."""
        self._statements: deque[tuple[float, float | None]] = deque()
        self._is_briefed = False
        self._tagged_rate = 0.0
        """The classifier's, if it had only a radio's tags to go by."""
        self._run: object = None

    def state(self, sample_rate: float = 0, frequency: float | None = None) -> None:
        """From any thread. It holds from the next input on."""
        self._statements.append((checked_rate(sample_rate), checked_frequency(frequency)))

    def begins_run(self, block: Any) -> bool:
        """Call from `start`, which `unlock()` calls too. Only a new run gets new buffers."""
        is_new, self._run = block.detail() is not self._run, block.detail()
        if is_new:
            self._apply_statements()
            self.receiver.restart()
            self._is_briefed = False
        return is_new

    def parts(self, block: Any, samples: np.ndarray) -> Iterator[Part]:
        """While a part is in hand, `receiver` is at its first sample."""
        if not len(samples):
            return
        first, changes = block.nitems_read(0), self._apply_statements()
        found = ((tag.offset - first, tag) for tag in block.get_tags_in_window(0, 0, len(samples)))
        for tags, run in split_at(samples, found):
            if tags and (heard := self._hear(tags)):
                changes.append(heard)
            yield Part(run, tags, changes)
            self.receiver.advance(len(run))
            changes = []

    def verdict_in(self, tag: Any) -> dict[str, Any]:
        """At this block's rate and centre, which the classifier may not have been told."""
        verdict, (rate, centre, _) = pmt.to_python(tag.value), self.receiver.settings
        if "frequency_offset" in verdict:
            verdict |= at_rate(verdict, rate / self._tagged_rate if self._tagged_rate else 1)
            if centre is not None:
                verdict["frequency"] = centre + verdict["frequency_offset"]
        return dict(verdict)

    def _apply_statements(self) -> list[Settings]:
        stated = [self._statements.popleft() for _ in range(len(self._statements))]
        return [new for new in (self.receiver.state(*each) for each in stated) if new]

    def _hear(self, tags: list[Any]) -> Settings | None:
        keyed = {messages.key_of(tag): tag.value for tag in tags}
        radio = announcement_of(
            (key, messages.plain(keyed[key])) for key in SETTING_OF_TAG if key in keyed
        )
        setup = messages.setup_of(keyed.get(messages.SETUP_KEY, pmt.PMT_NIL))
        self._is_briefed |= setup is not None
        if not self._is_briefed:
            return self.receiver.hear(radio)
        # One of our blocks upstream has weighed the radio's rate and frequency already.
        heard: Announcement = {"time": radio["time"]} if "time" in radio else {}
        if setup is None:
            return self.receiver.hear(heard)
        self.model_labels = setup.labels
        # Companion gives every block the radio's rate, unless the user changes it there too.
        was_left = radio.get("sample_rate") == self.receiver.settings.sample_rate
        was_left &= self.receiver.stated.frequency in (None, radio.get("frequency"))
        self._tagged_rate = setup.announcement.get("sample_rate", 0) * (setup.rate_from == "tags")
        is_exact = setup.rate_from == "gate" or was_left
        return self.receiver.hear(heard | setup.announcement, is_exact, is_relayed=True)
