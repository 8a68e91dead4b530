"""`score` and `scorer`: the metrics for arrays and estimators in a user's own program."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from metricspace.errors import InputError
from metricspace.metrics.custom import known_metrics
from metricspace.metrics.labels import are_conventional, polarity
from metricspace.metrics.plugins import load_plugins
from metricspace.metrics.ranking import Labels, Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.scoring import Scored, score_models
from metricspace.metrics.standard import TEN

log = logging.getLogger("metricspace")


def score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    metrics: Iterable[str] | str | None = None,
    positive: object = None,
    threshold: float | None = None,
    top: float = 0.25,
    jobs: int = 1,
) -> pd.Series | pd.DataFrame:
    """Score one model, giving a Series, or a rows × models table, giving a row a model.

    `metrics` names metric ids; the default is the ten of 2004, and "all" is every one.
    `positive` is the positive label, needed unless the labels are 0/1, −1/+1, true/false or
    yes/no. `jobs` is a number of threads. An undefined value is NaN: the reason is logged, and
    kept in the result's `attrs["notices"]`.

    >>> score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], metrics=["ACC", "AUC"]).to_dict()
    {'ACC': 0.75, 'AUC': 0.75}
    """
    chosen = _chosen(metrics)
    labels, scores = as_labels(y_true, positive), _as_scores(y_score)
    if len(scores) != len(labels):
        raise InputError(
            f"y_true has {len(labels):,} rows and y_score has {len(scores):,}. "
            "Give one row a case, and one column a model."
        )
    _refuse_other_order(y_true, y_score)
    if jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}.")

    scored = score_models(labels, np.atleast_2d(scores.T), chosen, Rules(threshold, top), jobs)
    ids = [metric.id for metric in chosen]
    if scores.ndim == 1:
        result = pd.Series(scored.values[0], ids, name=getattr(y_score, "name", None))
        prefixes = [""]
    else:
        result = pd.DataFrame(scored.values, getattr(y_score, "columns", None), ids)
        prefixes = [f"Model {name}: " for name in result.index]
    result.attrs["notices"] = _notices(scored, prefixes)
    for notice in result.attrs["notices"]:
        log.warning("%s", notice)
    return result


@dataclass(frozen=True)
class Scorer:
    metric: Metric
    positive: object
    rules: Rules

    def __call__(self, estimator: Any, X: Any, y: ArrayLike) -> float:
        classes = list(estimator.classes_)
        positive = classes[-1] if self.positive is None else self.positive
        if len(classes) != 2 or positive not in classes:
            raise InputError(f"The estimator needs two classes, one of them {positive}: {classes}.")
        rules = self.rules
        if hasattr(estimator, "predict_proba"):
            scores = estimator.predict_proba(X)[:, classes.index(positive)]
        elif "probability" in self.metric.needs:
            raise InputError(
                f"{self.metric.id} needs probabilities, and the estimator has no predict_proba. "
                "Wrap it in CalibratedClassifierCV."
            )
        else:
            scores = estimator.decision_function(X) * (1 if positive == classes[1] else -1)
            rules = Rules(rules.threshold or 0.0, rules.top)
        scored = score_models(as_labels(y, positive), scores[None], [self.metric], rules)
        for notice in _notices(scored, [""]) if scored.undefined[0] else ():
            log.warning("%s", notice)
        return self.metric.sign * float(scored.values[0, 0])

    def __repr__(self) -> str:
        return f"metricspace.scorer({self.metric.id!r})"


def scorer(
    metric: str, *, positive: object = None, threshold: float | None = None, top: float = 0.25
) -> Scorer:
    """A metric for scikit-learn's `scoring=`. Higher is better there, so a loss is negated.

    Without `positive`, the positive class is the estimator's last, as in scikit-learn.
    """
    load_plugins()
    return Scorer(known_metrics().select([metric])[0], positive, Rules(threshold, top))


def as_labels(y_true: ArrayLike, positive: object = None) -> Labels:
    values = np.asarray(y_true)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1 or not values.size:
        raise InputError(f"y_true must be one column of labels; its shape is {values.shape}.")
    codes, classes = pd.factorize(values)
    if codes.min() < 0:
        raise InputError(f"The label at position {codes.argmin()} is missing.")
    found = classes.tolist()
    listed = ", ".join(map(repr, found[:6]))
    if len(found) == 1:
        raise InputError(f"y_true holds one class only ({listed}). Scoring needs both.")
    if len(found) > 2:
        raise InputError(
            f"y_true holds {len(found):,} classes ({listed}). To score one against the rest, "
            "pass y_true == that_class."
        )
    if positive is not None:
        if positive not in found:
            raise InputError(f"positive={positive!r} is not one of the labels: {listed}.")
        return codes == found.index(positive)
    if are_conventional(map(str, found)):
        return codes == [polarity(str(label)) for label in found].index(True)
    raise InputError(f"The labels are {listed}. Say which one the scores are for: positive=...")


def _chosen(metrics: Iterable[str] | str | None) -> list[Metric]:
    load_plugins()
    registry = known_metrics()
    if isinstance(metrics, str):
        return registry.select(registry if metrics == "all" else [metrics])
    return registry.select(TEN if metrics is None else metrics)


def _as_scores(y_score: ArrayLike) -> NDArray[np.floating]:
    try:
        scores = np.asarray(y_score)
        if scores.dtype not in (np.float32, np.float64):
            scores = scores.astype(
                np.float64, casting="unsafe" if scores.dtype == object else "same_kind"
            )
    except (TypeError, ValueError) as error:
        raise InputError(f"y_score must hold numbers only: {error}") from None
    if scores.ndim not in (1, 2):
        raise InputError(f"y_score must be a column or rows × models; its shape is {scores.shape}.")
    return scores


def _refuse_other_order(y_true: object, y_score: object) -> None:
    """Rows pair by position. Where the indexes show that this would be wrong, say so."""
    indexed = pd.Series | pd.DataFrame
    if not (isinstance(y_true, indexed) and isinstance(y_score, indexed)):
        return
    ours, theirs = y_true.index, y_score.index
    # A default index says nothing about which row is which.
    if ours.equals(theirs) or any(isinstance(each, pd.RangeIndex) for each in (ours, theirs)):
        return
    if ours.isin(theirs).all():
        raise InputError(
            "y_true and y_score have the same index in different orders. Pass "
            "y_score.loc[y_true.index] to pair by index, or arrays to pair by position."
        )


def _notices(scored: Scored, prefixes: list[str]) -> list[str]:
    notices = []
    for prefix, own, undefined in zip(prefixes, scored.notices, scored.undefined, strict=True):
        notices += [prefix + notice for notice in own]
        for reason in dict.fromkeys(undefined.values()):
            ids = ", ".join(metric for metric, why in undefined.items() if why == reason)
            notices.append(f"{prefix}{ids} undefined: {reason}.")
    return notices
