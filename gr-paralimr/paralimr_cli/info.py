"""paralimr info"""

import json
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from paralimr import ParalimrError, load_model
from paralimr.model_file import bundled_names, model_path
from paralimr_cli import options


@click.command()
@click.argument("name", metavar="MODEL|DATASET")
@options.as_json
def info(name: str, as_json: bool) -> None:
    """Describe a model or a dataset."""
    path = model_path(name)
    if not path.exists():
        raise ParalimrError(f"{name} is neither a file nor one of {', '.join(bundled_names())}")
    facts = _model_facts(path) if _is_model(path) else _dataset_facts(path)
    facts = {"path": str(path), **facts}
    if as_json:
        click.echo(json.dumps(facts))
    else:
        _print_nested(facts, "")


def _is_model(path: Path) -> bool:
    return path.suffix in (".pt", ".pth") or (
        path.suffix.lower() not in (".zip", ".npz") and zipfile.is_zipfile(path)
    )


def _model_facts(path: Path) -> dict[str, Any]:
    return asdict(load_model(path).card)


def _dataset_facts(path: Path) -> dict[str, Any]:
    from paralimr_training import load_dataset

    dataset = load_dataset(path)
    return {
        "classes": dataset.classes,
        "window": dataset.window,
        "count": len(dataset),
        "snr_range": [float(dataset.snrs.min()), float(dataset.snrs.max())],
        "tuned": dataset.tuned,
        "by_class": {
            name: int((dataset.labels == number).sum())
            for number, name in enumerate(dataset.classes)
        },
        "origin": dataset.origin,
    }


def _print_nested(facts: dict[str, Any], indent: str) -> None:
    for key, value in facts.items():
        if isinstance(value, dict):
            if value:
                click.echo(f"{indent}{key}:")
                _print_nested(value, indent + "  ")
        else:
            click.echo(f"{indent}{key}: {_as_text(value)}")


def _as_text(value: object) -> str:
    if not isinstance(value, list | tuple):
        return str(value)
    nested = any(isinstance(item, list) for item in value)
    return (" | " if nested else ", ").join(map(_as_text, value))
