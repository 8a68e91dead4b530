"""Several models' predictions on the same rows, read one model at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError, TooLargeError, UnavailableError
from metricspace.metrics.folds import Fold, make_folds
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores, interpret
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Predictions, Problem
from metricspace.wording import listing

# The most scores to keep in memory. Further models are read again whenever they are needed.
MOST_SCORES = 50_000_000


@dataclass(frozen=True, eq=False)
class PredictionSet:
    problem: Problem
    models: pd.DataFrame  # by model id
    kinds: list[ModelScores]  # what each model's scores are, without the scores
    read: Callable[[int], Predictions]  # by the model's position
    test: Rows
    validation: Rows | None  # only if every model has predictions there

    @cached_property
    def is_probability(self) -> NDArray[np.bool_]:
        return np.array([kind.is_probability for kind in self.kinds])

    def model(self, place: int, rows: Rows) -> ModelScores:
        """Give one model's scores on some rows."""
        return replace(self.kinds[place], scores=rows.gather(self.read(place)[rows.split]))

    def each(self, rows: Rows) -> Iterator[ModelScores]:
        return (self.model(place, rows) for place in range(len(self.models)))

    def on(self, rows: Rows) -> NDArray[np.floating]:
        """Give all the models' scores on some rows as one array, whose first axis is the models."""
        return rows.gather(self._stacked[rows.split])

    def all_scores(self, place: int) -> NDArray[np.floating]:
        """Join one model's scores on the validation rows, if they are used, and the test rows."""
        predictions = self.read(place)
        return np.concatenate([predictions[split] for split in self._splits], axis=-1)

    def folds(self) -> tuple[list[Fold], str]:
        folds, note = make_folds(self.test, self.validation)
        if self.validation is None and "validation" in self.problem.sizes:
            note = f"Not every model has predictions for the validation rows. {note}"
        return folds, note

    @property
    def _splits(self) -> tuple[str, ...]:
        return ("test",) if self.validation is None else ("validation", "test")

    @cached_property
    def _stacked(self) -> Mapping[str, NDArray[np.floating]]:
        count = len(self.models)
        if count > 2 and count * self.read(0)["test"].size > 2 * MOST_SCORES:
            raise TooLargeError(
                f"These {count:,} models have more than {2 * MOST_SCORES:,} test scores between "
                "them, and an ensemble needs them all in memory. Choose fewer."
            )
        by_model = list(map(self.read, range(count)))
        return {
            split: np.stack([predictions[split] for predictions in by_model])
            for split in self._splits
        }


def gather_predictions(data: ProblemData, names_or_ids: Sequence[str]) -> PredictionSet:
    """Check that these models have predictions, and tell what kind of scores each gives."""
    data.require_rows()
    problem, models = data.problem, data.table.models.loc[list(map(data.find, names_or_ids))]
    if not models.index.is_unique:
        raise InputError("The same model is named twice. Choose different ones.")
    test, ids = data.rows["test"], list(models.index)
    if lacking := [f"“{name}”" for name in models.loc[~models["has_predictions"], "name"]]:
        raise UnavailableError(
            f"No predictions are stored for {listing(lacking)}.", needs="retraining"
        )
    kinds, in_memory, is_validated = [], {}, True
    for place, model_id in enumerate(ids):
        predictions = data.predictions[model_id]
        kinds.append(
            replace(
                interpret(_scores_to_interpret(predictions), problem.rules),
                scores=_first_row(predictions["test"]),
            )
        )
        is_validated &= "validation" in predictions
        if (place + 1) * predictions["test"].size <= MOST_SCORES:
            in_memory[place] = predictions

    def read(place: int) -> Predictions:
        predictions = in_memory[place] if place in in_memory else data.predictions[ids[place]]
        is_clipped = kinds[place].is_probability and kinds[place].notice
        return (
            {split: each.clip(0, 1) for split, each in predictions.items()}
            if is_clipped
            else predictions
        )

    validation = data.rows["validation"] if is_validated else None
    return PredictionSet(problem, models, kinds, read, test, validation)


def predictions_if_any(data: ProblemData, model_id: str) -> PredictionSet | None:
    """Gather one model's predictions, or give None if they or the labels are unavailable."""
    with suppress(UnavailableError):
        return gather_predictions(data, [model_id])
    return None


def _scores_to_interpret(predictions: Predictions) -> NDArray[np.floating]:
    """Give enough scores to tell their kind: the extremes if binary, or else all test scores."""
    if predictions["test"].ndim == 2:
        return predictions["test"]
    return np.array([end for each in predictions.values() for end in (each.min(), each.max())])


def _first_row(scores: NDArray[np.floating]) -> NDArray[np.floating]:
    """Keep the first row, which shows whether a model gives only predicted labels."""
    return scores[..., :1].copy()
