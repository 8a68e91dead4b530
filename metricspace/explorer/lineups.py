"""Several models' predictions on the same rows: what comparing and mixing start from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.catalog.records import Model, Predictions, Problem, problem_of
from metricspace.errors import InputError, TooLargeError, UnavailableError
from metricspace.explorer.explorer import Explorer
from metricspace.explorer.rounds import ON_VALIDATION, held_out_folds
from metricspace.metrics.ranking import Counts, Labels, Rules
from metricspace.metrics.scoring import interpret
from metricspace.wording import listing

MOST_SCORES = 50_000_000


@dataclass(frozen=True)
class Rows:
    labels: Labels
    scores: NDArray[np.floating]  # models × rows
    groups: Counts | None

    def take(self, rows: NDArray) -> "Rows":
        groups = None if self.groups is None else self.groups[rows]
        return Rows(self.labels[rows], self.scores[:, rows], groups)


@dataclass(frozen=True)
class Round:
    """What is chosen on `choosing` is reported on the test rows numbered `reported`."""

    choosing: Rows
    reported: Counts


@dataclass(frozen=True)
class Lineup:
    problem: Problem
    models: list[Model]
    rules: list[Rules]  # each model's own: a margin is cut at 0
    is_probability: NDArray[np.bool_]
    test_rows: pd.DataFrame
    test: Rows
    validation: Rows | None  # only if every model has predictions there

    def rounds(self) -> tuple[list[Round], str]:
        """One round with validation rows, or else one a fold; and a sentence that says which."""
        if self.validation is not None:
            return [Round(self.validation, np.arange(len(self.test_rows)))], ON_VALIDATION
        if (parted := held_out_folds(self.test_rows)) is None:
            raise UnavailableError(
                "A choice must be made on some rows and reported on others, and these rows cannot "
                "be parted so that each part has both classes."
            )
        folds, note = parted
        if "validation" in self.problem.sizes:
            note = f"Not every model has predictions for the validation rows. {note}"
        held_out = [folds == fold for fold in range(folds.max() + 1)]
        return [Round(self.test.take(~rows), np.flatnonzero(rows)) for rows in held_out], note


def line_up(explorer: Explorer, model_ids: Sequence[str]) -> Lineup:
    models = models_of_one_problem(explorer, model_ids)
    problem = explorer.catalog.problem(models[0].problem)
    rows = explorer.rows(problem.id).filter(["id", "split", "label", "fold", "group"])
    if len(models) * problem.sizes["test"].rows > MOST_SCORES:
        raise TooLargeError(
            f"These {len(models):,} models have more than {MOST_SCORES:,} test scores between "
            "them. Choose fewer."
        )
    predictions = _predictions(explorer, models)
    readings = [interpret(np.concatenate(list(own.values())), problem.rules) for own in predictions]
    is_probability = np.array([reading.is_probability for reading in readings])

    def rows_of(split: str) -> Rows:
        own, scores = rows[rows["split"] == split], np.stack([p[split] for p in predictions])
        scores[is_probability] = scores[is_probability].clip(0, 1)
        groups = pd.factorize(own["group"], use_na_sentinel=False)[0] if "group" in own else None
        return Rows(own["label"].to_numpy(bool), scores, groups)

    validated = all("validation" in own for own in predictions)
    return Lineup(
        problem,
        models,
        [reading.rules for reading in readings],
        is_probability,
        rows[rows["split"] == "test"],
        rows_of("test"),
        rows_of("validation") if validated else None,
    )


def models_of_one_problem(explorer: Explorer, model_ids: Sequence[str]) -> list[Model]:
    models = [explorer.catalog.model(model_id) for model_id in model_ids]
    if len(set(model_ids)) < len(model_ids):
        raise InputError("The same model is named twice. Choose different ones.")
    if len({problem_of(model_id) for model_id in model_ids}) > 1:
        raise InputError("These models are of different problems, so they share no rows.")
    return models


def _predictions(explorer: Explorer, models: Sequence[Model]) -> list[Predictions]:
    found = [explorer.catalog.predictions(model.id) for model in models]
    lacking = [f"“{model.name}”" for model, own in zip(models, found, strict=True) if own is None]
    if lacking:
        raise UnavailableError(
            f"No predictions are stored for {listing(lacking)}. A study's model can be retrained "
            "to get them: the dashboard offers it wherever the model is chosen."
        )
    return [own for own in found if own is not None]
