"""Detect columns that would mislead a study: identifiers, untidy text and leaks."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from metricspace.inputs.roles.names import normalize
from metricspace.study.encoding import MOST_CATEGORIES
from metricspace.wording import listed, quoted

LEAKING_AUC = 0.98
_ID_WORDS = {"id", "uuid", "guid", "key", "index", "idx", "row", "rowid", "nbr", "mrn"}
_MANY_VALUES = 50


def is_named_like_id(name: str) -> bool:
    return normalize(name).rpartition("_")[2] in _ID_WORDS


def looks_like_id(column: pd.Series) -> bool:
    """Whether the values identify rows or subjects, and do not describe them."""
    values = column.dropna()
    distinct = values.nunique()
    is_number = pd.api.types.is_numeric_dtype(values)
    if distinct < _MANY_VALUES or (is_number and (values % 1 != 0).any()):
        return False
    if not is_number:
        share = 0.05 if is_named_like_id(str(column.name)) else 0.9
        return distinct > share * len(values)
    # Whole numbers that all differ may be prices. Numbered rows are in order, or leave few gaps.
    if distinct == len(values) and (
        values.is_monotonic_increasing or np.ptp(values) < 2 * distinct
    ):
        return True
    name = normalize(str(column.name))
    # A "pollution index" is a measurement.
    return is_named_like_id(name) and not name.endswith("_index") and distinct > len(values) / 20


def text_warnings(column: pd.Series) -> list[str]:
    """Warn of a text column with too many categories, or with two that differ only in spelling."""
    if pd.api.types.is_numeric_dtype(column):
        return []
    name, values = quoted(column.name), column.dropna().drop_duplicates()
    if len(values) > MOST_CATEGORIES:
        return [
            f"{name} is read as {len(values):,} categories, such as {listed(values[:2])}. "
            f"Only the {MOST_CATEGORIES} most frequent are one-hot encoded."
        ]
    simplified = values.str.normalize("NFKC").str.casefold().str.rstrip(".")
    alike = values[simplified.duplicated(keep=False)]
    return [f"{name} has {listed(alike)}, which count as different values."] if len(alike) else []


def auc_alone(column: pd.Series, labels: NDArray, is_train: NDArray[np.bool_]) -> float:
    """Compute the held-out ROC AUC of a model fitted on this column alone (macro-averaged)."""
    fits = [_class_shares]
    if pd.api.types.is_numeric_dtype(column):
        # Numbers that repeat may be codes, such as a patient's, whose order means nothing.
        fits = [_small_tree, *fits] if column.nunique() <= len(column) / 2 else [_small_tree]
    truth = np.eye(int(labels.max()) + 1)[labels[~is_train]]
    return max(float(roc_auc_score(truth, fit(column, labels, is_train))) for fit in fits)


def _small_tree(column: pd.Series, labels: NDArray, is_train: NDArray[np.bool_]) -> NDArray:
    ranks = column.rank().to_numpy()[:, None]  # finite whatever the values; NaN stays NaN
    tree = DecisionTreeClassifier(max_leaf_nodes=4 * (int(labels.max()) + 1), random_state=0)
    return tree.fit(ranks[is_train], labels[is_train]).predict_proba(ranks[~is_train])


def _class_shares(column: pd.Series, labels: NDArray, is_train: NDArray[np.bool_]) -> NDArray:
    """Predict each class's share among the training rows that have the same value."""
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    prior = np.bincount(labels[is_train]) / is_train.sum()
    counts = np.tile(prior, (codes.max() + 1, 1))
    np.add.at(counts, (codes[is_train], labels[is_train]), 1)
    return (counts / counts.sum(axis=1, keepdims=True))[codes[~is_train]]
