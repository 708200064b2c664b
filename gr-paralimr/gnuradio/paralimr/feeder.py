"""The stream block inside the classifier and the survey, which feeds the worker thread."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from gnuradio import gr
from gnuradio.paralimr import messages
from gnuradio.paralimr.model_loader import ModelLoader
from gnuradio.paralimr.pace import Pace
from gnuradio.paralimr.stream_end import StreamEnd
from gnuradio.paralimr.tagged_input import Part, TaggedInput
from gnuradio.paralimr.worker import Flush, Gap, Outcome, Worker

from paralimr import ParalimrError, Recognizer, Surveyor

MAX_QUEUED_SAMPLES = 1 << 20
MAX_TRIAL_SAMPLES = 7 << 19
"""The queue grows to this while it is being seen whether anything paces the source."""
MAX_READY_SAMPLES = 1 << 20
SECONDS_BETWEEN_WARNINGS = 30
WAIT_SECONDS, FULL_WAIT_SECONDS = 0.002, 0.01
"""For news from the worker. While there is no room for input, more of it is no reason to wake."""
TRICKLE_SAMPLES, POLLING_SECONDS = 1 << 14, 0.02
"""A smaller delivery is left to grow for one wait, as a call costs more than its samples. For so
long after the last, the input is polled: before it sleeps, GNU Radio asks `forecast` often."""
WHOLE_SAMPLES = 1024
"""A large delivery is cut at the end of a usual window, or all of it would be copied again to
join it to the rest of the last."""


class Feeder(gr.basic_block):
    """It never makes a radio wait. What becomes of samples and results is up to a subclass."""

    def __init__(
        self,
        name: str,
        listener: Recognizer | Surveyor,
        make_listener: Callable[[str], Recognizer | Surveyor],
        overload: str,
        end: StreamEnd,
    ) -> None:
        if overload not in ("skip", "wait"):
            raise ParalimrError(f'overload must be "skip" or "wait", not {overload!r}')
        gr.basic_block.__init__(self, f"paralimr_{name}", [np.complex64], [np.complex64])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.message_port_register_in(messages.MODEL_PORT)
        self.set_msg_handler(messages.MODEL_PORT, self.handle_model_message)
        self._log = gr.logger(f"paralimr.{name}")
        self._make_listener, self._may_skip, self._end = make_listener, overload == "skip", end
        self.input = TaggedInput(listener.sample_rate, listener.frequency, self._log.warn)
        self._labels = listener.model.card.labels
        self._running = self._abandoned = False
        self.worker = Worker(listener, self._log.error)
        self.loader = ModelLoader(self._load_model, self._log.error)
        self._begin_run()

    def _begin_run(self) -> None:
        self.skipped_samples = self._skipped_when_warned = 0
        self._warned_at, self._pace = -float("inf"), Pace(self._end.inlet)
        self._received = self._settled = self._flushed_at = 0
        self._polls_until = 0.0

    def _hold(self, part: Part) -> None:
        """Called with the input, as it goes to the worker."""

    def _ready(self) -> int:
        """How many samples could be put out now."""
        return 0

    def _release(self, output: np.ndarray) -> int:
        return 0

    def _announce(self, outcomes: list[Outcome]) -> None:
        raise NotImplementedError

    def handle_model_message(self, message: Any) -> None:
        try:
            self.loader.request(messages.model_name_of(message))
        except ParalimrError as error:
            self._log.error(f"keeping the present model: {error}")

    def abandon(self) -> None:
        """Nobody refers to the block any more: hold an engine only while a flowgraph runs it."""
        self._abandoned = True
        if not self._running:
            self.worker.listener.close()

    def start(self) -> bool:
        self._running = True
        if self.input.begins_run(self):
            self._begin_run()
            self.worker.restart(self.input.receiver.settings)
        self.worker.start()
        return True

    def stop(self) -> bool:
        self.loader.wait()
        self.worker.stop()
        self._running = False
        for block in (self, self._end.inlet):
            # GNU Radio notes the size that it gave as a limit, and would restart with a small one.
            block.set_max_output_buffer(0, -1)
        self._warn_of_skipping()
        if self._abandoned:
            self.abandon()
        return True

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        has_work = time.monotonic() < self._polls_until or self.worker.busy or self._ready() > 0
        unfinished = self._flushed_at < self._received
        return [0 if has_work or (unfinished and self._end.is_near()) else 1]

    def general_work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        try:
            taken = self._take(input_items[0])
            idle = taken < TRICKLE_SAMPLES and not self._ready()
            wait = FULL_WAIT_SECONDS if len(input_items[0]) > taken else WAIT_SECONDS
            outcomes, self._settled = self.worker.collect(wait if idle else 0)
            if outcomes:
                self._announce(outcomes)
            if skipped := sum(each.sample_count for each in outcomes if type(each) is Gap):
                self.skipped_samples += skipped
                if time.monotonic() - self._warned_at > SECONDS_BETWEEN_WARNINGS:
                    self._warn_of_skipping()
            return self._release(output_items[0])
        except Exception as error:  # one that escaped would hang the flowgraph
            self._log.error(f"stopping: {error!r}")
            return messages.WORK_DONE

    def _take(self, offered: np.ndarray) -> int:
        if self._end.is_reached(len(offered)) and self._flushed_at < self._received:
            self._flushed_at = self._received
            self.worker.submit(Flush())
        if not len(offered) or self._ready() >= MAX_READY_SAMPLES:
            return 0
        rate = self.input.receiver.settings.sample_rate
        if not self._makes_room(rate):
            return 0
        if len(offered) > TRICKLE_SAMPLES:
            offered = offered[: len(offered) - (self._received + len(offered)) % WHOLE_SAMPLES]
        self._pace.took(len(offered), rate)
        for part in self.input.parts(self, offered.copy()):
            for settings in part.changes:
                self.worker.submit(settings)
            self._hold(part)
            self.worker.submit(part.samples)
        self._received += len(offered)
        self._polls_until = time.monotonic() + POLLING_SECONDS
        self.consume(0, len(offered))
        return len(offered)

    def _makes_room(self, sample_rate: float) -> bool:
        """Whether the worker can be given more samples, by skipping those before if need be."""
        if (queued := self.worker.queued_samples) < MAX_QUEUED_SAMPLES:
            return True
        if not (self._may_skip and sample_rate):
            return False
        # The trial comes first: `may_wait` can take a second, in which the source loses its lead.
        if queued < MAX_TRIAL_SAMPLES and self._pace.may_be_unpaced(queued):
            return True
        if not (may_wait := self._pace.may_wait()):
            self.worker.skip_queued_samples()
        return not may_wait

    def _warn_of_skipping(self) -> None:
        if self.skipped_samples > self._skipped_when_warned:
            self._log.warn(
                f"too slow for the sample rate: {self.skipped_samples:,} of "
                f"{self._received:,} samples have passed unclassified"
            )
            self._skipped_when_warned, self._warned_at = self.skipped_samples, time.monotonic()

    def _load_model(self, name: str) -> None:
        listener = self._make_listener(name)
        self.worker.submit(listener)
        self._labels = listener.model.card.labels
        self._log.info(f"now using {listener.model.path}")
