"""A decision rule: all that it takes to get from a model's own output to predictions."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.analyses.expectations import Expectations
from metricspace.analyses.goal import GoalParams
from metricspace.analyses.rule_input import convert
from metricspace.errors import InputError, UnavailableError
from metricspace.inputs.containers import to_pandas
from metricspace.metrics.goals import Goal
from metricspace.metrics.multiclass.kinds import Kind, Scores
from metricspace.metrics.ranking import Floats, Labels
from metricspace.tasks.calibration import Calibrator, from_json
from metricspace.tasks.calibration_choice import LEAST_CONFIDENCE, as_probabilities
from metricspace.tasks.conversion import Conversion
from metricspace.tasks.task import Task, task_of
from metricspace.version import __version__
from metricspace.wording import listed, quoted

FORMAT = 2  # the rules of release 1 have no number
CALIBRATOR_FORMULAS = {
    "none": "probability = score",
    "platt": "probability = 1 / (1 + exp(-(slope * x + intercept))), where x is the score, or "
    "with on_logit log(score / (1 - score)) of the score clipped to 2**-52 from 0 and 1",
    "isotonic": "probability = linear interpolation of probabilities over scores, level beyond",
    "temperature": "probabilities = softmax(x / temperature), where x is the row's scores, or "
    "with on_log log(max(score, 2**-52)) of each",
    "vote": f"probability = max(confidence, {LEAST_CONFIDENCE} / the number of classes) for the "
    "predicted class, or 1 if there is no confidence; the other classes share the rest equally",
}


@dataclass(frozen=True)
class Rule:
    """A model's conversion, calibrator and threshold, with what it is expected to attain.

    The model's output is converted to scores. An ensemble's scores are the weighted mean of its
    members' probabilities. A binary rule predicts positive when score ≥ `threshold`, and a
    multiclass rule predicts the class with the highest score. The calibrator turns scores into
    probabilities, and changes no prediction.

    Thresholds of 1e38 and −1e38 stand for predicting no row and every row positive. A threshold
    makes the same predictions for float16 scores in their own precision as in float64.

    It names its models and holds no ids, so it outlives them and their problem.
    """

    model: str
    conversion: Conversion = Conversion()  # noqa: RUF009
    kind: Kind = "order"  # of the scores
    calibrator: Calibrator | None = None
    threshold: float | None = None  # None for multiclass, and for a member
    members: tuple["Rule", ...] = ()
    weight: float = 1.0  # as a member
    positive: str = ""
    classes: tuple[str, ...] = ()  # only for multiclass, in the order of the scores
    goal: Goal | None = None
    expected: Expectations | None = None

    @property
    def task(self) -> Task:
        return task_of(self.classes)

    @property
    def calibration(self) -> str:
        return type(self.calibrator).__name__.lower() if self.calibrator else "none"

    @property
    def gives_only_labels(self) -> bool:
        return self.kind in ("calls", "confidence")

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the models whose output it takes."""
        names = [name for member in self.members for name in member.inputs]
        return tuple(dict.fromkeys(names)) or (self.model,)

    @property
    def labels(self) -> list[str] | list[int]:
        """The classes as `predict` gives them: as integers, if all of them are."""
        are_numbers = all(re.fullmatch("0|-?[1-9][0-9]{0,17}", name) for name in self.classes)
        return list(map(int, self.classes)) if are_numbers else list(self.classes)

    def predict(self, output: Any) -> NDArray:
        """Predict from the model's own output: True for positive, or for multiclass the class.

        An ensemble takes a dict or a table of its members' outputs, by their names.
        """
        decided = self.decide(self.scores(output))
        return np.array(self.labels)[decided] if self.classes else decided

    def predict_proba(self, output: Any) -> Floats:
        """Give the calibrated probability of the positive class, or rows × classes."""
        if self.gives_only_labels:
            raise UnavailableError(
                f"{quoted(self.model)} gives only predicted labels, so it has no probabilities.",
                "probabilities",
            )
        return self.probabilities(self.scores(output).astype(np.float64)).T.astype(np.float64)

    def scores(self, output: Any, y_true: Any = None) -> Scores:
        """Convert the output to scores, of shape (rows,) or (classes, rows).

        `y_true` is as in `Conversion.apply`.
        """
        output = to_pandas(output)
        if not self.members:
            return convert(self.model, self.conversion, self.kind, output, y_true)
        is_bare = len(self.inputs) == 1
        return self.average(
            [
                member.scores(output if is_bare else member._part_of(output), y_true)
                for member in self.members
            ]
        )

    def average(self, member_scores: list[Scores]) -> Scores:
        """Give an ensemble's scores, from those of its members."""
        if len({each.shape for each in member_scores}) > 1:
            raise InputError("The members' outputs must all have the same number of rows.")
        parts = zip(self.members, member_scores, strict=True)
        total = np.zeros(member_scores[0].shape)
        for member, scores in parts:
            total += member.weight * member.probabilities(scores.astype(np.float64))
        # The weights sum to 1 only up to rounding, which must not move a score across a threshold.
        return total.round(12)

    def decide(self, scores: Scores) -> Labels | NDArray[np.intp]:
        """Flag the rows that are predicted positive, or give each row's place in `classes`."""
        return self.task.decide(scores, self.threshold)

    def probabilities(self, scores: Scores) -> Scores:
        """Calibrate scores. A predicted label counts as a vote."""
        probabilities = as_probabilities(scores, self.calibrator)
        return probabilities if self.classes else probabilities.clip(0, 1)

    def to_dict(self) -> dict[str, Any]:
        """Write the rule as plain values for JSON, with the formula of each step."""
        fields: dict[str, Any] = {"format": FORMAT, **self._steps()}
        if self.classes:
            fields["classes"] = list(self.classes)
            fields["decision"] = "the class with the highest score, or of several the first"
        else:
            fields |= {"positive": self.positive, "raw_threshold": self.threshold}
            fields["decision"] = "predict positive when score >= raw_threshold"
        if self.goal:
            fields |= {"goal": str(self.goal), "goal_arguments": self.goal.arguments}
        if self.expected:
            fields["expected"] = self.expected.to_dict()
        return fields | {"made_by": f"Metric Space {__version__}"}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, ensure_ascii=False, allow_nan=False) + "\n"

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Rule":
        """Read what `to_dict` wrote."""
        if not isinstance(fields, Mapping) or "made_by" not in fields:
            raise InputError("This is not a rule. Write one with select, or download one.")
        if "format" not in fields:
            raise InputError(
                f"This rule was written by {quoted(fields['made_by'])}. It does not say how the "
                "model's output is converted, or what to expect of it. Select the model again."
            )
        if fields["format"] != FORMAT:
            raise InputError(
                f"This rule was written by {quoted(fields['made_by'])}, in a newer format. "
                "Upgrade Metric Space."
            )
        try:
            classes = tuple(map(str, fields.get("classes", ())))
            rule = cls._from_steps(fields, str(fields.get("positive", "")), classes)
            goal, expected = fields.get("goal_arguments"), fields.get("expected")
            if goal:  # refuses costs that would overflow
                GoalParams.of(Goal.of(**goal))
            threshold = None if classes else float(fields["raw_threshold"])
            rule = replace(
                rule,
                threshold=threshold,
                goal=Goal.of(**goal) if goal else None,
                expected=Expectations.from_dict(expected) if expected else None,
            )
            rule.to_json()  # refuses NaN, infinity and unknown names
        except KeyError as error:
            missing = quoted(error.args[0])
            raise InputError(f"The rule is damaged: {missing} is missing or unknown.") from None
        except (TypeError, ValueError, AttributeError, OverflowError) as error:
            raise InputError(f"The rule is damaged: {error}") from None
        return rule

    @classmethod
    def from_json(cls, text: str | bytes) -> "Rule":
        try:
            fields = json.loads(text)
        except ValueError as error:
            raise InputError(f"A rule is a JSON file, and this is not: {error}") from None
        return cls.from_dict(fields)

    def _steps(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"model": self.model}
        if self.members:
            fields["members"] = [each._steps() | {"weight": each.weight} for each in self.members]
            fields["formula"] = "score = the sum over the members of weight * probability"
        else:
            given = {key: each for key, each in self.conversion.to_dict().items() if each}
            given.pop("is_guessed", None)
            fields |= {"input": self.conversion.describe(), "conversion": given}
        method = "vote" if self.gives_only_labels else self.calibration
        numbers = json.loads(json.dumps(asdict(self.calibrator))) if self.calibrator else {}
        calibrator = {"method": method, **numbers, "formula": CALIBRATOR_FORMULAS[method]}
        return fields | {"score_kind": self.kind, "calibrator": calibrator}

    @classmethod
    def _from_steps(
        cls, fields: Mapping[str, Any], positive: str, classes: tuple[str, ...]
    ) -> "Rule":
        numbers = {k: v for k, v in fields["calibrator"].items() if k not in ("method", "formula")}
        members = [cls._from_steps(each, positive, classes) for each in fields.get("members", ())]
        return cls(
            str(fields["model"]),
            Conversion() if members else Conversion.from_dict(fields["conversion"]),
            fields["score_kind"],
            from_json(json.dumps(numbers)) if numbers else None,
            members=tuple(members),
            weight=float(fields.get("weight", 1)),
            positive=positive,
            classes=classes,
        )

    def _part_of(self, outputs: Any) -> Any:
        """Take a member's own output from those of the whole ensemble."""
        if len(self.inputs) > 1:
            return outputs
        if self.members:
            return self.members[0]._part_of(outputs)
        names = list(outputs) if isinstance(outputs, Mapping | pd.DataFrame) else []
        columns = list(self.conversion.columns)
        if isinstance(outputs, pd.DataFrame) and columns and set(columns) <= set(names):
            return outputs[columns]
        if self.model not in names:
            given = f" These are {listed(names)}." if names else ""
            raise InputError(
                "An ensemble takes a dict or a table of its members' outputs by name, and "
                f"{quoted(self.model)} is missing.{given}"
            )
        return outputs[self.model]
