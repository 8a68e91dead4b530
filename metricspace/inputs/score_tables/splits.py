"""Decide which split each column of scores is for, and choose between columns of one metric."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from metricspace.inputs.formats.table import Table
from metricspace.inputs.roles.names import normalize
from metricspace.inputs.score_tables.layouts import split_of_rows
from metricspace.inputs.score_tables.metric_names import STEP, parse_metric_name
from metricspace.inputs.score_tables.metrics import DIRECTIONS, Column
from metricspace.wording import Caution, quoted

# Test scores seldom beat validation scores by this much; training scores often do.
_TRAINING_LEAD = 0.03
_TRAINING = "{}: read as training scores, since other columns are marked validation or test."
_TAKEN_FOR_TEST = Caution(
    "{}: read as test scores, since they are no better than the validation scores. If they "
    "were measured on the training rows, set them to be ignored.",
    "column",
)


def settle_scores(table: Table, columns: list[Column], given: Collection[str]) -> list[Column]:
    """Keep one test and one validation column per metric. The user has set those in `given`."""
    scored = [column for column in columns if column.metric]
    if len(splits := np.unique(split_of_rows(table))) == 1:
        scored = [replace(each, split=each.split or str(splits[0])) for each in scored]
    placed = [_placed(table, column, scored, column.name in given) for column in scored]
    settled = {column.name: column for column in _without_rivals(table, placed, given)}
    return [settled.get(column.name, column) for column in columns]


def _placed(table: Table, column: Column, scored: list[Column], is_given: bool) -> Column:
    """Decide whether a column holds training, validation or test scores."""
    others = {each.split: each for each in scored if each.metric == column.metric}
    is_spare = "validation" not in others and any(each.split == "test" for each in scored)
    if column.split == "validation" or (column.split == "eval" and is_spare):
        return replace(column, split="validation", meaning=f"{column.meaning}, on validation")
    test = replace(column, split="test")
    if column.split or is_given:
        return test

    training = Column(column.name, "ignore", "a training score, not a metric", notice=_TRAINING)
    marked = others.get("test") or others.get("eval") or others.get("validation")
    is_log = _is_training_log(table, scored)
    if marked is None:
        if is_log and not any(each.split for each in scored):
            return _training_or_test(column, "in a training log")
        return training if is_log and _is_bare_loss(column) else test
    lead = _lead(table, [(column, marked)])
    if lead is None:  # no row has both: a log alternates them, or runs name one thing differently
        return training if is_log else test
    if marked.split != "validation":
        return test if _agree(table, column, marked) else training
    lead = _lead(table, _pairs(scored)) or 0
    if is_log or lead > _TRAINING_LEAD:
        return training
    if lead > 0:
        return _training_or_test(column, f"beside {quoted(marked.name)}")
    return replace(test, notice=test.notice or _TAKEN_FOR_TEST)


def _training_or_test(column: Column, where: str) -> Column:
    meaning = f"a training or a test score, {where}"
    return Column(column.name, "unknown", meaning, answers=("test", "ignore"))


def _pairs(scored: list[Column]) -> list[tuple[Column, Column]]:
    """Pair each column that names no split with its metric's validation column."""
    validation = {each.metric: each for each in scored if each.split == "validation"}
    return [
        (each, validation[each.metric])
        for each in scored
        if not each.split and each.metric in validation
    ]


def _is_bare_loss(column: Column) -> bool:
    return not column.split and parse_metric_name(column.name).stem == "loss"


def _is_training_log(table: Table, scored: list[Column]) -> bool:
    """Whether a bare "loss" comes beside held-out scores, or on one row per step."""
    steps = [table.parse(name)[0] for name in table.names if name in STEP]
    has_steps = len(table) > 1 and any((np.diff(each) > 0).all() for each in steps)
    has_trained = any(parse_metric_name(name).split == "training" for name in table.names)
    is_held_out = any(each.split for each in scored)
    return any(map(_is_bare_loss, scored)) and (is_held_out or (has_steps and not has_trained))


def _lead(table: Table, pairs: list[tuple[Column, Column]]) -> float | None:
    """By how much the first column of each pair is better than the second, in the median."""
    leads = []
    for unmarked, validation in pairs:
        ours, theirs = unmarked.values(table), validation.values(table)
        both = np.isfinite(ours) & np.isfinite(theirs)
        sign = unmarked.metric.sign if unmarked.metric else 1
        leads.append(sign * (ours[both] - theirs[both]) / np.maximum(np.abs(theirs[both]), 1))
    every = np.concatenate(leads)
    return float(np.median(every)) if every.size else None


def _agree(table: Table, first: Column, second: Column) -> bool:
    """Whether two columns are equal in every row in which both have a value."""
    ours, theirs = first.values(table), second.values(table)
    both = ~np.isnan(ours) & ~np.isnan(theirs)
    return bool(np.allclose(ours[both], theirs[both], rtol=1e-9, atol=0))


def _without_rivals(table: Table, columns: list[Column], given: Collection[str]) -> list[Column]:
    """Resolve a second column for one metric: it fills gaps, is ignored, or is asked about."""

    def is_best(column: Column) -> bool:
        return column.name not in given and "best" in normalize(column.name).split("_")

    settled, rivals = [], dict[tuple[str, str], list[Column]]()
    for column in sorted(columns, key=lambda each: (each.name not in given, is_best(each))):
        earlier = rivals.setdefault((column.metric.id, column.split), []) if column.metric else []
        differing = [each for each in earlier if not _agree(table, column, each)]
        if not earlier:
            earlier.append(column)
        elif is_best(column) and not is_best(earlier[0]):
            column = Column(column.name, "ignore", f"the best of {quoted(earlier[0].name)}")
        elif differing and column.metric:
            meaning = f"reads as {column.metric.name}, as {quoted(differing[0].name)} does"
            column = Column(column.name, "unknown", meaning, answers=("ignore", *DIRECTIONS))
        elif _fills_a_gap(table, column, earlier):
            earlier.append(column)
        else:
            column = Column(column.name, "ignore", f"repeats {quoted(earlier[0].name)}")
        settled.append(column)
    return settled


def _fills_a_gap(table: Table, column: Column, earlier: list[Column]) -> bool:
    gaps = np.all([np.isnan(each.values(table)) for each in earlier], axis=0)
    return bool((gaps & ~np.isnan(column.values(table))).any())
