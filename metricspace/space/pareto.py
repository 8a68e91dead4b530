"""The Pareto front: the models that no other beats on one metric without losing on another."""

import numpy as np
import pandas as pd


def pareto_front(scores: pd.DataFrame) -> pd.Index:
    """Find the front of a models × metrics table with higher better, ignoring rows with NaN."""
    scores = scores.dropna()
    values = scores.to_numpy()
    # Whatever beats a model has a higher sum of ranks, so the first one left is always unbeaten.
    left = np.argsort(-scores.rank().sum(axis=1).to_numpy(), kind="stable")
    front = []
    while left.size:
        best, others = values[left[0]], values[left]
        front.extend(left[(others == best).all(axis=1)])
        left = left[(others > best).any(axis=1)]
    return scores.index[sorted(front)]
