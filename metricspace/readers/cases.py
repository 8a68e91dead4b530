"""From a file's rows to its cases: in a long table, each case has a row for every model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.readers.ids import read_ids
from metricspace.readers.limits import Limits
from metricspace.readers.questions import Question
from metricspace.readers.roles import Roles
from metricspace.readers.table import Table
from metricspace.wording import counted, listed, quoted


@dataclass(frozen=True)
class Cases:
    models: list[str]  # the values of the model column; one empty name without it
    rows: NDArray[np.intp]  # models × cases: the position of each score's row, or -1

    @property
    def first_rows(self) -> NDArray[np.intp]:
        return self.rows[(self.rows >= 0).argmax(axis=0), np.arange(self.rows.shape[1])]


def find_cases(table: Table, roles: Roles, rows: pd.DataFrame, limits: Limits) -> Cases:
    """`rows` has the table's ids, splits and labels, as far as it has them."""
    if roles.model:
        model_of_row, models = pd.factorize(read_ids(table, roles.model).fillna(""))
    else:
        model_of_row, models = np.zeros(len(table), dtype=np.intp), [""]
    case_of_row = _number_cases(rows, model_of_row)
    count = int(case_of_row.max()) + 1
    if roles.model:
        _check_long(table, roles.model, list(models), model_of_row, count, "id" in rows)
    limits.check_models(table.source, len(models), len(table))

    positions = np.full((len(models), count), -1)
    positions[model_of_row, case_of_row] = np.arange(len(table))
    if roles.id and (positions >= 0).sum() < len(table):
        repeated = pd.Index(model_of_row * count + case_of_row).duplicated()
        raise _repeated_ids(table, roles.id, rows["id"], repeated)
    cases = Cases(list(models), positions)
    if roles.model and roles.label:
        _check_labels_agree(table, rows["label"].to_numpy(), cases.first_rows[case_of_row])
    return cases


def _number_cases(rows: pd.DataFrame, model_of_row: NDArray[np.intp]) -> NDArray[np.intp]:
    """Validation and test rows may each be numbered from the start."""
    split = pd.factorize(rows["split"])[0] if "split" in rows else np.zeros_like(model_of_row)
    if "id" in rows:
        within = pd.factorize(rows["id"])[0]
        # A row without an id is a case of its own, and is refused or dropped as a gap.
        within = np.where(within < 0, len(rows) + np.arange(len(rows)), within)
    elif model_of_row.any():
        within = rows.groupby(model_of_row * 3 + split).cumcount().to_numpy()
    else:
        return np.arange(len(rows))
    return pd.factorize(within * 3 + split)[0]


def _check_long(
    table: Table,
    column: str,
    models: list[str],
    model_of_row: NDArray[np.intp],
    cases: int,
    has_ids: bool,
) -> None:
    if "" in models:
        row = int((model_of_row == models.index("")).argmax())
        raise InputError(f"{table.where(row)}: the model's name is missing. Fill it in.")
    sizes = np.bincount(model_of_row)
    if sizes.mean() <= cases / 2 or (not has_ids and sizes.min() < cases):
        smallest = int(sizes.argmin())
        raise Question(
            f"{table.source}: the models in {quoted(column)} do not share their cases: "
            f"{quoted(models[smallest])} has {counted(int(sizes[smallest]), 'row')} of {cases:,}. "
            "Give every model the same ids; or, if these are not models, leave the column out "
            "with --ignore.",
            "ignore",
            [column],
        )


def _repeated_ids(
    table: Table, column: str, ids: pd.Series, repeated: NDArray[np.bool_]
) -> Question:
    return Question(
        f"{table.where(int(repeated.argmax()))}: ids are repeated: "
        f"{listed(ids[repeated].unique())}. Remove the extra rows; or, if rows with one id belong "
        f"together, such as a patient's visits, say so with --group {quoted(column)}.",
        "group",
        [column],
    )


def _check_labels_agree(table: Table, labels: NDArray[np.int8], first: NDArray[np.intp]) -> None:
    differs = (labels != labels[first]) & (labels >= 0) & (labels[first] >= 0)
    if differs.any():
        row = int(differs.argmax())
        raise InputError(
            f"{table.where(row)}: the label differs from the one that another model has for this "
            f"case, on {table.unit} {table.lines[first[row]]}. All models need the same cases, "
            "with the same ids or in the same order."
        )
