"""Finds several models' rows stacked in one table, as a grid search or a loop over seeds writes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.inputs.ids import codes_of, combined
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.questions import Question
from metricspace.inputs.roles import names
from metricspace.inputs.roles.evidence import Evidence
from metricspace.inputs.roles.kinds import Kind
from metricspace.inputs.roles.roles import Roles
from metricspace.wording import Caution, listed, quoted

Codes = NDArray[np.intp]

_FEWEST_CASES = 8
_MOST_BLOCKS = 500
_COVERAGE = 0.9
_HEAD = 1_000
# A case may well have a row for each of these.
_OCCASION_WORD = names.Names(
    "visit time timepoint date day week month year hour session slice frame side eye view"
)


@dataclass(frozen=True)
class _Key:
    """What says which rows are the same case: a column, or the labels' repeating order."""

    column: str | None
    codes: Codes


def with_stacks(
    evidence: Evidence, roles: Roles, options: ReadingOptions
) -> tuple[Roles, list[str]]:
    """The roles with the columns that tell stacked models apart, and any notices."""
    table = evidence.table
    models = codes_of(table, roles.model) if roles.model else np.zeros(len(table), dtype=np.intp)
    notices: list[str] = []
    for key in _repeating_keys(evidence, roles):
        if _count(combined(models, key.codes)) == len(table):
            return (_keyed(roles, key) if key.column != roles.id else roles), []
        settings = _telling_apart(evidence, roles, key, models)
        is_named = any(map(_names_a_run, settings))
        is_positional = key.column is None or key.column in table.unnamed
        if is_positional and not is_named and _is_regular(evidence, key):
            continue
        if not settings:
            if is_positional and not roles.model and not options.ignore:
                notices = [Caution(_pooled(key, len(table)), "model")]
            continue
        is_row_number = key.column is not None and key.column == roles.index
        if is_named or options.model or (is_row_number and roles.fold not in settings):
            return _stacked(evidence, _keyed(roles, key), key, settings, models), []
        if key.column and key.column == roles.group:
            text = f"Each group has a row for every {listed(settings)}. If those are models, "
            return roles, [Caution(text + "they were pooled into one.", "model")]
        raise _which(table.source, key, settings)
    return roles, notices


def _repeating_keys(evidence: Evidence, roles: Roles) -> Iterator[_Key]:
    """The ways in which cases come again with their label, the likeliest first."""
    table, truth = evidence.table, evidence.truth
    splits = codes_of(table, roles.split) if roles.split else np.zeros(len(table), dtype=np.intp)
    others = [c for c in roles.free if truth and evidence.kind(c) in (Kind.WHOLE, Kind.TEXT)]
    others.sort(key=lambda column: not names.hints_at_id(column))
    for column in [roles.id] if roles.id else [roles.index, roles.group, *others]:
        if column is None or not _may_be_key(evidence, column):
            continue
        codes = combined(splits, codes_of(table, column))
        is_known = column == roles.id
        if _count(codes) <= len(table) * 0.6 and _keeps_label(evidence, codes, is_known):
            yield _Key(column, codes)
    if truth and not roles.id:
        orders = _repeating_orders(truth.codes)
        yield from (_Key(None, codes) for codes in orders if _keeps_label(evidence, codes, False))


def _repeating_orders(labels: Codes) -> Iterator[Codes]:
    """Each row's case, if the labels start to repeat block by block, or case by case."""
    rows = np.arange(len(labels))
    for models in range(min(_MOST_BLOCKS, len(labels) // _FEWEST_CASES), 1, -1):
        cases, rest = divmod(len(labels), models)
        if not rest and not np.ptp(labels.reshape(models, cases)[:, :_HEAD], axis=0).any():
            yield rows % cases
        if not rest and not np.ptp(labels.reshape(cases, models)[:_HEAD], axis=1).any():
            yield rows // models


def _may_be_key(evidence: Evidence, column: str) -> bool:
    """A quick test on the sample, in which a key must not have two labels."""
    if evidence.truth is None or column in names.ID or column in names.INDEX:
        return True
    cells = evidence.table.columns[column].take(evidence.rows).to_pandas()
    labels = pd.Series(evidence.truth.codes[evidence.rows])
    return bool((labels.groupby(cells).nunique() > 1).mean() < 0.5)


def _keeps_label(evidence: Evidence, codes: Codes, is_known: bool) -> bool:
    if evidence.truth is None:
        return True
    labels = evidence.truth.codes
    of_key = np.empty(_count(codes), dtype=np.intp)
    of_key[codes] = labels
    if not np.array_equal(of_key[codes], labels):
        return False
    minority = len(of_key) - np.bincount(of_key + 1).max()
    return is_known or (len(of_key) >= _FEWEST_CASES and minority >= 3)


def _is_regular(evidence: Evidence, key: _Key) -> bool:
    """Whether the labels are sorted or cycle, and so may repeat without the cases doing so."""
    if evidence.truth is None:
        return True
    labels = evidence.truth.codes[np.unique(key.codes, return_index=True)[1]]
    changes = int(np.count_nonzero(np.diff(labels)))
    cycles = any(
        np.array_equal(labels[n:], labels[:-n]) for n in range(1, min(13, len(labels) // 2))
    )
    return cycles or changes < max(5, len(evidence.truth.names))


def _telling_apart(evidence: Evidence, roles: Roles, key: _Key, models: Codes) -> list[str]:
    """The fewest columns each of whose values comes with every case."""
    table, cases = evidence.table, _count(key.codes)
    candidates = [
        column
        for column in [*roles.free, *roles.weights, *filter(None, [roles.fold])]
        if column != key.column
        and column not in table.borrowed
        and evidence.kind(column) is not Kind.EMPTY
        and not (names.says_predicted(column) or column in names.SCORE)
        and not _OCCASION_WORD.occur_in(column)
        and len(table.columns[column].take(evidence.rows).unique()) * cases * _COVERAGE
        <= len(table)
    ]
    levels = {column: codes_of(table, column) for column in candidates}
    candidates.sort(key=lambda column: (not _names_a_run(column), -_count(levels[column])))
    settings = []
    for column in candidates:
        finer = combined(models, levels[column])
        if _count(finer) > _count(models) and _covers(finer, key.codes):
            settings.append(column)
            models = finer
    return settings


def _covers(levels: Codes, cases: Codes) -> bool:
    """Whether every level has nearly every case, and as often as the other levels have it."""
    counts = pd.DataFrame({"level": levels, "case": cases}).value_counts()
    is_even = (counts == counts.groupby("case").transform("max")).mean() >= _COVERAGE
    return bool(is_even and counts.groupby("level").size().min() >= _COVERAGE * _count(cases))


def _keyed(roles: Roles, key: _Key) -> Roles:
    return roles.claiming("key", key.column)


def _stacked(
    evidence: Evidence, roles: Roles, key: _Key, settings: list[str], models: Codes
) -> Roles:
    table = evidence.table
    for column in settings:
        models = combined(models, codes_of(table, column))
    if _count(combined(models, key.codes)) < len(table) and not (roles.id or roles.group):
        roles = replace(roles, group=key.column)  # repeated cross-validation
    # A parameter such as C=0.1 has one value a model, and is no score.
    sampled = pd.Series(models[evidence.rows])
    parameters = [
        column
        for column in roles.free
        if pd.Series(evidence.raw(column)).groupby(sampled).nunique().max() == 1
        and evidence.kind(column) is not Kind.BINARY
        and column not in names.SCORE
    ]
    return replace(
        roles.without([*settings, *parameters]),
        settings=tuple(column for column in table.names if column in settings),
        fold=None if roles.fold in settings else roles.fold,
        weights=tuple(column for column in roles.weights if column not in settings),
    )


def _names_a_run(column: str) -> bool:
    words = names.words_of(column)
    return names.RUN_WORD.occur_in(column) or column in names.MODEL or "param" in words


def _which(source: str, key: _Key, settings: list[str]) -> Question:
    if key.column:
        same = f"each {quoted(key.column)} comes again"
        other = f"belong together, group them with --group {quoted(key.column)}"
    else:
        same, other = "the same labels come again", "are other cases, leave it out with --ignore"
    return Question(
        f"{source}: {same} for every {listed(settings)}. If these are several models, name that "
        f"column with --model {quoted(settings[0])}; or, if the rows {other}.",
        "model",
        settings[:1],
        otherwise=("group", key.column) if key.column else ("ignore", settings[0]),
    )


def _pooled(key: _Key, rows: int) -> str:
    return (
        f"The same {_count(key.codes):,} labels come {rows // _count(key.codes)} times over. If "
        "these are several models' rows, they were pooled: add a column with each model's name."
    )


def refuse_unpaired_runs(evidence: Evidence, roles: Roles) -> None:
    """Runs that were each tested on other rows can be neither paired nor silently pooled."""
    table = evidence.table
    for column in filter(names.RUN_WORD.occur_in, roles.free):
        if roles.model_names or (roles.id and _count(codes_of(table, roles.id)) == len(table)):
            return
        if 1 < _count(codes_of(table, column)) <= len(table) / _FEWEST_CASES:
            raise Question(
                f"{table.source}: the runs in {quoted(column)} do not share their cases, so they "
                "cannot be compared row for row. Give each run a file of its own; or, to pool "
                "them into one model, leave the column out with --ignore.",
                "ignore",
                [column],
            )


def _count(codes: Codes) -> int:
    return int(codes.max()) + 1
