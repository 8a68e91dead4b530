"""Which model do I ship? Each is made ready on the choosing rows, and judged on the test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from metricspace.analyses.predictions import PredictionSet, gather_predictions
from metricspace.analyses.rules import Rule, rule_at
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.metrics.calibration_choice import CalibratorChooser
from metricspace.metrics.decisions import NO_ROW, confusion, shortest_threshold
from metricspace.metrics.goals import BY_GOAL, Goal
from metricspace.metrics.objective import Objective, Outputs, Progress
from metricspace.metrics.ranking import Floats, Labels, Rules
from metricspace.metrics.registry import Registry
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import score_models
from metricspace.space.scaling import midranks

CALIBRATION_METRICS = ("CAL", "ECE", "MCB")
# Of the largest variance of any candidate's probabilities. Below it, a model is near-constant.
LEAST_VARIANCE = 0.1
# Puts a model behind all that can be picked. It is finite, so that rounds can be averaged.
HANDICAP = 1e6


@dataclass(frozen=True)
class Contest:
    """The candidates as they would be shipped. `outputs` has one more row at its end: that of the
    pick as each round made it, which no test row had a say in."""

    objective: Objective
    by: Objective
    rules: list[Rule]  # of the last round
    merits: Floats  # on the choosing rows, higher better
    is_unfit: Labels  # near-constant or unscored in most rounds
    picks: list[int]  # by round
    outputs: Outputs
    note: str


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
    found = gather_predictions(scope.data, models)
    if scope.data.table.validation.loc[candidates_of(scope)[0]].isna().all(axis=1).any():
        return replace(found, validation=None, scores={"test": found.scores["test"]})
    return found


def objectives(goal: Goal, registry: Registry, rules: Rules) -> tuple[Objective, Objective]:
    """Resolve what is to be best, and what the model is selected by."""
    rules = rules.for_probabilities()

    def of_metric(name: str) -> Objective:
        (metric,) = registry.select([name])
        return Objective(Goal(metric=metric.id), rules, metric)

    objective = of_metric(goal.metric) if goal.kind == "metric" else Objective(goal, rules)
    # Calls are a noisy thing to select by: MXE picks better models. See benchmarks/selecting.py.
    by = goal.by or ("MXE" if objective.tunes_threshold else BY_GOAL)
    return objective, objective if by == BY_GOAL else of_metric(by)


def hold_contest(
    found: PredictionSet, objective: Objective, by: Objective, progress: Progress
) -> Contest:
    rounds, note = found.rounds()
    count, raw = len(found.models), found.on(found.test)
    shape = (count + 1, len(found.test))
    outputs = Outputs(np.vstack([raw, raw[:1]]), np.empty(shape), np.empty(shape, dtype=bool))
    merits, unfit, picks = [], [], []
    for number, each in enumerate(rounds):
        chooser, rules, own, spreads = _chooser(found, each.choosing), [], [], []
        places = each.reporting.pick(np.arange(len(found.test)))
        for model in range(count):
            progress((number + model / count) / len(rounds))
            rule, merit, spread = make_ready(found, model, each.choosing, chooser, objective, by)
            scores = each.reporting.pick(raw[model])
            outputs.probabilities[model, places] = rule.predict_proba(scores)
            outputs.calls[model, places] = rule.predict(scores)
            rules.append(rule)
            own.append(merit)
            spreads.append(spread)
        unfit.append(np.isnan(own))
        if unfit[-1].all():
            raise UnavailableError(f"{by.name} is undefined on the rows to choose on.")
        if {objective.standard_id, by.standard_id} & set(CALIBRATION_METRICS):
            unfit[-1] |= np.array(spreads) < LEAST_VARIANCE * max(spreads)
        flags_none = [bool(objective.goal.bound) and rule.raw_threshold == NO_ROW for rule in rules]
        merits.append(np.nan_to_num(own) - HANDICAP * (unfit[-1] | flags_none))
        picks.append(int(merits[-1].argmax()))
        for array in (outputs.scores, outputs.probabilities, outputs.calls):
            array[-1, places] = array[picks[-1], places]
    if len(set(picks)) > 1:  # different models' scores share no scale, but their ranks do
        for each in rounds:
            own_scores = each.reporting.pick(outputs.scores[-1])
            outputs.scores[-1, each.reporting.positions] = midranks(own_scores, own_scores) / len(
                own_scores
            )
    return Contest(
        objective,
        by,
        rules,
        np.mean(merits, axis=0),
        np.mean(unfit, axis=0) > 0.5,
        picks,
        outputs,
        note,
    )


def make_ready(
    found: PredictionSet,
    model: int,
    rows: Rows,
    chooser: CalibratorChooser,
    objective: Objective,
    by: Objective,
) -> tuple[Rule, float, float]:
    """Calibrate a model and set its threshold. Give its merit and its variance too."""
    scores = rows.pick(found.scores[rows.split][model]).astype(np.float64)
    calibrator, probabilities = chooser.choose(scores, found.is_probability[model])
    goal, name = objective.goal, found.models["name"].iloc[model]
    # Where probabilities are selected for, they are trusted to say when flagging pays.
    break_even = goal.costs.break_even if goal.kind == "cost" else 0.5
    is_priced = goal.kind == "cost" or objective.standard_id == "ACC"
    if is_priced and not by.judges_calls:
        rule = rule_at(name, calibrator, break_even)
    elif objective.tunes_threshold:
        rule = Rule(name, calibrator, objective.tune(rows, scores)[0])
    else:
        rule = rule_at(name, calibrator, objective.rules.cut)

    if by.metric is None or by.judges_calls:
        counts = confusion(rows, scores, [rule.raw_threshold])
        merit = by.sign * by.of_counts(counts).item()
    else:
        judged = scores if by.judges_order else probabilities
        merit = by.sign * score_models(rows, judged[None], [by.metric], by.rules).values.item()
    return rule, merit, float(probabilities.var())


def final_rule(found: PredictionSet, model: int, objective: Objective, by: Objective) -> Rule:
    """Fit a model's rule on the validation rows, or without any on all the rows."""
    rows = found.validation or found.test
    rule = make_ready(found, model, rows, _chooser(found, rows), objective, by)[0]
    return replace(
        rule, raw_threshold=shortest_threshold(rule.raw_threshold, found.every_score(model))
    )


def _chooser(found: PredictionSet, rows: Rows) -> CalibratorChooser:
    return CalibratorChooser(rows, is_fair=not found.problem.unanswered_weights)
