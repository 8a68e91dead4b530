"""A model × metric table, read into models whose scores are in our units."""

import ast
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metricspace.errors import InputError, TooLargeError
from metricspace.metrics.registry import Metric
from metricspace.readers.cells import is_among, looks_like_number, parse_numbers
from metricspace.readers.limits import Limits
from metricspace.readers.names import SPLIT
from metricspace.readers.questions import Question
from metricspace.readers.score_columns import Column, parameter_name
from metricspace.readers.table import Table
from metricspace.wording import counted, listed, quoted

MOST_MODELS = 500_000
MOST_PROBLEMS = 200
LONGEST_NAME = 200
_LONGEST_DICTIONARY = 10_000
_SUMMARIES = ("mean", "std", "sd", "total")
_DEFUSED = re.compile(r"^'(?=\s*[-=+@]|[\t\r])")


@dataclass(frozen=True)
class ScoredModels:
    models: pd.DataFrame  # name, learner, calibration, problem ("" without such a column), params
    scores: dict[str, pd.DataFrame]  # by split, a column a metric id
    metrics: list[Metric]
    notices: list[str]


def read_score_table(table: Table, columns: Sequence[Column], limits: Limits) -> ScoredModels:
    scored = [column for column in columns if column.metric]
    _check_size(table, len(scored), limits)
    _check_answered(table, columns)
    scores, notices = _scores(table, scored)
    models = _models(table, columns)

    kept = np.ones(len(table), dtype=bool)
    for why, rows in _not_models(table, models, scores["test"]).items():
        if rows.any():
            first = table.where(int(rows.argmax()))
            notices.append(
                f"Left out {counted(int(rows.sum()), 'row')} {why}, the first at {first}."
            )
        kept &= ~rows
    if not kept.any():
        raise InputError(f"{table.source} holds no model with a score. {notices[-1]}")
    models = models[kept]
    _check_problems(table, models["problem"])
    repeated = models["name"][models.duplicated(["problem", "name", "calibration"])].unique()
    if len(repeated):
        notices.append(f"Several rows are named {listed(repeated, most=3)}. Each is a model.")
    if unused := [column.name for column in columns if column.role == "ignore"]:
        notices.append(f"Columns not used: {listed(unused, most=12)}.")
    return ScoredModels(
        models,
        {split: frame[kept] for split, frame in scores.items()},
        list({column.metric.id: column.metric for column in scored if column.metric}.values()),
        [*table.notices, *notices],
    )


def _not_models(table: Table, models: pd.DataFrame, scores: pd.DataFrame) -> dict[str, np.ndarray]:
    training = np.zeros(len(table), dtype=bool)
    for name in filter(SPLIT.__contains__, table.names):
        training |= is_among(table.cells(name), ("train", "training"))
    return {
        "without a score": scores.isna().all(axis=1).to_numpy(),
        "of training scores": training,
        "named as a summary of the others": models["name"].str.lower().isin(_SUMMARIES).to_numpy(),
    }


def _check_size(table: Table, metrics: int, limits: Limits) -> None:
    if len(table) > MOST_MODELS or len(table) * metrics > limits.scores:
        raise TooLargeError(
            f"{table.source} has more than the limit of {MOST_MODELS:,} models or "
            f"{limits.scores:,} scores in a score table. Split it."
        )


def _check_answered(table: Table, columns: Sequence[Column]) -> None:
    if unknown := [column for column in columns if column.role == "unknown"]:
        questions = "; ".join(f"{quoted(each.name)} ({each.meaning})" for each in unknown[:12])
        more = f"; and {len(unknown) - 12:,} more" if len(unknown) > 12 else ""
        raise Question(
            f"{table.source}: say what these columns are: {questions}{more}. Each can be a metric "
            "that we know (such as AUC or log_loss), a metric on which higher or lower is better, "
            "a parameter, or a column to ignore.",
            option="column",
            choices=[column.name for column in unknown],
        )
    if not any(column.metric for column in columns):
        raise InputError(
            f"{table.source} has no column of scores. A score table has a row a model and a "
            f"column a metric; this one has {listed(table.names)}."
        )


def _check_problems(table: Table, problems: pd.Series) -> None:
    blank = problems == ""
    if blank.any() and not blank.all():
        raise InputError(f"{table.where(int(blank.idxmax()))}: the problem is blank. Fill it in.")
    if problems.nunique() > MOST_PROBLEMS:
        raise TooLargeError(f"{table.source} has more than the limit of {MOST_PROBLEMS} problems.")


def _scores(table: Table, columns: list[Column]) -> tuple[dict[str, pd.DataFrame], list[str]]:
    splits: dict[str, dict[str, np.ndarray]] = {}
    notices = []
    for column in columns:
        values = table.numbers(column.name) * column.factor + 0.0  # −0.0 becomes 0.0
        if infinite := int(np.isinf(values).sum()):
            notices.append(
                f"{quoted(column.name)}: {counted(infinite, 'infinite score')} left out."
            )
            values[np.isinf(values)] = np.nan
        if column.factor != 1:
            notices.append(f"{quoted(column.name)} is read as {column.meaning}.")
        if column.metric:
            splits.setdefault(column.split, {})[column.metric.id] = values
    return {split: pd.DataFrame(values) for split, values in splits.items()}, notices


def _models(table: Table, columns: Sequence[Column]) -> pd.DataFrame:
    def text(role: str) -> pd.Series:
        name = next((column.name for column in columns if column.role == role), None)
        if name is None:
            return pd.Series(index=range(len(table)), dtype="str")
        return table.text(name).str.replace(_DEFUSED, "", regex=True)

    params = _parameters(table, [each.name for each in columns if each.role == "parameter"])
    name, learner = text("name"), text("learner")
    if name.isna().any():
        name = name.fillna(pd.Series(_made_names(table, learner.fillna(""), params), dtype="str"))
    return pd.DataFrame(
        {
            "name": name.str.slice(0, LONGEST_NAME),
            "learner": learner.fillna("Imported").str.slice(0, LONGEST_NAME),
            "calibration": text("calibration").fillna("none").str.casefold(),
            "problem": text("problem").fillna("").str.slice(0, LONGEST_NAME),
            "params": params,
        }
    )


def _made_names(table: Table, learners: pd.Series, params: list[dict[str, Any]]) -> Iterator[str]:
    """A model without a name is called by the parameters that tell it from the others."""
    settings = Counter((key, str(value)) for each in params for key, value in each.items())
    for line, learner, each in zip(table.lines, learners.tolist(), params, strict=True):
        telling = [
            f"{key.rpartition('__')[2]}={f'{value:.4g}' if isinstance(value, float) else value}"
            for key, value in each.items()
            if settings[key, str(value)] < len(params)
        ]
        yield f"{learner} {' '.join(telling)}".strip() or f"{table.unit.capitalize()} {line}"


def _parameters(table: Table, names: list[str]) -> list[dict[str, Any]]:
    """A cell holds one parameter's value, or a dictionary of several in JSON or Python."""
    params: list[dict[str, Any]] = [{} for _ in range(len(table))]
    for name in names:
        key, cells = parameter_name(name), table.text(name).dropna()
        numbers = parse_numbers(table.cells(name))[0]
        for row, cell in zip(cells.index.tolist(), cells.tolist(), strict=True):
            if cell.startswith("{") and key == name:
                several = _dictionary(cell)
                params[row] |= several if several is not None else {}
                if several is not None or any(parameter_name(each) != each for each in names):
                    continue
            params[row].setdefault(key, _value(cell, float(numbers[row])))
    return params


def _value(cell: str, number: float) -> object:
    if not math.isfinite(number) or not looks_like_number(cell):
        return _DEFUSED.sub("", cell)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _dictionary(cell: str) -> dict[str, Any] | None:
    if len(cell) > _LONGEST_DICTIONARY:
        return None
    for parse in (json.loads, ast.literal_eval):
        try:
            parsed = parse(cell)
            # What is not JSON, such as a set, becomes text.
            return json.loads(json.dumps(parsed, default=str)) if isinstance(parsed, dict) else None
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return None
