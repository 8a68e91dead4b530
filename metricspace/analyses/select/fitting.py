"""Fit each candidate's calibrator and threshold, and rank the candidates on the same rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from metricspace.analyses.predictions import PredictionSet
from metricspace.analyses.rules import Rule
from metricspace.analyses.stored_rules import base_rule
from metricspace.errors import UnavailableError
from metricspace.metrics.decisions import NO_ROW, confusion, distinct_thresholds, shortest_threshold
from metricspace.metrics.folds import Fold, make_folds
from metricspace.metrics.goals import BY_GOAL, Goal
from metricspace.metrics.ranking import Floats, Labels
from metricspace.metrics.registry import Registry
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores, interpret, score_models, why_undefined
from metricspace.problems.records import Problem
from metricspace.space.scaling import midranks
from metricspace.stats.bootstrap import draw
from metricspace.stats.certify import after_selection, certified_threshold
from metricspace.tasks.binary.task import as_labels
from metricspace.tasks.calibration_choice import as_probabilities, gives_only_labels
from metricspace.tasks.objective import Judged, Objective
from metricspace.tasks.temperature import Temperature

Progress = Callable[[float], None]

CALIBRATION_METRICS = ("CAL", "ECE", "MCB")
# Of the largest variance of any candidate's probabilities. Below it, a model is near-constant.
LEAST_VARIANCE = 0.1
MOST_CONTENDERS = 200  # a model further down hardly ever wins a resample


@dataclass(frozen=True)
class Fit:
    """Every candidate's rule, fitted on the same rows."""

    rules: list[Rule]
    merits: Floats  # on those rows; higher is better
    is_excluded: Labels  # unscored, or near-constant where calibration is judged

    @property
    def order(self) -> list[int]:
        """The places of the models that can be selected, best first."""
        ranked = np.argsort(-self.merits, kind="stable")
        return ranked[~self.is_excluded[ranked]].tolist()


@dataclass(frozen=True)
class Search:
    """A selection, made on the validation set or else on all the rows.

    In the second case it is cross-validated: each fold has the selection made on the other folds.
    """

    predictions: PredictionSet
    objective: Objective
    by: Objective
    fit: Fit
    selected: int
    folds: list[Fold]
    fold_fits: list[Fit]
    fold_selected: list[int]
    first_alpha: float = 0.0  # under a bound, the error rate that the best model is tested at
    tried: int = 0  # and the models that were tested for selection

    @property
    def rows(self) -> Rows:
        """The rows that the rules are fitted on."""
        return self.predictions.validation or self.predictions.test

    @property
    def rule(self) -> Rule:
        return self.fit.rules[self.selected]

    @property
    def can_ship(self) -> Labels:
        return ~self.fit.is_excluded & [is_certified(each) for each in self.fit.rules]

    def alpha(self, attempt: int = 1) -> float:
        """Give the error rate of a bound's test, for the first model tried, the second, and so on.

        Among many models one passes by chance, so each further model must pass a stricter test,
        up to Bonferroni's correction.
        """
        return max(self.first_alpha / attempt**2, self._bonferroni)

    def safest_output(self, place: int) -> ModelScores:
        """Predict the test rows at a threshold that is certified however the model is chosen."""
        rule = self._certified(place, self._bonferroni)
        return as_labels(rule.decide(self.predictions.model(place, self.predictions.test).scores))

    def selecting(self, order: Sequence[int]) -> "Search":
        """Select the first of these models or, under a bound, the first that can be certified."""
        if not self.objective.goal.bound:
            return replace(self, selected=order[0])
        rules, tried = list(self.fit.rules), self.tried
        for place in order:
            if tried and place == self.selected and is_certified(self.rule):
                break
            tried += 1
            rules[place] = self._certified(place, self.alpha(tried))
            if is_certified(rules[place]):
                break
        else:
            place = order[0]
        return replace(self, fit=replace(self.fit, rules=rules), selected=place, tried=tried)

    def candidate_output(self, place: int, judged: Judged | None = None) -> ModelScores:
        """Give one model's output on the test rows. Predicted labels are its rule's own, and
        calibrated probabilities are cross-fitted where there are folds."""
        judged = judged or self.objective.judged
        if self.folds and judged == "probabilities":
            return self._pooled([place] * len(self.folds), judged)
        rule, model = self.fit.rules[place], self.predictions.model(place, self.predictions.test)
        if judged == "labels":
            return rule.task.as_decided(model.scores, rule.threshold, self.objective.rules)
        if judged == "probabilities" and rule.calibrator:
            return interpret(as_probabilities(model.scores, rule.calibrator), self.objective.rules)
        return model

    def held_out_output(self, judged: Judged) -> ModelScores:
        """Give the selection's output on rows that had no part in it."""
        if self.folds:
            return self._pooled(self.fold_selected, judged)
        return self.candidate_output(self.selected, judged)

    @property
    def _bonferroni(self) -> float:
        return (1 - self.objective.goal.confidence) / len(self.fit.rules)

    def _pooled(self, models: Sequence[int], judged: Judged) -> ModelScores:
        """Give each fold's rows the output of its own model, by the rule fitted on the others."""
        test, has_threshold = self.predictions.test, self.objective.task.has_threshold
        raw = {place: self.predictions.model(place, test) for place in set(models)}
        first = raw[models[0]]
        is_raw = judged == "scores" or (judged == "labels" and not has_threshold)
        if len(raw) == 1 and is_raw:
            return first
        pooled = np.empty(first.scores.shape, np.float64 if has_threshold else first.scores.dtype)
        for fold, fit, place in zip(self.folds, self.fold_fits, models, strict=True):
            rule, scores = fit.rules[place], fold.test.gather(raw[place].scores)
            if judged == "probabilities" and rule.calibrator:
                scores = as_probabilities(scores, rule.calibrator)
            elif judged == "labels" and has_threshold:
                if self.objective.goal.bound:
                    rule = replace(rule, threshold=self._like_certified(fold.validation, place))
                scores = rule.decide(scores)
            elif judged == "scores" and has_threshold:  # models share no scale, but ranks do
                scores = midranks(scores, scores) / len(scores)
            pooled[..., fold.test.mask_within(test)] = scores
        if any(
            gives_only_labels(each.scores) for each in raw.values()
        ):  # all rows must be of one kind
            pooled[pooled < np.fmax.reduce(pooled)] = np.nan
        is_labels = judged == "labels" and has_threshold
        return as_labels(pooled) if is_labels else interpret(pooled, self.objective.rules)

    def _like_certified(self, rows: Rows, place: int) -> float:
        """Find the threshold at which a model predicts as many positives as the selected rule.

        A fold's fewer rows would certify a stricter one, and understate what the rule attains.
        """
        selected, scores = (self.predictions.model(x, rows).scores for x in (self.selected, place))
        wanted = rows.relative_weights @ self.rule.decide(selected)
        thresholds = distinct_thresholds(scores)
        counts = confusion(rows, scores, thresholds)
        return float(thresholds[np.abs(counts.tp + counts.fp - wanted).argmin()])

    def _certified(self, place: int, alpha: float) -> Rule:
        scores, goal = self.predictions.model(place, self.rows).scores, self.objective.goal
        threshold = certified_threshold(self.rows, scores, goal, alpha)
        rule = replace(self.fit.rules[place], threshold=NO_ROW if threshold is None else threshold)
        return _rounded(rule, self.predictions, place)


def is_certified(rule: Rule) -> bool:
    """Whether a rule meets its goal's bound, if there is one."""
    return not (rule.goal and rule.goal.bound and rule.threshold == NO_ROW)


def objectives(goal: Goal, registry: Registry, problem: Problem) -> tuple[Objective, Objective]:
    """Resolve what is to be best, and what the model is selected by."""
    goal.require_applies(problem.classes)
    objective = Objective.of(goal, registry, problem.rules, problem.task)
    # Labels at a tuned threshold are a noisy thing to select by: log loss selects better models.
    # See benchmarks/selecting.py.
    by = goal.by or (Goal.metric if objective.tunes_threshold else BY_GOAL)
    if by == BY_GOAL:
        return objective, objective
    return objective, Objective.of(Goal(metric=by), registry, problem.rules, problem.task)


def search(
    predictions: PredictionSet,
    objective: Objective,
    by: Objective,
    progress: Progress = lambda part: None,
    cross_validate: bool = True,
) -> Search:
    """Fit every candidate's rule, and select the best."""
    rows, count = predictions.validation or predictions.test, len(predictions.models)
    folds = [] if predictions.validation or not cross_validate else make_folds(rows)[0]
    parts, by_model = [rows, *(fold.validation for fold in folds)], []
    for place in range(count):
        progress(place / count)
        base, whole = base_rule(predictions, place), predictions.model(place, rows)
        by_model.append([fit_rule(base, whole, part, objective, by) for part in parts])
    fit, *fold_fits = (
        _ranked(fitted, predictions, part, objective, by)
        for part, fitted in zip(parts, zip(*by_model, strict=True), strict=True)
    )
    best = [each.order[0] for each in fold_fits]
    selection = Search(predictions, objective, by, fit, fit.order[0], folds, fold_fits, best)
    if objective.goal.bound:
        selection = replace(selection, first_alpha=_first_alpha(selection))
        rules = [selection._certified(place, selection.alpha()) for place in range(count)]
    else:
        rules = [_rounded(rule, predictions, place) for place, rule in enumerate(fit.rules)]
    return replace(selection, fit=replace(fit, rules=rules)).selecting(fit.order)


def fit_rule(
    base: Rule, whole: ModelScores, rows: Rows, objective: Objective, by: Objective
) -> tuple[Rule, float, float]:
    """Calibrate a model on some rows of a split, and set any threshold, though not certified.

    Also gives its score on `by` there, signed so that higher is better, and for a calibration
    metric the variance of its probabilities: a near-constant model must not win on one.
    """
    scores, task, goal = rows.gather(whole.scores), objective.task, objective.goal
    calibrator, probabilities = objective.calibrate(rows, scores, whole.is_probability)
    rule = replace(base, calibrator=calibrator, goal=goal)
    if task.has_threshold:
        rule = replace(rule, threshold=_threshold(rule, rows, scores, objective, by))

    if rule.threshold is not None and by.judged == "labels":
        merit = by.metric(confusion(rows, scores, [rule.threshold])).item()
    else:
        judged = probabilities if by.judged == "probabilities" else scores
        merit = score_models(rows, judged[None], [by.metric], by.rules).values.item()
    variance = np.nan
    if _judges_calibration(objective, by):
        variance = float(as_probabilities(probabilities, None).var(axis=-1).sum())
    return rule, by.metric.sign * merit, variance


def gives_too_little(predictions: PredictionSet, objective: Objective) -> Labels:
    """Flag the models that give only predicted labels, where the objective takes more."""
    kinds, metric = predictions.kinds, objective.metric
    return np.array([gives_only_labels(each.scores) and bool(each.lacks(metric)) for each in kinds])


def _first_alpha(selection: Search) -> float:
    """Give the error rate of the first test, corrected for selecting the best log loss.

    Any other metric can itself favour a threshold that passes by chance. It gets 0 here, which
    `Search.alpha` raises to Bonferroni's correction.
    """
    rows, contenders = selection.rows, selection.fit.order[:MOST_CONTENDERS]
    if selection.by.metric.base_id != "MXE" or len(selection.fit.rules) == 1:
        return 0.0
    probabilities = (
        selection.fit.rules[place].probabilities(selection.predictions.model(place, rows).scores)
        for place in contenders
    )
    outputs = (ModelScores(each, selection.by.rules, is_probability=True) for each in probabilities)
    merits = draw(rows, outputs, [selection.by.metric])[:, 0] * selection.by.metric.sign
    merits = replace(merits, value=selection.fit.merits[contenders])
    return after_selection(1 - selection.objective.goal.confidence, merits)


def _threshold(
    rule: Rule, rows: Rows, scores: np.ndarray, objective: Objective, by: Objective
) -> float:
    """Set a threshold on the model's own scores.

    For costs it is where the calibrated probability is fp / (fp + fn), and for accuracy 0.5. Other
    threshold metrics are tuned, except precision, recall and specificity, which predicting one
    class for every row would win.
    """
    goal, probability = objective.goal, objective.rules.cut
    if (goal.kind == "cost" or objective.metric.base_id == "ACC") and by.judged != "labels":
        # The model is selected for its probabilities, so the theoretical optimum is used.
        probability = goal.costs.break_even if goal.kind == "cost" else 0.5
    elif objective.tunes_threshold:
        return objective.tune(rows, scores)[0]
    assert not isinstance(rule.calibrator, Temperature)
    return rule.calibrator.threshold_for(probability) if rule.calibrator else probability


def _rounded(rule: Rule, predictions: PredictionSet, place: int) -> Rule:
    if rule.threshold is None:
        return rule
    return replace(
        rule, threshold=shortest_threshold(rule.threshold, predictions.all_scores(place))
    )


def _ranked(
    fitted: Iterable[tuple[Rule, float, float]],
    predictions: PredictionSet,
    rows: Rows,
    objective: Objective,
    by: Objective,
) -> Fit:
    rules, *columns = zip(*fitted, strict=True)
    merits, variances = np.array(columns)
    is_excluded = np.isnan(merits) | gives_too_little(predictions, objective)
    if is_excluded.all():
        raise _undefined(predictions, rows, by if np.isnan(merits).all() else objective)
    if _judges_calibration(objective, by):
        is_excluded |= variances < LEAST_VARIANCE * variances[~is_excluded].max()
    return Fit(list(rules), merits, is_excluded)


def _judges_calibration(*both: Objective) -> bool:
    return any(each.metric.base_id in CALIBRATION_METRICS for each in both)


def _undefined(predictions: PredictionSet, rows: Rows, objective: Objective) -> UnavailableError:
    metric = objective.metric
    if gives_too_little(predictions, objective).all():
        return UnavailableError(
            f"These models give only predicted labels, and {metric.in_sentence} needs a score for "
            "each class. Choose a metric such as accuracy or F1."
        )
    even = ModelScores(objective.task.constant_model(rows), objective.rules, is_probability=True)
    return UnavailableError(
        f"{metric.name} is undefined on the rows used for selection: "
        f"{why_undefined(metric, rows, even)}."
    )
