"""One problem in memory, which is the only input of an analysis."""

import json
from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import (
    DataMissingError,
    InputError,
    NotFoundError,
    StorageError,
    UnavailableError,
)
from metricspace.metrics.curves import CurveSummary, Summary
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows, require_binary
from metricspace.metrics.scoring import interpret
from metricspace.problems.records import JSON_COLUMNS, Model, Predictions, Problem, ScoreTable
from metricspace.tasks.task import require_no_threshold
from metricspace.wording import listed, quoted

Value = TypeVar("Value")


class OnDemand(Mapping[str, Value]):
    """A mapping whose values are too large to hold all at once, and are read when asked for."""

    def __init__(self, keys: Collection[str], read: Callable[[str], Value]) -> None:
        self._keys, self._read = keys, read

    def __getitem__(self, key: str) -> Value:
        if key not in self._keys:
            raise KeyError(key)
        return self._read(key)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def over(self, base: Mapping[str, Value]) -> Mapping[str, Value]:
        """Chain two mappings: a key is looked up here first, and then in `base`."""
        return ChainMap(self, base)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class ProblemData:
    """An immutable snapshot of a problem. Copy its tables before changing them."""

    problem: Problem
    table: ScoreTable
    rows: Mapping[str, Rows]  # by split
    predictions: Mapping[str, Predictions]  # by model id, for the models that have any
    curves: Mapping[str, Summary]
    # For a study: the models selected on small samples of its validation set.
    drawn_winners: Callable[[], pd.DataFrame] | None = None
    revision: str = ""

    @property
    def has_labels(self) -> bool:
        """Whether the labels are available. Two bundled problems must be fetched first."""
        try:
            return self.rows.get("test") is not None
        except DataMissingError:
            return False

    def binary_curves(self, model_id: str) -> CurveSummary:
        summary = self.curves[model_id]
        require_binary(self.problem.classes)
        assert isinstance(summary, CurveSummary)
        return summary

    def require_rows(self) -> None:
        if not self.problem.has_rows:
            raise UnavailableError(
                f"“{self.problem.name}” was imported as a table of scores, and this needs "
                "labels and predictions.",
                needs="predictions",
            )

    def find(self, name_or_id: str) -> str:
        """Return the id of the model that has this name or id."""
        names = self.table.models["name"]
        if name_or_id in names.index:
            return name_or_id
        ids = names.index[names == name_or_id]
        if len(ids) > 1:
            raise InputError(
                f"{len(ids)} models are named {quoted(name_or_id)}. Use an id: {listed(ids)}."
            )
        if ids.empty:
            raise NotFoundError(
                f"There is no model {quoted(name_or_id)}. Choose from {listed(names)}."
            )
        return ids[0]

    def model(self, name_or_id: str) -> Model:
        model_id, table = self.find(name_or_id), self.table
        row = table.models.loc[model_id].to_dict()
        row |= {column: json.loads(row[column]) for column in JSON_COLUMNS}
        scores = {"test": table.test.loc[model_id].to_dict()}
        if (validation := table.validation.loc[model_id]).notna().any():
            scores["validation"] = validation.to_dict()
        return Model(model_id, self.problem.id, scores=scores, **row)

    def readable_predictions(self, ids: Iterable[str]) -> Iterator[tuple[str, Predictions]]:
        """Yield these models' predictions, skipping any whose file is missing or damaged."""
        for model_id in ids:
            with suppress(KeyError, StorageError):
                yield model_id, self.predictions[model_id]


def new_problem(
    name: str,
    positive: str,
    rules: Rules,
    frame: pd.DataFrame,
    test_scores: Iterable[NDArray],
    weight: str = "",
    prevalence: float | None = None,
    classes: Sequence[str] = (),
) -> Problem:
    """Build the record of a new problem from a user's table of rows and predictions."""
    require_no_threshold(classes, rules, prevalence)
    if rules.threshold is not None and not any(
        interpret(each, rules).is_probability for each in test_scores
    ):
        rules = replace(rules, threshold_is_raw=True)
    problem = Problem(
        "", name, "predictions", positive=positive, rules=rules, classes=tuple(classes)
    )
    return replace(problem, weight=weight, prevalence=prevalence).sized(frame)
