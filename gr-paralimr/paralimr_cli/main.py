"""The command's entry point. Subcommands import torch only once they run."""

import os
import sys
from collections.abc import Sequence

import click

from paralimr import ParalimrError, __version__
from paralimr_cli.classify import classify
from paralimr_cli.companion import companion
from paralimr_cli.dataset import dataset
from paralimr_cli.detector import detector
from paralimr_cli.doctor import doctor
from paralimr_cli.evaluate import evaluate
from paralimr_cli.generate import generate
from paralimr_cli.info import info
from paralimr_cli.inspect import inspect
from paralimr_cli.learn import learn
from paralimr_cli.look_network import look_network
from paralimr_cli.report import report
from paralimr_cli.serve import serve
from paralimr_cli.study import study
from paralimr_cli.survey import survey
from paralimr_cli.train import train


@click.group(
    commands=[
        *(survey, report, inspect, classify, learn, serve, companion, doctor),
        *(generate, dataset, train, detector, look_network, evaluate, study, info),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="paralimr")
def paralimr() -> None:
    """Recognise modulations, and train the models that do."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command. Whatever the user can mend ends as one line and a non-zero exit."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        paralimr.main(arguments or ["--help"], prog_name="paralimr", standalone_mode=False)
    except click.Abort:
        _fail("interrupted", 130)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except ParalimrError as error:
        _fail(str(error))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        _fail(f"{error.filename}: {cause}" if error.filename else cause)
    except MemoryError:
        _fail("out of memory")


def _fail(message: str, status: int = 1) -> None:
    click.echo(f"paralimr: {' '.join(message.splitlines())}", err=True)
    sys.exit(status)
