"""paralimr.recorder"""

import math
import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pmt
from gnuradio import gr
from gnuradio.paralimr import messages
from gnuradio.paralimr.lifetime import keep_alive

from paralimr import UNKNOWN, ParalimrError, Verdict
from paralimr.labels import class_key, class_keys
from paralimr.recordings.recording import Capture
from paralimr.recordings.writer import PREFIX, SAMPLE_BYTES, RecordingWriter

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
        sample_rate: in samples a second, or 0 if unknown. An `rx_rate` tag overrides it.
        frequency: the receiver's centre in hertz, or None. An `rx_freq` tag overrides it.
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
        self.set_labels(labels)
        self._log = gr.logger("paralimr.recorder")
        self._settings: dict[str, Any] = {"sample_rate": sample_rate, "frequency": frequency}
        self._wanted_settings: dict[str, Any] = {}
        self._budget = max_megabytes * 1e6
        self._room = 0.0
        self._writer: RecordingWriter | None = None
        self._position = 0
        self._clock: tuple[int, float] | None = None
        self._verdict: Verdict | None = None
        self._in_span = self._retuned = False
        self._saved_at = -math.inf

    def set_labels(self, labels: Sequence[str] | str) -> None:
        self._labels = class_keys(labels)

    def set_sample_rate(self, sample_rate: float) -> None:
        self._wanted_settings = {**self._wanted_settings, "sample_rate": sample_rate}

    def set_frequency(self, frequency: float | None) -> None:
        self._wanted_settings = {**self._wanted_settings, "frequency": frequency}

    def start(self) -> bool:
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
        changes, self._wanted_settings = self._wanted_settings, {}
        self._retune(changes)
        first_read, done = self.nitems_read(0), 0
        for tag in sorted(self.get_tags_in_window(0, 0, len(samples)), key=lambda tag: tag.offset):
            self._save(samples[done : tag.offset - first_read])
            done = tag.offset - first_read
            if pmt.eq(tag.key, messages.MODULATION_INFO):
                self._verdict, self._in_span = Verdict(**pmt.to_python(tag.value)), False
            elif pmt.eq(tag.key, messages.MODULATION_SKIPPED):
                self._verdict = None
            else:
                self._retune(messages.retune_of(tag))
        self._save(samples[done:])
        if self._writer and time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES:
            self._writer.save()
            self._saved_at = time.monotonic()

    def _retune(self, changes: dict[str, Any]) -> None:
        if not changes:
            return
        now = changes.pop("time", self._time())
        self._clock = None if now is None else (self._position, now)
        self._settings |= changes
        self._in_span, self._retuned = False, True
        if self._writer and self._writer.sample_rate != self._settings["sample_rate"]:
            self._close()  # a SigMF recording has one rate

    def _time(self) -> float | None:
        if self._clock is None:
            return None
        (origin, seconds), rate = self._clock, self._settings["sample_rate"]
        return seconds + (self._position - origin) / rate if rate else None

    def _save(self, samples: np.ndarray) -> None:
        verdict = self._verdict
        if len(samples) and verdict and class_key(verdict.label) in self._labels and self._room > 0:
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
        self._position += len(samples)

    def _writer_for(self, verdict: Verdict) -> RecordingWriter:
        if (
            self._writer
            and not self._in_span
            and self._writer.annotation_count >= MAX_SPANS_PER_FILE
        ):
            self._close()
        if self._writer is None:
            self._writer = RecordingWriter(self._folder, self._settings["sample_rate"])
            self._saved_at = -math.inf
        if not self._in_span:
            centre, offset = self._settings["frequency"], verdict.frequency_offset
            radio_frequency = None if centre is None or offset is None else centre + offset
            capture = Capture(frequency=centre, time=self._time())
            described = verdict._replace(frequency=radio_frequency)
            self._writer.begin(described, self._position, capture, self._retuned)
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
