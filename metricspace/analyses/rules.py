"""A rule is all that it takes to deploy a model: its calibrator, and its threshold or classes."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metricspace.analyses.coarsened import for_curves
from metricspace.analyses.predictions import gather_predictions
from metricspace.errors import UnavailableError
from metricspace.metrics.decisions import shortest_threshold
from metricspace.metrics.multiclass.kinds import Kind, kind_of
from metricspace.metrics.ranking import Floats, Labels
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Model, Problem
from metricspace.tasks.calibration import CALIBRATORS, Calibrator, Platt, to_json
from metricspace.tasks.calibration_choice import LEAST_CONFIDENCE
from metricspace.tasks.temperature import Temperature
from metricspace.version import __version__

FORMULAS = {
    "none": "probability = score",
    "platt": "probability = 1 / (1 + exp(-(slope * x + intercept))), where x is the score, or "
    "with on_logit log(score / (1 - score)) of the score clipped to 2**-52 from 0 and 1",
    "isotonic": "probability = linear interpolation of probabilities over scores, level beyond",
    "temperature": "probabilities = softmax(x / temperature), where x is the row's scores, or "
    "with on_log log(max(score, 2**-52)) of each",
}
CALL = "call = the class with the highest score, or of several the first"
# What a model of many classes gives for a row.
INPUTS = {
    "probability": "a probability a class; put logits or log-probabilities through a softmax first",
    "order": "a score a class, as the model gives it",
    "confidence": "a call and its confidence",
    "calls": "a call",
}
VOTE = (
    f"probability = max(confidence, {LEAST_CONFIDENCE} / the number of classes) for the class "
    "called, or 1 if there is no confidence; the other classes share the rest equally"
)


@dataclass(frozen=True)
class Rule:
    model: str
    calibrator: Calibrator | None
    raw_threshold: float  # on the model's own score

    @property
    def calibration(self) -> str:
        return method_of(self.calibrator)

    def predict(self, scores: ArrayLike) -> Labels:
        return np.asarray(scores, dtype=np.float64) >= self.raw_threshold

    def predict_proba(self, scores: ArrayLike) -> Floats:
        values = np.asarray(scores, dtype=np.float64)
        return np.asarray(self.calibrator(values) if self.calibrator else values.clip(0, 1))

    def as_dict(self, problem: Problem) -> dict[str, Any]:
        described = {"model": self.model, "raw_threshold": self.raw_threshold}
        return described | {"calibrator": describe_calibrator(self.calibrator)} | _origin(problem)


@dataclass(frozen=True)
class ClassRule:
    """The rule of a model of many classes. A temperature changes its probabilities, and no call."""

    model: str
    calibrator: Calibrator | None
    classes: tuple[str, ...]
    kind: Kind  # of the model's own scores

    @property
    def calibration(self) -> str:
        return method_of(self.calibrator)

    @property
    def takes_calls(self) -> bool:
        return self.kind in ("calls", "confidence")

    @property
    def labels(self) -> list[str] | list[int]:
        """The classes as calls name them: as whole numbers, if all of them are."""
        are_numbers = all(re.fullmatch("0|-?[1-9][0-9]{0,17}", name) for name in self.classes)
        return list(map(int, self.classes)) if are_numbers else list(self.classes)

    def predict(self, scores: ArrayLike) -> NDArray:
        """Call each of rows × classes."""
        return np.array(self.labels)[np.nanargmax(np.asarray(scores), axis=1)]

    def predict_proba(self, scores: ArrayLike) -> Floats:
        values = np.asarray(scores, dtype=np.float64)
        return np.asarray(self.calibrator(values.T).T if self.calibrator else values)

    def as_dict(self, problem: Problem) -> dict[str, Any]:
        described: dict[str, Any] = {"model": self.model, "input": INPUTS[self.kind]}
        if self.takes_calls:
            return described | {"calibrator": {"method": "none"}} | _origin(problem)
        described |= {"calibrator": describe_calibrator(self.calibrator), "formula": CALL}
        return described | _origin(problem)


def rule_at(model: str, calibrator: Calibrator | None, probability: float) -> Rule:
    """Make the rule that flags a row from this calibrated probability up."""
    assert not isinstance(calibrator, Temperature)  # many classes have no threshold
    return Rule(
        model, calibrator, calibrator.threshold_for(probability) if calibrator else probability
    )


def method_of(calibrator: Calibrator | None) -> str:
    return type(calibrator).__name__.lower() if calibrator else "none"


def describe_calibrator(calibrator: Calibrator | None) -> dict[str, Any]:
    numbers, method = json.loads(to_json(calibrator)) if calibrator else {}, method_of(calibrator)
    return {"method": method, **numbers, "formula": FORMULAS[method]}


def has_rule(data: ProblemData, model: Model) -> bool:
    """Whether this is a calibrated version or a saved mix, and what it was made from is kept."""
    is_mix = model.origin == "ensemble" and "weights" in model.params
    sources = model.params["weights"] if is_mix else [model.parent]
    return all(each in data.table.models.index for each in sources)


def stored_rule(data: ProblemData, model: Model) -> dict[str, Any]:
    """Give the rule of a calibrated version, or of a saved mix."""
    if model.origin == "ensemble" and "weights" in model.params:
        return mix_rule(data, model.name, model.params["weights"])
    if not model.parent:
        raise UnavailableError("Only a calibrated version or a saved mix has a rule of its own.")
    found = gather_predictions(for_curves(data), [model.parent])
    rows = found.validation if "validation" in model.scores and found.validation else found.test
    calibrator = CALIBRATORS[model.calibration](rows, found.on(rows)[0])
    if rows.classes:
        own = ClassRule(
            found.models["name"].iloc[0], calibrator, rows.classes, kind_of(found.on(rows)[0])
        )
        return {"name": model.name} | own.as_dict(data.problem)
    if isinstance(calibrator, Platt) and calibrator.slope < 0:
        raise UnavailableError("Its low scores are the positive ones, and a rule flags high ones.")
    rule = rule_at(
        found.models["name"].iloc[0], calibrator, data.problem.rules.for_probabilities().cut
    )
    rule = replace(rule, raw_threshold=shortest_threshold(rule.raw_threshold, found.every_score(0)))
    return {"name": model.name} | rule.as_dict(data.problem)


def mix_rule(data: ProblemData, name: str, weights: Mapping[str, float]) -> dict[str, Any]:
    """List a mix's members by name, with their weights and the calibrators of their margins."""
    if not set(weights) <= set(data.table.models.index):
        raise UnavailableError("A member of this mix has been deleted. Its rule needs them all.")
    found = gather_predictions(for_curves(data), list(weights))
    rows = found.validation or found.test
    members = []
    for model, weight, is_probability, scores in zip(
        found.models["name"], weights.values(), found.is_probability, found.on(rows), strict=True
    ):
        member = {"model": model, "weight": weight / sum(weights.values())}
        calibrator = None if is_probability else data.problem.task.simplest_calibrator(rows, scores)
        if rows.classes:
            member["input"] = INPUTS[kind_of(scores)]
        vote = {"method": "vote", "formula": VOTE}
        member["calibrator"] = (
            describe_calibrator(calibrator) if calibrator or is_probability else vote
        )
        members.append(member)
    formula = "score = the sum over the members of weight * probability"
    rule: dict[str, Any] = {"name": name, "members": members, "formula": formula}
    if rows.classes:
        return rule | {"formula": f"{formula}; {CALL}"} | _origin(data.problem)
    cut = data.problem.rules.for_probabilities().cut
    return rule | {"raw_threshold": cut} | _origin(data.problem)


def _origin(problem: Problem) -> dict[str, Any]:
    named = (
        {"classes": list(problem.classes)} if problem.classes else {"positive": problem.positive}
    )
    return named | {"made_by": f"Metric Space {__version__}"}
