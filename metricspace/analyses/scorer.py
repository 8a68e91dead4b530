"""`scorer`: a metric for scikit-learn's `scoring=`."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import metrics as sklearn_metrics
from sklearn.utils.metadata_routing import MetadataRequest

from metricspace.analyses.goal import GoalParams
from metricspace.analyses.rules import Rule
from metricspace.analyses.select.fitting import fit_rule, objectives
from metricspace.errors import InputError
from metricspace.inputs.arrays import sample_weights
from metricspace.inputs.containers import as_array, to_pandas
from metricspace.inputs.hierarchy_file import hierarchy_from
from metricspace.inputs.roles.labels import class_name
from metricspace.metrics.custom import known_metrics
from metricspace.metrics.goals import BY_GOAL, Goal
from metricspace.metrics.multiclass.kinds import Scores
from metricspace.metrics.plugins import load_plugins
from metricspace.metrics.ranking import Confusion, Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import interpret, score_models
from metricspace.metrics.sklearn_names import TOP_K
from metricspace.problems.records import Problem
from metricspace.tasks.conversion import Conversion
from metricspace.tasks.objective import Objective
from metricspace.tasks.task import BINARY_TASK, MULTICLASS_TASK, require_no_threshold

log = logging.getLogger("metricspace")

# scikit-learn defines these only for two classes, and scores the one that is labelled 1.
_OF_CLASS_ONE = ("f1", "precision", "recall", "jaccard", "average_precision")
_SCORER_NAMES = {"log_loss": "neg_log_loss", "brier_score_loss": "neg_brier_score"}


@dataclass(unsafe_hash=True)
class Scorer:
    """A scikit-learn scorer for one metric. Call it with a fitted estimator, X and y."""

    metric: Metric  # the binary version, unless the metric is multiclass only
    positive: object
    rules: Rules
    multiclass_metric: Metric | None = None
    hierarchy: Any = field(default=None, compare=False)
    weight_request: bool | str | None = field(default=True, compare=False)

    def __call__(
        self, estimator: Any, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        classes = np.asarray(estimator.classes_).tolist()
        if sklearn_scorer := self._sklearn_scorer(classes):
            # It raises in a few cases that have a value, such as log loss on a fold of one class.
            with suppress(ValueError):
                return float(sklearn_scorer(estimator, X, y, sample_weight=sample_weight))
        if len(classes) > 2 and self.positive is None:
            return self._score_multiclass(estimator, X, y, sample_weight)
        if self.metric is self.multiclass_metric:
            raise InputError(
                f"{self.metric.id} needs more than two classes, and takes no positive=."
            )
        positive = self._positive_class(classes)
        scores, rules = self._predict(estimator, X, classes, positive)
        labels = as_array(y).ravel() == positive
        rows = Rows(labels, weights=sample_weights(sample_weight, len(labels)))
        return _signed_score(self.metric, rows, scores[None], rules)

    def _positive_class(self, classes: list[Any]) -> object:
        positive = classes[-1] if self.positive is None and len(classes) == 2 else self.positive
        if len(classes) < 2 or positive not in classes:
            raise InputError(
                f"The estimator's classes are {classes}. There must be at least two, and "
                "positive=... must be one of them."
            )
        return positive

    def _sklearn_scorer(self, classes: list[Any]) -> Any:
        """Give scikit-learn's own scorer, if the metric has its name and nothing else was set."""
        name = self._sklearn_name
        if not name or self.positive is not None or self.rules.threshold is not None:
            return None
        if name in _OF_CLASS_ONE and not (len(classes) == 2 and 1 in classes):
            return None
        if top := TOP_K.fullmatch(name):
            return sklearn_metrics.make_scorer(
                sklearn_metrics.top_k_accuracy_score,
                response_method=("decision_function", "predict_proba"),
                k=int(top["k"] or 2),
                labels=classes,
            )
        is_known = name in sklearn_metrics.get_scorer_names()
        return sklearn_metrics.get_scorer(name) if is_known else None

    @property
    def _sklearn_name(self) -> str:
        """The name as scikit-learn's scorers spell it. A metric of the user's own has none."""
        name = self.metric.id
        if self.metric.family == "custom" or self.metric.parts or not name.islower():
            return ""
        return _SCORER_NAMES.get(name, name if "brier" in name else name.removesuffix("_score"))

    def _score_multiclass(
        self, estimator: Any, X: Any, y: ArrayLike, sample_weight: object
    ) -> float:
        if (metric := self.multiclass_metric) is None:
            raise InputError(
                f"{self.metric.id} is for two classes, and the estimator has "
                f"{len(estimator.classes_)}. Say which one to score against the rest: positive=..."
            )
        classes = list(estimator.classes_)
        unseen = [each for each in pd.unique(np.ravel(to_pandas(y))) if each not in classes]
        if set(metric.needs) <= {"threshold", "hierarchy"} and metric.needs:
            predictions = estimator.predict(X)
        elif hasattr(estimator, "predict_proba"):
            # A fold may hold a class that its training rows lacked.
            predictions = np.pad(estimator.predict_proba(X), [(0, 0), (0, len(unseen))])
        elif {"probability", "confidence"}.intersection(metric.needs):
            raise _no_probabilities(metric)
        elif getattr(estimator, "decision_function_shape", "") == "ovo":
            raise InputError('One score per class is needed: set decision_function_shape="ovr".')
        else:
            predictions = estimator.decision_function(X)
        names = tuple(map(class_name, np.array([*classes, *unseen], dtype=object)))
        conversion = Conversion("label" if predictions.ndim == 1 else "scores", classes=names)
        if predictions.ndim == 2 and hasattr(estimator, "predict_proba"):
            conversion = replace(conversion, scale="probability")
        rules = replace(self.rules, hierarchy=hierarchy_from(self.hierarchy, names))
        require_no_threshold(names, rules)
        targets = pd.Index([*classes, *unseen]).get_indexer(as_array(y).ravel())
        rows = Rows(targets, weights=sample_weights(sample_weight, len(targets)), classes=names)
        return _signed_score(metric, rows, conversion.apply(predictions)[None], rules)

    def set_score_request(self, *, sample_weight: bool | str | None) -> "Scorer":
        """Set whether metadata routing passes `sample_weight` to this scorer, or its alias."""
        self.weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> Any:
        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self.weight_request)
        return request

    _get_metadata_request = get_metadata_routing  # what scikit-learn 1.6 asks for

    def _accept_sample_weight(self) -> bool:
        """Tell a search without metadata routing to pass its weights on."""
        return True

    # TunedThresholdClassifierCV takes a scorer apart into these three.
    @property
    def _sign(self) -> int:
        return self.metric.sign

    @property
    def _kwargs(self) -> dict[str, Any]:
        return {} if self.positive is None else {"pos_label": self.positive}

    def _score_func(
        self, y_true: ArrayLike, y_pred: ArrayLike, sample_weight: Any = None, pos_label: Any = None
    ) -> float:
        """Score the predicted labels of two classes. An undefined score is the worst."""
        if not self.metric.reads_confusion:
            raise InputError(
                f"{self.metric.name} is not a metric of the predicted labels, so it cannot tune a "
                'threshold. Use one such as "f1" or "balanced_accuracy".'
            )
        actual, predicted = as_array(y_true).ravel(), np.asarray(y_pred)
        if pos_label is None:
            seen = np.union1d(actual, predicted).tolist()
            is_one = set(seen) <= {-1, 0, 1} or (self._sklearn_name in _OF_CLASS_ONE and 1 in seen)
            pos_label = 1 if is_one else seen[-1]
        cells = 2 * (predicted != pos_label) + (actual != pos_label)
        counts = np.bincount(cells, sample_weights(sample_weight, len(cells)), 4).astype(float)
        value = self.metric(Confusion(*counts[:, None])).item()
        return -self._sign * np.inf if np.isnan(value) else value

    def _predict(
        self, estimator: Any, X: Any, classes: list[Any], positive: object
    ) -> tuple[Scores, Rules]:
        """Give the estimator's scores for the positive class, and the threshold to apply."""
        metric, rules, column = self.metric, self.rules, classes.index(positive)
        # Under scikit-learn's names, call the method that its scorers call, or ties would differ.
        if self._sklearn_name and metric.needs == ("threshold",) and rules.threshold is None:
            return (np.asarray(estimator.predict(X)) == positive).astype(float), rules
        by_margin = metric.source and not metric.needs and hasattr(estimator, "decision_function")
        if hasattr(estimator, "predict_proba") and not (by_margin and len(classes) == 2):
            return np.asarray(estimator.predict_proba(X))[:, column], rules
        if "probability" in metric.needs:
            raise _no_probabilities(metric)
        margins = np.asarray(estimator.decision_function(X))
        margins = margins[:, column] if margins.ndim == 2 else margins * (1 if column else -1)
        return margins, Rules(rules.threshold or 0.0, rules.top)

    def __repr__(self) -> str:
        return f"metricspace.scorer({self.metric.id!r})"


@dataclass(unsafe_hash=True)
class GoalScorer(Scorer):
    """A scorer for a goal. It gives the value by which `select` would rank the estimator."""

    goal: Goal = field(default_factory=Goal)

    def __call__(
        self, estimator: Any, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        classes, labels = np.asarray(estimator.classes_).tolist(), as_array(y).ravel()
        weights = sample_weights(sample_weight, len(labels))
        has_probabilities = hasattr(estimator, "predict_proba")
        scores = np.asarray(
            (estimator.predict_proba if has_probabilities else estimator.decision_function)(X)
        ).T
        if len(classes) > 2 and self.positive is None:
            names = tuple(map(str, classes))
            rows = Rows(pd.Index(classes).get_indexer(labels), weights=weights, classes=names)
            if rows.targets.min() < 0:
                raise InputError("These rows have a class that the estimator was not trained on.")
        else:
            positive = self._positive_class(classes)
            rows, column = Rows(labels == positive, weights=weights), classes.index(positive)
            scores = scores[column] if scores.ndim == 2 else scores * (1 if column else -1)
        if len(np.unique(labels)) < 2:
            log.warning("A goal is undefined on rows of one class.")
            return np.nan
        problem = Problem("", "", "predictions", rules=self.rules, classes=rows.classes)
        objective, by = objectives(self.goal, problem.task.metrics(known_metrics()), problem)
        return fit_rule(Rule(""), interpret(scores, self.rules), rows, objective, by)[1]

    def _score_func(self, *args: Any, **kwargs: Any) -> float:
        if self.goal.bound or self.goal.by != BY_GOAL:
            raise InputError("This scorer sets its own threshold, so it cannot tune one.")
        return super()._score_func(*args, **kwargs)

    def __repr__(self) -> str:
        given = ", ".join(f"{key}={value!r}" for key, value in self.goal.arguments.items())
        return f"metricspace.scorer({given})"


def scorer(
    metric: str | None = None,
    *,
    positive: object = None,
    threshold: float | None = None,
    top: float = 0.25,
    hierarchy: Mapping[Any, Any] | pd.DataFrame | None = None,
    by: str | None = None,
    **costs_or_bound: float | None,
) -> Any:
    """Make a scorer for scikit-learn's `scoring=` from a metric or a goal.

    Parameters
    ----------
    metric : str, optional
        An id such as "SAR", or scikit-learn's name for a metric, which gives the value that its
        own scorer would. "top_5_accuracy" works for any k.
    positive : label, optional
        The positive class. The default is the last of the estimator's two, but 1 for a name
        such as "f1", as in scikit-learn. With more classes, it is scored against the rest.
    threshold : float, optional
        Predict positive when score ≥ threshold. Default: 0.5, or 0 for margins.
    top : float, default 0.25
        The share of highest-scoring rows on which lift is measured.
    hierarchy : dict or DataFrame, optional
        The parent of each class and of each inner node, for HFS, DST and SEV.
    by : str, optional
        Score as `select(by=...)` does: by this metric, after the estimator is calibrated and given
        the goal's threshold on the scored rows. For costs or a bound the default is "goal", which
        is the goal's own value at its best threshold there.
    **costs_or_bound
        Costs or a bound, as for `Evaluation.select`, such as `fn_cost=5` or `min_precision=0.8`.

    Returns
    -------
    callable
        A function of `(estimator, X, y, sample_weight=None)`. Higher is better, so a
        loss is negated. Under metadata routing it asks for `sample_weight`, which
        `set_score_request(sample_weight=...)` changes.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.naive_bayes import GaussianNB
    >>> search = GridSearchCV(GaussianNB(), {"var_smoothing": [0.1, 100]}, scoring=scorer("SAR"))
    >>> search.fit(*make_classification(random_state=0)).best_params_
    {'var_smoothing': 0.1}
    """
    load_plugins()
    params = GoalParams(metric=metric, **costs_or_bound)
    if not params.has_goal:
        raise InputError('Give a metric, such as "roc_auc", or a goal, such as fn_cost=5.')
    if by or metric is None:
        goal, rules = replace(params.goal, by=by or BY_GOAL), Rules(threshold, top)
        return GoalScorer(_metric_of(goal, rules), positive, rules, goal=goal)
    by_task = {}
    for task in (BINARY_TASK, MULTICLASS_TASK):
        with suppress(InputError):
            by_task[task] = task.metrics(known_metrics()).select([metric])[0]
    is_plain = positive is None and threshold is None
    if not by_task and is_plain and metric in sklearn_metrics.get_scorer_names():
        return sklearn_metrics.get_scorer(metric)
    first = next(iter(by_task.values()), None) or known_metrics().select([metric])[0]
    if "hierarchy" in first.needs and hierarchy is None:
        raise InputError(f"{first.id} needs hierarchy=..., the parent of each class.")
    return Scorer(first, positive, Rules(threshold, top), by_task.get(MULTICLASS_TASK), hierarchy)


def _metric_of(goal: Goal, rules: Rules) -> Metric:
    """Find a goal's metric. An unknown name must fail here, since a search would hide the error."""
    binary, multiclass = known_metrics(), MULTICLASS_TASK.metrics(known_metrics())
    by_name = {}
    for name in {goal.metric, goal.by} - {BY_GOAL}:
        with suppress(InputError):
            (by_name[name],) = binary.select([name])
        by_name[name] = by_name.get(name) or multiclass.select([name])[0]
    if goal.kind == "metric":
        return by_name[goal.metric]
    return Objective.of(goal, binary, rules, BINARY_TASK).metric


def _signed_score(metric: Metric, rows: Rows, scores: Scores, rules: Rules) -> float:
    """Compute a metric, negated if it is a loss. Log the reason if it is undefined."""
    scored = score_models(rows, scores, [metric], rules)
    for reason in scored.undefined[0].values():
        log.warning("%s undefined: %s.", metric.id, reason)
    return metric.sign * float(scored.values[0, 0])


def _no_probabilities(metric: Metric) -> InputError:
    return InputError(
        f"{metric.id} needs probabilities, and the estimator has no predict_proba. "
        "Wrap it in CalibratedClassifierCV."
    )
