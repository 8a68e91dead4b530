"""What a goal attains when each metric selects the model: on one problem, or in the study."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from metricspace.analyses.coarsened import for_curves
from metricspace.analyses.goal_scores import goal_population
from metricspace.analyses.populations import population
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.regret.shipped import CalibratingOnce
from metricspace.analyses.sampling_error import SHARED_FOLDS_VARIANCE, against_best
from metricspace.analyses.scope import Scope
from metricspace.analyses.select.choice import choose
from metricspace.analyses.select.fitting import Search, is_certified, objectives
from metricspace.analyses.select.leaderboard import beats_chance
from metricspace.errors import UnavailableError
from metricspace.metrics.goals import BY_GOAL, Goal
from metricspace.metrics.rows import Rows
from metricspace.space.population import oriented
from metricspace.space.trials import outcomes, winners
from metricspace.stats.bootstrap import draw
from metricspace.stats.draws import Draws

DEFAULT = "MXE"  # what `select` goes by where it sets a threshold
FAMILIAR = ("MXE", "AUC", "AP", "APR", "RMS")


def familiar_first(ids: Collection[str]) -> list[str]:
    """Order metrics so that, of those that tie, one that people know is advised."""
    return list(dict.fromkeys([*(key for key in FAMILIAR if key in ids), *ids]))


@dataclass(frozen=True)
class Selections:
    table: pd.DataFrame  # by metric id, or "goal": model, value, regret, low, high, significant
    beats_chance: bool
    is_cross_validated: bool


def select_by_each(scope: Scope, goal: Goal, models: Sequence[str]) -> Selections:
    """Run `select` by each metric and by the goal itself. Each model is calibrated only once."""
    predictions = gather_predictions(for_curves(scope.data), models)
    keys, fitted = [*familiar_first(scope.legend), BY_GOAL], dict[bytes, Any]()
    searches, replaced = {}, []
    reason = f"No model has a threshold that certifies this bound {goal.at_confidence}."
    for done, key in enumerate(keys):
        scope.progress(done / len(keys), "Selecting a model by each metric")
        objective, by = objectives(replace(goal, by=key), scope.registry, predictions.problem)
        try:
            choice = choose(predictions, CalibratingOnce.sharing(objective, fitted), by)
        except UnavailableError as error:
            reason = str(error)
            continue
        if is_certified(choice.search.rule):
            searches[key] = choice.search
            if (choice.overruled or choice.passed_over) and key != DEFAULT:
                replaced.append(key)
    if not searches:
        raise UnavailableError(reason)

    values = Draws.stack([_attained(selected, predictions.test) for selected in searches.values()])
    if np.isnan(values.value).all():
        raise UnavailableError(f"{objective.metric.name} is undefined on the test rows.")
    has_folds = any(selected.folds for selected in searches.values())
    losses = values * -objective.metric.sign
    if has_folds and not predictions.test.is_out_of_fold:  # those have theirs doubled already
        losses = losses.with_variance_times(SHARED_FOLDS_VARIANCE)
    names = [selected.rule.model for selected in searches.values()]
    table = pd.DataFrame({"model": names, "value": values.value}, list(searches))
    # A replacement was found with the goal's test scores, so its value is no credit to the metric.
    # The default still competes: advice must not lead to a worse rule than leaving `by` alone does.
    competes = ~table.index.isin(replaced) | (len(replaced) == len(table))
    table = table.join(
        against_best(losses[np.flatnonzero(competes)]).set_axis(table.index[competes])
    )
    table["significant"] = table["significant"].eq(True) | ~competes
    best = searches[table["regret"].idxmin()]
    return Selections(table.reindex(keys), beats_chance(best), has_folds)


def _attained(search: Search, test: Rows) -> Draws:
    """Bootstrap the selected model's value of the goal, on rows not used to select it."""
    metric, rows = search.objective.metric, search.predictions.test
    output = search.held_out_output(search.objective.judged)
    own = draw(rows, [output], [metric])[0, 0]
    if len(rows) == len(test):
        return own
    # It was selected again on all rows. The last are the test rows, which pair it with the others.
    on_test = replace(output, scores=output.scores[..., -len(test) :])
    return replace(draw(test, [on_test], [metric])[0, 0], value=own.value)


def in_study(study: Scope, goal: Goal) -> pd.DataFrame:
    """Give problems × metrics: the goal's test value for the calibrated model that is best on each
    metric on the validation set."""
    calibration, values = study.task.calibrators[0], {}
    for data in study.problems:
        everyone, metric = goal_population(study, data, goal, calibration)
        candidates = population(data, study.metrics, calibration)
        chosen = winners(
            oriented(candidates.validation, study.metrics)[candidates.members].to_numpy()
        )
        test = everyone.test[[metric.id]][everyone.members].to_numpy()
        values[data.problem.name] = outcomes(chosen, test)[:, 0]
    table = pd.DataFrame(values, list(study.legend)).T[familiar_first(study.legend)]
    table = table.dropna(axis=1, how="all")
    if table.empty:
        raise UnavailableError("The bundled models have no scores on this goal.")
    return table
