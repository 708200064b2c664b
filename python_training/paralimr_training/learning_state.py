"""What further stages need, kept beside a model: trainable weights, decoder and exemplars."""

from dataclasses import asdict, dataclass
from pathlib import Path

from paralimr import ParalimrError
from paralimr_training.examples import Examples
from paralimr_training.network.architecture import Architecture
from paralimr_training.network.paralimr_network import Network
from paralimr_training.tensor_file import read_tensors, under_prefix, with_prefix, write_tensors

FORMAT_VERSION = 1


def state_path(model_path: Path) -> Path:
    return model_path.with_suffix(".state.safetensors")


@dataclass
class LearningState:
    network: Network
    classes: tuple[str, ...]
    memory: Examples

    def save(self, path: Path) -> None:
        tensors = with_prefix("network", self.network.state_dict())
        tensors |= with_prefix("memory", self.memory._asdict())
        header = {
            "format_version": FORMAT_VERSION,
            "classes": self.classes,
            "architecture": asdict(self.network.architecture),
        }
        write_tensors(path, tensors, header)

    @classmethod
    def load(cls, path: Path) -> "LearningState":
        tensors, header = read_tensors(path)
        if header["format_version"] > FORMAT_VERSION:
            raise ParalimrError(f"{path} needs a newer gr-paralimr")
        shape = header["architecture"]
        for widths in ("widths", "spectral_widths"):
            shape[widths] = tuple(shape[widths])
        network = Network(Architecture(**shape), len(header["classes"]))
        network.load_state_dict(under_prefix("network", tensors))
        memory = Examples(**under_prefix("memory", tensors))
        return cls(network.eval(), tuple(header["classes"]), memory)
