"""Import a model × metric score table, or first see how it would be read."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from metricspace.errors import ConflictError, InputError
from metricspace.inputs.formats.limits import DEFAULT_LIMITS, Limits
from metricspace.inputs.formats.loading import load_table
from metricspace.inputs.formats.table import Table
from metricspace.inputs.score_tables.columns import as_details, understand_columns
from metricspace.inputs.score_tables.layouts import models_in_rows
from metricspace.inputs.score_tables.metrics import Column
from metricspace.inputs.score_tables.reading import ScoredModels, read_score_table
from metricspace.problems.records import NewModel, Problem, problem_of
from metricspace.wording import counted, quoted
from metricspace.workspace.adding.model_details import match_details
from metricspace.workspace.adding.uploads import find_problem, find_target
from metricspace.workspace.explorer import Explorer, imported_definitions
from metricspace.workspace.jobs import Report

PREVIEW_ROWS = 5


@dataclass(frozen=True)
class TablePreview:
    columns: list[Column]
    head: list[list[str]]
    models: int
    problems: list[str]  # the values of a problem column
    notices: list[str]
    refusal: str = ""  # why the table cannot be imported as it is understood now
    how_read: str = ""
    describes: bool = False  # it describes models that have predictions, and adds none


@dataclass(frozen=True)
class Imported:
    problems: list[str]
    models: list[str]
    notices: list[str]
    columns: list[Column]
    how_read: str
    describes: bool = False


def preview_import(
    explorer: Explorer,
    path: Path,
    roles: Mapping[str, str] | None = None,
    *,
    problem: str = "",
    filename: str | None = None,
    sheet: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> TablePreview:
    table = models_in_rows(load_table(path, name=filename, limits=limits, sheet=sheet))
    described = _with_predictions(explorer, problem)
    head, columns = table.head(PREVIEW_ROWS), None
    try:
        columns = _columns(explorer, table, roles, described)
        if described:
            matched = match_details(explorer, table, columns, described)
            count, line = len(matched.details), matched.how_read
            return TablePreview(columns, head, count, [], matched.notices, "", line, True)
        read = read_score_table(table, columns, limits)
    except InputError as refusal:
        columns = columns or _columns(explorer, table, None, described)
        return TablePreview(columns, head, 0, [], list(table.notices), str(refusal))
    problems = [name for name in read.models["problem"].unique() if name]
    return TablePreview(columns, head, len(read.models), problems, read.notices, "", read.how_read)


def described_problem(explorer: Explorer, table: Table) -> Problem | None:
    """Find the one problem whose added models a table without scores names."""
    table = models_in_rows(table)
    columns = understand_columns(table, None, explorer.registry)
    if any(column.metric for column in columns):
        return None
    matching = []
    for problem in explorer.catalog.problems():
        if problem.origin != "table":
            with suppress(ConflictError):
                match_details(explorer, table, as_details(columns), problem)
                matching.append(problem)
    return matching[0] if len(matching) == 1 else None


def import_scores(
    explorer: Explorer,
    path: Path,
    problem: str,
    roles: Mapping[str, str] | None = None,
    *,
    create: bool | None = None,
    filename: str | None = None,
    sheet: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    report: Report | None = None,
) -> Imported:
    """Add the table's models to `problem`, or to one problem for each that the table names.

    If `problem` has predictions, the table gives learners and parameters to its models instead.
    """
    explorer.catalog.require_writable()
    report = report or (lambda fraction, text: None)
    report(0.0, "Reading the table")
    table = models_in_rows(load_table(path, name=filename, limits=limits, sheet=sheet))
    existing = find_target(explorer, problem, create)
    described = existing if existing and existing.origin != "table" else None
    columns = _columns(explorer, table, roles, described)
    if described:
        matched = match_details(explorer, table, columns, described)
        explorer.catalog.describe_models(described.id, matched.details)
        models, line = list(matched.details), matched.how_read
        return Imported([described.id], models, matched.notices, columns, line, describes=True)
    read = read_score_table(table, columns, limits)

    parts = dict(iter(read.models.groupby("problem", sort=False)))
    # Every name is checked before the first model is stored.
    if len(parts) > 1:
        names = [f"{problem}: {part}" for part in parts]
        targets = [_target(find_problem(explorer, name), name, read.warnings) for name in names]
    else:
        targets = [_target(existing, problem, read.warnings)]
    definitions = imported_definitions(read.metrics, explorer.registry)
    report(0.3, f"Storing {counted(len(read.models), 'model')}")
    ids: list[str] = []
    for target, part in zip(targets, parts.values(), strict=True):
        ids += explorer.catalog.add_models(
            target, _new_models(read, part), metric_definitions=definitions, warnings=read.warnings
        )

    distinct = list(dict.fromkeys(ids))
    notices = list(read.notices)
    if existing is None:
        notices += explorer.catalog.bin_notices(problem)
    if repeats := len(ids) - len(distinct):
        notices.append(f"Left out {counted(repeats, 'row')} that another row repeats exactly.")
    problems = list(dict.fromkeys(map(problem_of, distinct)))
    return Imported(problems, distinct, notices, columns, read.how_read)


def _with_predictions(explorer: Explorer, name: str) -> Problem | None:
    problem = find_problem(explorer, name) if name else None
    return problem if problem and problem.origin != "table" else None


def _columns(
    explorer: Explorer, table: Table, roles: Mapping[str, str] | None, described: Problem | None
) -> list[Column]:
    columns = understand_columns(table, roles, explorer.registry)
    return as_details(columns) if described else columns


def _target(existing: Problem | None, name: str, warnings: list[str]) -> Problem | str:
    if existing is None:
        return Problem("", name, "table", "An imported table of scores.", warnings=tuple(warnings))
    if existing.origin != "table":
        raise ConflictError(
            f"{quoted(existing.name)} holds models that were scored here, on rows that these "
            "scores may not share. Import the table under another name."
        )
    return existing.id


def _new_models(read: ScoredModels, models: pd.DataFrame) -> Iterator[NewModel]:
    ids = {split: list(frame.columns) for split, frame in read.scores.items()}
    values = {split: frame.loc[models.index].to_numpy() for split, frame in read.scores.items()}
    for row, model in enumerate(models.astype(object).itertuples()):
        yield NewModel(
            name=model.name,
            origin="import",
            scores={
                split: dict(zip(ids[split], values[split][row].tolist(), strict=True))
                for split in ids
            },
            learner=model.learner,
            calibration=model.calibration,
            params=model.params,
        )
