"""A contest's outcome on the test rows: intervals, the tie set, and the gain over no model."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.analyses.predictions import PredictionSet
from metricspace.analyses.select import CALIBRATION_METRICS, Contest
from metricspace.errors import UnavailableError
from metricspace.metrics.decisions import confusion, rates
from metricspace.metrics.goals import Goal
from metricspace.metrics.multiclass.calls import Calls
from metricspace.metrics.multiclass.kinds import Scores
from metricspace.metrics.multiclass.standard import MANY_CLASSES
from metricspace.metrics.ranking import Confusion, Floats
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import score_models
from metricspace.metrics.standard import STANDARD
from metricspace.stats.intervals import percentile_interval
from metricspace.stats.objective import (
    CLASS_ROW_VALUES,
    Objective,
    Outputs,
    Progress,
    resampled_confusion,
)
from metricspace.stats.tie_set import tie_set
from metricspace.tasks.calibration_choice import gives_calls

# A bound counts as broken, and not as missed by luck, where this few resamples keep it.
BROKEN_BELOW = 0.01
# A handful of positives at the very top can be luck, and every resample would repeat it.
FEWEST_CAUGHT = 5


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: Floats) -> "Estimate":
        """Summarize a value that is followed by its resamples."""
        found = percentile_interval(draws[:1], draws[1:, None])
        return cls(found.value.item(), found.low.item(), found.high.item())


@dataclass(frozen=True)
class Outcome:
    """What a rule does on the test rows."""

    counts: Confusion
    rates: dict[str, Estimate]


@dataclass(frozen=True)
class Leaderboard:
    table: pd.DataFrame  # by model id: value, low, high, tied, and any bound's rate
    pick: Estimate  # as the rounds made it
    outcome: Outcome | None  # of two classes
    without_model: float
    gain: Estimate
    is_useful: bool  # it is shown to beat having no model
    bound: Literal["", "held", "missed", "broken"]


def leaderboard(found: PredictionSet, contest: Contest, progress: Progress) -> Leaderboard:
    objective, goal, test = contest.objective, contest.objective.goal, found.test
    if test.classes:
        return _of_many_classes(contest, progress)
    outputs = _with_no_model(contest, test)
    counts = resampled_confusion(test, outputs.calls)
    draws = (
        objective.of_counts(counts)
        if objective.judges_calls
        else objective.resample(test, outputs, progress)
    )
    merits, slack = objective.sign * draws, goal.slack(counts)
    contested = _at_the_bound(objective, test, found.on(test)) if goal.bound else merits[:, :-2]
    table = _standings(contest, draws, contested, _one_more_error(objective, counts, test))
    own = outcome_of(counts, -2)
    if goal.bound:
        table[goal.bound.limited] = rates(counts)[goal.bound.limited][0, :-2]
        without = _at_random(goal, test.positive_rate)
        gain = Estimate.of(merits[:, -2] - without)
        # A lax threshold raises recall too, so it is the calls that must beat chance.
        by_class = rates(counts)
        edge = Estimate.of((by_class["recall"] - by_class["false-positive rate"])[:, -2])
        is_useful = edge.low > 0 and own.rates["recall"].value * test.positives > FEWEST_CAUGHT
        could_hold = 0 < goal.level < 1 and (slack[1:, -2] >= 0).mean() >= BROKEN_BELOW
        status: Any = "held" if slack[0, -2] >= 0 else "missed" if could_hold else "broken"
        return Leaderboard(table, Estimate.of(draws[:, -2]), own, without, gain, is_useful, status)
    gain = Estimate.of(merits[:, -2] - merits[:, -1])
    is_useful = gain.low > 0
    # No model at all is best on these.
    if objective.standard_id in CALIBRATION_METRICS or objective.is_one_sided:
        area = Objective(Goal(metric="AUC"), objective.rules, STANDARD["AUC"])
        picked = Outputs(*(each[-2:-1] for each in vars(outputs).values()))
        is_useful = Estimate.of(area.resample(test, picked, progress)[:, 0]).low > 0.5
    return Leaderboard(
        table, Estimate.of(draws[:, -2]), own, float(draws[0, -1]), gain, is_useful, ""
    )


def _of_many_classes(contest: Contest, progress: Progress) -> Leaderboard:
    objective, test, count = contest.objective, contest.found.test, len(contest.merits)
    picked, shares = contest.shipped(contest.picks), np.array(test.size.class_shares, np.float32)
    is_steady = len(set(contest.picks)) == 1  # then the pick's scores are one candidate's
    scores = chain(
        (contest.shipped([model] * len(contest.rounds)) for model in range(count)),
        [] if is_steady else [picked],
        [np.broadcast_to(shares[:, None], picked.shape)],
    )
    draws = objective.resample_each(test, scores, count + 2 - is_steady, progress)
    draws = draws[:, [*range(count), contest.picks[0] if is_steady else count, -1]]
    merits = objective.sign * draws
    table = _standings(contest, draws, merits[:, :-2], _one_more_miss(objective, test, picked))
    gain = Estimate.of(merits[:, -2] - merits[:, -1])
    is_useful = gain.low > 0 or objective.standard_id in CALIBRATION_METRICS
    # On the others, such as macro F1, guessing at random can beat the constant model.
    if is_useful and objective.standard_id not in CLASS_ROW_VALUES:
        witness, chance = (
            ("KAP", 0) if objective.judges_calls or gives_calls(picked) else ("AUC", 0.5)
        )
        skill = replace(objective, metric=MANY_CLASSES[witness])
        resampled = skill.resample_each(test, [picked], 1, lambda part: None)
        is_useful = Estimate.of(resampled[:, 0]).low > chance
    return Leaderboard(
        table, Estimate.of(draws[:, -2]), None, float(draws[0, -1]), gain, is_useful, ""
    )


def _standings(contest: Contest, draws: Floats, contested: Floats, floor: float) -> pd.DataFrame:
    """Tabulate the candidates from their draws, which the pick's and no model's follow."""
    test = contest.found.test
    if np.isnan(draws[0, -2]):
        name = contest.objective.name
        raise UnavailableError(f"{name} is undefined on the {len(test):,} test rows.")
    tied = ~contest.is_unfit & ~np.isnan(contested[0])
    tied[tied] = tie_set(contested[0, tied], contested[1:, tied], test.minority_units, floor)
    interval = percentile_interval(draws[0, :-2], draws[1:, :-2])
    return pd.DataFrame(vars(interval), contest.found.models.index).assign(tied=tied)


def outcome_of(counts: Confusion, model: int) -> Outcome:
    """Take one model's outcome from resampled confusion matrices."""
    own = Confusion(*(each[:, model] for each in vars(counts).values()))
    estimates = {name: Estimate.of(draws) for name, draws in rates(own).items()}
    return Outcome(Confusion(*(each[0] for each in vars(own).values())), estimates)


def _with_no_model(contest: Contest, test: Rows) -> Outputs:
    """Add a last row: the positive rate as every score, and the better of two uniform calls."""
    constant = np.full(len(test), test.positive_rate)
    flags_all = contest.objective.tunes_threshold and contest.objective.tune(test, constant)[0] < 0
    added = (constant, constant, np.full(len(test), flags_all))
    return Outputs(*map(np.vstack, zip(vars(contest.outputs()).values(), added, strict=True)))


def _at_the_bound(objective: Objective, test: Rows, scores: NDArray) -> Floats:
    """Resample what each model attains when its threshold is set right at the bound.

    As shipped, a model whose threshold happens to be lax would seem to beat a better one.
    """
    calls, exchange = [], []
    for each in scores:
        threshold = objective.tune(test, each)[0]
        calls.append(each >= np.float64(threshold))
        flagged = int(calls[-1].sum())
        nearby = np.clip(flagged + np.array([-1, 1]) * max(flagged // 5, 10), 1, len(each))
        counts = confusion(test, each, np.sort(each)[-nearby])
        exchange.append([np.ptp(objective.of_counts(counts)), np.ptp(objective.goal.slack(counts))])
    counts = resampled_confusion(test, np.array(calls))
    (value_step, slack_step), slack = np.transpose(exchange), objective.goal.slack(counts)
    # Room within the bound is worth what moving the threshold would gain.
    worth = value_step / np.fmax(slack_step, np.nanstd(slack, axis=0) + 1e-12)
    return objective.of_counts(counts) + worth * (slack - slack[0])


def _at_random(goal: Goal, positive_rate: float) -> float:
    """Give what flagging rows at random attains within the bound."""
    if goal.kind == "min_precision":
        return float(positive_rate >= goal.level)
    return positive_rate if goal.kind == "min_recall" else goal.level


def _one_more_error(objective: Objective, counts: Confusion, test: Rows) -> float:
    """Measure how far the pick's value would move if one more row were called wrongly."""
    if not objective.judges_calls:
        return 0.0
    tp, fp, fn, tn = (each[0, -2] for each in vars(counts).values())
    # A row of each class, by its mean weight.
    positive, negative = (tp + fn) / test.positives, (fp + tn) / (len(test) - test.positives)
    missed, alarm = (
        np.array([0, min(positive, tp) or -positive, 0]),
        np.array([0, 0, min(negative, tn) or -negative]),
    )
    values = objective.of_counts(Confusion(tp - missed, fp + alarm, fn + missed, tn - alarm))
    return float(np.nan_to_num(np.abs(values - values[0])).max())


def _one_more_miss(objective: Objective, test: Rows, scores: Scores) -> float:
    """Measure the same for many classes, with a row of the rarest class that is ever found."""
    if objective.metric is None or not objective.judges_calls:
        return 0.0
    is_right = (Calls.of(scores).credit(test.targets) > 0) & (test.relative_weights > 0)
    row = (is_right / np.bincount(test.targets)[test.targets]).argmax()
    spoiled = scores.copy()
    spoiled[:, row] = np.roll(spoiled[:, row], 1)
    before, after = (
        score_models(test, each[None], [objective.metric], objective.rules).values.item()
        for each in (scores, spoiled)
    )
    return float(np.nan_to_num(abs(after - before)))
