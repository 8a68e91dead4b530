"""The scikit-learn classifier that `to_estimator` returns. Users' pickles name this module."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.metaestimators import available_if

from metricspace.analyses.rules import Rule
from metricspace.errors import InputError
from metricspace.estimators.outputs import scores_of
from metricspace.estimators.routing import route
from metricspace.inputs.roles.labels import Classes, class_name
from metricspace.metrics.multiclass.kinds import Scores, from_labels
from metricspace.wording import listed, quoted


class RuleClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that applies a calibrator and threshold to fitted models.

    Get one from `to_estimator()`, on the result of `Evaluation.select` or `Evaluation.ensemble`.

    Like scikit-learn's `FrozenEstimator`, it ignores `fit` and stays fitted under `clone`, because
    the rule is valid only for these fitted models.

    Parameters
    ----------
    rule : dict
        The rule, as a result's `rule` gives it.
    folds : list of dict
        The fitted models by name, for each fold. Each row is predicted by the models of one fold,
        which a hash of its features chooses.
    shares : list of float, optional
        The share of the rows that each fold predicts. By default they are equal.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The models' classes. For one class against the rest they are False and True.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = make_classification(500, random_state=0)
    >>> model = metricspace.evaluate_estimators(GaussianNB(), X, y).select(fn_cost=5).to_estimator()
    >>> model.predict_proba(X).shape
    (500, 2)
    """

    def __init__(
        self,
        rule: Mapping[str, Any],
        folds: Sequence[Mapping[str, Any]],
        shares: Sequence[float] | None = None,
    ) -> None:
        self.rule, self.folds, self.shares = rule, folds, shares

    def fit(self, X: Any = None, y: Any = None, **params: Any) -> Self:
        """Do nothing, so that it can be the last step of a pipeline."""
        return self

    def predict(self, X: Any) -> NDArray:
        """Predict each row's class: by the rule's threshold or, for multiclass, the top score."""
        rule = Rule.from_dict(self.rule)
        decided = rule.decide(self._scores(rule, X))
        if rule.classes:
            return self._labels(rule)[decided].astype(self.classes_.dtype)
        positive = self._positive_column(rule)
        return self.classes_[np.where(decided, positive, 1 - positive)]

    @available_if(lambda self: not Rule.from_dict(self.rule).gives_only_labels)
    def predict_proba(self, X: Any) -> NDArray:
        """Give calibrated probabilities, with one column for each of `classes_`."""
        rule = Rule.from_dict(self.rule)
        probabilities = rule.probabilities(self._scores(rule, X).astype(np.float64))
        if rule.classes:
            return probabilities[self._class_indices(rule)].T
        both = np.column_stack([1 - probabilities, probabilities])
        return both if self._positive_column(rule) else both[:, ::-1]

    def rule_scores(self, X: Any) -> Scores:
        """Give the uncalibrated scores that the rule decides on, with the rows as the last axis."""
        return self._scores(Rule.from_dict(self.rule), X)

    @property
    def classes_(self) -> NDArray:
        is_against_rest = "positive" in self.rule and len(self._model_classes) > 2
        return np.array([False, True]) if is_against_rest else self._model_classes

    @property
    def n_features_in_(self) -> int:
        return self._models[0].n_features_in_

    @property
    def feature_names_in_(self) -> NDArray:
        return self._models[0].feature_names_in_

    def require_matching_classes(self) -> None:
        """Raise `InputError` if the models' classes do not match the rule's."""
        rule = Rule.from_dict(self.rule)
        _ = self._class_indices(rule) if rule.classes else self._positive_index(rule)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        return self

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        threshold = f", threshold={self.rule['raw_threshold']}" if "positive" in self.rule else ""
        folds = f", folds={len(self.folds)}" * (len(self.folds) > 1)
        return f"RuleClassifier({self.rule['model']!r}{threshold}{folds})"

    @property
    def _models(self) -> list[Any]:
        return [model for fold in self.folds for model in fold.values()]

    @property
    def _model_classes(self) -> NDArray:
        """The classes that any model was trained on."""
        return np.unique(np.concatenate([model.classes_ for model in self._models]))

    def _positive_index(self, rule: Rule) -> int:
        return _class_index(rule.positive or "1", self._model_classes.tolist(), "the estimator")

    def _positive_column(self, rule: Rule) -> int:
        return self._positive_index(rule) if len(self._model_classes) == 2 else 1

    def _class_indices(self, rule: Rule) -> list[int]:
        """Give the index of each of `classes_` among a multiclass rule's classes."""
        return [
            _class_index(each, rule.classes, "the rule") for each in self._model_classes.tolist()
        ]

    def _labels(self, rule: Rule) -> NDArray:
        """Give a multiclass rule's classes as the labels that the models use."""
        labels = np.array(rule.classes, dtype=object)
        labels[self._class_indices(rule)] = self._model_classes.tolist()
        return labels

    def _scores(self, rule: Rule, X: Any) -> Scores:
        """Score each row with the models of the fold that it is routed to."""
        if len(self.folds) == 1:
            return self._fold_scores(rule, self.folds[0], X)
        (X,) = indexable(X)
        names = getattr(self, "feature_names_in_", ())
        fold_of_row = route(X, self.shares or [1] * len(self.folds), names)
        if not len(fold_of_row):
            raise InputError("There are no rows to predict.")
        parts = {fold: np.flatnonzero(fold_of_row == fold) for fold in np.unique(fold_of_row)}
        scores = [
            self._fold_scores(rule, self.folds[fold], _safe_indexing(X, rows))
            for fold, rows in parts.items()
        ]
        return np.concatenate(scores, axis=-1)[..., np.argsort(np.concatenate([*parts.values()]))]

    def _fold_scores(self, rule: Rule, models: Mapping[str, Any], X: Any) -> Scores:
        """Ask each model for the kind of output that was evaluated, and convert it."""
        if rule.members:
            return rule.average([self._fold_scores(each, models, X) for each in rule.members])
        model, conversion = models[rule.model], rule.conversion
        labels = self._labels(rule) if rule.classes else self._model_classes
        positive = None if rule.classes else self._positive_index(rule)
        is_of_margins = rule.kind == "order" or (conversion.scale == "logit" and bool(rule.classes))
        methods = ("decision_function", "predict_proba")[:: 1 if is_of_margins else -1]
        usable = [each for each in methods if hasattr(model, each) and conversion.form == "scores"]
        method = next(iter(usable), "predict")
        output = scores_of(model, X, labels, positive, method)
        if method == "predict" and rule.classes:
            index_of = {label: index for index, label in enumerate(labels)}
            return from_labels(np.array([index_of[each] for each in output.tolist()]), len(labels))
        if method != "decision_function":
            return output.T
        if rule.classes:
            columns = conversion.column_classes or rule.classes
            return rule.scores(output[:, [rule.classes.index(each) for each in columns]])
        return rule.scores(-output if conversion.is_complement else output)


def _class_index(label: object, among: Sequence[object], whose: str) -> int:
    names = tuple(map(class_name, among))
    index = Classes(names, np.arange(len(names))).find(class_name(label))
    if index is None:
        raise InputError(
            f"The class {quoted(label)} is not among those of {whose}: {listed(names)}."
        )
    return index
