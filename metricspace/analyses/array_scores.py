"""`score`: compute metrics from arrays of labels and predictions."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from metricspace.errors import InputError
from metricspace.inputs.arrays import read_arrays
from metricspace.inputs.containers import to_pandas
from metricspace.inputs.hierarchy_file import hierarchy_from
from metricspace.metrics.custom import known_metrics
from metricspace.metrics.plausibility import score_notices
from metricspace.metrics.plugins import load_plugins
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import Scored, require_reachable, score_models
from metricspace.tasks.task import require_no_threshold, task_of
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
    """Compute metrics from the predictions of one or more models.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        The true classes.
    y_score : array-like, DataFrame or dict
        One model's scores or its `predict_proba`, a dict of those by model name, or a table with
        one column per model. In a multiclass problem, a model is either its predicted labels or
        one column per class, as from `predict_proba` or `decision_function`. Rows are matched to
        `y_true` by position.
    metrics : str or list of str, optional
        Ids such as "AUC", scikit-learn's names such as "log_loss", or "all". Default: the ten
        metrics of the 2004 study.
    positive : label, optional
        The positive class, which is scored against all others. A binary problem needs it unless
        its labels are a known pair, such as 0/1, −1/+1, true/false or yes/no.
    threshold : float, optional
        Predict positive when score ≥ threshold. Default: 0.5, or 0 for margins.
    top : float, default 0.25
        The share of highest-scoring rows on which lift is measured.
    sample_weight : array-like of shape (rows,), optional
        Sample weights. Only their ratios matter, and a weight of 0 drops the row.
    classes : list, optional
        The class of each unnamed column, such as `estimator.classes_`. Default: the sorted labels.
        Columns that are named after classes are matched by name.
    hierarchy : dict or DataFrame, optional
        The parent of each class and of each inner node, or a table with one row per class and one
        column per level. The hierarchical metrics HFS, DST and SEV need it.
    jobs : int, default 1
        The number of threads.

    Returns
    -------
    pandas.Series or pandas.DataFrame
        For one model, a Series with one value per metric. For a dict or a table, a DataFrame with
        one row per model. An undefined value is NaN. The reason, like any other notice, is logged
        and kept in `attrs["notices"]`.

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
    >>> y_true, y_pred = ["cat", "dog", "oak", "oak"], ["cat", "cat", "oak", "oak"]
    >>> score(y_true, y_pred, metrics=["ACC", "DST"], hierarchy=tree).to_dict()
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
    targets = given.rows["label"].to_numpy(task.label_type)
    weights = given.rows["weight"].to_numpy() if "weight" in given.rows else None
    rows = Rows(targets, weights=weights, classes=given.classes)
    notices = list(map(as_keywords, given.notices))
    if jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}.")

    # The notices need ROC AUC, or accuracy if multiclass, whether or not it was asked for.
    check = task.standard[task.main_metric]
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


def _why_undefined(scored: Scored, prefixes: list[str]) -> list[str]:
    """Write one notice per model and reason, which lists the metrics that are undefined."""
    notices = []
    for prefix, undefined in zip(prefixes, scored.undefined, strict=True):
        for reason in dict.fromkeys(undefined.values()):
            ids = ", ".join(metric for metric, why in undefined.items() if why == reason)
            notices.append(f"{prefix}{ids} undefined: {reason}.")
    return notices
