"""An encoder that the user wrote, and a decoder that fits whatever it puts out."""

import importlib
import inspect
import sys
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from paralimr import ParalimrError
from paralimr.errors import cause_line
from paralimr_training.network.architecture import Architecture
from paralimr_training.network.scaling import SCALINGS

DECODER_WIDTH, DECODER_STRIDE, DECODER_KERNEL = 32, 4, 9


def import_encoder(name: str) -> None:
    """Only for a name that the user gave: importing runs code, so a file's word is not enough."""
    module = name.partition(":")[0]
    if module not in sys.modules:
        sys.path.append(str(Path.cwd()))
        try:
            importlib.import_module(module)
        except Exception as error:  # the user's module can raise anything
            raise ParalimrError(f"cannot import the encoder {name}: {cause_line(error)}") from error
    _imported_class(name)


def _imported_class(name: str) -> type[nn.Module]:
    module, _, attribute = name.partition(":")
    if module not in sys.modules:
        raise ParalimrError(
            f"this model has an encoder of its own; if you trust it, give --set encoder={name}"
        )
    found = getattr(sys.modules[module], attribute, None)
    if not (inspect.isclass(found) and issubclass(found, nn.Module)):
        raise ParalimrError(
            f"{module} has no torch.nn.Module called {attribute!r} at its top level"
        )
    return found


class OwnEncoder(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        name, window = architecture.own_encoder, architecture.window
        self.scale, make = SCALINGS[architecture.scaling], _imported_class(name)
        try:
            self.body = (
                make(window=window) if "window" in inspect.signature(make).parameters else make()
            )
            with torch.no_grad():
                shape = self.body.eval()(torch.ones(3, 2, window)).shape
        except Exception as error:
            raise ParalimrError(
                f"the encoder {name} fails on [batch, 2, {window}]: {cause_line(error)}"
            ) from error
        if len(shape) not in (2, 3) or shape[0] != 3:
            raise ParalimrError(
                f"the encoder {name} must give [batch, features] or [batch, features, steps]; "
                f"for a batch of 3 it gave {list(shape)}"
            )
        self.feature_count, self.steps = (*shape, 1)[1:3]

    def forward(self, windows: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Features, and the maps whose mean they are."""
        maps = self.body(self.scale(windows)).reshape(-1, self.feature_count, self.steps)
        return maps.mean(dim=2).type_as(windows), [maps]


class OwnDecoder(nn.Module):
    """Spreads each of the encoder's steps over its share of the window."""

    def __init__(self, encoder: OwnEncoder, window: int) -> None:
        super().__init__()
        self.window, spread = window, -(-window // DECODER_STRIDE // encoder.steps)
        self.spread = nn.ConvTranspose1d(encoder.feature_count, DECODER_WIDTH, spread, spread)
        self.output = nn.Sequential(
            nn.Conv1d(DECODER_WIDTH, DECODER_WIDTH // 2, DECODER_KERNEL, padding="same"),
            nn.ReLU(),
            nn.Conv1d(DECODER_WIDTH // 2, 2, DECODER_KERNEL, padding="same"),
        )

    def forward(self, maps: list[Tensor]) -> Tensor:
        spread = functional.interpolate(self.spread(maps[-1]).relu(), self.window)
        return self.output(spread).float().tanh()
