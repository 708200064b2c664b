"""paralimr.recorder"""

import math
import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pmt
from gnuradio import gr
from gnuradio.paralimr import messages
from gnuradio.paralimr.label_choice import LabelChoice
from gnuradio.paralimr.lifetime import keep_alive
from gnuradio.paralimr.tagged_input import TaggedInput

from paralimr import UNKNOWN, ParalimrError, Verdict
from paralimr.recordings.recording import Capture
from paralimr.recordings.writer import PREFIX, SAMPLE_BYTES, RecordingWriter
from paralimr.stream import Clock, Settings
from paralimr.stream.clock import EARLIEST_DATE

SECONDS_BETWEEN_SAVES = 1.0
MAX_SPANS_PER_FILE = 5000
METADATA_BYTES_PER_SPAN = 600
DISK_RESERVE_BYTES = 32 << 20
"""Left free, for the metadata and for everything else on the machine."""


class recorder(gr.sync_block):
    """Saves the spans of a tagged stream that have chosen labels, as annotated SigMF.

    Args:
        folder: where recordings go. It is made if need be, and nothing in it is overwritten.
        labels: the spans to keep.
        sample_rate: in samples a second, or 0 to take the classifier's.
        frequency: the stream's centre in hertz, or None to take the classifier's.
        max_megabytes: the most that recordings in the folder may take, earlier runs' included.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        labels: Sequence[str] | str = (UNKNOWN,),
        sample_rate: float = 0,
        *,
        frequency: float | None = None,
        max_megabytes: float = 1000,
    ) -> None:
        if not (max_megabytes > 0 and 0 <= sample_rate < math.inf):
            raise ParalimrError("max_megabytes must be positive, and sample_rate 0 or more")
        self._folder = Path(folder).expanduser()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ParalimrError(f"cannot record into {self._folder}: {error.strerror}") from None
        gr.sync_block.__init__(self, "paralimr_recorder", [np.complex64], None)
        keep_alive(self)
        self._log = gr.logger("paralimr.recorder")
        self._labels = LabelChoice(labels, self._log.warn)
        self._input = TaggedInput(sample_rate, frequency, self._log.warn)
        self._budget = max_megabytes * 1e6
        self._room = 0.0
        self._writer: RecordingWriter | None = None
        self._saved_at = -math.inf
        self._begin_run()

    def _begin_run(self) -> None:
        self._verdict: Verdict | None = None
        self._in_span = self._retuned = False
        self._written = Clock(*self._input.receiver.settings[:2])
        """What the recording's captures say of the stream so far."""
        self._radio_start: float | None = None
        """The date at which a radio that counts from zero did so."""

    def set_labels(self, labels: Sequence[str] | str) -> None:
        self._labels.choose(labels)

    def set_sample_rate(self, sample_rate: float) -> None:
        self._input.state(sample_rate=sample_rate)

    def set_frequency(self, frequency: float | None) -> None:
        self._input.state(frequency=frequency)

    def start(self) -> bool:
        if self._input.begins_run(self):
            self._begin_run()
        try:
            used = sum(path.stat().st_size for path in self._folder.glob(f"{PREFIX}*"))
        except OSError:
            used = 0  # the first write will say what is wrong
        self._room = max(self._budget - used, 1)
        return True

    def stop(self) -> bool:
        self._close()
        return True

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        samples = input_items[0]
        if self._room > 0:
            try:
                self._record(samples)
            except Exception as error:  # the stream must go on, whatever failed
                self._give_up(str(error))
        return len(samples)

    def _record(self, samples: np.ndarray) -> None:
        for part in self._input.parts(self, samples):
            for tag in part.tags:
                if pmt.eq(tag.key, messages.MODULATION_INFO):
                    self._verdict, self._in_span = Verdict(**self._input.verdict_in(tag)), False
                elif pmt.eq(tag.key, messages.MODULATION_SKIPPED):
                    self._verdict = None
            for settings in part.changes:
                self._retune(settings)
            self._labels.check(self._input.model_labels)
            self._save(part.samples)
        if self._writer and time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES:
            self._writer.save()
            self._saved_at = time.monotonic()

    def _retune(self, settings: Settings) -> None:
        position = self._input.receiver.position
        if settings.time is not None and (
            self._radio_start is None or settings.time < (self._written.told_time or 0)
        ):
            self._radio_start = time.time() - settings.time
        is_first_time = settings.time is not None and self._written.told_time is None
        if is_first_time or self._written.is_break(position, settings):
            self._written.set(position, settings)
            self._written.forget_before(position)
            self._in_span, self._retuned = False, True
        if self._writer and self._writer.sample_rate != settings.sample_rate:
            self._close()  # a SigMF recording has one rate

    def _date(self) -> float | None:
        """Of the next sample. This computer's clock stands in for a radio that has no date."""
        seconds = self._input.receiver.time
        if seconds is None or seconds >= EARLIEST_DATE:
            return seconds
        return (self._radio_start or 0) + seconds

    def _save(self, samples: np.ndarray) -> None:
        verdict = self._verdict
        is_wanted = verdict and self._labels.takes(verdict.label, verdict.kind_of)
        if len(samples) and verdict and is_wanted and self._room > 0:
            free = shutil.disk_usage(self._folder).free - DISK_RESERVE_BYTES
            self._room -= METADATA_BYTES_PER_SPAN * (not self._in_span)
            kept = samples[: max(0, int(min(self._room, free) // SAMPLE_BYTES))]
            if len(kept):
                self._writer_for(verdict).write(kept)
                self._room -= kept.nbytes
            if len(kept) < len(samples):
                is_full = free < samples.nbytes
                self._give_up("the disk is full" if is_full else "max_megabytes is reached")
        elif len(samples):
            self._in_span = False

    def _writer_for(self, verdict: Verdict) -> RecordingWriter:
        if (
            self._writer
            and not self._in_span
            and self._writer.annotation_count >= MAX_SPANS_PER_FILE
        ):
            self._close()
        receiver = self._input.receiver
        if self._writer is None:
            self._writer = RecordingWriter(self._folder, receiver.settings.sample_rate)
            self._saved_at = -math.inf
        if not self._in_span:
            centre, offset = receiver.settings.frequency, verdict.frequency_offset
            radio_frequency = None if centre is None or offset is None else centre + offset
            capture = Capture(frequency=centre, time=self._date())
            described = verdict._replace(frequency=radio_frequency)
            self._writer.begin(described, receiver.position, capture, self._retuned)
            self._in_span, self._retuned = True, False
        return self._writer

    def _give_up(self, cause: str) -> None:
        self._log.warn(f"no more is recorded into {self._folder}: {cause}")
        self._room = 0
        self._close()

    def _close(self) -> None:
        writer, self._writer, self._in_span = self._writer, None, False
        try:
            if writer:
                writer.close()
        except OSError as error:  # an exception out of stop() would abort the process
            self._log.error(f"the last annotations in {self._folder} could not be saved: {error}")
