"""Check the arguments of `evaluate`, and make a problem of them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from metricspace.analyses.from_files import problem_from_file, scored_in_memory
from metricspace.analyses.in_memory import NAME, InMemory
from metricspace.errors import InputError
from metricspace.inputs.alignment import as_new_problem
from metricspace.inputs.arrays import read_arrays
from metricspace.inputs.containers import as_array, as_frame, named_columns, require_same_order
from metricspace.inputs.options import ReadingOptions
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import SLICE_PREFIX
from metricspace.problems.records import NewModel
from metricspace.wording import listed, quoted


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
    """Score arrays as a problem. `columns` has any id, split, fold, group and weight."""
    roles, slices = {"label": y_true, **columns}, named_columns(slice_by)
    require_same_order([predictions, roles, slices])
    file = read_arrays(predictions, roles, positive, classes)
    alignment = as_new_problem(file)
    options = ReadingOptions(threshold=rules.threshold, top=rules.top, prevalence=prevalence)
    problem = problem_from_file(NAME, file, alignment, options, hierarchy)

    positions, count = file.origin.lines, len(as_array(y_true))  # without any training rows
    kept = {
        SLICE_PREFIX + name: slice_column(name, each, count).iloc[positions].reset_index(drop=True)
        for name, each in slices.items()
    }
    if not file.roles.id:
        kept["id"] = pd.Series(positions).astype("str")
    alignment = replace(alignment, rows=alignment.rows.assign(**kept))
    problem = replace(problem, slices=tuple(slices))
    return scored_in_memory(problem, file, alignment, _model_details(file.names, models))


def slice_column(name: str, given: Any, rows: int) -> pd.Series:
    """Convert a column to slice by: numbers, booleans, times, ordered categories, or text."""
    shape = np.shape(given) if hasattr(given, "shape") else np.array(given, dtype=object).shape
    if shape != (rows,):
        raise InputError(
            f"The column {quoted(name)} needs a value for each of "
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


def _model_details(names: list[str], models: object) -> list[dict[str, Any]] | None:
    """Give each model its learner and parameters, from a table or a dict of dicts by name."""
    if models is None:
        return None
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
    return [
        {"learner": str(each.pop("learner", NewModel.learner)), "params": each} for each in params
    ]
