"""Group a file's rows into cases. A case is one sample: a long table has a row for it per model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.table import Table
from metricspace.inputs.ids import codes_of, combined, read_ids
from metricspace.inputs.questions import Question
from metricspace.inputs.roles import names
from metricspace.inputs.roles.reading import Roles
from metricspace.inputs.roles.runs import joint_codes
from metricspace.wording import counted, listed, quoted


@dataclass(frozen=True)
class Cases:
    models: list[str]  # the names of a long table's models; otherwise one empty name
    details: list[dict[str, Any]]  # the learner and params of each, as far as the table says
    rows: NDArray[np.intp]  # models × cases: the position of each score's row, or -1

    @property
    def first_rows(self) -> NDArray[np.intp]:
        return self.rows[(self.rows >= 0).argmax(axis=0), np.arange(self.rows.shape[1])]


def find_cases(table: Table, roles: Roles, rows: pd.DataFrame, limits: Limits) -> Cases:
    """Find each model's row for each case. `rows` has any ids, splits and labels."""
    if not (roles.model_names or roles.id):
        return Cases([""], [{}], np.arange(len(table))[None])
    model_of_row = joint_codes(table, roles.model_names)
    models, details = _describe_models(table, roles, model_of_row)
    keys = codes_of(table, roles.key) if roles.key else None
    case_of_row = _number_cases(rows, model_of_row, keys)
    count = int(case_of_row.max()) + 1
    if roles.model_names:
        has_ids = "id" in rows or keys is not None
        _check_long(table, roles.model_names[0], models, model_of_row, count, has_ids)
    limits.check_models(table.source, len(models), len(table))

    positions = np.full((len(models), count), -1)
    positions[model_of_row, case_of_row] = np.arange(len(table))
    if roles.id and (positions >= 0).sum() < len(table):
        repeated = pd.Index(model_of_row * count + case_of_row).duplicated()
        raise _repeated_ids(table, roles.id, rows["id"], repeated)
    cases = Cases(models, details, positions)
    if roles.model_names and roles.label:
        _check_labels_agree(table, rows["label"].to_numpy(), cases.first_rows[case_of_row])
    return cases


def _describe_models(
    table: Table, roles: Roles, model_of_row: NDArray[np.intp]
) -> tuple[list[str], list[dict[str, Any]]]:
    """Name each model, as in "forest, seed=2", and give its learner and parameters."""
    if not roles.model_names:
        return [""], [{}]
    first_rows = table.take(np.unique(model_of_row, return_index=True)[1])
    parts, params = [], {}
    for column in roles.model_names:
        values = read_ids(first_rows, column).fillna("")
        is_numeric = first_rows.is_numeric(column)
        is_name = column in names.MODEL or (values.all() and not is_numeric)
        is_bare = is_name or roles.model_names == (roles.model,)
        parts.append(values if is_bare else f"{column}=" + values)
        key = "seed" if "seed" in names.words_of(column) else column
        numbers = first_rows.numbers(column) if is_numeric else ()
        params[key] = [int(n) if n % 1 == 0 else float(n) for n in numbers if np.isfinite(n)]
        params[key] = params[key] if len(params[key]) == len(values) else values.tolist()
    # Beside its settings, the column of model names holds the method.
    learners = params.pop(roles.model) if roles.model and roles.model in names.MODEL else None
    details: list[dict[str, Any]] = [
        {"params": {key: values[n] for key, values in params.items()}}
        | ({"learner": str(learners[n])} if learners and params else {})
        for n in range(len(first_rows))
    ]
    return list(map(", ".join, zip(*parts, strict=True))), details


def _number_cases(
    rows: pd.DataFrame, model_of_row: NDArray[np.intp], keys: NDArray[np.intp] | None
) -> NDArray[np.intp]:
    """Number the cases. Validation and test rows may each have ids that start from 0."""
    split = pd.factorize(rows["split"])[0] if "split" in rows else np.zeros_like(model_of_row)
    if "id" in rows:
        within = pd.factorize(rows["id"])[0]
        # A row without an id is a case of its own, and is refused or dropped as a gap.
        within = np.where(within < 0, len(rows) + np.arange(len(rows)), within)
    elif keys is not None:
        repeat = rows.groupby([model_of_row, split, keys]).cumcount().to_numpy()
        within = combined(repeat, keys)
    else:
        within = rows.groupby(model_of_row * 3 + split).cumcount().to_numpy()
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
            f"{table.source}: the models in {quoted(column)} were scored on different rows: "
            f"{quoted(models[smallest])} has {counted(int(sizes[smallest]), 'row')} of {cases:,}. "
            "Give every model the same ids; or, if these are not models, leave the column out "
            "with --ignore.",
            "ignore",
            [column],
        )


def _repeated_ids(
    table: Table, column: str, ids: pd.Series, repeated: NDArray[np.bool_]
) -> Question:
    where = table.where(int(repeated.argmax()))
    cause = f"{where}: ids are repeated: {listed(ids[repeated].unique())}."
    return Question(
        f"{cause} Remove the extra rows; or, if rows with one id belong together, such as a "
        f"patient's visits, say so with --group {quoted(column)}.",
        "group",
        [column],
        cause=cause,
    )


def _check_labels_agree(table: Table, labels: NDArray[np.integer], first: NDArray[np.intp]) -> None:
    differs = (labels != labels[first]) & (labels >= 0) & (labels[first] >= 0)
    if differs.any():
        row = int(differs.argmax())
        raise InputError(
            f"{table.where(row)}: the label differs from the one that another model has for this "
            f"sample, on {table.unit} {table.lines[first[row]]}. All models need the same rows, "
            "with the same ids or in the same order."
        )
