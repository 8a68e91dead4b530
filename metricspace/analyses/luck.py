"""How far luck moves the test scores of models that were chosen on other rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.rounds import OPTIMISTIC, ScoredRounds
from metricspace.analyses.scope import Scope
from metricspace.errors import StorageError, TooLargeError, UnavailableError
from metricspace.metrics.ranking import Floats
from metricspace.metrics.rounds import make_rounds
from metricspace.metrics.scoring import score_models
from metricspace.space.population import Population
from metricspace.space.regret import shortfall
from metricspace.space.scaling import FLOOR, scale
from metricspace.space.trials import outcomes
from metricspace.stats.verdicts import Verdicts, deviations_of, judge
from metricspace.tasks.calibration_choice import gives_calls
from metricspace.wording import about

PROBLEM_RESAMPLES = 1000
MOST_TIED = 3  # of the models that share a choice, so many stand in for all
UNTESTED = "without predictions to resample, a lead cannot be told from luck"


@dataclass(frozen=True)
class Luck:
    deviations: Floats  # of normalized scores: resamples × choices × the scope's metrics
    units: int
    size: int
    unit: str  # what was resampled, of which there are `size`
    beats_chance: bool = True  # some choice is shown to order the rows better than chance

    def judge(self, values: Floats, draws: Floats) -> Verdicts:
        return judge(values, draws, self.units)

    def to_settle(self, growth: float) -> str:
        """Say how much data would show a lead, as a clause that ends a sentence."""
        if not math.isfinite(growth):
            return ""
        needed = about(max(growth, 1.5) * self.size)
        return f"; if it is real, about {needed} {self.unit} would show it"


def luck_of(scope: Scope, found: ScoredRounds, choices: Sequence[pd.DataFrame]) -> Luck | None:
    """Resample the problems, or one problem's test rows. None where those are not at hand.

    `choices` has a table a round, of flags: the selected models × the ways of choosing.
    """
    if len(scope.problems) > 1:
        return _of_problems(scope, found, choices)
    if OPTIMISTIC in found.basis.notes:
        return None
    try:
        return _of_rows(scope, found, choices)
    except (UnavailableError, StorageError, TooLargeError):
        return None


def _of_problems(scope: Scope, found: ScoredRounds, choices: Sequence[pd.DataFrame]) -> Luck:
    ids, trials = list(scope.legend), found.trials(scope.metrics, scope.selection)
    scores = np.array(
        [
            -shortfall(chosen.to_numpy(bool), each.test.reindex(columns=ids).to_numpy())
            for each, chosen in zip(trials, choices, strict=True)
        ]
    )
    count, defined = len(scores), np.isfinite(scores)
    times = np.random.default_rng(0).multinomial(count, [1 / count] * count, PROBLEM_RESAMPLES)
    times = np.vstack([np.ones(count), times])
    sums, counts = (
        np.tensordot(times, each, 1) for each in (np.where(defined, scores, 0), defined)
    )
    means = sums / np.where(counts > 0, counts, np.nan)
    return Luck(means[1:] - means[0], count, count, "problems")


def _of_rows(scope: Scope, found: ScoredRounds, choices: Sequence[pd.DataFrame]) -> Luck:
    data, standard = scope.data, scope.task.standard
    data.require_rows()
    test = data.rows["test"]
    parts = [test] if len(choices) == 1 else [each.reporting for each in make_rounds(test)[0]]
    deviations, areas, area_deviations = [], [], []
    for seed, (rows, everyone, chosen) in enumerate(
        zip(parts, found.populations, choices, strict=True)
    ):
        flags = _with_predictions(chosen, everyone)
        models = gather_predictions(data, list(flags.index))
        # Calls have no order. Kappa is to them what the ROC area is to an order.
        skill, chance = ("KAP", 0) if any(map(gives_calls, models.scores["test"])) else ("AUC", 0.5)
        raw = deviations_of(
            rows, models.scores["test"], [*scope.metrics, standard[skill]], data.problem.rules, seed
        )
        chosen_flags = flags.to_numpy()
        moved = _normalized(scope, everyone, flags.index, raw[..., :-1])
        deviations.append([outcomes(chosen_flags, each) for each in moved])
        own = score_models(rows, models.on(rows), [standard[skill]], data.problem.rules).values
        areas.append(outcomes(chosen_flags, own)[:, 0] - chance)
        area_deviations.append(outcomes(chosen_flags, raw[..., -1].T).T)
    units = test.minority_units
    leads = judge(np.mean(areas, axis=0), _over_rounds(area_deviations), units)
    beats_chance = bool((leads.shown & (leads.value > 0)).any())
    return Luck(_over_rounds(deviations), units, test.size.rows, "test rows", beats_chance)


def _over_rounds(deviations: Sequence[ArrayLike]) -> Floats:
    """Give the deviations of a mean over rounds, from each round's own.

    The rows that report in one round choose in the others, so the rounds share their luck: a model
    that is lucky in two folds is chosen, and does well, in both. That can double the variance.
    """
    stacked = np.array(deviations)
    defined = np.isfinite(stacked).sum(axis=0)
    mean = np.nansum(stacked, axis=0) / np.where(defined > 0, defined, np.nan)
    return mean * (math.sqrt(2) if len(stacked) > 1 else 1)


def _with_predictions(chosen: pd.DataFrame, everyone: Population) -> pd.DataFrame:
    """Keep a few models of each choice, whose predictions are stored."""
    flags = chosen[everyone.models["has_predictions"][chosen.index]]
    flags &= flags.cumsum() <= MOST_TIED
    if flags.any().sum() < max(chosen.any().sum(), 1):
        raise UnavailableError("A chosen model has no predictions.", needs="retraining")
    return flags[flags.any(axis=1)]


def _normalized(scope: Scope, everyone: Population, models: pd.Index, raw: Floats) -> Floats:
    """Put these models' raw deviations on the normalized scale, which is held fixed."""
    ids = list(scope.legend)
    scaled = scale(everyone, scope.metrics, "normalized", floor=False).values.reindex(columns=ids)
    spans = [(table.max() - table.min()).to_numpy() for table in (scaled, everyone.test[ids])]
    slopes = spans[0] / np.where(spans[1] > 0, spans[1], np.nan) * [m.sign for m in scope.metrics]
    own, floor = scaled.loc[models].to_numpy(), FLOOR if scope.selection.floor else -np.inf
    return np.maximum(own + slopes * raw, floor) - np.maximum(own, floor)
