"""Several models' predictions on the same rows: what comparing and mixing start from."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError, TooLargeError, UnavailableError
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rounds import Round, make_rounds
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import interpret
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Predictions, Problem
from metricspace.wording import listing

MOST_SCORES = 50_000_000


@dataclass(frozen=True, eq=False)
class PredictionSet:
    problem: Problem
    models: pd.DataFrame  # by model id
    rules: list[Rules]  # each model's own: a margin is cut at 0
    is_probability: NDArray[np.bool_]
    scores: Mapping[str, NDArray[np.floating]]  # by split, models × rows or models × classes × rows
    test: Rows
    validation: Rows | None  # only if every model has predictions there

    def on(self, rows: Rows) -> NDArray[np.floating]:
        """Give the models × rows scores of some rows."""
        return rows.pick(self.scores[rows.split])

    def every_score(self, model: int) -> NDArray[np.floating]:
        return np.concatenate([each[model] for each in self.scores.values()], axis=-1)

    def rounds(self) -> tuple[list[Round], str]:
        rounds, note = make_rounds(self.test, self.validation)
        if self.validation is None and "validation" in self.problem.sizes:
            note = f"Not every model has predictions for the validation rows. {note}"
        return rounds, note


def gather_predictions(data: ProblemData, names_or_ids: Sequence[str]) -> PredictionSet:
    """Read these models' predictions into one array a split."""
    data.require_rows()
    problem, models = data.problem, data.table.models.loc[list(map(data.find, names_or_ids))]
    if not models.index.is_unique:
        raise InputError("The same model is named twice. Choose different ones.")
    test = data.rows["test"]
    cells = len(test) * (len(test.classes) or 1)
    if len(models) > 2 * bool(test.classes) and len(models) * cells > MOST_SCORES:
        raise TooLargeError(
            f"These {len(models):,} models have more than {MOST_SCORES:,} test scores between "
            "them. Choose fewer."
        )
    if lacking := [f"“{name}”" for name in models.loc[~models["has_predictions"], "name"]]:
        raise UnavailableError(
            f"No predictions are stored for {listing(lacking)}.", needs="retraining"
        )
    predictions = [data.predictions[model_id] for model_id in models.index]
    kinds = [interpret(_telling(own), problem.rules) for own in predictions]
    is_probability = np.array([kind.is_probability for kind in kinds])

    validated = all("validation" in own for own in predictions)
    splits = ("validation", "test") if validated else ("test",)
    scores = {split: np.stack([own[split] for own in predictions]) for split in splits}
    for stacked in () if problem.classes else scores.values():
        np.clip(stacked, 0, 1, out=stacked, where=is_probability[:, None])
    validation = data.rows["validation"] if validated else None
    rules = [kind.rules for kind in kinds]
    return PredictionSet(problem, models, rules, is_probability, scores, test, validation)


def predictions_if_any(data: ProblemData, model_id: str) -> PredictionSet | None:
    """Gather one model's predictions, if they and the labels are both at hand."""
    with suppress(UnavailableError):
        return gather_predictions(data, [model_id])
    return None


def _telling(predictions: Predictions) -> NDArray[np.floating]:
    """Pick the scores that tell what all of a model's are. With two classes, their ends do."""
    if predictions["test"].ndim == 2:
        return predictions["test"]
    return np.array([end for each in predictions.values() for end in (each.min(), each.max())])
