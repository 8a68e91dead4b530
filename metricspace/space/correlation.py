"""How strongly metrics agree on the order of the models."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.optimize import Bounds, LinearConstraint, milp

from metricspace.errors import InputError
from metricspace.metrics.ranking import Floats
from metricspace.space.distances import shared_columns
from metricspace.space.pairs import count_pairs
from metricspace.space.scaling import midranks

METHODS = ("spearman", "pearson", "kendall")


@dataclass(frozen=True)
class Dendrogram:
    order: list[str]
    branches: list[tuple[list[float], list[float]]]  # each fork's places in the order, and heights


def correlate(scores: Sequence[pd.DataFrame], method: str = "spearman") -> pd.DataFrame:
    """Correlate the metrics within each problem, and average over the problems.

    `scores` has one models × metrics table per problem, with higher always better.
    """
    if method not in METHODS:
        raise InputError(f'There is no correlation "{method}". Choose from {", ".join(METHODS)}.')
    return average([_correlate_one(table, method) for table in scores])


def disagreement(scores: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Compute the share of pairs of models that each two metrics put in opposite orders."""
    shares = []
    for table in scores:
        pairs = count_pairs(table.to_numpy())
        share = pairs.opposed / np.where(pairs.total > 0, pairs.total, np.nan)
        shares.append(pd.DataFrame(share, table.columns, table.columns))
    return average(shares)


def average(matrices: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Average metrics × metrics tables, each cell over the tables in which it is defined."""
    metrics = pd.Index(shared_columns(matrices), dtype="str")
    stack = np.array([matrix.reindex(index=metrics, columns=metrics) for matrix in matrices])
    defined = (~np.isnan(stack)).sum(axis=0)
    means = np.nansum(stack, axis=0) / np.where(defined > 0, defined, np.nan)
    return pd.DataFrame(means, metrics, metrics)


def mean_with_others(matrix: pd.DataFrame) -> pd.Series:
    return matrix.mask(np.eye(len(matrix), dtype=bool)).mean(axis=1)


def between_pairs(matrix: pd.DataFrame) -> pd.Series:
    """List a symmetric matrix's defined values, once for each pair of different metrics."""
    pairs = list(combinations(matrix.index, 2))
    index = pd.MultiIndex.from_tuples(pairs, names=["first", "second"])
    return pd.Series(matrix.to_numpy()[np.triu_indices(len(matrix), 1)], index).dropna()


def cluster(correlations: pd.DataFrame) -> Dendrogram:
    """Cluster the metrics by average linkage on √(2(1 − ρ)), which unlike 1 − ρ is a distance."""
    distances = np.sqrt(2 * (1 - correlations.fillna(0).to_numpy()).clip(min=0))
    condensed = distances[np.triu_indices(len(distances), 1)]
    tree = hierarchy.dendrogram(
        hierarchy.linkage(condensed, "average", optimal_ordering=True), no_plot=True
    )
    # SciPy draws its leaves at 5, 15, 25 and so on.
    places = [[(place - 5) / 10 for place in fork] for fork in tree["icoord"]]
    order = list(correlations.index[tree["leaves"]])
    return Dendrogram(order, list(zip(places, tree["dcoord"], strict=True)))


def smallest_cover(correlations: pd.DataFrame, level: float) -> pd.Series:
    """Find the fewest metrics such that every metric correlates with one of them above `level`.

    Returns each metric's representative among them.
    """
    covers = (correlations.to_numpy() > level) | np.eye(len(correlations), dtype=bool)
    # Among sets of one size, prefer metrics that agree most with the rest.
    costs = 1 - mean_with_others(correlations).fillna(0).to_numpy() / (4 * len(covers))
    constraint = LinearConstraint(covers.astype(float), lb=1)
    solution = milp(costs, constraints=constraint, integrality=1, bounds=Bounds(0, 1))
    chosen = correlations.columns[solution.x > 0.5]
    representatives = correlations[chosen].fillna(-1).idxmax(axis=1)
    representatives[chosen] = chosen
    return representatives


def _correlate_one(table: pd.DataFrame, method: str) -> pd.DataFrame:
    if method == "kendall":
        matrix = _kendall(table.to_numpy())
    elif method == "pearson":
        return table.corr()
    elif table.empty or table.isna().to_numpy().any():
        return table.corr("spearman")  # ranks each pair's shared models anew
    else:
        matrix = _spearman(table.to_numpy(np.float64))
    return pd.DataFrame(matrix, table.columns, table.columns)


def _spearman(scores: Floats) -> Floats:
    ranks = np.array([midranks(column, column) for column in scores.T]) - len(scores) / 2
    products = ranks @ ranks.T
    spreads = np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    return products / np.where(spreads > 0, spreads, np.nan)


def _kendall(scores: Floats) -> Floats:
    """Compute Kendall's tau-b between the columns."""
    pairs = count_pairs(scores)
    untied = np.sqrt(pairs.untied * pairs.untied.T)
    return (pairs.agreed - pairs.opposed) / np.where(untied > 0, untied, np.nan)
