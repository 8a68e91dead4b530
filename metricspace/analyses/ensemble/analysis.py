"""Build an ensemble, and give it a threshold for a goal."""

from dataclasses import replace

import pandas as pd

from metricspace.analyses.coarsened import for_curves
from metricspace.analyses.ensemble.candidates import candidates
from metricspace.analyses.ensemble.result import EnsembleResult, default_name, describe_gains
from metricspace.analyses.ensemble.search import (
    EnsembleSearch,
    gather_members,
    held_out_predictions,
    search,
)
from metricspace.analyses.expectations import Expectations, measures_of, outputs_of
from metricspace.analyses.goal import Confidence, GoalParams
from metricspace.analyses.parameters import Names, Parameters
from metricspace.analyses.predictions import PredictionSet, gather_predictions
from metricspace.analyses.result import describe
from metricspace.analyses.rules import Rule
from metricspace.analyses.scope import Scope
from metricspace.analyses.select import fitting
from metricspace.analyses.select.summary import at_threshold, why_uncertified
from metricspace.analyses.stored_rules import ensemble_rule, ensemble_scores
from metricspace.metrics.decisions import confusion
from metricspace.metrics.goals import DEFAULT_GOAL, Goal
from metricspace.metrics.multiclass.kinds import Scores
from metricspace.metrics.scoring import ModelScores, interpret, score_models
from metricspace.problems.records import with_default_columns
from metricspace.tasks.objective import Judged
from metricspace.wording import number


class EnsembleParams(Parameters):
    metric: str = "AUC"
    """The metric that the weights are fitted for."""
    models: Names = ()
    """The candidates. Default: all that have predictions."""
    goal: GoalParams = GoalParams()
    """What the threshold is set for."""
    confidence: Confidence = 0.95
    """The probability with which a bound must hold on new data."""


def run(scope: Scope, params: EnsembleParams) -> EnsembleResult:
    """Search for the weighted mean of models that is best on a metric, and measure its gain."""
    (metric,) = scope.registry.select([params.metric])
    ids = candidates(scope, metric.id, params.models).index.tolist()
    searched = search(gather_predictions(scope.data, ids), metric, report=scope.progress)
    return finish(scope, searched, replace(params.goal.goal, confidence=params.confidence))


def finish(
    scope: Scope, searched: EnsembleSearch, goal: Goal = DEFAULT_GOAL, name: str = ""
) -> EnsembleResult:
    """Turn a finished search into a result, whose rule has a threshold for the goal."""
    data, (metric,) = for_curves(scope.data), scope.registry.select([searched.metric])
    models = data.table.models.reindex(searched.candidates)[["name", "learner"]].fillna("(deleted)")
    members = models.assign(weight=pd.Series(searched.mean_weights)).query("weight > 0")
    members = members.sort_values("weight", ascending=False, kind="stable")
    predictions = gather_members(data, searched, members.index.tolist())
    name = name.strip() or default_name(members, metric)
    base = ensemble_rule(data, predictions, members["weight"].tolist(), name)
    held_out = held_out_predictions(predictions, searched)["test"]
    rule, decision = _for_goal(scope, base, predictions, held_out, goal)
    counts = None
    if rule and rule.threshold is not None:
        scores = ensemble_scores(data, members.index.tolist(), rule)
        counts = confusion(predictions.test, scores, rule.threshold)
    notices, rules = list(searched.notes), data.problem.rules.for_probabilities()
    pooled = score_models(predictions.test, held_out[None], [metric], rules).values.item()
    if len(searched.weights) > 1 and abs(pooled - searched.test[-1]) >= 0.00005:
        notices.append(f"Once saved, it is scored on all folds together: {number(pooled, 4)}.")
    gains = describe_gains(searched, metric, models["name"].to_dict())
    return EnsembleResult(
        title=f"The members of the ensemble for {metric.in_sentence}",
        summary=f"{gains} {decision}".strip(),
        table=members.reset_index(names="model"),
        notices=notices,
        rests_on=describe(scope, len(models)),
        is_met=rule is not None,
        decision_rule=rule,
        counts=counts,
        problem=data.problem.id,
        name=name,
        search=searched,
        members=members,
    )


def _for_goal(
    scope: Scope, base: Rule, members: PredictionSet, held_out: Scores, goal: Goal
) -> tuple[Rule | None, str]:
    """Set the threshold on rows that had no part in the weights, and say what it is."""
    objective, by = fitting.objectives(replace(goal, by=""), scope.registry, members.problem)
    rule, test = replace(base, goal=objective.goal), members.test
    outputs = outputs_of(rule, held_out, objective.rules)
    method = "test set" if members.validation else "cross-validation"
    if not objective.tunes_threshold:
        expected = Expectations.of(test, outputs, measures_of(rule, scope.registry), method)
        decision = f"Its rule is to {at_threshold(rule)}." if rule.task.has_threshold else ""
        return replace(rule, expected=expected), decision

    models = with_default_columns(pd.DataFrame({"name": ["the ensemble"]}))
    kinds = [interpret(held_out, objective.rules)]
    alone = PredictionSet(members.problem, models, kinds, lambda _: {"test": held_out}, test, None)
    tuned = fitting.search(alone, objective, by)
    if not fitting.is_certified(tuned.rule):
        return None, why_uncertified(tuned, "the ensemble")

    def with_labels(judged: Judged) -> ModelScores:
        return tuned.held_out_output(judged) if judged == "labels" else outputs(judged)

    measures = measures_of(rule, scope.registry)
    expected = Expectations.of(test, with_labels, measures, "cross-validation")
    rule = replace(rule, threshold=tuned.rule.threshold, expected=expected)
    aim = f"{goal.limit} {goal.at_confidence}" if goal.bound else objective.in_words
    return rule, f"For {aim}, {at_threshold(rule)}."
