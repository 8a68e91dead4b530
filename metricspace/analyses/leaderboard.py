"""The candidates on the test rows: intervals, the tie set, and the gain over using no model."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Literal

import numpy as np
import pandas as pd

from metricspace.analyses.select import CALIBRATION_METRICS, Contest, Progress, as_labels
from metricspace.errors import UnavailableError
from metricspace.metrics.decisions import RATES, confusion
from metricspace.metrics.goals import Goal
from metricspace.metrics.ranking import Confusion
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores, interpret
from metricspace.stats.bootstrap import draw
from metricspace.stats.draws import Draws, Interval
from metricspace.stats.tie_set import tie_set
from metricspace.tasks.calibration_choice import gives_calls
from metricspace.tasks.objective import Objective


@dataclass(frozen=True)
class Outcome:
    """What a binary rule does on the test rows."""

    counts: Confusion
    rates: dict[str, Interval]

    @classmethod
    def of(cls, test: Rows, predicted: ModelScores) -> "Outcome":
        draws = draw(test, [predicted], list(RATES.values()))[0]
        rates = {name: draws[place].interval() for place, name in enumerate(RATES)}
        return cls(confusion(test, predicted.scores, predicted.rules.cut), rates)


@dataclass(frozen=True)
class Leaderboard:
    table: pd.DataFrame  # by model id: value, low, high, tied, and any bound's rate
    pick: Interval  # as the rounds made it
    outcome: Outcome | None  # if there is a threshold
    without_model: float
    gain: Interval
    is_useful: bool  # it is shown to beat having no model
    bound: Literal["", "held", "missed", "broken"]


def leaderboard(contest: Contest, progress: Progress) -> Leaderboard:
    objective, goal, test = contest.objective, contest.objective.goal, contest.found.test
    count, metric = len(contest.merits), objective.metric
    outputs = chain(
        (contest.output([model] * len(contest.rounds)) for model in range(count)),
        [contest.output(contest.picks), _without_model(objective, test)],
    )
    metrics = [metric, *([RATES[goal.bound.limited]] if goal.bound else [])]
    draws = draw(test, outputs, metrics, on_model=lambda done: progress(done / (count + 2)))
    candidates, picked, baseline = draws[:count, 0], draws[count, 0], draws[count + 1, 0]
    if np.isnan(picked.value):
        raise UnavailableError(f"{metric.name} is undefined on the {len(test):,} test rows.")

    merits = _at_the_bound(contest) if goal.bound else candidates * metric.sign
    tied = ~contest.is_unfit & np.isfinite(merits.value)
    tied[tied] = tie_set(merits[tied])
    table = pd.DataFrame(vars(candidates.interval()), contest.found.models.index).assign(tied=tied)

    outcome = None
    if objective.task.has_threshold:
        outcome = Outcome.of(test, contest.output(contest.picks, "labels"))
    without, status = float(baseline.value), ""
    gain = ((picked - baseline) * metric.sign).interval()
    if goal.bound:
        table[goal.bound.limited] = draws.value[:count, 1]
        without = _at_random(goal, test.positive_rate)
        gain, status = (picked - without).interval(), _bound_status(goal, draws[count, 1])
    # Using no model is best on these, and a lax threshold gains within a bound by itself.
    is_gameable = goal.bound or metric.base_id in CALIBRATION_METRICS or objective.is_one_sided
    is_useful = bool(is_gameable or gain.low > 0) and _beats_chance(contest)
    bound: Any = status
    return Leaderboard(table, picked.interval(), outcome, without, gain, is_useful, bound)


def _bound_status(goal: Goal, rate: Draws) -> str:
    assert goal.bound
    slack = ((rate - goal.level) * (1 if goal.bound.is_floor else -1)).interval(0.02)
    if round(slack.value, 12) >= 0:
        return "held"
    return "missed" if slack.high > 0 else "broken"


def _beats_chance(contest: Contest) -> bool:
    """Whether the selected model knows anything: on some metrics, guessing beats a constant."""
    objective = contest.objective
    judged = "scores" if objective.is_one_sided else objective.judged
    output = contest.output(contest.picks, judged)
    name, chance = ("KAP", 0) if judged == "labels" or gives_calls(output.scores) else ("AUC", 0.5)
    skill = draw(contest.found.test, [output], [objective.task.standard[name]])[0, 0]
    # At a strict threshold a few hits can be luck, and every resample would repeat them.
    return bool((skill - chance).interval().low > 0)


def _without_model(objective: Objective, test: Rows) -> ModelScores:
    """Predict the class shares for every row or, at a threshold, the better of the two labels."""
    constant = objective.task.constant_model(test)
    if objective.task.has_threshold and objective.judged == "labels":
        is_positive = objective.tunes_threshold and objective.tune(test, constant)[0] < 0
        return as_labels(np.full(len(test), is_positive))
    return interpret(constant, objective.rules)


def _at_the_bound(contest: Contest) -> Draws:
    """Resample what each model attains when its threshold is set right at the bound.

    As shipped, a model whose threshold happens to be lax would seem to beat a better one.
    """
    objective, test, goal = contest.objective, contest.found.test, contest.objective.goal
    assert goal.bound
    exchange = []

    def at_bound(model: ModelScores) -> ModelScores:
        scores = model.scores
        predicted = scores >= np.float64(objective.tune(test, scores)[0])
        flagged = int(predicted.sum())
        nearby = np.clip(flagged + np.array([-1, 1]) * max(flagged // 5, 10), 1, len(scores))
        counts = confusion(test, scores, np.sort(scores)[-nearby])
        exchange.append([np.ptp(objective.metric(counts)), np.ptp(goal.slack(counts))])
        return as_labels(predicted)

    metrics = [objective.metric, RATES[goal.bound.limited]]
    draws = draw(test, map(at_bound, contest.found.each(test)), metrics)
    attained, slack = draws[:, 0], draws[:, 1] * (1 if goal.bound.is_floor else -1)
    # Room within the bound is worth what moving the threshold would gain.
    gained, spent = np.transpose(exchange)
    worth = gained / np.fmax(spent, slack.spread + 1e-12)
    return replace(attained, noise=attained.noise + worth[:, None] * slack.noise)


def _at_random(goal: Goal, positive_rate: float) -> float:
    """Give what predicting positive at random attains within the bound."""
    if goal.kind == "min_precision":
        return float(positive_rate >= goal.level)
    return positive_rate if goal.kind == "min_recall" else goal.level
