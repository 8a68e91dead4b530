"""Which model do I ship? Each is made ready on the choosing rows, and judged on the test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from metricspace.analyses.coarsened import for_curves
from metricspace.analyses.predictions import PredictionSet, gather_predictions
from metricspace.analyses.rules import ClassRule, Rule, rule_at
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.metrics.decisions import NO_ROW, confusion, shortest_threshold
from metricspace.metrics.goals import BY_GOAL, Goal
from metricspace.metrics.multiclass.kinds import Scores, kind_of
from metricspace.metrics.ranking import Floats, Labels, Rules
from metricspace.metrics.registry import Registry
from metricspace.metrics.rounds import Round
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import interpret, score_models
from metricspace.space.scaling import midranks
from metricspace.stats.objective import Objective, Outputs, Progress
from metricspace.tasks.calibration_choice import CalibratorChooser, as_probabilities, gives_calls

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
    rules: list[list[Rule | ClassRule]]  # rounds × models
    merits: Floats  # on the choosing rows, higher better
    is_unfit: Labels  # near-constant or unscored in most rounds
    picks: list[int]  # by round
    note: str

    def outputs(self) -> Outputs:
        """Apply the rules of two classes to the test rows. One more row at the end is that of the
        pick as each round made it, which no test row had a say in."""
        raw = self.found.on(self.found.test)
        shape = (len(raw) + 1, raw.shape[1])
        outputs = Outputs(np.vstack([raw, raw[:1]]), np.empty(shape), np.empty(shape, dtype=bool))
        for each, rules, pick in zip(self.rounds, self.rules, self.picks, strict=True):
            places = each.reporting.pick(np.arange(raw.shape[1]))
            for model, rule in enumerate(rules):
                scores = each.reporting.pick(raw[model])
                outputs.probabilities[model, places] = rule.predict_proba(scores)
                outputs.calls[model, places] = rule.predict(scores)
            for array in (outputs.scores, outputs.probabilities, outputs.calls):
                array[-1, places] = array[pick, places]
            if len(set(self.picks)) > 1:  # different models' scores share no scale, but ranks do
                own = outputs.scores[-1, places]
                outputs.scores[-1, places] = midranks(own, own) / len(own)
        return outputs

    def shipped(self, models: Sequence[int]) -> Scores:
        """Give the classes × test rows that the goal judges, given a model for each round."""
        raw, parts = self.found.on(self.found.test), []
        for each, rules, model in zip(self.rounds, self.rules, models, strict=True):
            calibrator = None if self.objective.judges_order else rules[model].calibrator
            scores = each.reporting.pick(raw[model])
            parts.append(as_probabilities(scores, calibrator) if calibrator else scores)
        if len(parts) == 1:
            return parts[0]
        pooled = np.empty(raw.shape[1:], raw.dtype)
        for each, scores in zip(self.rounds, parts, strict=True):
            pooled[:, each.reporting.positions] = scores
        if any(map(gives_calls, parts)):  # all the rows must be of one kind
            pooled[pooled < np.fmax.reduce(pooled)] = np.nan
        return pooled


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
        return replace(found, validation=None, scores={"test": found.scores["test"]})
    return found


def objectives(
    goal: Goal, registry: Registry, rules: Rules, classes: tuple[str, ...] = ()
) -> tuple[Objective, Objective]:
    """Resolve what is to be best, and what the model is selected by."""
    goal.require_applies(classes)
    rules = rules.for_probabilities()

    def of_metric(name: str) -> Objective:
        (metric,) = registry.select([name])
        return Objective(Goal(metric=metric.id), rules, metric, bool(classes))

    objective = of_metric(goal.metric) if goal.kind == "metric" else Objective(goal, rules)
    # Calls at a tuned threshold are a noisy thing to select by: MXE picks better models.
    # See benchmarks/selecting.py.
    by = goal.by or ("MXE" if objective.tunes_threshold else BY_GOAL)
    return objective, objective if by == BY_GOAL else of_metric(by)


def hold_contest(
    found: PredictionSet, objective: Objective, by: Objective, progress: Progress
) -> Contest:
    rounds, note = found.rounds()
    count, by_round, merits, unfit = len(found.models), [], [], []
    for number, each in enumerate(rounds):
        chooser, rules, own, spreads = CalibratorChooser(each.choosing), [], [], []
        for model in range(count):
            progress((number + model / count) / len(rounds))
            rule, merit, spread = make_ready(found, model, each.choosing, chooser, objective, by)
            rules.append(rule)
            own.append(merit)
            spreads.append(spread)
        unfit.append(np.isnan(own) | cannot_bear(found, objective))
        if unfit[-1].all():
            raise _undefined(found, each.choosing, by if np.isnan(own).all() else objective)
        if _judges_calibration(objective, by):
            unfit[-1] |= np.array(spreads) < LEAST_VARIANCE * max(spreads)
        flags_none = [bool(objective.goal.bound) and flags_no_row(rule) for rule in rules]
        merits.append(np.nan_to_num(own) - HANDICAP * (unfit[-1] | flags_none))
        by_round.append(rules)
    picks = [int(each.argmax()) for each in merits]
    standing = np.mean(merits, axis=0), np.mean(unfit, axis=0) > 0.5
    return Contest(found, objective, by, rounds, by_round, *standing, picks, note)


def cannot_bear(found: PredictionSet, objective: Objective) -> Labels:
    """Flag the models that give only calls, where the objective takes more."""
    metric, rules = objective.metric, objective.rules
    return np.array(
        [
            bool(metric and gives_calls(each) and interpret(each[:, :1], rules).lacks(metric))
            for each in found.on(found.test)
        ]
    )


def flags_no_row(rule: Rule | ClassRule) -> bool:
    return isinstance(rule, Rule) and rule.raw_threshold == NO_ROW


def make_ready(
    found: PredictionSet,
    model: int,
    rows: Rows,
    chooser: CalibratorChooser,
    objective: Objective,
    by: Objective,
) -> tuple[Rule | ClassRule, float, float]:
    """Calibrate a model and set any threshold. Give its merit, and its variance if that counts."""
    scores = rows.pick(found.scores[rows.split][model])
    scores = scores if rows.classes else scores.astype(np.float64)
    calibrator, probabilities = chooser.choose(scores, found.is_probability[model])
    goal, name = objective.goal, found.models["name"].iloc[model]
    # Where probabilities are selected for, they are trusted to say when flagging pays.
    break_even = goal.costs.break_even if goal.kind == "cost" else 0.5
    is_priced = goal.kind == "cost" or objective.standard_id == "ACC"
    rule: Rule | ClassRule
    if rows.classes:
        rule = ClassRule(name, calibrator, rows.classes, kind_of(scores))
    elif is_priced and not by.judges_calls:
        rule = rule_at(name, calibrator, break_even)
    elif objective.tunes_threshold:
        rule = Rule(name, calibrator, objective.tune(rows, scores)[0])
    else:
        rule = rule_at(name, calibrator, objective.rules.cut)

    if isinstance(rule, Rule) and (by.metric is None or by.judges_calls):
        counts = confusion(rows, scores, [rule.raw_threshold])
        merit = by.sign * by.of_counts(counts).item()
    else:
        assert by.metric
        judged = scores if by.judges_order else probabilities
        merit = by.sign * score_models(rows, judged[None], [by.metric], by.rules).values.item()
    if not _judges_calibration(objective, by):
        return rule, merit, np.nan
    return rule, merit, float(as_probabilities(probabilities, None).var(axis=-1).sum())


def final_rule(
    found: PredictionSet, model: int, objective: Objective, by: Objective
) -> Rule | ClassRule:
    """Fit a model's rule on the validation rows, or without any on all the rows."""
    rows = found.validation or found.test
    rule = make_ready(found, model, rows, CalibratorChooser(rows), objective, by)[0]
    if isinstance(rule, ClassRule):
        return rule
    return replace(
        rule, raw_threshold=shortest_threshold(rule.raw_threshold, found.every_score(model))
    )


def _judges_calibration(*both: Objective) -> bool:
    return any(each.standard_id in CALIBRATION_METRICS for each in both)


def _undefined(found: PredictionSet, rows: Rows, objective: Objective) -> UnavailableError:
    if cannot_bear(found, objective).all():
        return UnavailableError(
            f"These models give only calls, and {objective.name} takes a score for each class. "
            "Choose a metric of the calls, such as ACC or FSC."
        )
    why = ""
    if metric := objective.metric:
        even = np.full((1, *found.on(rows).shape[1:]), 1 / (len(rows.classes) or 2), np.float32)
        why = score_models(rows, even, [metric], objective.rules).undefined[0].get(metric.id, "")
    return UnavailableError(
        f"{objective.name} is undefined on the rows to choose on{': ' * bool(why)}{why}."
    )
