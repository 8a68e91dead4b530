"""`metricspace data fetch`"""

from pathlib import Path
from typing import Annotated

import typer

from metricspace.cli.workspace import WorkspaceOption, open_explorer

app = typer.Typer(help="Download the two data sets that are not bundled.", no_args_is_help=True)


@app.command()
def fetch(
    problem: Annotated[str, typer.Argument(help="covertype or hospital.", metavar="ID")],
    source: Annotated[
        Path | None, typer.Option(help="Use this local copy of the data set.", metavar="FILE")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Download a data set from its publisher, and keep the study's rows in the workspace."""
    from metricspace.progress import progress_bar
    from metricspace.workspace.studying.datasets import fetch_dataset

    with progress_bar() as report:
        rows = fetch_dataset(open_explorer(), problem, source, report)
    print(f"The {rows:,} rows of {problem} are in the workspace.")
