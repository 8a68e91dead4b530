"""`metricspace report`"""

from pathlib import Path
from typing import Annotated

import typer

from metricspace.cli.workspace import WorkspaceOption, open_explorer


def report(
    output: Annotated[Path, typer.Option(help="The HTML file to write.", dir_okay=False)],
    problem: Annotated[str, typer.Option(help="Its name or id. Default: the bundled seven.")] = "",
    workspace: WorkspaceOption = None,
) -> None:
    """Write a problem's maps, rankings and regret as one HTML file, without any of its rows."""
    from metricspace.explorer.selection import Selection
    from metricspace.server.launcher import import_from_dashboard

    explorer = open_explorer()
    selection = Selection(explorer.catalog.problem(problem).id if problem else "")
    page = import_from_dashboard("components.report").html_report(explorer, selection)
    output.write_text(page, encoding="utf-8")
    print(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB).")
