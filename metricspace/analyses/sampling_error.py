"""The sampling error of the test scores of models that were selected on other rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.rounds import OPTIMISTIC, ScoredRounds
from metricspace.analyses.scope import Scope
from metricspace.errors import StorageError, UnavailableError
from metricspace.metrics.rounds import make_rounds
from metricspace.space.population import Population
from metricspace.space.regret import shortfall
from metricspace.space.scaling import FLOOR, scale
from metricspace.stats.bootstrap import draw, draw_problems
from metricspace.stats.draws import Draws
from metricspace.stats.ranks import ranks_behind
from metricspace.stats.verdicts import judge
from metricspace.tasks.calibration_choice import gives_calls
from metricspace.wording import about

MOST_TIED = 3  # of the models that share a choice, so many stand in for all
UNTESTED = "without predictions to resample, the difference cannot be tested"
# The rows that one round reports on choose in the others, so a model that is lucky in two folds is
# selected, and does well, in both.
SHARED_ROUNDS_VARIANCE = 2.0


@dataclass(frozen=True)
class SamplingError:
    draws: Draws  # choices × the scope's metrics, normalized; only their variation is meant
    size: int
    unit: str  # what was resampled, of which there are `size`
    beats_chance: bool = True  # some choice is shown to rank the rows better than chance

    def to_settle(self, growth: float) -> str:
        """Say how much data would detect a difference, as a clause that ends a sentence."""
        if not math.isfinite(growth):
            return ""
        needed = about(max(growth, 1.5) * self.size)
        return f"; if it is real, about {needed} {self.unit} would show it"


def sampling_error(
    scope: Scope, rounds: ScoredRounds, choices: Sequence[pd.DataFrame]
) -> SamplingError | None:
    """Resample the problems, or one problem's test rows. None where those are not at hand.

    `choices` has one table of flags per round: the selected models × the ways of choosing.
    """
    if len(scope.problems) > 1:
        return _of_problems(scope, rounds, choices)
    if OPTIMISTIC in rounds.basis.notes:
        return None
    try:
        return _of_rows(scope, rounds, choices)
    except (UnavailableError, StorageError):
        return None


def against_best(losses: Draws) -> pd.DataFrame:
    """Give each loss's excess over the least: regret, low, high, and whether it is significant.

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
    """Do as `against_best` for problems × choices, whose losses are tested by their ranks."""
    table = against_best(draw_problems(losses.to_numpy())).set_axis(losses.columns)
    return table.assign(significant=ranks_behind(losses.to_numpy()) & (table["regret"] > 0))


def _of_problems(
    scope: Scope, rounds: ScoredRounds, choices: Sequence[pd.DataFrame]
) -> SamplingError:
    ids, trials = list(scope.legend), rounds.trials(scope.metrics, scope.selection)
    scores = [
        -shortfall(chosen.to_numpy(bool), each.test.reindex(columns=ids).to_numpy())
        for each, chosen in zip(trials, choices, strict=True)
    ]
    return SamplingError(draw_problems(np.array(scores)), len(scores), "problems")


def _of_rows(scope: Scope, rounds: ScoredRounds, choices: Sequence[pd.DataFrame]) -> SamplingError:
    data = scope.data
    data.require_rows()
    test = data.rows["test"]
    parts = [test] if len(choices) == 1 else [each.reporting for each in make_rounds(test)[0]]
    scores, skills = [], []
    for number, (part, everyone, chosen) in enumerate(
        zip(parts, rounds.populations, choices, strict=True)
    ):
        flags = _with_predictions(chosen, everyone)
        models = gather_predictions(data, list(flags.index))
        # Predicted labels have no order. Kappa is to them what ROC AUC is to an order.
        only_labels = any(gives_calls(kind.scores) for kind in models.kinds)
        skill, chance = ("KAP", 0) if only_labels else ("AUC", 0.5)
        metrics = [*scope.metrics, scope.task.standard[skill]]
        among, ids = part.flags_within(test), list(flags.index)
        if outputs := rounds.outputs:
            each = [draw(test, outputs(number, ids, m), [m], among)[:, 0] for m in metrics]
            raw = Draws.stack(each, axis=1)
        else:
            raw = draw(test, models.each(test), metrics, among)
        scores.append(_by_choice(_normalized(scope, everyone, flags.index, raw[:, :-1]), flags))
        skills.append(_by_choice(raw[:, -1] - chance, flags))
    draws, skill_draws = (Draws.stack(each).mean(independent=True) for each in (scores, skills))
    if len(parts) > 1 and not test.is_out_of_fold:  # those have their variance doubled already
        draws = draws.with_variance_times(SHARED_ROUNDS_VARIANCE)
        skill_draws = skill_draws.with_variance_times(SHARED_ROUNDS_VARIANCE)
    leads = judge(skill_draws)
    beats_chance = bool((leads.significant & (leads.value > 0)).any())
    return SamplingError(draws, test.size.rows, "test rows", beats_chance)


def _by_choice(models: Draws, flags: pd.DataFrame) -> Draws:
    """Average the models that share each choice. A choice without any is undefined."""
    nothing = replace(models[:1], value=np.nan * models.value[:1])
    return Draws.stack(
        [(models[own] if own.any() else nothing).mean() for own in flags.to_numpy().T]
    )


def _with_predictions(chosen: pd.DataFrame, everyone: Population) -> pd.DataFrame:
    """Keep a few models of each choice, whose predictions are stored."""
    flags = chosen[everyone.models["has_predictions"][chosen.index]]
    flags &= flags.cumsum() <= MOST_TIED
    if flags.any().sum() < max(chosen.any().sum(), 1):
        raise UnavailableError("A selected model has no predictions.", needs="retraining")
    return flags[flags.any(axis=1)]


def _normalized(scope: Scope, everyone: Population, models: pd.Index, raw: Draws) -> Draws:
    """Put these models' draws on the normalized scale, which is held fixed."""
    ids = list(scope.legend)
    scaled = scale(everyone, scope.metrics, "normalized", floor=False).values.reindex(columns=ids)
    spans = [(table.max() - table.min()).to_numpy() for table in (scaled, everyone.test[ids])]
    slopes = spans[0] / np.where(spans[1] > 0, spans[1], np.nan) * [m.sign for m in scope.metrics]
    own, floor = scaled.loc[models].to_numpy(), FLOOR if scope.selection.floor else -np.inf
    moved, clipped = raw * slopes, np.maximum(own, floor)
    noise = np.maximum(own[..., None] + moved.noise, floor) - clipped[..., None]
    return Draws(clipped, noise, moved.units, np.nan_to_num(moved.unseen_error), is_count=True)
