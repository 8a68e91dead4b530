"""`score` and `scorer`: the metrics for arrays and estimators in a user's own program."""

import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from metricspace.errors import InputError
from metricspace.inputs.arrays import read_arrays, sample_weights
from metricspace.inputs.containers import as_array, to_pandas
from metricspace.inputs.hierarchy_file import hierarchy_from
from metricspace.inputs.roles.labels import class_name
from metricspace.metrics.custom import known_metrics
from metricspace.metrics.multiclass.kinds import Scores
from metricspace.metrics.plausibility import score_notices
from metricspace.metrics.plugins import load_plugins
from metricspace.metrics.ranking import Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import Scored, require_reachable, score_models
from metricspace.tasks.conversion import Conversion
from metricspace.tasks.task import MANY_CLASS, TWO_CLASS, require_no_threshold, task_of
from metricspace.wording import as_keywords

log = logging.getLogger("metricspace")


def score(
    y_true: ArrayLike,
    y_score: ArrayLike | Mapping[str, ArrayLike],
    *,
    metrics: Iterable[str] | str | None = None,
    positive: object = None,
    threshold: float | None = None,
    top: float = 0.25,
    sample_weight: ArrayLike | None = None,
    classes: ArrayLike | None = None,
    hierarchy: Mapping[Any, Any] | pd.DataFrame | None = None,
    jobs: int = 1,
) -> pd.Series | pd.DataFrame:
    """Score one or more models' predictions on the metrics.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        The true classes.
    y_score : array-like, DataFrame or dict
        One model's scores or its `predict_proba`, a dict of those by name, or a table with a
        column a model. With more than two classes, a model is a table with a column a class
        (`predict_proba`, `decision_function`) or its predicted classes. Rows pair with `y_true`
        by position.
    metrics : str or list of str, optional
        Ids such as "AUC", or scikit-learn's names such as "log_loss". The default is the ten of
        2004, and "all" is every one.
    positive : label, optional
        The class that high scores stand for, against all the others. Two classes need it unless
        they are a pair such as 0/1, −1/+1, true/false or yes/no.
    threshold : float, optional
        The score from which a row is called positive: by default 0.5, or 0 for margins.
    top : float, default 0.25
        The share of rows on which lift is measured.
    sample_weight : array-like of shape (rows,), optional
        How many rows of the population each row stands for. Only their ratios matter, and a
        weight of 0 drops the row.
    classes : list, optional
        The class of each column that has no name, such as `estimator.classes_`. The default is
        the sorted labels. Columns that are named after classes are matched by name.
    hierarchy : dict or DataFrame, optional
        The parent of each class and of each inner node, or a table with a row a class and a
        column a level. It defines HFS, DST and SEV.
    jobs : int, default 1
        The number of threads.

    Returns
    -------
    pandas.Series or pandas.DataFrame
        A value a metric for one model, or for a dict or table a row a model. An undefined value
        is NaN. Its reason, and any other notice, is logged and kept in `attrs["notices"]`.

    Examples
    --------
    >>> y_true = [0, 0, 1, 1]
    >>> score(y_true, [0.1, 0.4, 0.35, 0.8], metrics=["ACC", "AUC"]).to_dict()
    {'ACC': 0.75, 'AUC': 0.75}
    >>> models = {"forest": [0.1, 0.4, 0.35, 0.8], "net": [0.2, 0.3, 0.6, 0.9]}
    >>> score(y_true, models, metrics=["roc_auc", "log_loss"]).round(3)
            roc_auc  log_loss
    forest     0.75     0.472
    net        1.00     0.299
    >>> tree = {"cat": "animal", "dog": "animal", "oak": "plant"}
    >>> calls = ["cat", "cat", "oak", "oak"]
    >>> score(["cat", "dog", "oak", "oak"], calls, metrics=["ACC", "DST"], hierarchy=tree).to_dict()
    {'ACC': 0.75, 'DST': 0.5}
    """
    load_plugins()
    predictions = to_pandas(y_score)
    roles = {"label": y_true, "weight": sample_weight}
    given = read_arrays(predictions, roles, positive, classes)
    names, scores, task = given.names, given.scores, task_of(given.classes)
    rules = Rules(threshold, top, hierarchy=hierarchy_from(hierarchy, given.classes))
    require_no_threshold(given.classes, rules)
    require_reachable(threshold, scores)
    chosen = task.chosen(known_metrics(), metrics, rules)
    targets = given.rows["label"].to_numpy(np.intp if given.classes else bool)
    weights = given.rows["weight"].to_numpy() if "weight" in given.rows else None
    rows = Rows(targets, weights=weights, classes=given.classes)
    notices = list(map(as_keywords, given.notices))
    if jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}.")

    # For two classes the notices need the AUC, whether or not it was asked for.
    check = task.standard["ACC" if given.classes else "AUC"]
    computed = chosen if check in chosen else [*chosen, check]
    scored = score_models(rows, scores, computed, rules, jobs)
    aucs = scored.values[:, computed.index(check)].tolist()
    for notice in score_notices(rows, scores, names, aucs, rules, given.positive, scored):
        option = getattr(notice, "option", "")
        notices.append(f"{notice} See {option}=." if option else str(notice))

    ids, values = [metric.id for metric in chosen], scored.values[:, : len(chosen)]
    if isinstance(predictions, Mapping) and names == list(map(str, predictions)):
        result = pd.DataFrame(values, list(predictions), ids)
    elif len(names) > 1 or (np.shape(predictions)[1:] == (1,) and not given.classes):
        headers = getattr(predictions, "columns", None)
        is_wide = np.shape(predictions)[1:] == (len(names),) and not given.classes
        result = pd.DataFrame(values, headers if is_wide else names, ids)
    else:
        name = predictions.name if isinstance(predictions, pd.Series) else None
        result = pd.Series(values[0], ids, name=name)
    prefixes = [f"Model {name}: " for name in result.index] if result.ndim == 2 else [""]
    result.attrs["notices"] = notices + _why_undefined(scored, prefixes)
    for notice in result.attrs["notices"]:
        log.warning("%s", notice)
    return result


@dataclass(unsafe_hash=True)
class Scorer:
    """A metric as scikit-learn calls a scorer: with a fitted estimator, features and labels."""

    metric: Metric  # for two classes, unless it has a meaning only for many
    positive: object
    rules: Rules
    for_many: Metric | None = None
    hierarchy: Any = field(default=None, compare=False)
    weight_request: bool | str | None = field(default=True, compare=False)

    def __call__(
        self, estimator: Any, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        classes = np.asarray(estimator.classes_).tolist()
        if len(classes) > 2 and self.positive is None:
            return self._of_many_classes(estimator, X, y, sample_weight)
        if self.metric is self.for_many:
            raise InputError(f"{self.metric.id} needs more than two classes, and no positive one.")
        positive = classes[-1] if self.positive is None and len(classes) == 2 else self.positive
        if len(classes) < 2 or positive not in classes:
            raise InputError(
                f"The estimator's classes are {classes}. It needs two classes, or more with "
                "positive=... as one of them."
            )
        scores, rules = self._predict(estimator, X, classes, positive)
        labels = as_array(y).ravel() == positive
        rows = Rows(labels, weights=sample_weights(sample_weight, len(labels)))
        return _signed_score(self.metric, rows, scores[None], rules)

    def _of_many_classes(
        self, estimator: Any, X: Any, y: ArrayLike, sample_weight: object
    ) -> float:
        if (metric := self.for_many) is None:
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
            raise InputError('A score a class is needed: set decision_function_shape="ovr".')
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
        """Say whether scikit-learn's metadata routing is to pass weights, or under which name."""
        self.weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest  # slow to import

        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self.weight_request)
        return request

    def _accept_sample_weight(self) -> bool:
        """What a search asks, without metadata routing, before it hands on its fit's weights."""
        return True

    def _predict(
        self, estimator: Any, X: Any, classes: list[Any], positive: object
    ) -> tuple[Scores, Rules]:
        """The estimator's scores for the positive class, and the rules that fit them."""
        metric, rules, column = self.metric, self.rules, classes.index(positive)
        # Under scikit-learn's names, ask for what its scorers do: they differ on ties.
        if metric.source and metric.needs == ("threshold",) and rules.threshold is None:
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


def scorer(
    metric: str,
    *,
    positive: object = None,
    threshold: float | None = None,
    top: float = 0.25,
    hierarchy: Mapping[Any, Any] | pd.DataFrame | None = None,
) -> Scorer:
    """Make a metric into a scorer for scikit-learn's `scoring=`.

    Parameters
    ----------
    metric : str
        An id such as "SAR", or scikit-learn's name for a metric.
    positive : label, optional
        The positive class. The default is the last of the estimator's two, as in scikit-learn.
        Without one, more than two classes are scored as they are.
    threshold : float, optional
        The score from which a row is called positive: by default 0.5, or 0 for margins.
    top : float, default 0.25
        The share of rows on which lift is measured.
    hierarchy : dict or DataFrame, optional
        The parent of each class and of each inner node, for HFS, DST and SEV.

    Returns
    -------
    callable
        A function of `(estimator, X, y, sample_weight=None)`. Higher must be better there, so a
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
    found = {}
    for task in (TWO_CLASS, MANY_CLASS):
        with suppress(InputError):
            found[task] = task.metrics(known_metrics()).select([metric])[0]
    first = next(iter(found.values()), None) or known_metrics().select([metric])[0]
    if "hierarchy" in first.needs and hierarchy is None:
        raise InputError(f"{first.id} needs hierarchy=..., the parent of each class.")
    return Scorer(first, positive, Rules(threshold, top), found.get(MANY_CLASS), hierarchy)


def _signed_score(metric: Metric, rows: Rows, scores: Scores, rules: Rules) -> float:
    scored = score_models(rows, scores, [metric], rules)
    for notice in _why_undefined(scored, [""]):
        log.warning("%s", notice)
    return metric.sign * float(scored.values[0, 0])


def _no_probabilities(metric: Metric) -> InputError:
    return InputError(
        f"{metric.id} needs probabilities, and the estimator has no predict_proba. "
        "Wrap it in CalibratedClassifierCV."
    )


def _why_undefined(scored: Scored, prefixes: list[str]) -> list[str]:
    notices = []
    for prefix, undefined in zip(prefixes, scored.undefined, strict=True):
        for reason in dict.fromkeys(undefined.values()):
            ids = ", ".join(metric for metric, why in undefined.items() if why == reason)
            notices.append(f"{prefix}{ids} undefined: {reason}.")
    return notices
