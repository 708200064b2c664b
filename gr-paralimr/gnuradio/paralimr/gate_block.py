"""paralimr.gate"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pmt
from gnuradio import gr
from gnuradio.paralimr import messages
from gnuradio.paralimr.delay_line import DelayLine
from gnuradio.paralimr.lifetime import keep_alive
from gnuradio.paralimr.stream_end import StreamEnd

from paralimr import ParalimrError
from paralimr.labels import class_key, class_keys

if TYPE_CHECKING:
    pass

MAX_HELD_SAMPLES = 1 << 17
MAX_UPSAMPLING = 100
RECENTRING_SHARE = 0.2
"""Of its bandwidth, how far a signal must move before the gate does: each move is a click."""


class gate(gr.hier_block2):
    """Passes only the spans of a tagged stream that have chosen labels.

    Args:
        labels: the spans to pass, as a list or with commas between them.
        sample_rate: of the input. An `rx_rate` tag overrides it.
        output_rate: if given, each signal is centred, filtered and resampled to this rate.
        bandwidth: with `output_rate`, the width in hertz of a filter narrower than that.
    """

    def __init__(
        self,
        labels: Sequence[str] | str,
        sample_rate: float = 0,
        output_rate: float = 0,
        bandwidth: float = 0,
    ) -> None:
        if not all(0 <= hertz < math.inf for hertz in (sample_rate, output_rate, bandwidth)):
            raise ParalimrError("sample_rate, output_rate and bandwidth must be 0 or more")
        if output_rate > MAX_UPSAMPLING * sample_rate:
            raise ParalimrError(
                f"output_rate needs a sample_rate, of at least 1/{MAX_UPSAMPLING} of it"
            )
        if bandwidth > output_rate:
            raise ParalimrError("bandwidth needs an output_rate that is at least as high")
        signature = gr.io_signature(1, 1, gr.sizeof_gr_complex)
        gr.hier_block2.__init__(self, "gate", signature, signature)
        end = StreamEnd()
        self._selector = _Selector(class_keys(labels), sample_rate, output_rate, bandwidth, end)
        keep_alive(self._selector)
        self.connect(self, end.inlet, self._selector, self)

    def set_labels(self, labels: Sequence[str] | str) -> None:
        self._selector.labels = class_keys(labels)

    def set_sample_rate(self, sample_rate: float) -> None:
        self._selector.sample_rate = sample_rate or self._selector.sample_rate


class _Selector(gr.basic_block):
    def __init__(
        self,
        labels: set[str],
        sample_rate: float,
        output_rate: float,
        bandwidth: float,
        end: StreamEnd,
    ) -> None:
        gr.basic_block.__init__(self, "paralimr_gate", [np.complex64], [np.complex64])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self._log = gr.logger("paralimr.gate")
        self.labels, self.sample_rate = labels, sample_rate
        self._output_rate, self._bandwidth, self._end = output_rate, bandwidth, end
        if output_rate:
            from paralimr.channel import Channel  # SciPy is too slow to import mid-stream

            self._new_channel = Channel
        self._line = DelayLine()
        self._verdict: dict[str, Any] = {}
        self._settings_owed: dict[str, Any] = {}
        self._channel: Channel | None = None
        self._channel_rate = 0.0
        self._clock: tuple[float, int] | None = None
        """The last rx_time, and the samples since."""
        self._owes_time = False
        self._place = 0.0
        """Where the next input sample comes out."""

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [0 if len(self._line) or (self._channel and self._end.is_near()) else 1]

    def general_work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        try:
            if self._end.is_reached(len(input_items[0])):
                self._close_channel()
            if len(self._line) < MAX_HELD_SAMPLES:
                self._take(input_items[0])
            return self._line.release_from(self, output_items[0], len(self._line))
        except Exception as error:  # one that escaped would hang the flowgraph
            self._log.error(f"stopping: {error!r}")
            return messages.WORK_DONE

    def _take(self, samples: np.ndarray) -> None:
        first_read = self.nitems_read(0)
        tags: dict[int, list[Any]] = {0: []}
        for tag in self.get_tags_in_window(0, 0, len(samples)):
            tags.setdefault(tag.offset - first_read, []).append(tag)
        starts = sorted(tags)
        for start, stop in zip(starts, [*starts[1:], len(samples)], strict=True):
            if stop > start:
                self._pass(samples[start:stop], [t for t in tags[start] if self._heed(t)])
                self._advance_clock(stop - start)
        self.consume(0, len(samples))

    def _advance_clock(self, count: int) -> None:
        if self._clock:
            self._clock = (self._clock[0], self._clock[1] + count)

    def _heed(self, tag: Any) -> bool:
        """Note what a tag says, and return whether it goes on as it is."""
        if pmt.eq(tag.key, messages.MODULATION_INFO):
            self._verdict = pmt.to_python(tag.value)
        elif pmt.eq(tag.key, messages.MODULATION_SKIPPED):
            self._verdict = {}
        changes = messages.retune_of(tag)
        if not changes:
            return True
        now = changes.get("time", self._time())
        self._clock, self._owes_time = (None if now is None else (now, 0)), True
        self.sample_rate = changes.get("sample_rate", self.sample_rate)
        if "time" in changes:
            return False
        if not self._output_rate:  # a setting holds on, so it must outlive a span that is dropped
            self._settings_owed[pmt.symbol_to_string(tag.key)] = tag.value
        self._close_channel()
        return False

    def _time(self) -> float | None:
        """Of the next input sample, on the receiver's clock."""
        if self._clock is None or (self._clock[1] and not self.sample_rate):
            return None
        return self._clock[0] + self._clock[1] / (self.sample_rate or 1)

    def _pass(self, samples: np.ndarray, tags: list[Any]) -> None:
        if class_key(self._verdict.get("label", "")) not in self.labels or not self._verdict:
            self._close_channel()
            self._owes_time = True
            return
        if self._output_rate:
            self._tune()
        if self._owes_time and (now := self._time()) is not None:
            self._settings_owed["rx_time"] = messages.time_to_pmt(now)
        self._owes_time = False
        for key, value in self._settings_owed.items():
            self._line.add_tag(round(self._place), pmt.intern(key), value, messages.SOURCE_ID)
        self._settings_owed.clear()
        for tag in tags:
            self._line.add_tag(round(self._place), tag.key, self._value_of(tag), tag.srcid)
        self._line.append(self._channel.push(samples) if self._channel else samples.copy())
        self._place += len(samples) * (self._output_rate / self.sample_rate if self._channel else 1)

    def _value_of(self, tag: Any) -> Any:
        """Once a signal is centred, its offset is what is left."""
        offset = self._verdict.get("frequency_offset")
        if offset is None or not self._channel or not pmt.eq(tag.key, messages.MODULATION_INFO):
            return tag.value
        left = pmt.from_double(offset - self._channel.offset)
        return pmt.dict_add(tag.value, pmt.intern("frequency_offset"), left)

    def _tune(self) -> None:
        if "time" not in self._verdict:
            raise ParalimrError("to centre a signal, the classifier before it needs a sample_rate")
        offset, width = (self._verdict.get(key, 0.0) for key in ("frequency_offset", "bandwidth"))
        is_near = self._channel and abs(offset - self._channel.offset) <= RECENTRING_SHARE * width
        if is_near and self._channel_rate == self.sample_rate:
            return
        self._close_channel()
        self._channel_rate = self.sample_rate
        if self._output_rate > MAX_UPSAMPLING * self.sample_rate:
            raise ParalimrError(
                f"the sample rate {self.sample_rate:g} is too far below output_rate"
            )
        self._channel = self._new_channel(
            offset, self.sample_rate, self._output_rate, self._bandwidth
        )
        self._settings_owed["rx_rate"] = pmt.from_double(self._output_rate)
        if "frequency" in self._verdict:
            self._settings_owed["rx_freq"] = pmt.from_double(self._verdict["frequency"])

    def _close_channel(self) -> None:
        if self._channel:
            self._line.append(self._channel.push(np.empty(0, np.complex64), last=True))
            self._channel, self._place = None, self._line.received
