"""Describe to the reader the problem that a file is to join."""

import json

from metricspace.inputs.known_rows import KnownRows
from metricspace.inputs.questions import OtherProblemError
from metricspace.metrics.rows import NOT_FEATURES, ROW_COLUMNS
from metricspace.problems.records import Problem
from metricspace.tasks.conversion import Conversion
from metricspace.wording import quoted
from metricspace.workspace.explorer import Explorer


def known_rows(explorer: Explorer, problem: Problem) -> KnownRows:
    name = quoted(problem.name)
    if problem.origin == "table":
        raise OtherProblemError(
            f"{name} is a table of scores, with no rows to match predictions to."
        )
    rows = explorer.rows_as_of(problem)
    if problem.is_study:
        features = tuple(column for column in rows if column not in NOT_FEATURES)
        # A study's rows are handed out with the labels 0 and 1, or with the names of many classes.
        return KnownRows(name, rows.filter(NOT_FEATURES), "1", features, classes=problem.classes)
    return KnownRows(
        name,
        rows.filter(ROW_COLUMNS),
        problem.positive,
        is_uploaded=True,
        weight=problem.weight,
        classes=problem.classes,
        label_names=_label_names(explorer, problem),
        settled=(*problem.slices, *problem.spare_weights),
    )


def _label_names(explorer: Explorer, problem: Problem) -> tuple[str, ...]:
    """Recover the classes of a binary problem's labels from its models' conversions."""
    for output in explorer.catalog.table(problem.id).models["output"]:
        conversion = Conversion.from_dict(json.loads(output))
        if conversion.positive == problem.positive != "" and all(conversion.classes):
            return conversion.classes
    return ()
