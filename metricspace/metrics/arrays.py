"""`score` and `scorer`: the metrics for arrays and estimators in a user's own program."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from metricspace.errors import InputError
from metricspace.metrics.custom import known_metrics
from metricspace.metrics.inputs import (
    Scores,
    as_labels,
    as_models,
    as_weights,
    in_other_order,
    to_pandas,
)
from metricspace.metrics.plausibility import score_notices
from metricspace.metrics.plugins import load_plugins
from metricspace.metrics.ranking import Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import Scored, score_models
from metricspace.metrics.standard import STANDARD, TEN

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
    jobs: int = 1,
) -> pd.Series | pd.DataFrame:
    """Score one or more models' predictions on the metrics.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        The true classes.
    y_score : array-like, DataFrame or dict
        One model's scores or its `predict_proba`, a dict of those by name, or a table with a
        column a model. Rows pair with `y_true` by position.
    metrics : str or list of str, optional
        Ids such as "AUC", or scikit-learn's names such as "log_loss". The default is the ten of
        2004, and "all" is every one.
    positive : label, optional
        The class that high scores stand for, against all the others. It is needed unless the
        labels are a pair such as 0/1, −1/+1, true/false or yes/no.
    threshold : float, optional
        The score from which a row is called positive: by default 0.5, or 0 for margins.
    top : float, default 0.25
        The share of rows on which lift is measured.
    sample_weight : array-like of shape (rows,), optional
        How many rows of the population each row stands for. Only their ratios matter, and a
        weight of 0 drops the row.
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
    """
    chosen = _chosen(metrics)
    labels, positive_name = as_labels(y_true, positive)
    predictions = to_pandas(y_score)
    names, scores = as_models(predictions, y_true, positive)
    rows = Rows(labels, weights=as_weights(sample_weight, len(labels)))
    notices = _check_order(y_true, y_score, "y_score")
    notices += _check_order(y_true, sample_weight, "sample_weight")
    if jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}.")

    # The notices need the AUC, whether or not it was asked for.
    rules, auc = Rules(threshold, top), STANDARD["AUC"]
    computed = chosen if auc in chosen else [*chosen, auc]
    scored = score_models(rows, scores, computed, rules, jobs)
    aucs = scored.values[:, computed.index(auc)].tolist()
    for notice in score_notices(rows, scores, names, aucs, rules, positive_name, scored):
        option = getattr(notice, "option", "")
        notices.append(f"{notice} See {option}=." if option else str(notice))

    ids, values = [metric.id for metric in chosen], scored.values[:, : len(chosen)]
    if isinstance(predictions, Mapping):
        result = pd.DataFrame(values, list(predictions), ids)
    elif len(names) > 1 or np.shape(predictions)[1:] == (1,):
        result = pd.DataFrame(values, getattr(predictions, "columns", None), ids)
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

    metric: Metric
    positive: object
    rules: Rules
    weight_request: bool | str | None = field(default=True, compare=False)

    def __call__(
        self, estimator: Any, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        classes = np.asarray(estimator.classes_).tolist()
        positive = classes[-1] if self.positive is None and len(classes) == 2 else self.positive
        if len(classes) < 2 or positive not in classes:
            raise InputError(
                f"The estimator's classes are {classes}. It needs two classes, or more with "
                "positive=... as one of them."
            )
        scores, rules = self._predict(estimator, X, classes, positive)
        rows = Rows(as_labels(y, positive)[0], weights=as_weights(sample_weight, len(scores)))
        scored = score_models(rows, scores[None], [self.metric], rules)
        for notice in _why_undefined(scored, [""]):
            log.warning("%s", notice)
        return self.metric.sign * float(scored.values[0, 0])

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
            raise InputError(
                f"{metric.id} needs probabilities, and the estimator has no predict_proba. "
                "Wrap it in CalibratedClassifierCV."
            )
        margins = np.asarray(estimator.decision_function(X))
        margins = margins[:, column] if margins.ndim == 2 else margins * (1 if column else -1)
        return margins, Rules(rules.threshold or 0.0, rules.top)

    def __repr__(self) -> str:
        return f"metricspace.scorer({self.metric.id!r})"


def scorer(
    metric: str, *, positive: object = None, threshold: float | None = None, top: float = 0.25
) -> Scorer:
    """Make a metric into a scorer for scikit-learn's `scoring=`.

    Parameters
    ----------
    metric : str
        An id such as "SAR", or scikit-learn's name for a metric.
    positive : label, optional
        The positive class. The default is the last of the estimator's two, as in scikit-learn.
    threshold : float, optional
        The score from which a row is called positive: by default 0.5, or 0 for margins.
    top : float, default 0.25
        The share of rows on which lift is measured.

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
    return Scorer(known_metrics().select([metric])[0], positive, Rules(threshold, top))


def _chosen(metrics: Iterable[str] | str | None) -> list[Metric]:
    load_plugins()
    registry = known_metrics()
    if isinstance(metrics, str):
        return registry.select(registry if metrics == "all" else [metrics])
    return registry.select(TEN if metrics is None else metrics)


def _check_order(y_true: object, other: object, name: str) -> list[str]:
    """Rows pair by position. Refuse that where the indexes contradict it, or warn if they may."""
    if not in_other_order(y_true, other):
        return []
    cause = f"y_true and {name} have the same index in different orders"
    remedy = f"Pass {name}.loc[y_true.index] to pair by index, or arrays to pair by position."
    # A default index may be an accident of wrapping an array that is in the right order.
    indexes = [getattr(each, "index", None) for each in (y_true, other)]
    if all(isinstance(i, pd.Index) and not isinstance(i, pd.RangeIndex) for i in indexes):
        raise InputError(f"{cause}. {remedy}")
    return [f"{cause}, and were paired by position. {remedy}"]


def _why_undefined(scored: Scored, prefixes: list[str]) -> list[str]:
    notices = []
    for prefix, undefined in zip(prefixes, scored.undefined, strict=True):
        for reason in dict.fromkeys(undefined.values()):
            ids = ", ".join(metric for metric, why in undefined.items() if why == reason)
            notices.append(f"{prefix}{ids} undefined: {reason}.")
    return notices
