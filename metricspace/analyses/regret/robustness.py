"""How each metric's regret grows as the validation set shrinks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.analyses.calibrated import fold_predictions
from metricspace.analyses.folds import problem_folds, scored_folds
from metricspace.analyses.samples import Basis
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.space.regret import regret, regret_of_draws
from metricspace.space.robustness import SIZES, drawn_winners
from metricspace.space.trials import Trial

STUDY_LIMITS = (
    "A study stores this only for the ten metrics, all learners and the default calibration."
)


@dataclass(frozen=True)
class Robustness:
    regrets: pd.DataFrame  # (validation rows, selecting metric) × judging metrics
    basis: Basis

    def means(self, cared_for: Sequence[str]) -> pd.DataFrame:
        """Average over these judging metrics, or over all: validation rows × selecting metrics."""
        table = self.regrets
        judges = [metric for metric in cared_for if metric in table] or list(table.columns)
        return table[judges].mean(axis=1).unstack("metric").reindex(columns=table.columns)


def run(scope: Scope) -> Robustness:
    """Measure each metric's mean regret on small samples of the validation set."""
    if is_study := scope.problems[0].problem.is_study:
        scope = scope.with_selection(metrics=(), learners=(), calibration="default")
    folds = scored_folds(scope)
    candidates = folds.trials(scope.metrics, scope.selection)
    stored = [data.drawn_winners() for data in scope.problems if data.drawn_winners]
    shrunk = [
        regret_of_draws(each, winners)
        for each, winners in zip(candidates, stored or _own_draws(scope, candidates), strict=False)
        if len(winners)
    ]
    if not shrunk and (classes := len(scope.problems[0].problem.classes)) > SIZES[0]:
        raise UnavailableError(
            f"Draws of {SIZES[0]} to {SIZES[-1]} of these rows cannot hold {classes:,} classes."
        )
    if not shrunk:
        raise UnavailableError(f"This needs predictions on more than {SIZES[0]} validation rows.")
    sizes = [everyone.validation_size.rows for everyone in folds.populations]
    whole = pd.concat({round(np.mean(sizes)): regret(candidates)}, names=["rows", "metric"])
    table = pd.concat([*shrunk, whole]).groupby(["rows", "metric"], observed=True).mean()
    return Robustness(table, folds.basis.noting(STUDY_LIMITS) if is_study else folds.basis)


def _own_draws(scope: Scope, candidates: Sequence[Trial]) -> Iterator[pd.DataFrame]:
    """Find the best models on small samples of each fold's validation set."""
    data = scope.data
    folds, _ = problem_folds(data)
    for each, own in zip(folds, candidates, strict=True):
        scores = {key: one for key, one in fold_predictions(data, each) if key in own.models.index}
        metrics = scope.registry.select(own.test.columns)
        yield drawn_winners(
            each.validation, scores.values(), list(scores), metrics, data.problem.rules
        )
