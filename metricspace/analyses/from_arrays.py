"""Check the arguments of `evaluate`, and make a problem of them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from metricspace.analyses.from_files import hierarchy_from
from metricspace.analyses.in_memory import NAME, InMemory, from_predictions
from metricspace.errors import InputError
from metricspace.inputs.arrays import (
    as_frame,
    as_weights,
    in_other_order,
    to_pandas,
)
from metricspace.inputs.class_arrays import as_inputs
from metricspace.inputs.known_rows import MADE_UP_ID
from metricspace.inputs.roles.row_columns import two_groups_notices
from metricspace.inputs.roles.splits import SPELLINGS
from metricspace.metrics.ranking import Counts, Rules
from metricspace.metrics.rows import SLICE_PREFIX, in_rows, label_type
from metricspace.problems.problem_data import new_problem
from metricspace.problems.records import NewModel
from metricspace.wording import listed, quoted

_SPLIT_OF = {word: split for split in ("validation", "test") for word in SPELLINGS[split]}


def from_arrays(
    y_true: object,
    predictions: object,
    positive: object,
    rules: Rules,
    columns: Mapping[str, object],
    models: object,
    prevalence: float | None = None,
    slice_by: object = None,
    classes: object = None,
    hierarchy: object = None,
) -> InMemory:
    """`columns` are split, fold, group and weight, each a value a row or None."""
    given = {role: values for role, values in columns.items() if values is not None}
    slices = _slice_columns(slice_by)
    if in_other_order({"y_true": y_true, **given, **slices}, predictions):
        raise InputError(
            "The pandas objects have the same index in different orders. To pair rows by index, "
            "pass each as x.loc[y_true.index]; to pair them by position, pass x.to_numpy()."
        )
    inputs = as_inputs(y_true, predictions, positive, classes)
    labels, names, scores = inputs.targets, inputs.names, inputs.scores
    rules = replace(rules, hierarchy=hierarchy_from(hierarchy, inputs.classes))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Several models are named {listed(repeated)}. Give each its own name.")
    for model, row in () if inputs.classes else np.argwhere(~np.isfinite(scores))[:1]:
        raise InputError(
            f"The score of {quoted(names[model])} at position {row} is {scores[model, row]}. "
            "Remove the row or fill it in."
        )

    ids = MADE_UP_ID + pd.Series(np.arange(1, len(labels) + 1)).astype("str")
    frame = pd.DataFrame(
        {"id": ids, "split": "test", "label": labels.astype(label_type(inputs.classes))}
    )
    frame = frame.assign(**{role: _column(role, each, len(labels)) for role, each in given.items()})
    places = _split_places(frame)
    by_split = {split: in_rows(scores, rows) for split, rows in places.items()}
    weight = "weight" if "weight" in frame else ""
    problem = new_problem(
        NAME, inputs.positive, rules, frame, by_split["test"], weight, prevalence, inputs.classes
    )
    frame = frame.assign(
        **{key: _slice_column(key, each, len(labels)) for key, each in slices.items()}
    )
    problem = replace(problem, slices=tuple(key.removeprefix(SLICE_PREFIX) for key in slices))
    found = from_predictions(problem, frame, _model_table(names, models), by_split)
    found.notices[:0] = inputs.notices
    if "group" in frame:
        found.notices.extend(two_groups_notices(frame["group"], "groups"))
    return found


def _column(role: str, given: object, rows: int) -> pd.Series:
    if role == "weight":
        return pd.Series(as_weights(given, rows))
    argument, values = role + "s" * (role != "split"), np.asarray(to_pandas(given))
    if values.shape not in ((rows,), (rows, 1)):
        raise InputError(
            f"{argument} needs a value for each of {rows:,} rows; its shape is {values.shape}."
        )
    column = pd.Series(values.ravel())
    if column.isna().any():
        raise InputError(f"{argument} has no value at position {column.isna().argmax()}.")
    if role != "split":
        return (
            pd.Series(pd.factorize(column, sort=True)[0])
            if role == "fold"
            else column.astype("str")
        )
    splits = column.astype("str").str.lower().map(_SPLIT_OF)
    if splits.isna().any():
        raise InputError(
            f'split must hold "validation" or "test", not {listed(column[splits.isna()].unique())}.'
        )
    return splits


def _slice_columns(table: object) -> dict[str, object]:
    """Part a table, a dict or one named column into columns, under their stored names."""
    if table is None:
        return {}
    table = to_pandas(table)
    if isinstance(table, pd.Series) and table.name not in (None, ""):
        table = table.to_frame()
    if not isinstance(table, pd.DataFrame | Mapping):
        raise InputError(
            "columns must be a table, or a dict of columns by name, such as "
            f'{{"site": sites}}, not this {type(table).__name__}.'
        )
    names = [str(name) for name in table]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Several columns are named {listed(repeated)}. Give each its own name.")
    return {SLICE_PREFIX + str(name): to_pandas(each) for name, each in table.items()}


def _slice_column(key: str, given: Any, rows: int) -> pd.Series:
    """Keep numbers, truth values, times and ordered categories. The rest becomes text."""
    shape = np.shape(given) if hasattr(given, "shape") else np.array(given, dtype=object).shape
    if shape != (rows,):
        raise InputError(
            f"The column {quoted(key.removeprefix(SLICE_PREFIX))} needs a value for each of "
            f"{rows:,} rows; its shape is {shape}."
        )
    column = pd.Series(given).reset_index(drop=True).infer_objects()
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.cat.ordered:
            return column.cat.rename_categories(str)
    elif column.dtype.kind in "bmM":
        return column
    elif (kind := pd.api.types.infer_dtype(column)) == "date":
        return pd.to_datetime(column)
    elif kind in ("integer", "floating", "mixed-integer-float", "decimal"):
        return pd.to_numeric(column)
    return column.astype(object).map(str, na_action="ignore").astype("string")


def _split_places(frame: pd.DataFrame) -> dict[str, Counts]:
    places = frame.groupby("split").indices
    if "test" not in places:
        raise InputError('split holds no "test" rows. Without a split, every row is a test row.')
    for split, rows in places.items():
        if frame["label"].iloc[rows].nunique() == 1:
            raise InputError(f"The {split} rows have only one class. Scoring needs both.")
    return places


def _model_table(names: list[str], models: object) -> pd.DataFrame:
    """Give each model its learner and parameters, from a table or a dict of dicts by name."""
    if models is None:
        return pd.DataFrame({"name": names})
    if isinstance(models, Mapping) and set(names) & set(map(str, models)):
        models = pd.DataFrame.from_dict(dict(models), orient="index", dtype=object)
    table = as_frame(models)
    keys = [
        key
        for key in ("name", "model")
        if key in table and table[key].astype("str").isin(names).any()
    ]
    table = (table.set_index(keys[0]) if keys else table).rename(index=str, columns=str)
    if absent := [name for name in names if name not in table.index]:
        raise InputError(
            f'models has no row for {listed(absent)}. Index it by name, or give it a column "name".'
        )
    if table.index[table.index.isin(names)].has_duplicates:
        raise InputError(
            f"models has several rows for {listed(table.index[table.index.duplicated()])}."
        )
    params = [row.dropna().to_dict() for _, row in table.astype(object).loc[names].iterrows()]
    learners = [str(each.pop("learner", NewModel.learner)) for each in params]
    return pd.DataFrame({"name": names, "learner": learners, "params": params})
