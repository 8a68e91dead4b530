"""`metricspace import`: add a model × metric score table."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from metricspace.cli.workspace import WorkspaceOption, open_explorer
from metricspace.errors import InputError
from metricspace.inputs.questions import Question


def import_table(
    file: Annotated[Path, typer.Argument(help="One row per model, one column per metric.")],
    problem: Annotated[
        str,
        typer.Option(
            help="A new name, a table imported before, or a problem with predictions, whose "
            "models then get the table's learners and parameters."
        ),
    ],
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COL=ROLE",
            help="What a column is: a metric such as AUC or log_loss, or higher, lower, parameter, "
            "name, learner, problem, calibration, fold, test or ignore. The column * stands for "
            "every column that is not understood. Repeatable.",
        ),
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Add a table of scores: cv_results_, MLflow runs, a leaderboard or scores.csv."""
    from metricspace.inputs.score_tables.columns import parse_roles
    from metricspace.progress import progress_bar
    from metricspace.wording import counted, quoted
    from metricspace.workspace.adding.imports import import_scores

    explorer = open_explorer()
    roles = parse_roles(column or [])
    try:
        with progress_bar() as report:
            imported = import_scores(explorer, file, problem, roles, sheet=sheet, report=report)
    except Question as question:
        raise InputError(f"{question} {_how_to_answer(question)}") from None

    print(imported.how_read, flush=True)
    for notice in imported.notices:
        option = " See --column." * (getattr(notice, "option", "") == "column")
        print(f"{notice}{option}", file=sys.stderr)
    for each in imported.columns:
        if each.metric:
            print(f"{quoted(each.name)}: {each.meaning}")
    names = ", ".join(quoted(explorer.catalog.problem(each).name) for each in imported.problems)
    models = counted(len(imported.models), "model")
    if imported.describes:
        print(f"Gave the table's learners and parameters to {models} of {names}.")
    else:
        print(f"Imported {models} into {names}.")


def _how_to_answer(question: Question) -> str:
    """Show the flag that answers. ROLE is left open, since a wrong example might be copied."""
    first = question.choices[0]
    if question.option != "column":
        return f'For example: --sheet "{first}"'
    answers = " or ".join(roles := getattr(question, "answers", ()))
    rest = " For another metric, give its name, such as accuracy." * ("AUC" in roles)
    rest += ' The column "*" stands for all of them.' * (len(question.choices) > 1)
    return f'Answer with --column "{first}=ROLE", where ROLE can be {answers}.{rest}'
