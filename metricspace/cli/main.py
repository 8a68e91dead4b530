"""The `metricspace` command. Heavy imports are made inside each command, so that it starts fast."""

import io
import sys
from typing import Annotated

import typer

from metricspace.cli import (
    add,
    backup,
    compare,
    data,
    epilogs,
    findings,
    import_table,
    perf,
    report,
    rows,
    score,
    select,
    serve,
    settings,
    study,
    token,
    validate,
)
from metricspace.cli.workspace import WorkspaceOption
from metricspace.errors import MetricSpaceError
from metricspace.version import __version__

app = typer.Typer(
    help="Evaluate, compare and select classifiers, and see which metrics agree.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(serve.serve)
app.command(epilog=epilogs.PREDICTION_FILES)(score.score)
app.command()(select.select)
app.command()(validate.validate)
app.command()(compare.compare)
app.command()(rows.rows)
app.command()(add.add)
app.command()(settings.settings)
app.command("import", epilog=epilogs.SCORE_TABLES)(import_table.import_table)
app.command()(backup.backup)
app.command()(backup.restore)
app.command()(findings.findings)
app.command()(report.report)
app.command(context_settings=perf.PASS_THROUGH)(perf.perf)
app.add_typer(study.app, name="study")
app.add_typer(data.app, name="data")
app.add_typer(token.app, name="token")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    workspace: WorkspaceOption = None,
    _: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Options that come before the command."""


def main(arguments: list[str] | None = None) -> None:
    # Windows writes cp1252 to a pipe or a file. A character outside it is escaped, as in \u03b3.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="metricspace")
    except MetricSpaceError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"{place}{error.strerror or error}", file=sys.stderr)
        sys.exit(2)
