"""Add weights, or columns to slice by, to a problem that exists: matched to its rows by id."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from metricspace.errors import InputError, UnavailableError
from metricspace.inputs.alignment import Alignment, align
from metricspace.inputs.formats.limits import DEFAULT_LIMITS, Limits
from metricspace.inputs.formats.loading import load_table
from metricspace.inputs.formats.table import Table
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.predictions import Predictions, read_predictions
from metricspace.inputs.roles import names
from metricspace.inputs.roles.keys import find_keys
from metricspace.metrics.rows import SLICE_PREFIX
from metricspace.problems.records import Problem
from metricspace.wording import listed, quoted
from metricspace.workspace.adding.known_rows import known_rows
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.problem_settings import (
    NewColumns,
    why_fixed,
)

_NO_SCORE = "\0"  # no file's column has this name


def read_columns(
    explorer: Explorer,
    path: Path,
    problem: Problem,
    options: ReadingOptions,
    filename: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> NewColumns:
    """Read the columns that `options` name from a file, for `change_settings` to store."""
    table = load_table(path, name=filename, limits=limits, sheet=options.sheet)
    return check_columns(explorer, table, problem, options, limits)


def check_columns(
    explorer: Explorer, table: Table, problem: Problem, options: ReadingOptions, limits: Limits
) -> NewColumns:
    """Match a table to a problem's rows as one of predictions would be. It may have more rows."""
    if reason := why_fixed(problem):
        raise UnavailableError(reason)
    if not (options.weight or options.slice):
        raise InputError(
            "Name the columns to keep with --slice, or the weights with --weight. "
            f"{table.source} has {listed(table.names, most=20)}."
        )
    # These weights replace the problem's, so they need not agree with them.
    known = replace(known_rows(explorer, problem), weight="")
    roles = find_keys(table, options, known)
    # Without ids, a column of labels is the only check that these are the problem's rows.
    others = [each for each in roles.free if roles.id and each not in names.LABEL]
    ignored = (*options.ignore, *others)
    only_columns = replace(options, score=(_NO_SCORE,), ignore=ignored)
    no_score = pa.chunked_array([pa.repeat(known.classes[0] if known.classes else 0.5, len(table))])
    table = replace(table, columns={**table.columns, _NO_SCORE: no_score})
    file = read_predictions(table, only_columns, known, limits)
    alignment = align(file, known, may_have_more=True)
    columns = columns_of(file, alignment, problem, with_weights=True)
    how_read = (
        f"Columns: {listed([*columns.weights, *columns.slices])}. "
        f"Rows: matched to {known.name} by {alignment.matched_by}."
    )
    return replace(columns, notices=alignment.notices, how_read=how_read)


def holds_only_columns(
    explorer: Explorer, table: Table, problem: Problem, options: ReadingOptions
) -> bool:
    """Whether columns to keep are named, and none is left that could be a model's scores."""
    if options.score or not (options.weight or options.slice):
        return False
    roles = find_keys(table, options, known_rows(explorer, problem))
    most = len(problem.classes) or 2
    return all(each in names.LABEL and table.text(each).nunique() <= most for each in roles.free)


def columns_of(
    file: Predictions, alignment: Alignment, problem: Problem, with_weights: bool
) -> NewColumns:
    """Put a file's slice columns, and perhaps its weights, in the order of the problem's rows."""
    roles = file.roles
    weight = roles.weight if with_weights else None
    if (weight or roles.slices) and alignment.cases.keys() != problem.sizes.keys():
        raise InputError(
            f"{file.origin.source} lacks the validation rows of {quoted(problem.name)}, and "
            f"{listed([*filter(None, [weight]), *roles.slices])} must have a value for every row."
        )
    order = np.zeros(len(alignment.rows), dtype=np.intp)
    for split, cases in alignment.cases.items():
        order[(alignment.rows["split"] == split).to_numpy()] = cases

    def column(key: str) -> pd.Series:
        return file.rows[key].iloc[order].set_axis(alignment.rows.index)

    slices = {name: column(SLICE_PREFIX + name) for name in roles.slices}
    return NewColumns(slices, {weight: column("weight")} if weight else {})
