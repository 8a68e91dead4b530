"""Which model do I ship? Each is made ready on the choosing rows, and judged on the test rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from metricspace.analyses.coarsened import for_curves
from metricspace.analyses.predictions import PredictionSet, gather_predictions
from metricspace.analyses.rules import ClassRule, Rule, rule_at
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.metrics.decisions import NO_ROW, confusion, shortest_threshold
from metricspace.metrics.goals import BY_GOAL, Goal
from metricspace.metrics.multiclass.kinds import kind_of
from metricspace.metrics.ranking import Floats, Labels, Rules
from metricspace.metrics.registry import Registry
from metricspace.metrics.rounds import Round
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores, interpret, score_models, why_undefined
from metricspace.problems.records import Problem
from metricspace.space.scaling import midranks
from metricspace.tasks.calibration_choice import as_probabilities, gives_calls
from metricspace.tasks.objective import Judged, Objective

Progress = Callable[[float], None]

CALIBRATION_METRICS = ("CAL", "ECE", "MCB")
# Of the largest variance of any candidate's probabilities. Below it, a model is near-constant.
LEAST_VARIANCE = 0.1
# Puts a model behind all that can be picked. It is finite, so that rounds can be averaged.
HANDICAP = 1e6


@dataclass(frozen=True)
class Contest:
    """The candidates as they would be shipped, by the rules that each round made for them."""

    found: PredictionSet
    objective: Objective
    by: Objective
    rounds: list[Round]
    rules: list[list[Rule | ClassRule]]  # models × rounds
    merits: Floats  # on the choosing rows, higher better
    is_unfit: Labels  # near-constant or unscored in most rounds
    picks: list[int]  # by round
    note: str

    def output(self, models: Sequence[int], judged: Judged | None = None) -> ModelScores:
        """Give what is judged of the test rows, each round's by its own model and rule."""
        found, judged = self.found, judged or self.objective.judged
        raw = {model: found.model(model, found.test) for model in set(models)}
        has_threshold = self.objective.task.has_threshold
        if (
            len(raw) == 1
            and judged != "probabilities"
            and (judged == "scores" or not has_threshold)
        ):
            return raw[models[0]]
        shape, dtype = raw[models[0]].scores.shape, raw[models[0]].scores.dtype
        pooled = np.empty(shape, np.float64 if has_threshold else dtype)
        for number, (each, model) in enumerate(zip(self.rounds, models, strict=True)):
            rule, scores = self.rules[model][number], each.reporting.pick(raw[model].scores)
            if judged == "probabilities" and rule.calibrator:
                scores = as_probabilities(scores, rule.calibrator)
            elif judged == "labels" and isinstance(rule, Rule):
                scores = rule.predict(scores)
            elif judged == "scores" and has_threshold:  # models share no scale, but ranks do
                scores = midranks(scores, scores) / len(scores)
            pooled[..., each.reporting.flags_within(found.test)] = scores
        if any(gives_calls(each.scores) for each in raw.values()):  # all rows must be of one kind
            pooled[pooled < np.fmax.reduce(pooled)] = np.nan
        is_labels = judged == "labels" and has_threshold
        return as_labels(pooled) if is_labels else interpret(pooled, self.objective.rules)


def as_labels(predicted: Labels | Floats) -> ModelScores:
    """View predicted binary labels as a model's scores."""
    return ModelScores(predicted.astype(np.float32), Rules(threshold=0.5), is_probability=False)


def candidates_of(scope: Scope) -> tuple[list[str], list[str]]:
    """List the models that compete, and say in a few words each which others could not."""
    data = scope.data
    data.require_rows()
    models = data.table.models
    if scope.selection.learners:
        models = models[models["learner"].isin(scope.selection.learners)]
    # Every candidate is calibrated here, so a stored version would compete twice.
    models = models[~models["parent"].isin(data.table.models.index)]
    is_mix, lacking = models["origin"] == "ensemble", ~models["has_predictions"]
    reasons = {
        "without stored predictions": lacking & ~is_mix,
        "mixed on the choosing rows": is_mix & ~lacking,
    }
    if (ready := models.index[~is_mix & ~lacking]).empty:
        raise UnavailableError("There is no model with predictions to choose from.", "models")
    return list(ready), [f"{each.sum():,} {why}" for why, each in reasons.items() if each.any()]


def gather_contestants(scope: Scope, models: Sequence[str]) -> PredictionSet:
    """Gather a few candidates on the rows of the whole contest, which has validation rows only
    if every candidate does."""
    found = gather_predictions(for_curves(scope.data), models)
    if scope.data.table.validation.loc[candidates_of(scope)[0]].isna().all(axis=1).any():
        return replace(found, validation=None)
    return found


def objectives(goal: Goal, registry: Registry, problem: Problem) -> tuple[Objective, Objective]:
    """Resolve what is to be best, and what the model is selected by."""
    goal.require_applies(problem.classes)
    objective = Objective.of(goal, registry, problem.rules, problem.task)
    # Labels at a tuned threshold are a noisy thing to select by: log loss picks better models.
    # See benchmarks/selecting.py.
    by = goal.by or ("MXE" if objective.tunes_threshold else BY_GOAL)
    if by == BY_GOAL:
        return objective, objective
    return objective, Objective.of(Goal(metric=by), registry, problem.rules, problem.task)


def hold_contest(
    found: PredictionSet, objective: Objective, by: Objective, progress: Progress
) -> Contest:
    rounds, note = found.rounds()
    count, by_model = len(found.models), []
    for model, name in enumerate(found.models["name"]):
        progress(model / count)
        whole = found.model(model, found.validation or found.test)
        by_model.append([make_ready(name, whole, each.choosing, objective, by) for each in rounds])
    rules = [[rule for rule, _, _ in own] for own in by_model]
    merits, variances = np.transpose([[each[1:] for each in own] for own in by_model])
    unfit = np.isnan(merits) | cannot_bear(found, objective)
    for each, own, flags in zip(rounds, merits, unfit, strict=True):
        if flags.all():
            raise _undefined(found, each.choosing, by if np.isnan(own).all() else objective)
    if _judges_calibration(objective, by):
        unfit |= variances < LEAST_VARIANCE * variances.max(axis=1, keepdims=True)
    flags_none = np.transpose([list(map(flags_no_row, own)) for own in rules])
    merits = np.nan_to_num(merits) - HANDICAP * (unfit | flags_none & bool(objective.goal.bound))
    standing = merits.mean(axis=0), unfit.mean(axis=0) > 0.5
    return Contest(found, objective, by, rounds, rules, *standing, merits.argmax(1).tolist(), note)


def cannot_bear(found: PredictionSet, objective: Objective) -> Labels:
    """Flag the models that give only predicted labels, where the objective takes more."""
    return np.array(
        [gives_calls(each.scores) and bool(each.lacks(objective.metric)) for each in found.kinds]
    )


def flags_no_row(rule: Rule | ClassRule) -> bool:
    return isinstance(rule, Rule) and rule.raw_threshold == NO_ROW


def make_ready(
    name: str, whole: ModelScores, rows: Rows, objective: Objective, by: Objective
) -> tuple[Rule | ClassRule, float, float]:
    """Calibrate a model on some rows of a split, and set any threshold.

    Also gives its merit there, and the variance of its probabilities if that counts.
    """
    scores, task, goal = rows.pick(whole.scores), objective.task, objective.goal
    calibrator, probabilities = task.choose_calibrator(rows, scores, whole.is_probability)
    # Where probabilities are selected for, they are trusted to say when a positive label pays.
    break_even = goal.costs.break_even if goal.kind == "cost" else 0.5
    is_priced = goal.kind == "cost" or objective.metric.base_id == "ACC"
    rule: Rule | ClassRule
    if not task.has_threshold:
        rule = ClassRule(name, calibrator, rows.classes, kind_of(scores))
    elif is_priced and by.judged != "labels":
        rule = rule_at(name, calibrator, break_even)
    elif objective.tunes_threshold:
        rule = Rule(name, calibrator, objective.tune(rows, scores)[0])
    else:
        rule = rule_at(name, calibrator, objective.rules.cut)

    if isinstance(rule, Rule) and by.judged == "labels":
        merit = by.metric(confusion(rows, scores, [rule.raw_threshold])).item()
    else:
        judged = probabilities if by.judged == "probabilities" else scores
        merit = score_models(rows, judged[None], [by.metric], by.rules).values.item()
    variance = np.nan
    if _judges_calibration(objective, by):
        variance = float(as_probabilities(probabilities, None).var(axis=-1).sum())
    return rule, by.metric.sign * merit, variance


def final_rule(
    found: PredictionSet, model: int, objective: Objective, by: Objective
) -> Rule | ClassRule:
    """Fit a model's rule on the validation rows, or without any on all the rows."""
    rows, name = found.validation or found.test, found.models["name"].iloc[model]
    rule = make_ready(name, found.model(model, rows), rows, objective, by)[0]
    if isinstance(rule, ClassRule):
        return rule
    return replace(
        rule, raw_threshold=shortest_threshold(rule.raw_threshold, found.every_score(model))
    )


def _judges_calibration(*both: Objective) -> bool:
    return any(each.metric.base_id in CALIBRATION_METRICS for each in both)


def _undefined(found: PredictionSet, rows: Rows, objective: Objective) -> UnavailableError:
    if cannot_bear(found, objective).all():
        return UnavailableError(
            f"These models give only calls, and {objective.name} takes a score for each class. "
            "Choose a metric of the calls, such as ACC or FSC."
        )
    even = ModelScores(objective.task.constant_model(rows), objective.rules, is_probability=True)
    return UnavailableError(
        f"{objective.metric.name} is undefined on the rows to choose on: "
        f"{why_undefined(objective.metric, rows, even)}."
    )
