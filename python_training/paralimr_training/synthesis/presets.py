"""Writing a preset's dataset."""

from collections.abc import Iterator
from pathlib import Path

from paralimr.atomic import require_new
from paralimr_training.datasets.hdf5 import Block, write_hdf5
from paralimr_training.progress import progress_bar
from paralimr_training.synthesis import live, rml2016

PRESETS = {"live": live, "rml2016": rml2016}


def generate_dataset(name: str, path: Path, per_class: int, seed: int) -> int:
    """Write `per_class` windows for each class and SNR, and return how many there are in all."""
    require_new(path)
    preset = PRESETS[name]

    def counted() -> Iterator[Block]:
        total = per_class * len(preset.CLASSES) * len(preset.SNR_LABELS)
        with progress_bar(f"generating {name}", total) as advance:
            for block in preset.blocks(per_class, seed):
                yield block
                advance(len(block.labels), None)

    origin = {"preset": name, "per_class": per_class, "seed": seed}
    return write_hdf5(
        path, preset.CLASSES, preset.WINDOW, counted(), origin=origin, tuned=preset is live
    )
