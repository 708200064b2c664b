"""What further stages need, kept beside a model: trainable weights, decoder and exemplars."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import torch

from paralimr import Model, ParalimrError
from paralimr_training.datasets.examples import Examples
from paralimr_training.network.architecture import Architecture
from paralimr_training.network.nearest_mean import with_nearest_mean_head
from paralimr_training.network.paralimr_network import Network
from paralimr_training.state.provenance import Provenance
from paralimr_training.state.tensor_file import (
    digest,
    read_tensors,
    under_prefix,
    with_prefix,
    write_tensors,
)

FORMAT_VERSION = 2
HELD_OUT_PER_CLASS = 200


class Generated(NamedTuple):
    """Classes whose exemplars are made anew when needed, which keeps a bundled state small."""

    preset: str
    classes: tuple[str, ...]


class Features(NamedTuple):
    """Examples with the encoder's features in place of their windows."""

    memory: Examples
    test: Examples


def state_path(model_path: Path) -> Path:
    return model_path.with_suffix(".state.safetensors")


@dataclass
class LearningState:
    network: Network
    classes: tuple[str, ...]
    memory: Examples
    held_out: Examples
    """Never trained on: later stages calibrate on these and measure what they have forgotten."""
    generated: Generated | None = None
    generated_features: Features | None = None
    """Of those classes, for this very encoder. With them a new class needs nothing made anew."""

    @classmethod
    def untrained(cls, network: Network) -> "LearningState":
        nothing = Examples.empty(network.architecture.window)
        return cls(network, (), nothing, nothing)

    def hold_out(self, examples: Examples) -> None:
        """Keep an even few of each class."""
        for label in examples.labels.unique():
            rows = (examples.labels == label).nonzero().squeeze(1)
            places = torch.linspace(0, len(rows) - 1, min(len(rows), HELD_OUT_PER_CLASS)).long()
            self.held_out = self.held_out.joined(examples.take(rows[places]))

    def predictor(self, head: str, exemplars: Examples) -> Network:
        """The network with the head that a recipe names. Training always uses the softmax one."""
        if head == "softmax":
            return self.network
        return with_nearest_mean_head(self.network, exemplars.windows, exemplars.labels)

    @property
    def weights_digest(self) -> str:
        """A model file repeats this, which ties it to its own state."""
        return digest(self.network.state_dict(), {})[:32]

    def save(self, path: Path) -> None:
        tensors = with_prefix("network", self.network.state_dict())
        tensors |= with_prefix("memory", self.memory._asdict())
        tensors |= with_prefix("held_out", self.held_out._asdict())
        for part, examples in (
            self.generated_features._asdict() if self.generated_features else {}
        ).items():
            halved = examples._replace(windows=examples.windows.half())
            tensors |= with_prefix(f"features.{part}", halved._asdict())
        header = {
            "format_version": FORMAT_VERSION,
            "classes": self.classes,
            "architecture": asdict(self.network.architecture),
            "generated": self.generated and self.generated._asdict(),
        }
        write_tensors(path, tensors, header)

    @classmethod
    def load(cls, path: Path) -> "LearningState":
        tensors, header = read_tensors(path)
        if header["format_version"] > FORMAT_VERSION:
            raise ParalimrError(f"{path} needs a newer gr-paralimr")
        shape, generated = header["architecture"], header["generated"]
        for widths in ("widths", "spectral_widths"):
            shape[widths] = tuple(shape[widths])
        network = Network(Architecture(**shape), len(header["classes"]))
        network.load_state_dict(under_prefix("network", tensors))
        stored = (under_prefix(f"features.{part}", tensors) for part in Features._fields)
        parts = [Examples(**own | {"windows": own["windows"].float()}) for own in stored if own]
        return cls(
            network.eval(),
            tuple(header["classes"]),
            Examples(**under_prefix("memory", tensors)),
            Examples(**under_prefix("held_out", tensors)),
            generated and Generated(generated["preset"], tuple(generated["classes"])),
            Features(*parts) if parts else None,
        )


def state_of(model: Model) -> LearningState:
    path = state_path(model.path)
    if not path.is_file():
        raise ParalimrError(f"further learning needs {path.name} beside {model.path}")
    state = LearningState.load(path)
    if state.weights_digest != Provenance.of(model.card).weights:
        raise ParalimrError(f"{path} is the learning state of another model than {model.path}")
    return state
