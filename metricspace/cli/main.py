"""The `metricspace` command. A command's module imports what is heavy inside the command."""

import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from metricspace.cli import perf
from metricspace.cli import serve, token
from metricspace.errors import MetricSpaceError

app = typer.Typer(
    help="Which metrics for binary classifiers agree, and where your model stands among them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(context_settings=perf.PASS_THROUGH)(perf.perf)

app.command()(serve.serve)
app.add_typer(token.app, name="token")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(version("metricspace-explorer"))
        raise typer.Exit


@app.callback()
def _options(
    workspace: Annotated[
        Path | None,
        typer.Option(help="The folder that keeps what you add.", envvar="METRICSPACE_WORKSPACE"),
    ] = None,
    _: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    # Settings travel in the environment, which app.py and worker processes read too.
    if workspace is not None:
        os.environ["METRICSPACE_WORKSPACE"] = str(workspace)


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="metricspace")
    except MetricSpaceError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"{place}{error.strerror or error}", file=sys.stderr)
        sys.exit(2)
