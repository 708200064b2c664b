"""One recording's survey, as the command was asked for it."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import click

from paralimr import Model, ParalimrError, Surveyor, Transmission
from paralimr.recordings import Recording, open_recording
from paralimr.recordings.extracts import Extracts
from paralimr.search_band import SearchBand, TypedBand
from paralimr.thresholds import MAX_TRACKS
from paralimr_cli import options
from paralimr_cli.outputs import listening
from paralimr_cli.survey_log import logging


@dataclass(frozen=True, kw_only=True)
class SurveyJob:
    name: str
    stem: str
    """For what is made from it."""
    model: Model
    sample_format: str | None
    rate: float | None
    frequency: float | None
    bands: list[TypedBand]
    min_snr: float | None
    annotate: Path | None
    plot: Path | None
    extract: Path | None
    log: Path | None
    keep: str
    max_megabytes: float
    device: str
    threads: int

    def opened(self) -> Recording:
        if Path(self.name).expanduser().is_dir():
            raise ParalimrError(f"the folder {self.name} holds no recordings")
        return open_recording(self.name, self.sample_format, self.rate, self.frequency)

    def searched(self, recording: Recording) -> list[SearchBand]:
        return [band for band in map(recording.search_band, self.bands) if band]

    def search(self, recording: Recording) -> object:
        """What tells its annotations and its rows in a log from those of other surveys."""
        return ["survey", self.searched(recording)]

    def surveyor(self, recording: Recording) -> Surveyor:
        return Surveyor(
            self.model,
            sample_rate=recording.sample_rate,
            bands=self.searched(recording),
            is_real=recording.datatype.is_real,
            min_snr_db=self.min_snr,
            device=options.device_for(recording, self.device),
            threads=self.threads,
        )

    def transmissions(self, recording: Recording, surveyor: Surveyor) -> Iterator[Transmission]:
        """Each as it ends. The annotations and the picture are written after the last."""
        if self.extract:
            surveyor.on_burst = Extracts(self.extract, self.stem).write
        search, is_complete = self.search(recording), not self.bands and self.min_snr is None
        how = (search, self.min_snr), is_complete, self.keep, self.max_megabytes
        book = self.log and logging(self.log, recording, surveyor, *how)
        outputs = listening(recording, surveyor, search, self.annotate, self.plot)
        with book or nullcontext() as logbook, outputs as (transmissions, marked):
            for found in transmissions:
                if logbook:
                    logbook.add(found)
                if found.state == "closed":
                    marked += [found] if self.annotate or self.plot else []
                    yield found
        if dropped := surveyor.dropped_tracks:
            click.echo(
                f"paralimr: over {MAX_TRACKS:,} signals were on at once in {recording.name}, so "
                f"the weakest were dropped {dropped:,} times",
                err=True,
            )
