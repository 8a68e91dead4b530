"""A rule is all that it takes to deploy a model: its calibrator and its threshold."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metricspace.analyses.coarsened import for_curves
from metricspace.analyses.predictions import gather_predictions
from metricspace.catalog.problem_data import ProblemData
from metricspace.catalog.records import Model, Problem
from metricspace.errors import UnavailableError
from metricspace.metrics.calibration import (
    CALIBRATORS,
    Calibrator,
    Isotonic,
    Platt,
    fit_platt,
    to_json,
)
from metricspace.metrics.decisions import shortest_threshold
from metricspace.metrics.ranking import Floats, Labels
from metricspace.version import __version__

FORMULAS = {
    "none": "probability = score",
    "platt": "probability = 1 / (1 + exp(-(slope * x + intercept))), where x is the score, or "
    "with on_logit log(score / (1 - score)) of the score clipped to 2**-52 from 0 and 1",
    "isotonic": "probability = linear interpolation of probabilities over scores, level beyond",
}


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
        return self.calibrator(values) if self.calibrator else values.clip(0, 1)

    def as_dict(self, problem: Problem) -> dict[str, Any]:
        described = {"model": self.model, "raw_threshold": self.raw_threshold}
        return described | {"calibrator": describe_calibrator(self.calibrator)} | _origin(problem)


def rule_at(model: str, calibrator: Calibrator | None, probability: float) -> Rule:
    """Make the rule that flags a row from this calibrated probability up."""
    return Rule(
        model, calibrator, calibrator.threshold_for(probability) if calibrator else probability
    )


def method_of(calibrator: Calibrator | None) -> str:
    return type(calibrator).__name__.lower() if calibrator else "none"


def describe_calibrator(calibrator: Calibrator | None) -> dict[str, Any]:
    numbers, method = json.loads(to_json(calibrator)) if calibrator else {}, method_of(calibrator)
    return {"method": method, **numbers, "formula": FORMULAS[method]}


def stored_rule(data: ProblemData, model: Model) -> dict[str, Any]:
    """Give the rule of a calibrated version, or of a saved mix."""
    if model.origin == "ensemble" and "weights" in model.params:
        return mix_rule(data, model.name, model.params["weights"])
    if not model.parent:
        raise UnavailableError("Only a calibrated version or a saved mix has a rule of its own.")
    found = gather_predictions(for_curves(data), [model.parent])
    rows = found.validation if "validation" in model.scores and found.validation else found.test
    calibrator = CALIBRATORS[model.calibration](rows, found.on(rows)[0])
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
    members = [
        {
            "model": model,
            "weight": weight / sum(weights.values()),
            "calibrator": describe_calibrator(None if is_probability else fit_platt(rows, scores)),
        }
        for model, weight, is_probability, scores in zip(
            found.models["name"],
            weights.values(),
            found.is_probability,
            found.on(rows),
            strict=True,
        )
    ]
    return {
        "name": name,
        "members": members,
        "formula": "score = the sum over the members of weight * probability",
        "raw_threshold": data.problem.rules.for_probabilities().cut,
    } | _origin(data.problem)


def as_python(rule: Rule) -> str:
    """Write the rule as a program that needs only the standard library."""
    lines, calibrator = [], rule.calibrator
    if isinstance(calibrator, Isotonic):
        lines += ["from bisect import bisect", "", f"SCORES = {list(calibrator.scores)}"]
        lines += [f"PROBABILITIES = {list(calibrator.probabilities)}"]
        body = [
            "i = bisect(SCORES, score)",
            "if i in (0, len(SCORES)):",
            "    return PROBABILITIES[max(i - 1, 0)]",
            "along = (score - SCORES[i - 1]) / (SCORES[i] - SCORES[i - 1])",
            "return (1 - along) * PROBABILITIES[i - 1] + along * PROBABILITIES[i]",
        ]
    elif calibrator:
        lines += ["import math", ""]
        body = ["x = min(max(score, 2**-52), 1 - 2**-52)", "x = math.log(x / (1 - x))"]
        body = body if calibrator.on_logit else ["x = score"]
        body += [f"z = {calibrator.slope!r} * x + {calibrator.intercept!r}".replace("+ -", "- ")]
        body += ["return (1 + math.tanh(z / 2)) / 2  # the logistic function"]
    else:
        body = ["return score"]
    lines += [f"MODEL = {rule.model!r}", "", "", "def flag(score):"]
    lines += [f"    return score >= {rule.raw_threshold!r}", "", "", "def probability(score):"]
    return "\n".join([*lines, *(f"    {line}" for line in body), ""])


def _origin(problem: Problem) -> dict[str, str]:
    return {"positive": problem.positive, "made_by": f"Metric Space {__version__}"}
