"""Read the names, learners and parameters of a score table's models."""

import ast
import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from metricspace.inputs.formats.cells import looks_like_number, parse_numbers
from metricspace.inputs.formats.table import Table
from metricspace.inputs.score_tables.columns import KEPT_AS_PARAMETER
from metricspace.inputs.score_tables.metric_names import parameter_name
from metricspace.inputs.score_tables.metrics import Column

LONGEST_NAME = 200
_LONGEST_DICTIONARY = 10_000
_DEFUSED = re.compile(r"^'(?=\s*[-=+@]|[\t\r])")

Scores = dict[str, pd.DataFrame]


def describe_models(table: Table, columns: Sequence[Column]) -> pd.DataFrame:
    """Read each row's name and learner (NaN if absent), calibration, problem and params."""

    def text(role: str) -> pd.Series:
        name = next((column.name for column in columns if column.role == role), None)
        if name is None:
            return pd.Series(index=range(len(table)), dtype="str")
        return table.text(name).str.replace(_DEFUSED, "", regex=True).str.slice(0, LONGEST_NAME)

    parameters = [each.name for each in columns if each.role in ("parameter", "fold")]
    return pd.DataFrame(
        {
            "name": text("name"),
            "learner": text("learner"),
            "calibration": text("calibration").fillna("none").str.casefold(),
            "problem": text("problem").fillna(""),
            "params": _parameters(table, parameters),
        }
    )


def merge_folds(
    table: Table, columns: Sequence[Column], models: pd.DataFrame, scores: Scores
) -> tuple[pd.DataFrame, Scores]:
    """Make one model of the rows that differ in their fold, with their mean scores."""
    fold = next((column.name for column in columns if column.role == "fold"), None)
    if fold is None:
        return models, scores
    folds = table.text(fold)[models.index]
    # Beside names, settings come in only if they must: a seed may differ from fold to fold.
    settings = [e.name for e in columns if e.role == "parameter" and not e.notice]
    doubtful = [e.name for e in columns if e.role == "parameter" and e.notice]
    for further in (settings if models["name"].hasnans else [], settings, settings + doubtful):
        keys = [models[role] for role in ("problem", "name", "learner", "calibration")]
        keys += [table.text(name)[models.index] for name in further]
        groups = models.groupby(keys, sort=False, dropna=False).ngroup()
        if not pd.DataFrame({"model": groups, "fold": folds}).duplicated().any():
            break
    else:
        return models, scores
    firsts = models[~groups.duplicated()]
    shared = [_shared(params.tolist()) for _, params in models["params"].groupby(groups)]
    means = {  # undefined if any fold's score is
        split: frame.groupby(groups)
        .mean()
        .mask(frame.isna().groupby(groups).any())
        .set_axis(firsts.index)
        for split, frame in scores.items()
    }
    return firsts.assign(params=shared), means


def with_names(table: Table, columns: Sequence[Column], models: pd.DataFrame) -> pd.DataFrame:
    """Name each unnamed model by the parameters in which it differs from the others."""
    if models["name"].notna().all():
        return models
    params = models["params"].tolist()
    # Numbers that may be scores make a name only if nothing else does.
    doubtful = {each.name for each in columns if each.notice == KEPT_AS_PARAMETER}
    settings = Counter((key, str(value)) for each in params for key, value in each.items())
    names = []
    learners = models["learner"].fillna("").tolist()
    for line, learner, each in zip(table.lines[models.index], learners, params, strict=True):
        differing = [key for key, value in each.items() if settings[key, str(value)] < len(params)]
        differing = [key for key in differing if key not in doubtful] or differing
        name = " ".join([learner, *(_setting(key, each[key]) for key in differing)]).strip()
        names.append(name[:LONGEST_NAME] or f"{table.unit.capitalize()} {line}")
    return models.fillna({"name": pd.Series(names, models.index, dtype="str")})


def _setting(key: str, value: object) -> str:
    return f"{key.rpartition('__')[2]}={f'{value:.4g}' if isinstance(value, float) else value}"


def _shared(params: list[dict[str, Any]]) -> dict[str, Any]:
    first, *others = params
    return {key: value for key, value in first.items() if all(o.get(key) == value for o in others)}


def _parameters(table: Table, names: list[str]) -> list[dict[str, Any]]:
    """Read parameters from cells that hold one value, or a dictionary in JSON or Python."""
    params: list[dict[str, Any]] = [{} for _ in range(len(table))]
    for name in names:
        key, cells = parameter_name(name), table.text(name).dropna()
        cells = cells[cells.str.casefold() != "nan"]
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
