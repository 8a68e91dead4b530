"""The sampling error of the test scores of models that were selected on other rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.analyses.folds import OPTIMISTIC, ScoredFolds
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.scope import Scope
from metricspace.errors import StorageError, UnavailableError
from metricspace.metrics.folds import make_folds
from metricspace.space.population import Population
from metricspace.space.regret import shortfall
from metricspace.space.scaling import CLIP_AT, scale
from metricspace.stats.bootstrap import draw, draw_problems
from metricspace.stats.draws import Draws
from metricspace.stats.ranks import ranks_behind
from metricspace.stats.verdicts import judge
from metricspace.tasks.calibration_choice import gives_only_labels
from metricspace.wording import about

MOST_TIED = 3  # where more models tie in a selection, this many represent them
UNTESTED = "without predictions to resample, the difference cannot be tested"
# One fold's test rows are validation rows in the other folds, so the folds' scores are correlated:
# a model that does well by chance in two folds is selected in both.
SHARED_FOLDS_VARIANCE = 2.0


@dataclass(frozen=True)
class SamplingError:
    draws: Draws  # selection methods × metrics, normalized; only their spread is meaningful
    size: int
    unit: str  # what was resampled, of which there are `size`
    beats_chance: bool = True  # some selected model ranks the rows significantly better than chance

    def rows_needed_clause(self, growth: float) -> str:
        """Say how much data would detect a difference, as a clause that ends a sentence."""
        if not math.isfinite(growth):
            return ""
        needed = about(max(growth, 1.5) * self.size)
        return f"; if it is real, about {needed} {self.unit} would show it"


def sampling_error(
    scope: Scope, folds: ScoredFolds, choices: Sequence[pd.DataFrame]
) -> SamplingError | None:
    """Resample the problems, or one problem's test rows. None if they are unavailable.

    `choices` has one boolean table per fold: the selected models × the selection methods.
    """
    if len(scope.problems) > 1:
        return _resample_problems(scope, folds, choices)
    if OPTIMISTIC in folds.basis.notes:
        return None
    try:
        return _resample_rows(scope, folds, choices)
    except (UnavailableError, StorageError):
        return None


def against_best(losses: Draws) -> pd.DataFrame:
    """Give each loss's excess over the lowest: regret, low, high, and whether it is significant.

    The test covers all pairs, since any of them might have come first.
    """
    best, count = int(np.nanargmin(losses.value.round(12))), len(losses.value)
    first, second = np.triu_indices(count, 1)
    differs = np.zeros((count, count), dtype=bool)
    if count > 1:
        differs[first, second] = judge(losses[first] - losses[second]).significant
    excess = (losses - losses[np.full(count, best)]).interval()
    table = pd.DataFrame({"regret": excess.value, "low": excess.low, "high": excess.high})
    table.loc[best] = 0.0
    return table.assign(significant=(differs | differs.T)[best])


def over_problems(losses: pd.DataFrame) -> pd.DataFrame:
    """Apply `against_best` to problems × selection methods, with a rank test over problems."""
    table = against_best(draw_problems(losses.to_numpy())).set_axis(losses.columns)
    return table.assign(significant=ranks_behind(losses.to_numpy()) & (table["regret"] > 0))


def _resample_problems(
    scope: Scope, folds: ScoredFolds, choices: Sequence[pd.DataFrame]
) -> SamplingError:
    """Resample the problems, with each selection method's regret on each."""
    ids, trials = list(scope.legend), folds.trials(scope.metrics, scope.selection)
    scores = [
        -shortfall(chosen.to_numpy(bool), each.test.reindex(columns=ids).to_numpy())
        for each, chosen in zip(trials, choices, strict=True)
    ]
    return SamplingError(draw_problems(np.array(scores)), len(scores), "problems")


def _resample_rows(
    scope: Scope, folds: ScoredFolds, choices: Sequence[pd.DataFrame]
) -> SamplingError:
    """Resample one problem's test rows, fold by fold, and score the selected models on them."""
    data = scope.data
    data.require_rows()
    test = data.rows["test"]
    parts = [test] if len(choices) == 1 else [each.test for each in make_folds(test)[0]]
    scores, skills = [], []
    for number, (part, population, chosen) in enumerate(
        zip(parts, folds.populations, choices, strict=True)
    ):
        selected = _with_predictions(chosen, population)
        models = gather_predictions(data, list(selected.index))
        # Predicted labels do not rank the rows, so kappa takes the place of ROC AUC.
        only_labels = any(gives_only_labels(kind.scores) for kind in models.kinds)
        skill, chance = ("KAP", 0) if only_labels else ("AUC", 0.5)
        metrics = [*scope.metrics, scope.task.standard[skill]]
        among, ids = part.mask_within(test), list(selected.index)
        if outputs := folds.outputs:
            each = [draw(test, outputs(number, ids, m), [m], among)[:, 0] for m in metrics]
            raw = Draws.stack(each, axis=1)
        else:
            raw = draw(test, models.each(test), metrics, among)
        scores.append(
            _mean_by_method(_normalized(scope, population, selected.index, raw[:, :-1]), selected)
        )
        skills.append(_mean_by_method(raw[:, -1] - chance, selected))
    draws, skill_draws = (Draws.stack(each).mean(independent=True) for each in (scores, skills))
    if len(parts) > 1 and not test.is_out_of_fold:  # those have their variance doubled already
        draws = draws.with_variance_times(SHARED_FOLDS_VARIANCE)
        skill_draws = skill_draws.with_variance_times(SHARED_FOLDS_VARIANCE)
    leads = judge(skill_draws)
    beats_chance = bool((leads.significant & (leads.value > 0)).any())
    return SamplingError(draws, test.size.rows, "test rows", beats_chance)


def _mean_by_method(models: Draws, selected: pd.DataFrame) -> Draws:
    """Average the models that each method selected. It is undefined if there are none."""
    nothing = replace(models[:1], value=np.nan * models.value[:1])
    return Draws.stack(
        [(models[own] if own.any() else nothing).mean() for own in selected.to_numpy().T]
    )


def _with_predictions(chosen: pd.DataFrame, population: Population) -> pd.DataFrame:
    """Keep up to MOST_TIED of each method's selected models, among those with predictions."""
    selected = chosen[population.models["has_predictions"][chosen.index]]
    selected &= selected.cumsum() <= MOST_TIED
    if selected.any().sum() < max(chosen.any().sum(), 1):
        raise UnavailableError("A selected model has no predictions.", needs="retraining")
    return selected[selected.any(axis=1)]


def _normalized(scope: Scope, population: Population, models: pd.Index, raw: Draws) -> Draws:
    """Put these models' draws on the normalized scale, which is held fixed."""
    ids = list(scope.legend)
    scaled = scale(population, scope.metrics, "normalized", floor=False).values.reindex(columns=ids)
    spans = [(table.max() - table.min()).to_numpy() for table in (scaled, population.test[ids])]
    slopes = spans[0] / np.where(spans[1] > 0, spans[1], np.nan) * [m.sign for m in scope.metrics]
    own, floor = scaled.loc[models].to_numpy(), CLIP_AT if scope.selection.floor else -np.inf
    moved, clipped = raw * slopes, np.maximum(own, floor)
    noise = np.maximum(own[..., None] + moved.noise, floor) - clipped[..., None]
    return Draws(clipped, noise, moved.units, np.nan_to_num(moved.unseen_error), is_count=True)
