"""paralimr serve"""

import json
import re
import time
from contextlib import closing
from typing import Any

import click

from paralimr import ParalimrError, Recognizer, Surveyor
from paralimr.model_file import DEFAULT_MODEL
from paralimr.search_band import TypedBand
from paralimr_cli import options

MAX_QUEUED_MESSAGES = 10_000
"""For each subscriber. One that falls further behind misses messages, and delays nobody."""
MAX_SUBSCRIPTION_BYTES = 1024
SECONDS_BETWEEN_LOG_LINES = 1.0


@click.command()
@click.argument("source", metavar="[ADDRESS]", default="tcp://127.0.0.1:5555")
@click.option(
    "--sink",
    type=click.Choice(["pub", "push", "rep"]),
    default="pub",
    show_default=True,
    help="The kind of ZMQ sink at ADDRESS.",
)
@click.option(
    "--publish",
    default="tcp://127.0.0.1:5556",
    show_default=True,
    metavar="ADDRESS",
    help="Where to bind. Anyone who can reach it can read the verdicts.",
)
@click.option("--pmt", "as_pmt", is_flag=True, help="Publish PMTs, not JSON.")
@click.option("--model", default=DEFAULT_MODEL, show_default=True, metavar="MODEL")
@options.rate
@options.frequency
@options.band
@click.option("--emit", type=click.Choice(["every", "change"]), default="every", show_default=True)
@click.option("--survey", is_flag=True, help="Publish every signal's transmissions, not verdicts.")
@options.device
@options.threads
@options.engine
def serve(
    source: str,
    sink: str,
    publish: str,
    as_pmt: bool,
    model: str,
    rate: float | None,
    frequency: float | None,
    band: TypedBand | None,
    emit: str,
    survey: bool,
    device: str,
    threads: int,
    engine: str,
) -> None:
    """Recognise the I/Q of a GNU Radio ZMQ sink at ADDRESS, and publish the verdicts.

    ADDRESS is tcp://127.0.0.1:5555 if left out.
    """
    import zmq

    from paralimr.remote.link import frames_from
    from paralimr.remote.pmt_codec import dictionary_bytes
    from paralimr.remote.session import messages_about

    if not re.fullmatch(r"tcp://\S+:\d+|ipc://.+", source):
        raise ParalimrError(f"{source} is not an address such as tcp://radio:5555")
    if source == publish:
        raise ParalimrError(f"the samples and the verdicts cannot both be at {source}")
    where = band.resolved(rate, [frequency]) if band and rate and frequency else band
    shared: dict[str, Any] = {
        "sample_rate": rate or 0,
        "frequency": frequency,
        "device": device,
        "engine": engine,
        "threads": threads,
    }
    listener: Any = (
        Surveyor(model, bands=[where] if where else [], **shared)
        if survey
        else Recognizer(model, emit=emit, tune=True if band else None, band=where, **shared)
    )
    with zmq.Context() as context, context.socket(zmq.PUB) as publisher:
        publisher.sndhwm, publisher.maxmsgsize = MAX_QUEUED_MESSAGES, MAX_SUBSCRIPTION_BYTES
        publisher.linger, publisher.ipv6 = 0, "[" in publish
        try:
            publisher.bind(publish)
        except zmq.ZMQError as error:
            raise ParalimrError(
                f"cannot publish at {publish}: {zmq.strerror(error.errno or 0)}"
            ) from None
        _log(f"publishing at {publisher.getsockopt_string(zmq.LAST_ENDPOINT)}")
        logged_at: dict[object, float] = {}
        with closing(frames_from(context, source, sink, _log)) as frames:
            for message in messages_about(frames, listener, _log):
                publisher.send(
                    dictionary_bytes(message) if as_pmt else json.dumps(message).encode()
                )
                event, now = message.get("event"), time.monotonic()
                if event and now - logged_at.get(event, 0) > SECONDS_BETWEEN_LOG_LINES:
                    logged_at[event] = now
                    _log(json.dumps(message))


def _log(line: str) -> None:
    click.echo(line, err=True)
