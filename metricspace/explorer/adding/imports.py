"""Import a model × metric score table, or first see how it would be read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from metricspace.catalog.records import NewModel, Problem, problem_of
from metricspace.errors import ConflictError, InputError
from metricspace.explorer.adding.uploads import Report, find_problem
from metricspace.explorer.explorer import Explorer
from metricspace.readers.limits import DEFAULT_LIMITS, Limits
from metricspace.readers.loading import load_table
from metricspace.readers.score_columns import Column, understand_columns
from metricspace.readers.score_tables import ScoredModels, read_score_table
from metricspace.wording import counted, quoted

PREVIEW_ROWS = 5


@dataclass(frozen=True)
class TablePreview:
    columns: list[Column]
    head: list[list[str]]
    models: int
    problems: list[str]  # the values of a problem column
    notices: list[str]
    refusal: str = ""  # why the table cannot be imported as it is understood now


@dataclass(frozen=True)
class Imported:
    problems: list[str]
    models: list[str]
    notices: list[str]
    columns: list[Column]


def preview_import(
    explorer: Explorer,
    path: Path,
    roles: Mapping[str, str] | None = None,
    *,
    filename: str | None = None,
    sheet: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> TablePreview:
    table = load_table(path, name=filename, limits=limits, sheet=sheet)
    unread = TablePreview([], table.head(PREVIEW_ROWS), len(table), [], list(table.notices))
    columns = None
    try:
        columns = understand_columns(table, roles, explorer.registry)
        read = read_score_table(table, columns, limits)
    except InputError as refusal:
        columns = columns or understand_columns(table, None, explorer.registry)
        return replace(unread, columns=columns, refusal=str(refusal))
    problems = [name for name in read.models["problem"].unique() if name]
    return TablePreview(columns, unread.head, len(read.models), problems, read.notices)


def import_scores(
    explorer: Explorer,
    path: Path,
    problem: str,
    roles: Mapping[str, str] | None = None,
    *,
    filename: str | None = None,
    sheet: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    report: Report | None = None,
) -> Imported:
    """Add the table's models to `problem`, or to one problem for each that the table names."""
    explorer.catalog.require_writable()
    report = report or (lambda fraction, text: None)
    report(0.0, "Reading the table")
    table = load_table(path, name=filename, limits=limits, sheet=sheet)
    columns = understand_columns(table, roles, explorer.registry)
    read = read_score_table(table, columns, limits)

    parts = dict(iter(read.models.groupby("problem", sort=False)))
    # Every name is checked before the first model is stored.
    targets = [
        _target(explorer, f"{problem}: {part}" if len(parts) > 1 else problem) for part in parts
    ]
    definitions = {
        each.id: {"kind": "imported", "name": each.name, "higher_is_better": each.higher_is_better}
        for each in read.metrics
        if each.id not in explorer.registry
    }
    report(0.3, f"Storing {counted(len(read.models), 'model')}")
    ids: list[str] = []
    for target, models in zip(targets, parts.values(), strict=True):
        new_models = _new_models(read, models)
        ids += explorer.catalog.add_models(target, new_models, metric_definitions=definitions)

    distinct = list(dict.fromkeys(ids))
    notices = list(read.notices)
    if repeats := len(ids) - len(distinct):
        notices.append(f"Left out {counted(repeats, 'row')} that another row repeats exactly.")
    return Imported(list(dict.fromkeys(map(problem_of, distinct))), distinct, notices, columns)


def _target(explorer: Explorer, name: str) -> Problem | str:
    existing = find_problem(explorer, name)
    if existing is None:
        return Problem("", name, "table", description="An imported table of scores.")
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
