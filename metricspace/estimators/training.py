"""Fit estimators on each fold through joblib, and keep what is needed to fit them again."""

import pickle
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter

from metricspace.errors import InputError
from metricspace.estimators.candidates import final_step
from metricspace.estimators.outputs import scores_of

Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Fold:
    train: Positions | None  # None with cv="prefit"
    test: Positions


@dataclass(frozen=True)
class Outcome:
    """One estimator's scores and costs, on one fold or on all of them, or else its error."""

    scores: Any = None
    fit_seconds: float = np.nan
    predict_seconds: float = np.nan  # per row
    size_bytes: float = np.nan
    error: str = ""


@dataclass(frozen=True, eq=False)
class Training:
    """Estimators, with the data and the folds that they are evaluated on."""

    estimators: Mapping[str, Any]  # by model name
    X: Any
    y: NDArray
    weights: NDArray | None
    classes: NDArray
    positive: int | None  # its index in `classes`; None for multiclass
    folds: Sequence[Fold]
    n_jobs: int | None

    def cross_validate(self, report: Callable[[float, str], None]) -> list[Outcome]:
        """Give each estimator's scores on the folds' test rows, joined in the folds' order."""
        count, data = len(self.folds), (self.X, self.y, self.weights)
        tasks = (
            delayed(_try_fold)(each, *data, fold, self.classes, self.positive, n == 0)
            for each in self.estimators.values()
            for n, fold in enumerate(self.folds)
        )
        joined, by_fold, total = [], [], count * len(self.estimators)
        for done, outcome in enumerate(Parallel(self.n_jobs, return_as="generator")(tasks), 1):
            report(done / total, f"Evaluated {done:,} of {total:,} fits")
            by_fold.append(outcome)
            if len(by_fold) == count:
                joined.append(_joined(by_fold))
                by_fold = []
        return joined


def make_folds(cv: Any, X: Any, y: NDArray, groups: NDArray | None) -> tuple[list[Fold], bool]:
    """Split the rows, testing each in the first fold that holds it out. Also say if any repeat."""
    if groups is not None and isinstance(cv, int):
        cv = StratifiedGroupKFold(cv)
    folds, is_tested, repeats = [], np.zeros(len(y), dtype=bool), False
    try:
        for split in check_cv(cv, y, classifier=True).split(X, y, groups):
            train, test = (np.arange(len(y))[each] for each in split)
            if np.isin(test, train).any():
                raise ValueError("a fold tests rows that it also trains on.")
            new = test[~is_tested[test]]
            repeats |= len(new) < len(test)
            is_tested[new] = True
            folds += [Fold(train, new)] * bool(len(new))
    except (ValueError, IndexError) as error:
        raise InputError(f"cv cannot split these rows: {error}") from error
    if not folds:
        raise InputError("cv gave no test rows.")
    return folds, repeats


def weight_parameter(estimator: Any) -> str:
    """Give the keyword by which its `fit` takes sample weights, or "" if it takes none."""
    prefix, last = final_step(estimator)
    if not has_fit_parameter(last, "sample_weight"):
        return ""
    return "sample_weight" if get_config()["enable_metadata_routing"] else f"{prefix}sample_weight"


def fit(estimator: Any, X: Any, y: NDArray, weights: NDArray | None, rows: Positions) -> Any:
    """Fit a clone on some rows."""
    keyword = weight_parameter(estimator)
    weighted = {keyword: weights[rows]} if keyword and weights is not None else {}
    return clone(estimator).fit(_safe_indexing(X, rows), y[rows], **weighted)


def _try_fold(
    estimator: Any,
    X: Any,
    y: NDArray,
    weights: NDArray | None,
    fold: Fold,
    classes: NDArray,
    positive: int | None,
    measures_size: bool,
) -> Outcome:
    """Fit and score an estimator on one fold. An error is returned, not raised."""
    fit_seconds = size = np.nan
    try:
        if fold.train is not None:
            started = time.perf_counter()
            estimator = fit(estimator, X, y, weights, fold.train)
            fit_seconds = time.perf_counter() - started
        rows, started = _safe_indexing(X, fold.test), time.perf_counter()
        scores = scores_of(estimator, rows, classes, positive)
        predict_seconds = (time.perf_counter() - started) / len(fold.test)
    except Exception as error:  # one estimator's failure must not stop the others
        return Outcome(error=f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")
    if measures_size:
        with suppress(pickle.PicklingError, AttributeError, TypeError):
            size = len(pickle.dumps(estimator, pickle.HIGHEST_PROTOCOL))
    return Outcome(scores, fit_seconds, predict_seconds, size)


def _joined(folds: Sequence[Outcome]) -> Outcome:
    """Combine an estimator's outcomes over the folds. One failed fold fails it."""
    if failed := [each for each in folds if each.error]:
        return failed[0]
    return Outcome(
        np.concatenate([each.scores for each in folds]),
        float(np.mean([each.fit_seconds for each in folds])),
        float(np.median([each.predict_seconds for each in folds])),  # the first call is often slow
        folds[0].size_bytes,
    )
