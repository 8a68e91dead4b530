"""The base class of the results that can be deployed."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from metricspace.analyses.result import Result
from metricspace.analyses.rules import Rule
from metricspace.errors import UnavailableError
from metricspace.metrics.ranking import Confusion, Floats


@dataclass(kw_only=True, eq=False, repr=False)
class RuleResult(Result):
    """A `Result` with a decision rule, unless there is nothing to ship."""

    is_met: bool = True
    decision_rule: Rule | None = None
    counts: Confusion | None = None  # the rule's own, on the test rows

    @property
    def rule(self) -> dict[str, Any] | None:
        """The rule, ready for JSON."""
        return self.decision_rule.to_dict() if self.decision_rule else None

    def require_rule(self) -> Rule:
        """Give the rule as a value, or raise `UnavailableError` with the reason there is none."""
        if self.decision_rule is None:
            reason = "A table of scores has no predictions." if self.is_met else self.summary
            raise UnavailableError(f"There is no rule. {reason}")
        return self.decision_rule

    def predict(self, scores: Any) -> NDArray:
        """Apply the rule to the model's own output, in the form that was evaluated.

        That may be probabilities, logits, log-probabilities, or labels with a confidence. An
        ensemble takes a dict or a table of its members' outputs, by name. A binary rule gives True
        for positive, and a multiclass rule gives each row's class.
        """
        return self.require_rule().predict(scores)

    def predict_proba(self, scores: Any) -> Floats:
        """Give calibrated probabilities from the model's own output.

        They are the positive class's or, for multiclass, rows × classes in the order of
        `rule["classes"]`.
        """
        return self.require_rule().predict_proba(scores)
