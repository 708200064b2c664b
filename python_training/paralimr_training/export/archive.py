"""The TorchScript archive, with the card and the graph as extra entries."""

import io
import warnings
import zipfile

import torch
from torch import nn
from torch.jit._serialization import save
from torch.jit._trace import trace

from paralimr.model_card import ModelCard
from paralimr.model_file import CARD_ENTRY, GRAPH_ENTRY


def torchscript_archive(classifier: nn.Module, card: ModelCard, graph: bytes) -> bytes:
    traced = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # TorchScript's deprecation
        module = trace(classifier, torch.ones(2, 2, card.window), check_trace=False)
        save(module, traced)
    return _with_entries(traced, {CARD_ENTRY: card.to_json().encode(), GRAPH_ENTRY: graph})


def with_card(archive: bytes, card: ModelCard) -> bytes:
    return _with_entries(io.BytesIO(archive), {CARD_ENTRY: card.to_json().encode()})


def _with_entries(original: io.BytesIO, added: dict[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(archive, "w") as target:
        entries = {name.partition("/")[2]: source.read(name) for name in source.namelist()}
        for name, content in (entries | added).items():
            # Debug entries hold the paths of source files, and so the name of the user.
            if not name.endswith(".debug_pkl"):
                target.writestr(zipfile.ZipInfo(f"model/{name}"), content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()
