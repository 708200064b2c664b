"""Writing a preset's dataset."""

from pathlib import Path
from typing import Any

from paralimr import ParalimrError
from paralimr.atomic import require_new
from paralimr_training.datasets.hdf5 import write_hdf5
from paralimr_training.progress import counted
from paralimr_training.synthesis import channels, live, rml2016, rml2018

PRESETS: dict[str, Any] = {"live": live, "rml2016": rml2016, "rml2018": rml2018, **channels.PRESETS}


def generate_dataset(name: str, path: Path, per_class: int, seed: int) -> int:
    """Write `per_class` windows for each class and SNR, and return how many there are in all."""
    if name not in PRESETS or per_class < 1:
        raise ParalimrError(f"give one of {', '.join(PRESETS)}, and 1 or more windows a class")
    require_new(path)
    preset = PRESETS[name]

    total = per_class * len(preset.CLASSES) * len(preset.SNR_LABELS)
    blocks = counted(
        preset.blocks(per_class, seed), f"generating {name}", total, lambda b: len(b.labels)
    )
    origin = {"preset": name, "per_class": per_class, "seed": seed}
    return write_hdf5(
        path, preset.CLASSES, preset.WINDOW, blocks, origin=origin, tuned=preset is live
    )
