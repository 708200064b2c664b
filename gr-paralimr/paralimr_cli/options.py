"""Options that several subcommands share."""

from pathlib import Path

import click

from paralimr.engines import ENGINES
from paralimr.model_file import DEFAULT_MODEL
from paralimr.recordings import Recording
from paralimr.recordings.raw import FORMATS
from paralimr.search_band import TypedBand
from paralimr.units import parse_hertz

SMALL_RECORDING = 50_000_000
"""Up to this many samples, the CPU is done before a GPU has started."""
PATH = click.Path(path_type=Path, readable=False)
METHOD = click.Choice(["paralimr", "icarl", "ss", "pr", "lwf", "finetune", "joint"])


def _stage_sizes(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> list[int] | None:
    try:
        return None if text is None else [int(size) for size in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"it takes numbers such as 5,3,3, not {text!r}") from None


def _rate(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    try:
        if text is None or (hertz := parse_hertz(text)) > 0:
            return None if text is None else hertz
    except ValueError:
        pass
    raise click.BadParameter(f"{text!r} is not a positive number such as 48000, 2.4e6 or 2.4M")


def _band(
    _context: click.Context, _option: click.Parameter, texts: tuple[str, ...]
) -> TypedBand | None:
    bands = set(map(_typed_band, texts))
    if len(bands) > 1:
        raise click.BadParameter(
            "this command searches one band; run it once for each, or use survey"
        )
    return bands.pop() if bands else None


def _typed_band(text: str) -> TypedBand:
    try:
        band = TypedBand.parse(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not LOW:HIGH, such as -50k:50k") from None
    if band.low >= band.high:
        raise click.BadParameter(f"in {text!r} the lower frequency must come first")
    return band


sample_format = click.option(
    "--format", "sample_format", type=click.Choice(list(FORMATS)), help="Of raw samples."
)
rate = click.option("--rate", metavar="HZ", callback=_rate, help="The sample rate, such as 2.4M.")
frequency = click.option(
    "--frequency", metavar="HZ", callback=_rate, help="The receiver's centre, such as 433.92M."
)
model = click.option(
    "--model", "model_name", default=DEFAULT_MODEL, show_default=True, metavar="MODEL"
)
annotate = click.option("--annotate", type=PATH, metavar="OUT", help="Write SigMF annotations.")
plot = click.option("--plot", type=PATH, metavar="PNG", help="Draw a labelled spectrogram.")
_BAND_HELP = (
    "Search only here: radio frequencies, or with a sign (+10k:+50k) hertz from the centre."
)
band = click.option("--band", metavar="LOW:HIGH", multiple=True, callback=_band, help=_BAND_HELP)
bands = click.option(
    "--band",
    "bands",
    metavar="LOW:HIGH",
    multiple=True,
    callback=lambda _context, _option, texts: list(map(_typed_band, texts)),
    help=f"{_BAND_HELP} May be repeated.",
)
device = click.option("--device", default="auto", show_default=True, help="auto, cpu or cuda:N.")
threads = click.option(
    "--threads", type=click.IntRange(min=0), default=0, metavar="N", help="[default: all cores]"
)
engine = click.option(
    "--engine", type=click.Choice(ENGINES), default="auto", help="Chosen for speed if left out."
)
seed = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="S")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
per_class = click.option(
    "--per-class",
    type=click.IntRange(min=1),
    metavar="N",
    help="Use at most this many windows for each class and SNR.",
)
add = click.option(
    "--add",
    "additions",
    multiple=True,
    required=True,
    metavar="LABEL=RECORDING",
    help="Repeat for more labels or files. Without LABEL=, SigMF annotations give the labels.",
)
settings = click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="Change a setting of the recipe."
)
stages = click.option(
    "--stages", metavar="5,3,3", callback=_stage_sizes, help="How many classes each stage adds."
)
order = click.option(
    "--order", metavar="trained|printed|NAMES", help="The classes, in learning order."
)
min_snr = click.option(
    "--min-snr", type=float, metavar="DB", help="[default: -4 on RadioML, else none]"
)
epochs = click.option("--epochs", type=int, metavar="N", help="For each stage.")


def device_for(recording: Recording, device: str) -> str:
    is_small = (recording.sample_count or SMALL_RECORDING) < SMALL_RECORDING
    return "cpu" if device == "auto" and is_small else device
