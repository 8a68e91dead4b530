"""`metricspace settings`"""

from pathlib import Path
from typing import Annotated

import typer

from metricspace.cli import reading
from metricspace.cli.workspace import WorkspaceOption, open_explorer


def settings(
    problem: Annotated[str, typer.Argument(help="A problem's id or name.")],
    threshold: Annotated[
        str | None,
        typer.Option(
            metavar="T", help='Predict positive when score >= T. "none" restores the default.'
        ),
    ] = None,
    top: Annotated[
        str | None,
        typer.Option(
            metavar="FRACTION", help="The share of highest-scoring rows on which lift is measured."
        ),
    ] = None,
    prevalence: Annotated[
        str | None,
        typer.Option(metavar="SHARE", help='The share of positives in deployment, or "none".'),
    ] = None,
    weight: Annotated[
        str | None,
        typer.Option(
            metavar="COL", help='The column of sample weights, stored or in --from, or "none".'
        ),
    ] = None,
    hierarchy: Annotated[
        str | None, typer.Option(metavar="FILE", help=f'{reading.HIERARCHY_HELP} Or "none".')
    ] = None,
    file: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="FILE", help="A file with the rows' ids and columns to add."
        ),
    ] = None,
    slices: Annotated[
        list[str] | None,
        typer.Option("--slice", metavar="COL", help="A column of --from to slice by. Repeatable."),
    ] = None,
    id_column: Annotated[
        str | None, typer.Option("--id", metavar="COL", help="The column of ids in --from.")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Show a problem's settings, or change them and rescore its models."""
    from metricspace.errors import InputError
    from metricspace.inputs.options import ReadingOptions
    from metricspace.metrics.multiclass.hierarchy import count_levels
    from metricspace.progress import progress_bar
    from metricspace.wording import counted, listed, quoted
    from metricspace.workspace.adding.columns import read_columns
    from metricspace.workspace.problem_settings import NO_COLUMNS, change_settings, checked_settings

    if not file and (slices or id_column):
        raise InputError("Name the file that holds the ids and the columns with --from.")
    explorer = open_explorer()
    given = {"threshold": threshold, "top": top, "prevalence": prevalence, "weight": weight}
    changes = checked_settings(
        {name: None if each == "none" else each for name, each in given.items() if each is not None}
    )
    if hierarchy:
        changes["hierarchy"] = None if hierarchy == "none" else Path(hierarchy)
    stored, columns, notices = explorer.catalog.problem(problem), NO_COLUMNS, []
    if file:
        options = ReadingOptions(weight=changes.get("weight"), slice=slices, id=id_column)
        columns = read_columns(explorer, file, stored, options)
    if file or changes:
        with progress_bar() as report:
            notices = change_settings(explorer, stored, changes, columns, report)
    current = explorer.catalog.problem(problem)
    reading.print_notices([*notices, *current.warnings])
    shown = {
        "threshold": current.rules.threshold,
        "top": current.rules.top,
        "prevalence": current.prevalence,
        "weight": quoted(current.weight) if current.weight else None,
        "slices": listed(current.slices, most=100) or None,
    }
    if current.classes:
        del shown["threshold"], shown["prevalence"]
        levels = count_levels(current.rules.hierarchy)
        shown |= {
            "classes": listed(current.classes),
            "hierarchy": counted(levels, "level") if levels else None,
        }
    for name, value in shown.items():
        print(f"{name:<11} {'none' if value is None else value}")
