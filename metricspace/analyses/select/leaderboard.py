"""The candidates on the test rows: intervals, the tie set, and the gain over using no model."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.analyses.select.fitting import CALIBRATION_METRICS, Progress, Search
from metricspace.errors import UnavailableError
from metricspace.metrics.decisions import RATES, confusion
from metricspace.metrics.goals import Goal
from metricspace.metrics.ranking import Labels
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores, interpret
from metricspace.stats.bootstrap import draw
from metricspace.stats.draws import Draws, Interval
from metricspace.stats.tie_set import tie_set
from metricspace.stats.verdicts import judge
from metricspace.tasks.binary.task import as_labels
from metricspace.tasks.calibration_choice import gives_only_labels
from metricspace.tasks.objective import Objective

# A certified bound is withdrawn if the test set's 98% interval lies wholly on its wrong side.
CONTRADICTION_LEVEL = 0.02


@dataclass(frozen=True)
class Leaderboard:
    table: pd.DataFrame  # by model id: value, low, high, any bound's rate, and tied
    merits: Draws  # the values, with higher better

    @property
    def tied(self) -> Labels:
        return self.table["tied"].to_numpy()

    def largest_shortfall(self, place: int) -> float:
        """Bound, with 95% confidence, how far a model may be behind the best of the tie set."""
        others = np.flatnonzero(self.tied & (np.arange(len(self.tied)) != place))
        if not len(others):
            return 0.0
        leads = judge(self.merits[others] - self.merits[np.full(len(others), place)])
        return float(np.max(leads.value + leads.margin, initial=0))


@dataclass(frozen=True)
class Outlook:
    """What the selection attains on rows that had no part in it, against using no model."""

    estimate: Interval
    without_model: float
    gain: Interval
    beats_no_model: bool


def leaderboard(search: Search, progress: Progress = lambda part: None) -> Leaderboard:
    goal, metric, count = search.objective.goal, search.objective.metric, len(search.fit.rules)
    metrics = [metric, *([RATES[goal.bound.limited]] if goal.bound else [])]
    outputs = map(search.candidate_output, range(count))
    draws = draw(
        search.predictions.test, outputs, metrics, None, lambda done: progress(done / count)
    )
    merits = draws[:, 0] * metric.sign
    compared = _at_the_bound(search) if goal.bound else merits
    tied = search.can_ship & np.isfinite(compared.value)
    if goal.bound:
        tied[tied] = ~_is_outdone(search, np.flatnonzero(tied), merits[tied])
    tied[tied] = tie_set(compared[tied])
    table = pd.DataFrame(vars(draws[:, 0].interval()), search.predictions.models.index)
    if goal.bound:
        table[goal.bound.limited] = draws.value[:, 1]
        table[~search.can_ship] = np.nan
    return Leaderboard(table.assign(tied=tied), merits)


def outlook(search: Search) -> Outlook:
    objective, goal, test = search.objective, search.objective.goal, search.predictions.test
    metric = objective.metric
    outputs = [search.held_out_output(objective.judged), _without_model(objective, test)]
    draws = draw(test, outputs, [metric])[:, 0]
    if np.isnan(draws.value[0]):
        raise UnavailableError(f"{metric.name} is undefined on the {len(test):,} test rows.")
    without = _at_random(goal, test.positive_rate) if goal.bound else float(draws.value[1])
    gain = ((draws[0] - (without if goal.bound else draws[1])) * metric.sign).interval()
    # Using no model is best on these, and a lax threshold gains within a bound by itself.
    is_gameable = goal.bound or metric.base_id in CALIBRATION_METRICS or objective.is_one_sided
    is_useful = bool(is_gameable or gain.low > 0) and beats_chance(search)
    return Outlook(draws[0].interval(), without, gain, is_useful)


def contradiction(goal: Goal, test: Rows, predicted: Labels) -> Interval | None:
    """Give the bounded rate on the test set, if it is significantly on the bound's wrong side."""
    assert goal.bound
    rate = draw(test, [as_labels(predicted)], [RATES[goal.bound.limited]])[0, 0]
    slack = (rate - goal.level) * (1 if goal.bound.is_minimum else -1)
    is_broken = predicted.any() or goal.kind != "min_precision"
    return rate.interval() if is_broken and slack.interval(CONTRADICTION_LEVEL).high < 0 else None


def beats_chance(search: Search) -> bool:
    """Whether the selected model beats random guessing, which on some metrics beats a constant."""
    objective = search.objective
    # A certified threshold can be so strict that few test rows pass it.
    judged = "scores" if objective.is_one_sided or objective.goal.bound else objective.judged
    output = search.held_out_output(judged)
    name, chance = (
        ("KAP", 0) if judged == "labels" or gives_only_labels(output.scores) else ("AUC", 0.5)
    )
    skill = draw(search.predictions.test, [output], [objective.task.standard[name]])[0, 0]
    return bool((skill - chance).interval().low > 0)


def _without_model(objective: Objective, test: Rows) -> ModelScores:
    """Predict the class shares for every row or, at a threshold, the better of the two labels."""
    constant = objective.task.constant_model(test)
    if objective.task.has_threshold and objective.judged == "labels":
        is_positive = objective.tunes_threshold and objective.tune(test, constant)[0] < 0
        return as_labels(np.full(len(test), is_positive))
    return interpret(constant, objective.rules)


def _at_the_bound(search: Search) -> Draws:
    """Resample what each model attains when its threshold is set right at the bound.

    As shipped, a model whose threshold happens to be lax would seem to beat a better one.
    """
    objective, test, goal = search.objective, search.predictions.test, search.objective.goal
    assert goal.bound
    exchange = []

    def at_bound(model: ModelScores) -> ModelScores:
        scores = model.scores
        predicted = scores >= np.float64(objective.tune(test, scores)[0])
        positives = int(predicted.sum())
        nearby = np.clip(positives + np.array([-1, 1]) * max(positives // 5, 10), 1, len(scores))
        counts = confusion(test, scores, np.sort(scores)[-nearby])
        exchange.append([np.ptp(objective.metric(counts)), np.ptp(goal.slack(counts))])
        return as_labels(predicted)

    metrics = [objective.metric, RATES[goal.bound.limited]]
    draws = draw(test, map(at_bound, search.predictions.each(test)), metrics)
    attained, slack = draws[:, 0], draws[:, 1] * (1 if goal.bound.is_minimum else -1)
    # Room within the bound is worth what moving the threshold would gain.
    gained, spent = np.transpose(exchange)
    worth = gained / np.fmax(spent, slack.spread + 1e-12)
    return replace(attained, noise=attained.noise + worth[:, None] * slack.noise)


def _is_outdone(search: Search, places: NDArray[np.intp], merits: Draws) -> Labels:
    """Mark the rules that another of these models beats significantly, at its safest threshold.

    A model with few distinct scores can be good exactly at the bound, and yet certify only a
    threshold far from it.
    """
    if len(places) < 2:
        return np.zeros(len(places), dtype=bool)
    metric = search.objective.metric
    safest = draw(search.predictions.test, map(search.safest_output, places), [metric])[:, 0]
    best = np.nan_to_num(safest.value).argmax()  # recall or precision, so higher is better
    leads = judge(safest[np.full(len(places), best)] - merits)
    return leads.significant & (leads.value > 0) & (np.arange(len(places)) != best)


def _at_random(goal: Goal, positive_rate: float) -> float:
    """Give what predicting positive at random attains within the bound."""
    if goal.kind == "min_precision":
        return float(positive_rate >= goal.level)
    return positive_rate if goal.kind == "min_recall" else goal.level
