"""paralimr.classifier"""

import math
import os
from collections.abc import Sequence

from gnuradio.paralimr.listening_block import ListeningBlock
from gnuradio.paralimr.stream_end import StreamEnd
from gnuradio.paralimr.tagger import Tagger

from paralimr import ParalimrError, Recognizer, load_model
from paralimr.model_file import DEFAULT_MODEL, PlainTorchScriptError


class classifier(ListeningBlock):
    """Tags a complex stream with its modulation, and passes on every sample and tag unchanged.

    Args:
        model: a bundled name or the path of a model file.
        sample_rate: in samples a second, or 0 to take it from `rx_rate` tags.
        emit: "change" to tag only where the verdict changes, "every" to tag each one.
        frequency: the stream's centre in hertz, or None to take it from `rx_freq` tags.
        tune: whether to find, centre and resample the signal. None lets the model decide.
        band: (low, high) limits of the search, in hertz from the centre.
        max_delay: the most seconds of the stream to hold back while the sample rate is known.
            With 0, samples wait for their verdict, so that every tag is on its own sample.
        overload: "skip" leaves samples unclassified rather than hold the stream below its sample
            rate. "wait" classifies everything, as the block also does while the rate is unknown
            or nothing paces the stream.
        device: "auto", "cpu" or "cuda:N".
        engine: "auto", "openvino" or "torchscript". Only the last runs code from the file.
        threads: how many the networks get on the CPU, or 0 for one on each core.
        labels, window: the outputs and input length of a plain TorchScript classifier.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        sample_rate: float = 0,
        emit: str = "change",
        *,
        frequency: float | None = None,
        tune: bool | None = None,
        band: tuple[float, float] | None = None,
        max_delay: float = 0,
        overload: str = "skip",
        device: str = "auto",
        engine: str = "auto",
        threads: int = 0,
        labels: Sequence[str] | None = None,
        window: int | None = None,
    ) -> None:
        if not 0 <= max_delay < math.inf:
            raise ParalimrError(f"max_delay must be 0 or more seconds, not {max_delay}")

        def make_recognizer(name: str | os.PathLike[str], swapping: bool = True) -> Recognizer:
            try:
                loaded = (
                    load_model(name) if swapping else load_model(name, labels=labels, window=window)
                )
            except PlainTorchScriptError:
                loaded = load_model(name, labels=labels, window=window)
            return Recognizer(
                loaded,
                sample_rate=sample_rate,
                frequency=frequency,
                emit=emit,
                tune=tune,
                band=band,
                device=device,
                engine=engine,
                threads=threads,
            )

        recognizer = make_recognizer(model, swapping=False)
        end = StreamEnd()
        tagger = Tagger(recognizer, make_recognizer, max_delay, overload, end)
        super().__init__("classifier", tagger, end, ["verdicts"], has_output=True)
