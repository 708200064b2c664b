"""Engines turn windows into logits. `open_engine` picks the fastest that the machine can run."""

import ctypes
import logging
import re
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paralimr.cores import checked_threads
from paralimr.engines.engine import Engine
from paralimr.errors import MissingLibrary, ParalimrError, cause_line
from paralimr.model_card import ModelCard
from paralimr.model_file import Model

ENGINES = ("auto", "openvino", "torchscript")


class Placement(NamedTuple):
    """Where and how a network is run."""

    device: str = "auto"
    engine: str = "auto"
    threads: int = 0
    """On the CPU. 0 is one for each core that may be used."""


ON_CPU = Placement("cpu")


def open_engine(
    model: Model, device: str = "auto", engine: str = "auto", threads: int = 0
) -> Engine:
    """Load `model` and run it once, so that one that cannot work fails now and not mid-stream."""
    if engine not in ENGINES:
        raise ParalimrError(f"engine must be one of {', '.join(ENGINES)}, not {engine!r}")
    if engine == "openvino" and (model.graph is None or device not in ("auto", "cpu")):
        raise ParalimrError("the openvino engine runs only gr-paralimr's own models, on the CPU")
    threads = checked_threads(threads)
    chosen = "cpu" if engine == "openvino" else resolve_device(device)
    if device == "auto" and chosen != "cpu":
        try:
            return _tried(model, Placement(chosen, engine, threads))
        except ParalimrError as error:  # a GPU may be full, or too old for this PyTorch
            logging.getLogger("paralimr").warning("using the CPU: %s", error)
            chosen = "cpu"
    return _tried(model, Placement(chosen, engine, threads))


def _tried(model: Model, placement: Placement) -> Engine:
    card = model.card
    probe = np.random.default_rng(0).standard_normal((3, 2, card.window), dtype=np.float32)
    try:
        opened = _load(model, *placement)
        shape = opened.logits(probe).shape
    except MissingLibrary:
        raise
    except Exception as error:  # a foreign model can raise anything
        raise ParalimrError(
            f"model {model.path} cannot run on float32 [batch, 2, {card.window}] on "
            f"{placement.device}: {cause_line(error)}"
        ) from error
    if shape != (len(probe), len(card.classes)):
        raise ParalimrError(
            f"model {model.path} gives outputs of shape {list(shape[1:])} for each window, "
            f"but has {len(card.classes)} labels"
        )
    return opened


class ReopeningEngine(Engine):
    """An engine whose threads and memory can be given back, and return when next needed."""

    def __init__(self, model: Model, placement: Placement) -> None:
        self._open = partial(open_engine, model, *placement)
        self._engine: Engine | None = self._open()
        self.name, self.device = self._engine.name, self._engine.device

    def _opened(self) -> Engine:
        engine = self._engine = self._engine or self._open()
        return engine

    def logits(self, windows: np.ndarray) -> np.ndarray:
        return self._opened().logits(windows)

    def logits_of_each(self, batches: Iterable[np.ndarray]) -> list[np.ndarray]:
        return self._opened().logits_of_each(batches)

    def logits_on_device(self, pairs: Any) -> Any:
        return self._opened().logits_on_device(pairs)

    def close(self) -> None:
        self._engine = None


def open_graph(
    path: Path, inputs: int, outputs: int, placement: Placement = ON_CPU
) -> ReopeningEngine:
    return ReopeningEngine(bare_model(path, path.read_bytes(), inputs, outputs), placement)


def bare_model(path: Path, graph: bytes, inputs: int, outputs: int) -> Model:
    """An ONNX graph alone. To an engine its inputs are one window, and its outputs are logits."""
    card = ModelCard(classes=tuple(map(str, range(outputs))), window=inputs // 2)
    return Model(path, card, b"", graph)


def resolve_device(device: str) -> str:
    """Turn auto, cpu, cuda or cuda:N into a device that exists."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise ParalimrError(f"device must be auto, cpu or cuda:N, not {device!r}")
    if device == "cpu" or (device == "auto" and not has_nvidia_driver()):
        return "cpu"
    import torch

    count = torch.cuda.device_count()
    if device == "auto":
        return "cuda:0" if count and torch.cuda.is_available() else "cpu"
    index = int(device.partition(":")[2] or 0)
    if index >= count:
        raise ParalimrError(f"device {device} is not available: PyTorch sees {count} CUDA GPUs")
    return f"cuda:{index}"


def has_nvidia_driver() -> bool:
    """Asked first because importing torch takes over a second."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _load(model: Model, device: str, engine: str, threads: int) -> Engine:
    """TorchScript runs code from the file, so it is loaded only where the user asked for it."""
    if model.graph is not None and engine != "torchscript":
        if device != "cpu":
            from paralimr.engines.cuda_engine import CudaEngine

            return CudaEngine(model.graph, model.card, device)
        from paralimr.engines.openvino_engine import OpenVinoEngine

        return OpenVinoEngine(model.graph, model.card.window, model.card.precision, threads)
    from paralimr.engines.torchscript_engine import TorchScriptEngine

    return TorchScriptEngine(model.archive, model.card.window, device, threads)
