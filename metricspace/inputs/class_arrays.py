"""A Python user's labels and predictions, for two classes or many, as checked arrays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.arrays import (
    Scores,
    as_frame,
    as_labels,
    as_models,
    as_scores,
    class_name,
    has_many_classes,
    label_codes,
    to_pandas,
)
from metricspace.inputs.class_outputs import (
    CallOutput,
    Output,
    ScoreOutput,
    assemble,
    every_class,
    merging_notices,
    places_of,
)
from metricspace.inputs.class_spelling import (
    ClassIndex,
    Family,
    are_shifted,
    named_families,
    numbered_families,
    with_siblings,
)
from metricspace.metrics.multiclass import hierarchy
from metricspace.metrics.ranking import Hierarchy
from metricspace.wording import listed, quoted

_NAMELESS = "model"


@dataclass(frozen=True, eq=False)
class Inputs:
    targets: NDArray  # as in `Rows`
    names: list[str]
    scores: Scores  # models × rows, or models × classes × rows
    positive: str = ""
    classes: tuple[str, ...] = ()
    notices: Sequence[str] = ()


def as_inputs(
    y_true: object, predictions: object, positive: object = None, classes: object = None
) -> Inputs:
    """Read more than two classes as they are, unless one is named as the positive class."""
    told = _told_classes(classes)
    if positive is None and (len(told) > 2 or has_many_classes(y_true)):
        return _of_many_classes(y_true, predictions, told)
    labels, name = as_labels(y_true, positive)
    if told:
        predictions = _positive_columns(predictions, told, name)
    return Inputs(labels, *as_models(predictions, y_true, positive), name)


def as_class_scores(predictions: object, classes: object) -> Inputs:
    """Read models of these classes where there are no labels, and so no targets."""
    told = _told_classes(classes)
    expected = _Expected(None, told, told)
    outputs = _all_outputs(predictions, expected)
    scores, notices = assemble(outputs, told)
    names = [each.name for each in outputs]
    return Inputs(np.empty(0), names, scores, classes=tuple(told), notices=notices)


def as_hierarchy(given: Any, classes: Sequence[str]) -> Hierarchy:
    """Read a dict of parents by child, a dict of lists of children by parent, a table, or a list
    of paths from the top down to each class."""
    if given is None:
        return ()
    hierarchy.require_many(classes)
    given = to_pandas(given)
    if isinstance(given, pd.DataFrame):
        cells = [list(map(_node, row)) for row in given.to_numpy(object)]
        return hierarchy.from_table(list(map(str, given.columns)), cells, classes)
    if isinstance(given, list) and all(isinstance(path, list | tuple) for path in given):
        return hierarchy.from_levels([list(map(_node, path)) for path in given], classes)
    return hierarchy.from_parents(edges_of(given), classes)


def edges_of(given: Any) -> list[tuple[str, str]]:
    """Pair each child with its parent, from a dict of parents or of lists of children."""
    if not isinstance(given, Mapping | pd.Series):
        raise InputError(
            'hierarchy must be a dict such as {"cat": "animal", "oak": "plant"}, or a table with a '
            f"column a level, not this {type(given).__name__}."
        )
    edges = [
        edge
        for key, value in given.items()
        for edge in (
            [(each, key) for each in value] if pd.api.types.is_list_like(value) else [(key, value)]
        )
    ]
    return [(_node(child), _node(parent)) for child, parent in edges]


def _node(value: Any) -> str:
    return "" if pd.isna(value) else class_name(value).strip()


def _told_classes(classes: object) -> list[str]:
    if classes is None:
        return []
    values = np.asarray(to_pandas(classes), dtype=object)
    if values.ndim != 1 or len(values) < 2:
        raise InputError("classes must be a list of the classes, in the order of the columns.")
    names = pd.Index(list(map(class_name, values)))
    if names.has_duplicates:
        raise InputError(f"classes has {listed(names[names.duplicated()].unique())} twice.")
    return list(names)


def _positive_columns(predictions: object, classes: list[str], positive: str) -> object:
    """Keep the positive class's column of each table that has one a class."""
    if isinstance(predictions, Mapping):
        return {
            key: _positive_columns(each, classes, positive) for key, each in predictions.items()
        }
    table = to_pandas(predictions)
    if np.shape(table)[1:] != (len(classes),):
        return table
    outputs = list(_outputs(_NAMELESS, table, _Expected(len(table), classes, classes)))
    if (place := ClassIndex(classes).find(positive)) is None:
        raise InputError(f"The positive class {quoted(positive)} is not among classes.")
    return assemble(outputs, classes)[0][0, place]


@dataclass(frozen=True)
class _Expected:
    rows: int | None  # None without labels
    labels: list[str]  # sorted by value
    told: list[str]

    @property
    def classes(self) -> list[str]:
        return self.told or self.labels


def _of_many_classes(y_true: object, predictions: object, told: list[str]) -> Inputs:
    codes, values = label_codes(y_true)
    expected = _Expected(len(codes), list(map(class_name, values)), told)
    if told and (absent := ClassIndex(told).lacking(expected.labels)):
        raise InputError(f"y_true holds {listed(absent)}, which classes does not list.")
    outputs = _all_outputs(predictions, expected)
    classes = told or every_class(
        expected.labels,
        (each.classes for each in outputs if isinstance(each, ScoreOutput)),
        [name for each in outputs if isinstance(each, CallOutput) for name in each.classes],
    )
    scores, notices = assemble(outputs, classes)
    notices += merging_notices(expected.labels, classes)
    targets, names = places_of(expected.labels, classes)[codes], [each.name for each in outputs]
    return Inputs(targets, names, scores, classes=tuple(classes), notices=notices)


def _all_outputs(predictions: object, expected: _Expected) -> list[Output]:
    outputs = [
        output
        for name, each in _by_model(predictions, expected)
        for output in _outputs(name, each, expected)
    ]
    if not outputs:
        raise InputError("The predictions hold no model.")
    lengths = {len(o.calls if isinstance(o, CallOutput) else o.columns[0]) for o in outputs}
    if len(lengths) > 1:
        raise InputError(f"The models differ in their rows, from {min(lengths)} to {max(lengths)}.")
    return outputs


def _by_model(predictions: object, expected: _Expected) -> list[tuple[str, Any]]:
    if isinstance(predictions, Mapping):
        keys = list(map(class_name, predictions))
        are_columns = all(np.ndim(to_pandas(each)) == 1 for each in predictions.values())
        if not (
            are_columns and named_families(keys, expected.classes) and _are_scores(predictions)
        ):
            return [(str(name), each) for name, each in predictions.items()]
    elif isinstance(predictions, np.ndarray) and predictions.ndim == 3:
        return [(f"model {n + 1}", each) for n, each in enumerate(predictions)]
    name = getattr(to_pandas(predictions), "name", None)
    return [(str(name) if isinstance(name, str) and name else _NAMELESS, predictions)]


def _are_scores(columns: Mapping[Any, Any]) -> bool:
    return any(_has_fractions(np.asarray(to_pandas(each))) for each in columns.values())


def _has_fractions(values: Any) -> bool:
    return values.dtype.kind == "f" and bool((np.nan_to_num(np.asarray(values, float)) % 1).any())


def _outputs(name: str, given: Any, expected: _Expected) -> Iterator[Output]:
    """Read one model's scores or calls, or a table that holds several models'."""
    whose = "y_score" if name == _NAMELESS else f"The model {quoted(name)}"
    given = as_frame(given) if isinstance(given, Mapping) else to_pandas(given)
    if hasattr(given, "fit"):
        raise InputError(f"{whose} is an estimator. Pass its predict_proba(X).")
    if not isinstance(given, pd.DataFrame):
        given = _unpacked(given)
    if given.ndim and expected.rows not in (None, len(given)):
        raise InputError(
            f"y_true has {expected.rows:,} rows and {whose[0].lower()}{whose[1:]} has "
            f"{len(given):,}. Give one row a case, and one column a class."
        )
    if given.shape[1:] in ((), (1,)) and given.ndim:
        yield _calls(name, np.asarray(given).ravel(), expected)
    elif isinstance(given, pd.DataFrame) and not isinstance(given.columns, pd.RangeIndex):
        yield from _of_table(name, given.rename(columns=class_name), expected)
    else:
        scores = as_scores(given, len(given) if given.ndim else 0, whose)
        yield ScoreOutput(name, _bare_classes(scores.shape[1], expected, whose), scores.T)


def _unpacked(given: Any) -> Any:
    """Make an array of anything, and a table of a column whose cells are vectors or dicts."""
    try:
        values = np.asarray(given)
        if values.dtype != object or values.ndim != 1 or not values.size:
            return values
        if isinstance(values[0], Mapping):
            return pd.DataFrame(list(values))
        return np.stack(list(values)) if np.ndim(values[0]) else values
    except ValueError:
        raise InputError("The rows of the predictions differ in length.") from None


def _bare_classes(width: int, expected: _Expected, whose: str) -> list[str]:
    """Name columns that have no names: as told, as the labels sort, or by the labels' numbers."""
    numbers = list(map(str, range(width)))
    if width == len(expected.classes):
        return expected.classes
    if not expected.told and "0" in expected.labels and set(expected.labels) < set(numbers):
        return numbers
    raise InputError(
        f"{whose} has {width:,} columns for the {len(expected.classes):,} classes "
        f"{listed(expected.classes)}. Name the class of each column, as in "
        "classes=estimator.classes_, or the one class that the scores are for: positive=..."
    )


def _of_table(name: str, table: pd.DataFrame, expected: _Expected) -> Iterator[Output]:
    headers = list(table.columns)
    if table.columns.has_duplicates:
        raise InputError(
            f"Several columns are named {listed(table.columns[table.columns.duplicated()])}."
        )
    families = _families(headers, expected)
    taken = {header for family in families for header in family.columns.values()}
    others = [header for header in headers if header not in taken]
    fractional = [header for header in others if _has_fractions(table[header])]
    if not families and len(others) == 2 and len(fractional) == 1:
        called = _calls(name, table.drop(columns=fractional).to_numpy().ravel(), expected)
        yield replace(called, confidence=table[fractional[0]].to_numpy(np.float64))
        return
    if fractional:
        raise InputError(
            f"The columns {listed(fractional)} cannot be matched to the classes "
            f"{listed(expected.classes)}. Name each after its class, or pass an array and "
            "classes=...; or say which class is scored against the rest: positive=..."
        )

    def part(own: str) -> str:
        if len(families) + len(others) == 1:
            return name
        return own or name if name == _NAMELESS else f"{name}: {own}"

    for family in families:
        scores = as_scores(table[list(family.columns.values())], len(table), "y_score")
        yield ScoreOutput(part(family.stem), list(family.columns), scores.T, family.says_logits)
    for header in others:
        yield _calls(part(header), table[header].to_numpy(), expected)


def _families(headers: list[str], expected: _Expected) -> list[Family]:
    named = named_families(headers, expected.classes)
    if len(named) == 1 or all(each.prefix or each.suffix for each in named):
        taken = {header for family in named for header in family.columns.values()}
        named = [with_siblings(each, [h for h in headers if h not in taken]) for each in named]
    if named and not any(ClassIndex(each.columns).lacking(expected.labels) for each in named):
        return named
    numbered = [f for f in numbered_families(headers) if len(f.columns) == len(expected.classes)]
    if sum(len(each.columns) for each in numbered) < len(headers):
        return named
    return [
        replace(each, columns=dict(zip(expected.classes, each.columns.values(), strict=True)))
        for each in numbered
    ]


def _calls(name: str, values: NDArray, expected: _Expected) -> CallOutput:
    whose = "y_score" if name == _NAMELESS else quoted(name)
    if _has_fractions(values):
        raise InputError(
            f"y_true holds {len(expected.labels):,} classes ({listed(expected.labels, 6)}), and "
            f"{whose} one score a row. Pass a column a class, as predict_proba gives, or say "
            "which class is scored against the rest: positive=..."
        )
    codes, uniques = pd.factorize(values)
    if codes.min() < 0:
        raise InputError(f"In {whose}, the class at position {codes.argmin()} is missing.")
    called = list(map(class_name, uniques.tolist()))
    is_known = places_of(called, expected.classes) >= 0
    is_astray = is_known[codes].mean() < 0.5 or are_shifted(expected.classes, called)
    if not is_known.all() and (expected.told or is_astray):
        raise InputError(
            f"{whose} holds {listed(np.array(called)[~is_known])}, which the classes "
            f"{listed(expected.classes)} do not. Spell predicted classes as the labels are, and "
            "list any that no row has in classes=..."
        )
    return CallOutput(name, called, codes)
