"""`metricspace report`"""

from pathlib import Path
from typing import Annotated

import typer

from metricspace.cli.workspace import WorkspaceOption, open_explorer


def report(
    output: Annotated[Path, typer.Option(help="The HTML file to write.", dir_okay=False)],
    problem: Annotated[
        str,
        typer.Option(help="A problem's name or id. Default: the seven bundled binary problems."),
    ] = "",
    workspace: WorkspaceOption = None,
) -> None:
    """Write a problem's scores, maps and rankings as one HTML file, with no individual rows."""
    from metricspace.analyses.report import html_report
    from metricspace.analyses.scope import Selection

    output.write_text(html_report(open_explorer().scope(Selection(problem))), encoding="utf-8")
    print(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB).")
