"""Select a model for a goal, and give any model's rule for it."""

from collections.abc import Sequence
from dataclasses import replace

from metricspace.analyses.coarsened import for_curves
from metricspace.analyses.expectations import Expectations, measures_of
from metricspace.analyses.memo import per_problem
from metricspace.analyses.predictions import PredictionSet, gather_predictions
from metricspace.analyses.result import describe, describe_rows
from metricspace.analyses.rules import Rule
from metricspace.analyses.scope import Scope
from metricspace.analyses.select import summary
from metricspace.analyses.select.candidates import candidates_of
from metricspace.analyses.select.choice import Choice, choose
from metricspace.analyses.select.fitting import Search, is_certified, objectives, search
from metricspace.analyses.select.leaderboard import leaderboard, outlook
from metricspace.analyses.select.params import SelectParams
from metricspace.analyses.select.result import SelectionResult, rank
from metricspace.analyses.select.score_table import select_from_table
from metricspace.errors import UnavailableError
from metricspace.metrics.decisions import EVERY_ROW, confusion
from metricspace.metrics.goals import Goal
from metricspace.problems.problem_data import ProblemData
from metricspace.tasks.objective import Objective
from metricspace.wording import cited, counted

FINALISTS = 5


def run(scope: Scope, params: SelectParams = SelectParams()) -> SelectionResult:  # noqa: B008
    """Select the model to ship for one goal, and give its decision rule."""
    if not scope.data.problem.has_rows:
        return select_from_table(scope, params)
    ids, excluded = candidates_of(scope, params.models)
    objective, by = objectives(params.goal, scope.registry, scope.data.problem)
    # Pooled for a view-only token, or a change of goal would move a threshold a row at a time.
    predictions = gather_predictions(for_curves(scope.data), ids)

    def progress(part: float) -> None:
        scope.progress(part, f"Fitting and resampling {counted(len(ids), 'model')}")

    choice = choose(predictions, objective, by, params.prefer, progress)
    if is_certified(choice.search.rule):
        result = _result(scope, predictions, choice, params.prefer)
    else:
        result = _uncertified(scope, predictions, choice.search)
    result.notices = [*excluded, *result.notices, *predictions.problem.warnings]
    return result


def rules_for(scope: Scope, goal: Goal, models: Sequence[str]) -> list[Rule]:
    """Give these models' rules for a goal, with the thresholds that `run` gives them.

    `rule.decide(scores)` applies one to its model's stored scores. A model for which the goal's
    bound cannot be certified raises `UnavailableError`.
    """
    data = scope.data
    data.require_rows()
    params = SelectParams.of(goal)
    objective, by = objectives(params.goal, scope.registry, data.problem)
    ids = tuple(candidates_of(scope, params.models)[0])
    known = _candidates_rules(data, ids, objective, by, params.prefer)
    rules = []
    for model_id in map(data.find, models):
        if (rule := known.get(model_id)) is None:
            alone = gather_predictions(for_curves(data), [model_id])
            if alone.models["origin"].iloc[0] == "ensemble":  # it was fitted on the validation set
                alone = replace(alone, validation=None)
            rule = search(alone, objective, by, cross_validate=False).rule
        if not is_certified(rule):
            raise UnavailableError(
                f"{cited(rule.model)} has no threshold for which {goal.limit} can be certified "
                f"{goal.at_confidence}. Choose a looser bound, or another goal."
            )
        rules.append(rule)
    return rules


def _with_expectations(scope: Scope, selection: Search) -> Rule:
    """Give the selected rule, with its measures on rows that had no part in the selection."""
    method = "cross-validation" if selection.folds else "test set"
    measures = measures_of(selection.rule, scope.registry)
    expected = Expectations.of(
        selection.predictions.test, selection.held_out_output, measures, method
    )
    return replace(selection.rule, expected=expected)


@per_problem
def _candidates_rules(
    data: ProblemData, ids: tuple[str, ...], objective: Objective, by: Objective, prefer: str | None
) -> dict[str, Rule]:
    choice = choose(gather_predictions(for_curves(data), ids), objective, by, prefer)
    return dict(zip(ids, choice.search.fit.rules, strict=True))


def _result(
    scope: Scope, predictions: PredictionSet, choice: Choice, prefer: str | None = None
) -> SelectionResult:
    selection, ids = choice.search, predictions.models.index
    objective, rule, expected = selection.objective, selection.rule, outlook(selection)
    is_useful = expected.beats_no_model or rule.threshold == EVERY_ROW
    is_met = not objective.goal.bound or (is_useful and not choice.broken)
    board = choice.board.table.assign(
        picked=ids == ids[selection.selected],
        calibration=[each.calibration for each in selection.fit.rules],
    )
    ranked = rank(predictions.models, board, objective.metric.sign)
    counts = None
    if is_met and rule.threshold is not None:
        scores = predictions.model(selection.selected, predictions.test).scores
        counts = confusion(predictions.test, scores, rule.threshold)
    rests_on = describe(scope, len(ids))
    if choice.overruled:
        rests_on = (
            f"{counted(len(ids), 'model')} on {describe_rows(selection.rows.size, 'labelled')}"
        )
    finalists = dict.fromkeys([selection.selected, *selection.fit.order])
    return SelectionResult(
        title=f"The candidates for {objective.in_words}",
        summary=summary.headline(choice, expected, prefer),
        table=ranked.reset_index(drop=True),
        notices=list(summary.notices(choice, expected)),
        rests_on=rests_on,
        model=rule.model,
        model_id=ids[selection.selected],
        goal=objective.goal,
        measure=objective.name,
        measure_name=objective.metric.name,
        sign=objective.metric.sign,
        ranked=ranked,
        outlook=expected,
        method=summary.method(selection),
        scored_on="all labelled rows" if selection.folds else "the test set",
        is_met=is_met,
        bound=("broken" if choice.broken else "certified") if objective.goal.bound else None,
        decision_rule=_with_expectations(scope, selection) if is_met else None,
        counts=counts,
        is_fitted_on_test=bool(selection.folds),
        rules={ids[place]: selection.fit.rules[place] for place in selection.can_ship.nonzero()[0]},
        finalists=tuple(ids[list(finalists)[:FINALISTS]]),
    )


def _uncertified(scope: Scope, predictions: PredictionSet, failed: Search) -> SelectionResult:
    """Say why there is nothing to ship, over a leaderboard that needs no threshold."""
    fallback = search(predictions, *objectives(Goal(), scope.registry, predictions.problem))
    fallback = replace(fallback, selected=failed.selected)
    result = _result(scope, predictions, Choice(fallback, leaderboard(fallback)))
    ranked = result.ranked.assign(picked=False)
    return replace(
        result,
        summary=summary.why_uncertified(failed, cited(failed.rule.model)),
        table=ranked.reset_index(drop=True),
        ranked=ranked,
        notices=[
            "With no certified threshold, the models are ranked by log loss.",
            *result.notices,
        ],
        goal=failed.objective.goal,
        is_met=False,
        bound="uncertified",
        decision_rule=None,
        counts=None,
        rules={},
    )
