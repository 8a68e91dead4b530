"""Every model's validation and test scores, on each problem or on each fold of one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.analyses.calibrated import fold_predictions
from metricspace.analyses.memo import per_problem
from metricspace.analyses.samples import Basis, basis, require_metrics, samples
from metricspace.analyses.scope import Scope, Selection
from metricspace.errors import UnavailableError
from metricspace.metrics.folds import ON_VALIDATION, Fold, make_folds
from metricspace.metrics.registry import Metric
from metricspace.metrics.scoring import ModelScores, interpret, score_rows
from metricspace.problems.problem_data import ProblemData
from metricspace.space.population import Population
from metricspace.space.trials import Trial, trial
from metricspace.wording import counted

OPTIMISTIC = "Optimistic: the models were selected and reported on the same scores."


@dataclass(frozen=True)
class ScoredFolds:
    """One population per problem or fold. Models are selected on `validation`, scored on `test`."""

    populations: list[Population]
    whole: list[Population]  # one per problem, on all its rows
    basis: Basis
    # Where the scores are not of the stored predictions: some models' outputs on all the test
    # rows, as they were fitted in a fold for a metric.
    outputs: Callable[[int, Sequence[str], Metric], list[ModelScores]] | None = None

    def trials(self, metrics: Sequence[Metric], selection: Selection) -> list[Trial]:
        """Give the selected members of each problem or fold, as candidates."""
        return [
            trial(each, metrics, each.of_learners(selection.learners), selection.floor)
            for each in self.populations
        ]


def scored_folds(scope: Scope) -> ScoredFolds:
    problem_samples = samples(scope.with_selection(scaling="normalized"))
    require_metrics(problem_samples, 1)
    populations, notes = [], []
    for data, sample in zip(scope.problems, problem_samples, strict=True):
        own, note = _by_round(data, sample.population, tuple(scope.metrics))
        populations += own
        notes += [note, *_not_candidates(own[0], sample.selected)]
    return ScoredFolds(
        populations,
        [each.population for each in problem_samples],
        basis(problem_samples).noting(*notes),
    )


def problem_folds(data: ProblemData) -> tuple[list[Fold], str]:
    """Split a problem into folds, or use its validation set if any model has scores there."""
    data.require_rows()
    validated = data.table.validation.notna().to_numpy().any()
    return make_folds(data.rows["test"], data.rows["validation"] if validated else None)


def _by_round(
    data: ProblemData, everyone: Population, metrics: tuple[Metric, ...]
) -> tuple[list[Population], str]:
    if everyone.validation.notna().to_numpy().any():
        return [everyone], ON_VALIDATION
    try:
        folds, note = problem_folds(data)
    except UnavailableError:
        same_rows = replace(everyone, validation=everyone.test, validation_size=everyone.size)
        return [same_rows], OPTIMISTIC
    return [
        replace(
            everyone,
            validation=chosen_on.reindex(everyone.models.index),
            test=reported.reindex(everyone.models.index),
            size=each.test.size,
            validation_size=each.validation.size,
        )
        for each, (chosen_on, reported) in zip(folds, _fold_scores(data, metrics), strict=True)
    ], note


def _not_candidates(everyone: Population, selected: np.ndarray) -> list[str]:
    lacking = np.isnan(everyone.validation.to_numpy()[selected]).all(axis=1).sum()
    return [f"Excluded: {counted(lacking, 'model')} without validation scores."] if lacking else []


@per_problem
def _fold_scores(
    data: ProblemData, metrics: tuple[Metric, ...]
) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    """Score every model on each fold's validation rows, and on its test rows."""

    def score(fold: Fold) -> tuple[pd.DataFrame, pd.DataFrame]:
        rules, ids = data.problem.rules, [metric.id for metric in metrics]
        models = {key: interpret(own, rules) for key, own in fold_predictions(data, fold)}
        chosen_on, reported = (
            pd.DataFrame(score_rows(rows, list(models.values()), metrics), list(models), ids)
            for rows in (fold.validation, fold.test)
        )
        return chosen_on, reported

    return list(map(score, make_folds(data.rows["test"])[0]))
