"""Give a table's learners and parameters to models that have predictions, matched by name."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from metricspace.errors import ConflictError, InputError
from metricspace.inputs.formats.table import Table
from metricspace.inputs.score_tables.metrics import Column
from metricspace.inputs.score_tables.reading import column_notices, how_read, read_model_details
from metricspace.problems.records import ModelDetails, Problem
from metricspace.wording import Caution, listed, quoted
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.names import checked_name


@dataclass(frozen=True)
class MatchedDetails:
    details: dict[str, ModelDetails]  # by model id
    notices: list[str]
    how_read: str


def match_details(
    explorer: Explorer, table: Table, columns: Sequence[Column], problem: Problem
) -> MatchedDetails:
    """Match rows to added models by name. `columns` are from `as_details`."""
    models = explorer.catalog.table(problem.id).models
    models = models[models["origin"] == "upload"]
    rows = read_model_details(table, columns)
    details, unmatched = _by_name(table, rows, models["name"])
    if not any(each.learner or each.params for each in details.values()):
        lack = "has no learner or parameter for them" if details else "names none of them"
        theirs = f" ({listed(models['name'].unique(), most=3)})" if len(models) else ""
        raise ConflictError(
            f"{quoted(problem.name)} holds models that were scored here, on rows that this "
            f"table's scores may not share. A table can describe the added ones{theirs}, but "
            f"{table.source} {lack}. For its scores, import the table under another name."
        )

    line = f"{how_read(len(details), columns, {})} Matched by name; no scores are taken."
    # A calibrated version is the same learner with the same parameters.
    for child, parent in models["parent"].items():
        if parent in details:
            details.setdefault(child, details[parent])
    notices: list[str] = []
    if unmatched:
        text = f"{quoted(problem.name)} has no added model named {listed(unmatched, most=3)}."
        notices.append(Caution(f"{text} Such rows are left out."))
    if len(others := models["name"].drop(list(details)).unique()):
        notices.append(f"Not in the table, and so unchanged: {listed(others, most=3)}.")
    return MatchedDetails(details, [*table.notices, *notices, *column_notices(columns)], line)


def _by_name(
    table: Table, rows: pd.DataFrame, names: pd.Series
) -> tuple[dict[str, ModelDetails], list[str]]:
    """Return the details by model id, and the table's names that no model has.

    Letter case and spacing count only where two names differ in nothing else.
    """
    exact, folded = defaultdict(list), defaultdict(list)
    row_names = set(rows["name"])
    for model_id, name in names.items():
        exact[name].append(model_id)
        if name not in row_names:
            folded[_folded(name)].append(model_id)

    details: dict[str, ModelDetails] = {}
    unmatched = []
    for row in rows.fillna({"learner": ""}).itertuples():
        ids = exact.get(row.name) or folded.get(_folded(row.name), [])
        if not ids:
            unmatched.append(row.name)
        new = ModelDetails(row.learner and checked_name(row.learner, "learner"), row.params)
        for model_id in ids:
            if details.setdefault(model_id, new) != new:
                raise InputError(
                    f"{table.where(row.Index)}: an earlier row is also named {quoted(row.name)}, "
                    "with another learner or other parameters. Keep one of them."
                )
    return details, list(dict.fromkeys(unmatched))


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())
