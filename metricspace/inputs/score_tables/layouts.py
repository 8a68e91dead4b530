"""Reshape a score table to one row per model and one column per metric."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.formats.cells import is_among
from metricspace.inputs.formats.table import Table, build_table
from metricspace.inputs.roles.kinds import Kind, kind_of
from metricspace.inputs.roles.names import Names, normalize
from metricspace.inputs.score_tables.metric_names import (
    DESCRIBING,
    is_any_score,
    is_metric,
    is_parameter,
    parse_metric_name,
    why_not_a_metric,
)
from metricspace.metrics.standard import STANDARD
from metricspace.wording import counted, listed, quoted

METRIC_COLUMN = Names("metric metric_type metric_name measure")  # its cells name metrics
_SPLIT_COLUMN = Names("split set subset partition")
_MAYBE_SPLIT_COLUMN = Names("phase mode stage dataset data type")
_MOST_METRICS = 500
_WITH_DEVIATION = r"^([-+]?[\d.,]+%?)\s*(?:(?:±|\+/?-)\s*[\d.,]+%?|\((?:±|\+/?-)?\s*[\d.,]+%?\))$"
_TOTALS = ("total", "totals", "grand total")
_MEANS = ("mean", "average", "avg")
_DEVIATIONS = ("std", "sd", "stdev")


def models_in_rows(table: Table) -> Table:
    """Reshape the table to one row per model. Its notices say what was changed."""
    for step in (
        _errors_as_scores,
        _transposed,
        _metrics_spread,
        _without_deviations,
        _splits_spread,
    ):
        table = step(table)
    return without_rows(table, _summary_rows(table), "named as a summary of the others")


def without_rows(table: Table, rows: NDArray[np.bool_], why: str) -> Table:
    if rows.all():
        raise InputError(f"{table.source} holds only rows {why}.")
    return table.take(~rows).noting(left_out(table, rows, why)) if rows.any() else table


def left_out(table: Table, rows: NDArray[np.bool_], why: str) -> str:
    first = table.where(int(rows.argmax()))
    return f"Left out {counted(int(rows.sum()), 'row')} {why}, the first at {first}."


def split_column(table: Table) -> str | None:
    """Find the column that says which split each score was measured on."""
    for name in table.names:
        if name in _SPLIT_COLUMN or name in _MAYBE_SPLIT_COLUMN:
            words = table.text(name).dropna().unique()
            named = [bool(_split_named(word)) for word in words[:_MOST_METRICS]]
            if any(named) and (name in _SPLIT_COLUMN or all(named)):
                return name
    return None


def split_of_rows(table: Table) -> NDArray[np.str_]:
    """Give each row "test", "validation" or "training", or "" without a column of splits."""
    if (name := split_column(table)) is None:
        return np.full(len(table), "")
    codes, words = pd.factorize(table.text(name).fillna(""))
    splits = np.array([_split_named(word) for word in words])
    if "eval" in splits:
        splits = np.where(splits == "eval", "validation" if "test" in splits else "test", splits)
    return splits[codes]


def _split_named(word: str) -> str:
    parsed = parse_metric_name(word)
    return parsed.split if parsed.stem in ("", "set", "data") else ""


def _errors_as_scores(table: Table) -> Table:
    """Convert AutoGluon's "metric_error", which is a loss or 1 minus any other score."""
    by = next(filter(METRIC_COLUMN.__contains__, table.names), None)
    errors = [name for name in table.names if normalize(name).startswith("metric_error")]
    errors = [name for name in errors if parse_metric_name(name).stem == "error"]
    if by is None or not errors or table.text(by).nunique() > _MOST_METRICS:
        return table
    columns = {name: cells for name, cells in table.columns.items() if name not in (by, *errors)}
    for metric in table.text(by).dropna().unique():
        role, rows = parse_metric_name(metric).role, (table.text(by) == metric).to_numpy(bool)
        is_score = role == "higher" or (role in STANDARD and STANDARD[role].higher_is_better)
        for name in errors:
            values = np.round(1 - table.numbers(name), 12) if is_score else table.numbers(name)
            header = f"{parse_metric_name(name).split or 'test'} {metric if role else name}"
            header += f" of {metric}" * (not role)
            columns[header] = pa.chunked_array([pa.array(values, mask=~rows)])
    notice = f"{listed(errors)}: read as the loss that {quoted(by)} names, or as 1 minus the score."
    return replace(table, columns=columns).noting(notice)


def _metric_columns(table: Table) -> list[str]:
    return [name for name in table.names if is_metric(name) and kind_of(table, name) != Kind.TEXT]


def _names_metrics(cells: pd.Series) -> bool:
    """Whether half the cells are metrics' names. One must be ours: "focal_loss" may be a model."""
    distinct = cells.dropna().unique()
    if len(distinct) > _MOST_METRICS:
        return False
    roles = [role for cell in distinct if (role := parse_metric_name(cell).role)]
    return 2 * len(roles) >= len(distinct) and bool(set(roles) - {"higher", "lower"})


def _transposed(table: Table) -> Table:
    if not 0 < len(table) <= _MOST_METRICS or len(table.names) < 2 or _metric_columns(table):
        return table
    texts = [name for name in table.names if kind_of(table, name) == Kind.TEXT]
    first = next((name for name in texts if _names_metrics(table.text(name))), None)
    if first is None:
        return table
    headers, others = table.text(first), [name for name in table.names if name != first]
    is_long = any(name in known for name in others for known in DESCRIBING.values())
    models = [name for name in others if table.text(name).str.contains(r"^[-+−]?[.,]?\d").any()]
    if is_long or not models or not headers.dropna().is_unique:
        return table
    rows = zip(*(table.cells(name).to_pylist() for name in models), strict=True)
    columns = [pa.chunked_array([cells], pa.string()) for cells in (models, *rows)]
    are_splits = not any(parse_metric_name(name).stem for name in models)
    header = ["split" if are_splits else "name", *headers.fillna("")]
    transposed = build_table(table.source, header, columns, np.arange(len(models)) + 2, "column")
    notice = "The table has one column per model, and was transposed."
    if remarks := [name for name in others if name not in models]:
        notice += f" Left out, because they hold no number: {listed(remarks)}."
    return transposed.noting(*table.notices, notice)


def _metrics_spread(table: Table) -> Table:
    """Pivot one row per model and metric, as in `model,metric,value`, to one row per model."""
    by = next(filter(METRIC_COLUMN.__contains__, table.names), None)
    scores = [name for name in table.names if is_any_score(name) and name != by]
    if by is None or not scores or _metric_columns(table):
        return table
    metrics = table.text(by)
    if metrics.nunique() < 2 or metrics.isna().any() or not _names_metrics(metrics):
        return table
    if (model_of_row := _models_of_rows(table, by, scores)) is None:
        return table
    spread = {
        f"{parse_metric_name(name).split} {metric}".strip(): (name, (metrics == metric).to_numpy())
        for name in scores
        for metric in metrics.unique()
    }
    if len(spread) < len(scores) * metrics.nunique():
        return table  # two columns of scores, and nothing to tell them apart
    firsts = np.unique(model_of_row, return_index=True)[1]
    wide = _spread(table, model_of_row, firsts, spread, without=[by, *scores])
    return wide.noting(f"Each value of {quoted(by)} was made a column.")


def _splits_spread(table: Table) -> Table:
    """Join each model's validation row to its test row, and leave out training rows."""
    table = without_rows(table, split_of_rows(table) == "training", "of training scores")
    splits, scores = split_of_rows(table), _metric_columns(table)
    by = split_column(table)
    if by is None or set(np.unique(splits)) != {"test", "validation"} or not scores:
        return table
    model_of_row = _models_of_rows(table, by, scores)
    if model_of_row is None:
        return without_rows(table, splits == "validation", "of validation scores")
    tested = np.flatnonzero(splits == "test")
    untested = ~np.isin(model_of_row, model_of_row[tested])
    spread = {f"validation {name}": (name, splits == "validation") for name in scores}
    wide = _spread(table, model_of_row, tested, spread, without=[])
    return wide.noting(left_out(table, untested, "without a test row")) if untested.any() else wide


def _models_of_rows(table: Table, by: str, scores: list[str]) -> NDArray[np.intp] | None:
    """Number the rows by model, if each model has one row per value of `by`."""
    others = [name for name in table.names if name not in (by, *scores)]
    others = [name for name in others if is_parameter(name) or not why_not_a_metric(name)]
    # Numbers under unknown names may be parameters, or may differ from row to row of a model.
    certain = [name for name in others if is_parameter(name) or kind_of(table, name) == Kind.TEXT]
    best = None
    for keys in (others, certain):
        cells = pd.DataFrame({name: table.text(name) for name in (by, *keys)})
        if cells.duplicated().any():
            break
        groups = cells.groupby(keys or np.zeros(len(table)), sort=False, dropna=False)
        best = groups.ngroup().to_numpy()
        if groups.ngroups < len(table):
            break
    return best


def _spread(
    table: Table,
    model_of_row: NDArray[np.intp],
    kept: NDArray[np.intp],
    new_columns: Mapping[str, tuple[str, NDArray[np.bool_]]],
    without: list[str],
) -> Table:
    """Keep the `kept` rows, and add columns that take their cells from other rows."""
    wide = table.take(kept)
    columns = {name: cells for name, cells in wide.columns.items() if name not in without}
    for name, (source, rows) in new_columns.items():
        row_of_model = np.full(model_of_row.max() + 1, -1)
        row_of_model[model_of_row[rows]] = np.flatnonzero(rows)
        positions = row_of_model[model_of_row[kept]]
        columns[name] = (
            table.cells(source).take(pa.array(positions, mask=positions < 0)).fill_null("")
        )
    return replace(wide, columns=columns)


def _without_deviations(table: Table) -> Table:
    """Read a paper's "0.85 ± 0.02" or "0.85 (0.02)" as the score 0.85."""
    plain = {
        name: pc.replace_substring_regex(table.cells(name), _WITH_DEVIATION, r"\1")
        for name in filter(is_metric, table.names)
        if table.parse(name)[1].any()
    }
    if all(cells.equals(table.cells(name)) for name, cells in plain.items()):
        return table
    changed = replace(table, columns={**table.columns, **plain})
    return changed.noting("The deviations that follow the scores are not used.")


def _summary_rows(table: Table) -> NDArray[np.bool_]:
    """Mark rows such as "Total". Where the word may name a model, the values must agree."""
    summaries = np.zeros(len(table), dtype=bool)
    means, deviations = summaries.copy(), summaries.copy()
    for place, name in enumerate(table.names):
        if place > 1 and name not in DESCRIBING["name"]:
            continue
        cells = table.cells(name)
        if name in DESCRIBING["name"]:
            summaries |= is_among(cells, (*_TOTALS, "mean", *_DEVIATIONS))
        elif (totals := is_among(cells, _TOTALS)).sum() == 1:
            summaries |= totals
        means |= is_among(cells, _MEANS)
        deviations |= is_among(cells, _DEVIATIONS)

    possible = (means | deviations) & ~summaries
    if not 0 < possible.sum() <= len(_MEANS):
        return summaries
    scores = pd.DataFrame({name: table.parse(name)[0] for name in _metric_columns(table)})
    scores = scores.where(np.isfinite(scores)).reindex(range(len(table)))
    others = scores[~(summaries | possible)]
    for row in np.flatnonzero(possible):
        statistics = [others.mean()] if means[row] else [others.std(ddof=0), others.std(ddof=1)]
        tolerance = _rounding(scores.iloc[row])
        agree = [((scores.iloc[row] - each).abs() <= tolerance).sum() for each in statistics]
        summaries[row] = len(others) > 1 and 2 * max(agree) > scores.iloc[row].count()
    return summaries


def _rounding(values: pd.Series) -> float:
    """One unit of the last decimal that any of the values has."""
    decimals = (n for n in range(2, 7) if values.round(n).equals(values))
    return 10.0 ** -next(decimals, 6)
