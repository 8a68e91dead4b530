"""The rules of a problem's models: how each one's stored scores follow from a model's output."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from metricspace.analyses.expectations import Expectations, measures_of, outputs_of
from metricspace.analyses.predictions import PredictionSet, gather_predictions
from metricspace.analyses.rules import Rule
from metricspace.errors import UnavailableError
from metricspace.metrics.decisions import shortest_threshold
from metricspace.metrics.multiclass.kinds import Kind, Scores, kind_of
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Model, Predictions
from metricspace.tasks.calibration import CALIBRATORS, Platt
from metricspace.tasks.conversion import Conversion, Form
from metricspace.tasks.temperature import Temperature

_FORMS: dict[Kind, Form] = {"calls": "label", "confidence": "label_with_confidence"}


def base_rule(predictions: PredictionSet, place: int) -> Rule:
    """Make the rule, with no calibrator or threshold, whose scores are a model's stored ones."""
    model, problem = predictions.models.iloc[place], predictions.problem
    kind: Kind = "probability" if predictions.is_probability[place] else "order"
    if problem.classes and kind == "order":
        kind = kind_of(predictions.read(place)["test"])
    rule = Rule(model["name"], kind=kind, positive=problem.positive, classes=problem.classes)
    if stored := json.loads(model["rule"]):
        source = replace(Rule.from_dict(stored), threshold=None, goal=None, expected=None)
        return replace(rule, members=(source,) if source.calibrator else source.members)

    conversion = replace(Conversion.from_dict(json.loads(model["output"])), is_guessed=False)
    if conversion == Conversion():  # it was stored without one
        conversion = Conversion(
            _FORMS.get(kind, "scores"),
            classes=problem.classes or ("0", "1") * (problem.positive == "1"),
            positive=problem.positive,
        )
    if conversion.scale == "raw" and kind != "order":
        conversion = replace(conversion, scale="probability")
    return replace(rule, conversion=conversion)


def calibrated_rule(parent: PredictionSet, calibration: str, version: Predictions) -> Rule:
    """Make the rule of one model's calibrated version, whose stored scores are `version`.

    The calibrator is fitted on the validation set or, if it was cross-fitted, on all the rows.
    """
    rows = parent.validation if parent.validation and "validation" in version else parent.test
    calibrator = CALIBRATORS[calibration](rows, parent.model(0, rows).scores)
    rule = replace(base_rule(parent, 0), calibrator=calibrator)
    rules, expected = parent.problem.rules.for_probabilities(), _as_stored(parent, version)
    if isinstance(calibrator, Temperature):
        return replace(rule, expected=expected)
    if isinstance(calibrator, Platt) and calibrator.slope < 0:
        # Low scores are the positive ones, so the threshold applies to the probability.
        reversed_ = replace(rule, conversion=Conversion(), calibrator=None, members=(rule,))
        return replace(reversed_, kind="probability", threshold=rules.cut, expected=expected)
    threshold = shortest_threshold(calibrator.threshold_for(rules.cut), parent.all_scores(0))
    return replace(rule, threshold=threshold, expected=expected)


def ensemble_rule(
    data: ProblemData, members: PredictionSet, weights: Sequence[float], name: str
) -> Rule:
    """Make the rule of a weighted mean of models, at the problem's own threshold."""
    problem, rules = data.problem, []
    for place, weight in enumerate(weights):
        rules.append(replace(_member_rule(data, members, place), weight=weight / sum(weights)))
    return Rule(
        name,
        kind="probability",
        threshold=problem.rules.for_probabilities().cut if problem.task.has_threshold else None,
        members=tuple(rules),
        positive=problem.positive,
        classes=problem.classes,
    )


def ensemble_scores(data: ProblemData, ids: Sequence[str], rule: Rule) -> Scores:
    """Apply an ensemble's rule to its members' stored test scores."""
    members, scores = [], []
    for model, member in zip(map(data.model, ids), rule.members, strict=True):
        # A calibrated version's rule takes its parent's scores. Without them, its own will do.
        is_version = model.calibration != "none" and has_rule(data, model)
        has_parent = is_version and model.parent in data.predictions
        members.append(replace(member, calibrator=None) if is_version > has_parent else member)
        scores.append(data.predictions[model.parent if has_parent else model.id]["test"])
    return replace(rule, members=tuple(members)).average(scores)


def describe_members(names: Iterable[str], weights: Iterable[float]) -> str:
    """Write an ensemble's members for its parameters, as in "forest (62.5%), net (37.5%)"."""
    return ", ".join(f"{name} ({100 * w:.3g}%)" for name, w in zip(names, weights, strict=True))


def has_rule(data: ProblemData, model: Model) -> bool:
    """Whether a model has a stored rule, or is in a study and can be given one."""
    if model.rule or not data.problem.is_study:
        return bool(model.rule)
    return model.has_predictions and all(each in data.predictions for each in _sources(model))


def stored_rule(data: ProblemData, model: Model) -> Rule:
    """Give the rule of a calibrated version or of a saved ensemble."""
    if model.rule:
        return Rule.from_dict(model.rule)
    # A study's rows and models never change, so deriving always gives the same rule.
    if not (has_rule(data, model) and (rule := derived_rule(data, model))):
        raise UnavailableError(
            "Only a calibrated version or a saved ensemble has a rule of its own. If this is one "
            "from release 1, its rule could not be recovered: create it again."
        )
    return rule


def derived_rule(data: ProblemData, model: Model) -> Rule | None:
    """Work out the rule of a model that was stored without one, if that can be done rightly."""
    sources, own = _sources(model), data.predictions[model.id]
    if not all(each in data.predictions for each in sources):
        return None
    members = gather_predictions(data, sources)
    if model.parent:
        is_version = model.calibration in CALIBRATORS
        return calibrated_rule(members, model.calibration, own) if is_version else None
    members = members if "validation" in own else replace(members, validation=None)
    rule = ensemble_rule(data, members, list(model.params["weights"].values()), model.name)
    if members.validation:
        is_right = np.allclose(ensemble_scores(data, sources, rule), own["test"], atol=1e-5)
    else:  # its stored scores come from each fold's weights, and cannot confirm a calibrator
        is_right = not data.problem.settings_version or not any(m.calibrator for m in rule.members)
    return replace(rule, expected=_as_stored(members, own)) if is_right else None


def _sources(model: Model) -> list[str]:
    return list(model.params.get("weights", [""])) if model.origin == "ensemble" else [model.parent]


def _member_rule(data: ProblemData, members: PredictionSet, place: int) -> Rule:
    """Make the rule that gives a member's probabilities."""
    model = data.model(members.models.index[place])
    if model.calibration != "none" and has_rule(data, model):
        rule = stored_rule(data, model)
        rule = rule if rule.calibrator else rule.members[0]
        return replace(rule, threshold=None, expected=None)
    rule, rows = base_rule(members, place), members.validation or members.test
    if members.is_probability[place]:
        return rule
    scores = members.model(place, rows).scores
    return replace(rule, calibrator=data.problem.task.simplest_calibrator(rows, scores))


def _as_stored(sources: PredictionSet, stored: Predictions) -> Expectations:
    """Estimate a rule's measures from its stored probabilities, which never saw their labels."""
    rules = sources.problem.rules.for_probabilities()
    rule = Rule("", threshold=rules.cut, classes=sources.problem.classes)
    method = "test set" if "validation" in stored else "cross-validation"
    outputs = outputs_of(rule, stored["test"], rules)
    return Expectations.of(sources.test, outputs, measures_of(rule), method)
