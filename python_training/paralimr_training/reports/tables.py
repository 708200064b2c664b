"""Results as rows: for programs, for spreadsheets and for reading."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from paralimr.spreadsheet import csv_text
from paralimr_training.reports.results import Entry, Results, mean_and_deviation
from paralimr_training.scoring.accuracy import is_at_chance


def _accuracy_rows(entry: Entry) -> Iterator[dict[str, Any]]:
    for stage in range(entry.stage_count):
        for of in (None, *range(stage + 1)):
            names = entry.classes(stage if of is None else of)
            for snr in (None, *entry.snrs):
                mean, deviation = mean_and_deviation(entry.accuracy(stage, snr, of))
                published = entry.published.get(snr) if snr and of is None else None
                if np.isfinite(mean):
                    yield {
                        "name": entry.name,
                        "stage": stage + 1,
                        "classes_of_stage": None if of is None else of + 1,
                        "classes": ", ".join(names[len(entry.classes(of - 1)) if of else 0 :]),
                        "snr": snr and float(snr),
                        "accuracy": mean,
                        "deviation": deviation,
                        "paper": published and round(published[stage] / 100, 4),
                    }


def _all_entries(results: Results) -> list[Entry]:
    return [*results.entries, *filter(None, [results.bound])]


def cautions(results: Results) -> Iterator[str]:
    """What a reader must know before the figures."""
    if results.is_quick:
        yield "This study was --quick. It shows that everything runs, and its figures mean little."
    for entry in _all_entries(results):
        stages = range(entry.stage_count)
        if blind := [str(n + 1) for n in stages if is_at_chance(entry.confusion(n).sum(axis=0))]:
            yield f"{entry.name}: at chance after stage {', '.join(blind)}."


def as_json(results: Results) -> str:
    entries = [
        {
            "name": entry.name,
            "settings": entry.settings,
            "accuracy": list(_accuracy_rows(entry)),
            "forgetting": entry.forgetting().tolist(),
            "validation_accuracy": entry.validation_accuracy().tolist(),
            "seconds": entry.seconds().tolist(),
            "confusion": [
                {"classes": entry.classes(stage), "counts": entry.confusion(stage).sum(0).tolist()}
                for stage in range(entry.stage_count)
            ],
        }
        for entry in _all_entries(results)
    ]
    about = {"title": results.title, "data": results.data, "quick": results.is_quick}
    return json.dumps({**about, "entries": entries})


def as_csv(results: Results) -> str:
    rows = [row for entry in _all_entries(results) for row in _accuracy_rows(entry)]
    return csv_text([rows[0], *(row.values() for row in rows)])


def _percent(values: np.ndarray) -> str:
    mean, deviation = mean_and_deviation(100 * values)
    if not np.isfinite(mean):
        return ""
    return f"{mean:.1f}" if deviation is None else f"{mean:.1f} ±{deviation:.1f}"


def summary(results: Results) -> list[list[str]]:
    """Accuracy over all SNRs after each stage, in percent."""
    stages = range(results.entries[0].stage_count)
    heading = [f"stage {stage + 1}" for stage in stages]
    return [["", *heading, "forgetting", "validation", "seconds"]] + [
        [
            entry.name,
            *[""] * (len(stages) - entry.stage_count),
            *(_percent(entry.accuracy(stage)) for stage in range(entry.stage_count)),
            _percent(entry.forgetting()),
            _percent(entry.validation_accuracy()),
            f"{entry.seconds().mean():.0f}",
        ]
        for entry in _all_entries(results)
    ]


def by_snr(results: Results, stage: int) -> list[list[str]]:
    """As the paper's Table 3, with its own figures in brackets."""

    def cell(entry: Entry, snr: str) -> str:
        published = entry.published.get(snr)
        ours = _percent(entry.accuracy(stage, snr))
        return f"{ours} ({published[stage]:.1f})" if published else ours

    return [["SNR, dB", *(entry.name for entry in results.entries)]] + [
        [snr, *(cell(entry, snr) for entry in results.entries)] for snr in results.entries[0].snrs
    ]
