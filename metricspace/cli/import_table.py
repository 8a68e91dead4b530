"""`metricspace import`: add a model × metric score table."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from metricspace.cli.workspace import WorkspaceOption, open_explorer
from metricspace.errors import InputError


def import_table(
    file: Annotated[Path, typer.Argument(help="A row a model, a column a metric.")],
    problem: Annotated[str, typer.Option(help="A new name, or a table imported before.")],
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COL=ROLE",
            help="What a column is: a metric such as AUC or log_loss, or higher, lower, parameter, "
            "name, learner, problem, calibration or ignore. The column * answers every open "
            "question. Repeatable.",
        ),
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Add a table of scores: cv_results_, MLflow runs, a leaderboard, or our own export."""
    from metricspace.cli.progress import progress_bar
    from metricspace.explorer.adding.imports import import_scores
    from metricspace.readers.questions import Question
    from metricspace.readers.score_columns import parse_roles
    from metricspace.server.settings import load_settings
    from metricspace.wording import counted, quoted

    explorer, limits = open_explorer(), load_settings().limits
    roles = parse_roles(column or [])
    try:
        with progress_bar() as report:
            imported = import_scores(
                explorer, file, problem, roles, sheet=sheet, limits=limits, report=report
            )
    except Question as question:
        example = f'--sheet "{question.choices[0]}"'
        if question.option == "column":
            example = f'--column "{question.choices[0]}=higher"'
        raise InputError(f"{question} For example: {example}") from None

    for notice in imported.notices:
        print(notice, file=sys.stderr)
    for each in imported.columns:
        if each.metric:
            print(f"{quoted(each.name)}: {each.meaning}")
    names = ", ".join(quoted(explorer.catalog.problem(each).name) for each in imported.problems)
    print(f"Imported {counted(len(imported.models), 'model')} into {names}.")
