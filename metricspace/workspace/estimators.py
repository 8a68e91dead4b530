"""`evaluate_estimators`: from scikit-learn's estimators to an `Evaluation`."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.multiclass import type_of_target

from metricspace.analyses.evaluation import Evaluation
from metricspace.analyses.from_arrays import from_arrays
from metricspace.analyses.in_memory import InMemory
from metricspace.analyses.methods import MEASURED
from metricspace.errors import InputError
from metricspace.estimators.candidates import Candidate, find_candidates, splitter_of
from metricspace.estimators.training import Fold, Outcome, Training, make_folds, weight_parameter
from metricspace.inputs.containers import as_array, named_columns, require_same_order
from metricspace.inputs.roles.labels import class_name
from metricspace.metrics.labels import class_key
from metricspace.metrics.ranking import Rules
from metricspace.progress import progress_bar
from metricspace.wording import counted, listed, quoted
from metricspace.workspace.notebook import evaluation_of


def evaluate_estimators(
    estimators: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    progress: bool = True,
    positive: object = None,
    threshold: float | None = None,
    top: float = 0.25,
    ids: Any = None,
    prevalence: float | None = None,
    columns: Any = None,
    hierarchy: Any = None,
) -> Evaluation:
    """Cross-validate scikit-learn classifiers, and evaluate their out-of-fold predictions.

    Each model's parameters are recorded, with its `fit_seconds` per fold, `predict_seconds` per
    row and pickled `size_bytes`. A model that fails is left out with a notice.

    Parameters
    ----------
    estimators : estimator, search, list or dict
        A classifier or pipeline, a grid or random search, or several of those. Every setting of
        a search becomes a model. They are cloned, and an unset `random_state` is fixed.
    X : array-like, sparse matrix or DataFrame
        The features.
    y : array-like of shape (rows,)
        The true classes.
    cv : int, splitter, iterable of splits or "prefit", optional
        The default is the search's own, or else 5 stratified folds. A row is predicted by the
        first split that holds it out, and is left out if none does. "prefit" scores fitted
        models on all the rows, which they must not have been trained on.
    groups : array-like of shape (rows,), optional
        Rows that belong together. With a number of folds, each group is kept in one fold.
    sample_weight : array-like of shape (rows,), optional
        Weights for fitting and for scoring.
    n_jobs : int, optional
        The number of fits to run at once, on joblib's current backend, which may be Dask.
    progress : bool, default True
        Whether to show progress on standard error.
    positive, threshold, top, ids, prevalence, columns, hierarchy
        As for `evaluate`.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.model_selection import GridSearchCV
    >>> search = GridSearchCV(LogisticRegression(), {"C": [0.01, 1]})
    >>> ev = evaluate_estimators(search, *make_classification(300, random_state=0))
    >>> list(ev.scores("roc_auc").table.index)
    ['LogisticRegression, C=0.01', 'LogisticRegression, C=1']
    """
    prefit, slices = isinstance(cv, str) and cv == "prefit", named_columns(columns)
    candidates = find_candidates(estimators, prefit)
    given = {"label": y, "id": ids, "group": groups, "weight": sample_weight}
    require_same_order([X, given, slices])
    X, roles, classes = _checked(X, given, slices)
    labels = roles["label"]
    folds, repeats = [Fold(None, np.arange(len(labels)))], False
    if not prefit:
        cv = splitter_of(estimators) if cv is None else cv
        folds, repeats = make_folds(5 if cv is None else cv, X, labels, roles.get("group"))
    tested = np.concatenate([fold.test for fold in folds])
    order, rows = np.argsort(tested), np.sort(tested)
    kept = {role: values[rows] for role, values in roles.items()}
    if len(folds) > 1:
        kept["fold"] = np.repeat(range(len(folds)), [len(fold.test) for fold in folds])[order]
    slices = {name: _safe_indexing(values, rows) for name, values in slices.items()}
    y_true = kept.pop("label")

    def evaluated(predictions: object, models: object = None) -> InMemory:
        rules, how = Rules(threshold, top), (prevalence, slices, classes, hierarchy)
        return from_arrays(y_true, predictions, positive, rules, kept, models, *how)

    # Evaluate a constant model first, so that bad arguments fail before any fitting.
    problem = evaluated(np.full((len(rows), len(classes)), 1 / len(classes))).data.problem
    keys = [class_key(class_name(each)) for each in classes.tolist()]
    positive_index = keys.index(class_key(problem.positive)) if problem.task.has_threshold else None
    named = {each.name: each.estimator for each in candidates}
    training = Training(
        named, X, labels, roles.get("weight"), classes, positive_index, folds, n_jobs
    )
    with progress_bar() if progress else nullcontext(lambda part, text: None) as report:
        outcomes = training.cross_validate(report)

    pairs = list(zip(candidates, outcomes, strict=True))
    failures, fitted = _failures(pairs), [pair for pair in pairs if not pair[1].error]
    if not fitted:
        raise InputError(" ".join(["No model could be evaluated.", *failures[:3]]))
    in_memory = evaluated(
        {each.name: outcome.scores[order] for each, outcome in fitted},
        {each.name: _details(each, outcome) for each, outcome in fitted},
    )
    notices = [*failures, *_notices(training, candidates, len(rows), repeats), *in_memory.notices]
    return evaluation_of(replace(in_memory, notices=notices), training)


def _checked(
    X: Any, given: Mapping[str, Any], slices: Mapping[str, Any]
) -> tuple[Any, dict[str, NDArray], NDArray]:
    """Validate the inputs, and give the features, the arrays by role and the sorted classes."""
    roles = {role: as_array(values) for role, values in given.items() if values is not None}
    if "label" not in roles or roles["label"].shape[1:] not in ((), (1,)):
        raise InputError("y must hold one class per row.")
    labels = pd.Series(roles["label"].ravel()).infer_objects()
    if labels.isna().any():
        raise InputError(f"y is missing at position {labels.isna().argmax()}. Remove the row.")
    roles["label"] = labels.to_numpy()
    roles.setdefault("id", np.arange(len(labels)))
    try:
        X = indexable(X, *roles.values(), *slices.values())[0]
        if type_of_target(roles["label"], "y") not in ("binary", "multiclass"):
            raise ValueError("y must hold classes, and regression is not supported.")
        return X, roles, np.unique(roles["label"])
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from error


def _details(candidate: Candidate, outcome: Outcome) -> dict[str, Any]:
    costs = {name: getattr(outcome, name) for name in MEASURED}
    return {**candidate.params, **costs, "learner": candidate.learner}


def _failures(pairs: Sequence[tuple[Candidate, Outcome]]) -> list[str]:
    """Give each error once, with the models that failed on it."""
    by_error: dict[str, list[str]] = {}
    for candidate, outcome in pairs:
        if outcome.error:
            by_error.setdefault(outcome.error, []).append(candidate.name)
    return [f"Left out {listed(names, 3)}, which failed: {why}" for why, names in by_error.items()]


def _notices(
    training: Training, candidates: Sequence[Candidate], tested: int, repeats: bool
) -> list[str]:
    notices = []
    if untested := len(training.y) - tested:
        notices.append(f"Left out {counted(untested, 'row')} that no fold tests.")
    if repeats:
        notices.append("cv tests some rows more than once. Each keeps its first prediction.")
    if training.weights is not None and training.folds[0].train is not None:
        unweighted = {each.learner for each in candidates if not weight_parameter(each.estimator)}
        notices += [
            f"{quoted(learner)} takes no sample_weight, so only its scores are weighted."
            for learner in sorted(unweighted)
        ]
    return notices
