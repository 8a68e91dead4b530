"""Get the fitted models that a rule is to be applied to."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from metricspace.errors import InputError
from metricspace.estimators.training import Training, fit
from metricspace.wording import listed, quoted

Folds = list[dict[str, Any]]

MOST_FOLDS = 20  # with more, as in leave-one-out, an evenly spaced subset is used


def refitted(
    training: Training, names: Sequence[str], by_fold: bool
) -> tuple[Folds, list[float] | None]:
    """Refit these models on all the rows, or on each fold. Also give each fold's share of rows."""
    estimators = {name: training.estimators[name] for name in names}
    folds = training.folds[:: math.ceil(len(training.folds) / MOST_FOLDS)]
    if folds[0].train is None:
        return [estimators], None
    parts = [fold.train for fold in folds] if by_fold else [np.arange(len(training.y))]
    fitted = iter(
        Parallel(training.n_jobs)(
            delayed(fit)(estimator, training.X, training.y, training.weights, rows)
            for rows in parts
            for estimator in estimators.values()
        )
    )
    shares = [float(len(fold.test)) for fold in folds] if by_fold else None
    return [{name: next(fitted) for name in estimators} for _ in parts], shares


def given(estimator: Any, names: Sequence[str], by_fold: bool) -> Folds:
    """Check the user's estimators: a fitted model, a list with one per fold, or a dict of those."""
    if estimator is None or (len(names) > 1 and not isinstance(estimator, Mapping)):
        wanted = f"a dict of {listed(names)}" if len(names) > 1 else quoted(names[0])
        raise InputError(
            f"Only predictions were evaluated, so pass the fitted estimator: {wanted}."
        )
    by_name = estimator if isinstance(estimator, Mapping) else {names[0]: estimator}
    if missing := [name for name in names if name not in by_name]:
        raise InputError(f"The estimators lack {listed(missing)}.")
    are_lists = [isinstance(by_name[name], list | tuple) for name in names]
    if by_fold and not all(are_lists):
        raise InputError(
            "The bound was certified on out-of-fold predictions, and does not hold for a refitted "
            "model. Pass the list of the folds' models, as cross_validate(return_estimator=True) "
            "gives it, or use evaluate_estimators and pass nothing."
        )
    lists = [by_name[n] if many else [by_name[n]] for n, many in zip(names, are_lists, strict=True)]
    if len(set(map(len, lists))) > 1 or not lists[0]:
        raise InputError("Give each model one estimator per fold.")
    for name, models in zip(names, lists, strict=True):
        if not all(hasattr(model, "classes_") for model in models):
            raise InputError(f"The estimator of {quoted(name)} is not a fitted classifier.")
    return [dict(zip(names, fold, strict=True)) for fold in zip(*lists, strict=True)]
