"""Logistic regression with L1 and L2 penalties, and Gaussian and binned naive Bayes."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB, GaussianNB

from metricspace.study.encoding import Examples
from metricspace.study.learners.learner import Learner, Params, StudySize, grid

_COSTS = (1e-5, 3e-5, 1e-4, 3e-4, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0, 1e4)
# scikit-learn 1.10 replaces C by its inverse, alpha, and liblinear by solvers that were not there.
_SINCE_1_10 = "alpha" in LogisticRegression().get_params()


def logistic_regression(cost: float, **options: Any) -> LogisticRegression:
    """Build a logistic regression whose penalty has the strength 1 / `cost`."""
    return LogisticRegression(**{"alpha": 1 / cost} if _SINCE_1_10 else {"C": cost}, **options)


def _train_logistic(examples: Examples, models: Sequence[Params], seed: int) -> Iterator[NDArray]:
    for model in models:
        train, unseen = examples.train.astype(float), examples.unseen.astype(float)
        solver: Params = {"solver": "newton-cholesky"}
        if examples.multiclass:  # Newton's method grows with the cube of classes × features
            solver = {"solver": "lbfgs", "max_iter": 300}
        elif model["penalty"] == "L1":
            # The intercept is a column of ones, so that either solver penalizes it alike.
            train, unseen = (np.c_[rows, np.ones(len(rows))] for rows in (train, unseen))
            solver = {"l1_ratio": 1.0, "fit_intercept": False, "max_iter": 20}
            solver["solver"] = "newton-cd-gram" if _SINCE_1_10 else "liblinear"
        regression = logistic_regression(model["C"], random_state=seed, **solver)
        if regression.get_params().get("penalty") == "l2":  # this default overrides l1_ratio
            regression.set_params(penalty="l1" if regression.l1_ratio else "l2", l1_ratio=None)
        yield examples.as_scores(regression.fit(train, examples.labels).predict_proba(unseen))


def _train_bayes(examples: Examples, models: Sequence[Params], seed: int) -> Iterator[NDArray]:
    for model in models:
        if "bins" in model:
            bayes = CategoricalNB(alpha=model["smoothing"], min_categories=model["bins"] + 1)
            train, unseen = _binned(examples, model["bins"])
        else:
            bayes = GaussianNB(var_smoothing=model["smoothing"])
            train, unseen = examples.train.astype(float), examples.unseen.astype(float)
        yield examples.as_scores(bayes.fit(train, examples.labels).predict_proba(unseen))


def _binned(examples: Examples, bins: int) -> tuple[NDArray, NDArray]:
    edges = np.quantile(examples.train, np.arange(bins) / bins, axis=0, method="lower")
    train, unseen = (
        sum(rows > edge for edge in edges) for rows in (examples.train, examples.unseen)
    )
    return np.asarray(train), np.asarray(unseen)


def _plan_logistic(examples: Examples, size: StudySize) -> Iterator[list[Params]]:
    if size == "full":
        yield grid(penalty=["L2"], C=_COSTS)
    if size == "full" and not examples.multiclass:
        yield grid(penalty=["L1"], C=[cost for cost in _COSTS if 0.001 <= cost <= 1])


def _plan_bayes(examples: Examples, size: StudySize) -> Iterator[list[Params]]:
    if size == "full":
        yield grid(smoothing=(1e-9, 1e-4, 0.001, 0.01, 0.1, 1.0))
        yield grid(bins=(2, 4, 8, 16, 32), smoothing=(1.0, 30.0))


def _describe_bayes(params: Params) -> str:
    kind = f"{params['bins']} bins" if "bins" in params else "Gaussian"
    return f"{kind} smoothing {params['smoothing']:g}"


LOGREG = Learner(
    "LOGREG", _plan_logistic, _train_logistic, lambda params: "{penalty} C={C:g}".format(**params)
)
NB = Learner("NB", _plan_bayes, _train_bayes, _describe_bayes)
