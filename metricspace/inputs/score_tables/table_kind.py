"""Tell a score table, whose rows are models, from predictions, whose rows are cases."""

import numpy as np

from metricspace.errors import InputError
from metricspace.inputs.formats.table import Table
from metricspace.inputs.roles import names
from metricspace.inputs.roles.kinds import Kind, kind_of
from metricspace.inputs.score_tables.layouts import models_in_rows
from metricspace.inputs.score_tables.metric_names import (
    DESCRIBING,
    STATE,
    is_any_score,
    is_metric,
    is_parameter,
    parameter_name,
    parse_metric_name,
)
from metricspace.inputs.score_tables.metrics import (
    as_inner_metric,
    as_metric,
    metric_named_elsewhere,
)
from metricspace.inputs.score_tables.regression import is_regression_error
from metricspace.metrics.standard import STANDARD

_FEW_ROWS = 30  # enough for a leaderboard, and too few to score a model on
_MOST_CLASSES = 20
_SAMPLE_ROWS = 2_000


def looks_like_score_table(table: Table) -> bool:
    """Whether the rows seem to be models. Names are evidence, and the values must agree."""
    if len(table) > _SAMPLE_ROWS:  # at random, since a file may be sorted by its labels
        table = table.take(np.random.default_rng(0).choice(len(table), _SAMPLE_ROWS, replace=False))
    try:
        table = models_in_rows(table)
    except InputError:
        return False
    kinds = {name: kind_of(table, name) for name in table.names}
    distinct = {name: table.text(name).nunique() for name in table.names}
    numeric = [name for name, kind in kinds.items() if kind not in (Kind.TEXT, Kind.EMPTY)]
    metrics = [name for name in numeric if _is_metric(table, name) and kinds[name] != Kind.BINARY]
    ours = {parse_metric_name(name).role for name in metrics} - {"higher", "lower", ""}

    texts = [name for name, kind in kinds.items() if kind == Kind.TEXT and name not in names.ID]
    naming = [name for name in texts if name in DESCRIBING["name"] or name in names.MODEL]
    has_names = bool(naming) or (len(table) < _FEW_ROWS and table.names[0] in texts)
    if any(name in names.LABEL and distinct[name] <= _MOST_CLASSES for name in table.names):
        return len(ours) > 1 and bool(naming)
    if len(table) < _FEW_ROWS and has_names and any(map(is_regression_error, numeric)):
        return True  # to be refused as a regression, by name
    if len(ours) > 1 or _is_sweep(table, metrics + list(filter(is_any_score, numeric))):
        return True

    two_valued = [name for name in table.names if distinct[name] == 2 < len(table)]
    may_be_truth = [name for name in two_valued if not is_parameter(name) and name not in naming]
    if may_be_truth and not (has_names and (len(table) < _FEW_ROWS or ours)):
        return False
    if metrics:
        return bool(ours) or has_names or len(table) < _FEW_ROWS
    # With no metric that we know, each row must plainly be a different model.
    described = any(is_parameter(name) or name in DESCRIBING["learner"] for name in table.names)
    return any(
        distinct[name] == len(table) and (described or name in names.MODEL) for name in naming
    )


def _is_metric(table: Table, name: str) -> bool:
    role = (
        parse_metric_name(name).role if is_metric(name) else metric_named_elsewhere(table, name)[0]
    )
    column = (
        as_metric(table, name, role, STANDARD) if role else as_inner_metric(table, name, STANDARD)
    )
    return column is not None and column.metric is not None


def _is_sweep(table: Table, scores: list[str]) -> bool:
    """Whether scores stand beside what a search writes: marked parameters, splits or states."""
    marked = any(parameter_name(name) != name or name == "params" for name in table.names)
    of_splits = any(is_metric(name) and parse_metric_name(name).split for name in scores)
    leaderboard = {"mean_test_score", "score_val", "score_test"} & set(map(names.normalize, scores))
    states = any(
        table.text(name).str.casefold().isin(("complete", "finished", "terminated")).any()
        for name in filter(STATE.__contains__, table.names)
    )
    return bool(scores) and (marked or of_splits or states or bool(leaderboard))
