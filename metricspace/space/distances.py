"""How far apart two metrics are: the root mean square difference of their scaled scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.metrics.ranking import Floats


@dataclass(frozen=True)
class Differences:
    """Sums over groups of models, from which any weighting of the groups gives distances."""

    metrics: list[str]
    squares: Floats  # groups × metrics × metrics
    counts: Floats  # the models on which both metrics are defined
    problem: np.ndarray  # the number of each group's problem

    def distances(self, weights: Floats) -> Floats:
        """Compute one distance matrix for each row of a resamples × groups array of weights."""
        total = np.zeros((len(weights), *self.squares.shape[1:]))
        problems = np.zeros_like(total)
        for problem in np.unique(self.problem):
            in_problem = self.problem == problem
            counts = np.tensordot(weights[:, in_problem], self.counts[in_problem], 1)
            total += np.tensordot(weights[:, in_problem], self.squares[in_problem], 1) / np.maximum(
                counts, 1
            )
            problems += counts > 0
        return np.sqrt(total / np.where(problems > 0, problems, np.nan))

    def of(self, groups: np.ndarray) -> pd.DataFrame:
        """Compute the distances over the groups in a boolean mask."""
        matrix = self.distances(groups.astype(np.float64)[None])[0]
        return pd.DataFrame(matrix, self.metrics, self.metrics)


def differences(
    scaled: Sequence[pd.DataFrame], groups: Sequence[pd.Series] | None = None
) -> Differences:
    """Sum the squared differences in one models × metrics table per problem, by any groups."""
    metrics = shared_columns(scaled)
    squares, counts, problems = [], [], []
    for problem, table in enumerate(scaled):
        values = table.reindex(columns=metrics).to_numpy(np.float64)
        codes = np.zeros(len(values)) if groups is None else pd.factorize(groups[problem])[0]
        for group in np.unique(codes):
            part = values[codes == group]
            defined = (~np.isnan(part)).astype(np.float64)
            part = np.nan_to_num(part)
            sums = (part**2).T @ defined
            square = (sums + sums.T - 2 * part.T @ part).clip(min=0)
            np.fill_diagonal(square, 0)
            squares.append(square)
            counts.append(defined.T @ defined)
            problems.append(problem)
    shape = (len(problems), len(metrics), len(metrics))
    return Differences(
        metrics, np.reshape(squares, shape), np.reshape(counts, shape), np.array(problems)
    )


def metric_distances(scaled: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Compute the distances between metrics, with each problem weighted equally.

    A distance is NaN if no model has both metrics.
    """
    sums = differences(scaled)
    return sums.of(np.ones(len(sums.problem)))


def resampled_distances(sums: Differences, draws: int, seed: int = 0) -> Floats:
    """Resample whole groups, since one learner's models on one problem are not independent."""
    groups = len(sums.problem)
    weights = np.random.default_rng(seed).multinomial(groups, np.full(groups, 1 / groups), draws)
    return sums.distances(weights.astype(np.float64))


def shuffled_distances(scaled: Sequence[pd.DataFrame], draws: int, seed: int = 0) -> Floats:
    """Compute the distances after shuffling each metric's scores among a problem's models.

    Each metric keeps its mean and spread, and loses all agreement with the others.
    """
    metrics, random = shared_columns(scaled), np.random.default_rng(seed)
    total, problems = np.zeros((draws, len(metrics), len(metrics))), np.zeros(1)
    for table in scaled:
        scores = table.reindex(columns=metrics).to_numpy(np.float64).T
        defined, shuffled = ~np.isnan(scores), np.zeros((draws, *scores.shape))
        for metric, models in enumerate(defined):
            copies = np.tile(scores[metric, models], (draws, 1))
            shuffled[:, metric, models] = random.permuted(copies, axis=1)
        mask = defined.astype(np.float64)
        sums, counts = shuffled**2 @ mask.T, mask @ mask.T
        total += (sums + sums.mT - 2 * shuffled @ shuffled.mT).clip(min=0) / np.maximum(counts, 1)
        problems = problems + (counts > 0)
    return np.sqrt(total / np.where(problems > 0, problems, np.nan)) * (1 - np.eye(len(metrics)))


def without_gaps(distances: pd.DataFrame) -> pd.DataFrame:
    """Drop metrics, those with the most NaN first, until every pair has a distance."""
    while distances.isna().to_numpy().any():
        worst = distances.isna().sum().iloc[::-1].idxmax()
        distances = distances.drop(index=worst, columns=worst)
    return distances


def shared_columns(tables: Sequence[pd.DataFrame]) -> list[str]:
    """List the columns of all the tables, in the order of the widest table."""
    widest_first = sorted(tables, key=lambda table: -table.shape[1])
    return list(dict.fromkeys(each for table in widest_first for each in table.columns.tolist()))
