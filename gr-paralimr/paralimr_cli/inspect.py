"""paralimr inspect"""

import json
from pathlib import Path

import click

from paralimr import ParalimrError, Surveyor, Transmission
from paralimr.recordings import open_recording
from paralimr.search_band import TypedBand
from paralimr_cli import options
from paralimr_cli.explanation import figure_rows, likeliest
from paralimr_cli.outputs import checked_plot, listening
from paralimr_cli.tables import percent, print_table


@click.command()
@click.argument("name", metavar="RECORDING")
@options.model
@options.sample_format
@options.rate
@options.frequency
@options.band
@click.option(
    "--at", type=click.FloatRange(min=0), metavar="SECONDS", help="From the recording's start."
)
@options.as_json
@click.option("--plot", type=options.PATH, metavar="PNG", help="Draw it on one page.")
@options.device
def inspect(
    name: str,
    model_name: str,
    sample_format: str | None,
    rate: float | None,
    frequency: float | None,
    band: TypedBand | None,
    at: float | None,
    as_json: bool,
    plot: Path | None,
    device: str,
) -> None:
    """Explain one transmission: the strongest, or the one that --band and --at point to."""
    plot = plot and checked_plot(plot)
    recording = open_recording(name, sample_format, rate, frequency)
    if not (rate := recording.sample_rate):
        raise ParalimrError(f"{recording.name} does not give its sample rate; add --rate")
    searched = recording.search_band(band)
    surveyor = Surveyor(
        model_name,
        sample_rate=rate,
        bands=[searched] if searched else [],
        is_real=recording.datatype.is_real,
        details=True,
        device=options.device_for(recording, device),
    )
    with listening(recording, surveyor, None, None, None) as (transmissions, _):
        ended = (found for found in transmissions if found.state == "closed" and found.details)
        chosen = max(
            (found for found in ended if at is None or _is_on(found, at * rate)),
            key=_energy,
            default=None,
        )
    if chosen is None or chosen.details is None:
        where = " in that band" * bool(band) + ("" if at is None else f" at {at:g} s")
        raise ParalimrError(f"{recording.name} has no transmission{where}")
    if plot:
        from paralimr_cli.inspection_page import draw

        draw(chosen, rate, surveyor.model.card.facts_of(chosen.label), plot)
    if as_json:
        probabilities = chosen.details.probabilities
        click.echo(
            json.dumps({"recording": name, **chosen.as_dict(), "probabilities": probabilities})
        )
    else:
        shares = [(label, percent(share)) for label, share in likeliest(chosen.details)]
        print_table([*figure_rows(chosen, rate), ("", ""), *shares])


def _is_on(found: Transmission, sample: float) -> bool:
    return found.sample_start <= sample <= found.sample_start + found.sample_count


def _energy(found: Transmission) -> float:
    """Over the noise's density. Where no floor shows, the signal fills the band."""
    return 10 ** ((found.snr_db or 20) / 10) * (found.bandwidth or 0) * found.sample_count
