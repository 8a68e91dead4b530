"""The base class of the results that can be deployed."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from metricspace.analyses.result import Result
from metricspace.analyses.rules import Rule
from metricspace.errors import UnavailableError
from metricspace.metrics.ranking import Confusion, Floats

if TYPE_CHECKING:
    from metricspace.classifier import RuleClassifier
    from metricspace.estimators.training import Training


@dataclass(kw_only=True, eq=False, repr=False)
class RuleResult(Result):
    """A `Result` with a decision rule, unless there is nothing to ship."""

    is_met: bool = True
    decision_rule: Rule | None = None
    counts: Confusion | None = None  # the rule's own, on the test rows
    is_out_of_fold: bool = False  # the models were evaluated on out-of-fold predictions
    training: "Training | None" = None  # their estimators, if those were evaluated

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

    def to_estimator(self, estimator: Any = None) -> "RuleClassifier":
        """Give a fitted scikit-learn classifier, with the calibrator and threshold inside.

        After `evaluate_estimators` the model is refitted on all the rows. A bound that was
        certified out of fold would not hold for such a model, so then the classifier holds the
        folds' own models, and predicts each row with one of them.

        Parameters
        ----------
        estimator : fitted classifier, list or dict, optional
            The model whose predictions were evaluated, a list of its folds' models, or for an
            ensemble a dict of those by name. It is not needed after `evaluate_estimators`.

        Returns
        -------
        RuleClassifier
        """
        from metricspace.classifier import RuleClassifier  # scikit-learn is slow to import
        from metricspace.estimators import deploying

        rule = self.require_rule()
        has_bound = bool(rule.goal and rule.goal.bound)
        if estimator is None and self.training:
            folds, shares = deploying.refitted(self.training, rule.inputs, has_bound)
        else:
            by_fold = has_bound and self.is_out_of_fold
            folds, shares = deploying.given(estimator, rule.inputs, by_fold), None
        classifier = RuleClassifier(rule.to_dict(), folds, shares)
        classifier.require_matching_classes()
        return classifier
