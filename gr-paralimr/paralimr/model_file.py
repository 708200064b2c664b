"""Opening a model file. Nothing here imports torch or runs code from the file."""

import io
import os
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import click

from paralimr.class_facts import usual_facts
from paralimr.errors import ParalimrError, first_line
from paralimr.model_card import ModelCard, NewerFormatError

BUNDLED_FOLDER = Path(__file__).parent / "models"
DEFAULT_MODEL = "live"
CARD_ENTRY = "extra/paralimr.json"
GRAPH_ENTRY = "extra/graph.onnx"
MAX_MODEL_BYTES = 1 << 30


class PlainTorchScriptError(ParalimrError):
    """The file is someone else's classifier, and its labels and window were not given."""


@dataclass(frozen=True)
class Model:
    """A model file, held in memory so that replacing the file cannot disturb its users."""

    path: Path
    card: ModelCard
    archive: bytes = field(repr=False)
    graph: bytes | None = field(repr=False)
    """ONNX for the fast CPU engine. A plain TorchScript classifier has none."""

    @cached_property
    def name(self) -> str:
        """What opens it again, from any folder."""
        is_bundled = self.path.parent == BUNDLED_FOLDER
        return self.path.stem if is_bundled else click.format_filename(self.path.absolute())


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED_FOLDER.glob("*.pt"))


def model_path(model: str | os.PathLike[str]) -> Path:
    if os.fspath(model) in bundled_names():
        return BUNDLED_FOLDER / f"{model}.pt"
    return Path(model).expanduser()


def load_model(
    model: str | os.PathLike[str], *, labels: Sequence[str] | None = None, window: int | None = None
) -> Model:
    """Open a bundled model by name, or a file. Plain TorchScript needs `labels` and `window`."""
    path = model_path(model)
    archive, entries = _read_archive(path)
    if CARD_ENTRY not in entries:
        return Model(path, _card_for_plain_torchscript(path, labels, window), archive, None)
    try:
        card = ModelCard.from_json(entries[CARD_ENTRY])
        graph = entries[GRAPH_ENTRY]
    except NewerFormatError as error:
        raise ParalimrError(f"model {path} needs a newer gr-paralimr: {error}") from None
    except (ValueError, TypeError, KeyError) as error:
        raise ParalimrError(f"model {path} is damaged: {first_line(error)}") from None
    if (labels and tuple(labels) != card.classes) or (window and window != card.window):
        raise ParalimrError(
            f"model {path} has its own labels and window, which differ from those given; "
            "leave both out"
        )
    return Model(path, card, archive, graph)


def _read_archive(path: Path) -> tuple[bytes, dict[str, bytes]]:
    """The file, and its entries named without the archive's top folder."""
    if not path.is_file():
        raise ParalimrError(
            f"model {path} not found: give a .pt file or one of {', '.join(bundled_names())}"
        )
    too_large = ParalimrError(f"model {path} is over the limit of {MAX_MODEL_BYTES >> 30} GiB")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise too_large
    try:
        archive = path.read_bytes()
        with zipfile.ZipFile(io.BytesIO(archive)) as opened:
            if sum(entry.file_size for entry in opened.infolist()) > MAX_MODEL_BYTES:
                raise too_large
            # Reading every entry checks its CRC, which torch does not.
            entries = {name.partition("/")[2]: opened.read(name) for name in opened.namelist()}
    except ParalimrError:
        raise
    except Exception as error:  # zipfile lets a dozen kinds through from a damaged archive
        raise ParalimrError(
            f"model {path} is damaged or not a TorchScript file: {first_line(error)}"
        ) from None
    if "constants.pkl" not in entries:
        raise ParalimrError(
            f"model {path} is not TorchScript; a torch.save checkpoint must be exported with "
            "torch.jit.save first"
        )
    return archive, entries


def _card_for_plain_torchscript(
    path: Path, labels: Sequence[str] | None, window: int | None
) -> ModelCard:
    if not labels or not window:
        raise PlainTorchScriptError(
            f"model {path} is plain TorchScript: give its labels and its window"
        )
    if isinstance(labels, str):
        raise ParalimrError("labels must be a list of names, not one string")
    try:
        return ModelCard(classes=tuple(labels), window=window, facts=usual_facts(labels))
    except ValueError as error:
        raise ParalimrError(f"model {path}: {error}") from None
