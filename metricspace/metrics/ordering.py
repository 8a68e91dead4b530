"""Metrics that depend only on the order of the scores."""

from functools import lru_cache

import numpy as np

from metricspace.metrics.ranking import Floats, Ranking, running_sum

PARTIAL_FALSE_POSITIVE_RATE = 0.1


def roc_auc(ranking: Ranking) -> Floats:
    if ranking.weights is not None:
        above = ranking.hits[:, :-1] + ranking.hits[:, 1:]
        pairs_won = np.einsum("mr,mr->m", ranking.weigh(1 - ranking.shared), above) / 2
        return pairs_won / (ranking.positives * ranking.negatives)
    # Summing the hits counts, for each positive, itself and every row below it.
    positives = ranking.positives
    pairs_won = ranking.hits.sum(axis=1) - positives * (positives + 1) / 2
    return pairs_won / (positives * ranking.negatives)


def expected_average_precision(ranking: Ranking) -> Floats:
    """Compute PERF's average precision: the mean over all orders of tied rows."""
    if ranking.weights is not None:
        return _weighted_expected_precision(ranking, ranking.weights)
    reciprocals, harmonic = reciprocal_ranks(ranking.rows)
    total = np.einsum("mr,mr,r->m", ranking.shared, ranking.hits[:, 1:], reciprocals)

    # Given that the j-th row of a tie is positive, the tie's first j rows hold 1 + (j − 1) × others
    # positives, not the j × share that the sum above assumed. The difference has a closed form.
    ties = ranking.ties
    share = ties.positives / ties.size
    others = (ties.positives - 1) / (ties.size - 1)
    slope = others - share
    reciprocal_sum = harmonic[ties.start + ties.size] - harmonic[ties.start]
    correction = share * (slope * ties.size + (1 - others - slope * ties.start) * reciprocal_sum)
    total += np.bincount(ties.model, correction, minlength=len(total))
    return total / ranking.positives


def _weighted_expected_precision(ranking: Ranking, weights: Floats) -> Floats:
    """Compute PERF's average precision on weighted rows.

    In a tie of m rows, each positive has the mean weight of the tie's positives and is equally
    likely to be in each place. In place j, a share (j − 1) / (m − 1) of the tie's other positives
    and other weight is ranked above it. With equal weights, this is exactly the mean over all
    orders.
    """
    gains = ranking.weigh(ranking.labels)
    terms = gains * ranking.hits[:, 1:] / ranking.depth[:, 1:]
    tied = ranking.tied_rows
    run, size, gain = tied.run, np.bincount(tied.run), tied.sums(gains)
    mean_gain = gain / np.maximum(tied.sums(ranking.labels), 1)
    share_above = (tied.places - tied.first[run]) / (size - 1)[run]
    start = np.divmod(tied.first, ranking.rows)
    hits = (ranking.hits[start] + mean_gain)[run] + share_above * (gain - mean_gain)[run]
    depth = (ranking.depth[start] + mean_gain)[run] + share_above * (
        tied.sums(weights) - mean_gain
    )[run]
    terms.ravel()[tied.places] = np.where(depth > 0, (gain / size)[run] * hits / depth, 0)
    return terms.sum(axis=1) / ranking.positives


def average_precision(ranking: Ranking) -> Floats:
    """Compute scikit-learn's average precision, in which tied rows enter together."""
    edges = np.flatnonzero(np.append(ranking.starts_run, True))
    model, start = np.divmod(edges[:-1], ranking.rows)
    end = start + np.diff(edges)
    hits = ranking.hits[model, end]
    terms = (hits - ranking.hits[model, start]) * hits / ranking.depth[model, end]
    return np.bincount(model, terms) / ranking.positives


def break_even_point(ranking: Ranking) -> Floats:
    """Compute the precision in the top rows that weigh as much as all the positives."""
    return ranking.hits_at(ranking.positives) / ranking.positives


def kolmogorov_smirnov(ranking: Ranking) -> Floats:
    false_rate, true_rate = _roc_points(ranking)
    return np.abs(true_rate - false_rate).max(axis=1)


def partial_roc_auc(ranking: Ranking) -> Floats:
    """Compute partial ROC AUC with McClish's correction, so that chance is 0.5 and perfect is 1."""
    limit = PARTIAL_FALSE_POSITIVE_RATE
    areas = np.array(
        [_area_up_to(limit, *curve) for curve in zip(*_roc_points(ranking), strict=True)]
    )
    chance = limit**2 / 2
    return (1 + (areas - chance) / (limit - chance)) / 2


def _area_up_to(limit: float, x: Floats, y: Floats) -> float:
    inside = int(np.searchsorted(x, limit, side="right"))
    if not 0 < inside < len(x):
        return np.nan
    at_limit = np.interp(limit, x[inside - 1 : inside + 1], y[inside - 1 : inside + 1])
    return float(np.trapezoid(np.append(y[:inside], at_limit), np.append(x[:inside], limit)))


def _roc_points(ranking: Ranking) -> tuple[Floats, Floats]:
    if ranking.weights is None:
        misses = ranking.depth - ranking.hits
    else:
        misses = running_sum(ranking.weigh(1 - ranking.shared))
    return misses / ranking.negatives[:, None], ranking.hits / ranking.positives[:, None]


@lru_cache(maxsize=2)
def reciprocal_ranks(rows: int) -> tuple[Floats, Floats]:
    """Return 1/1 to 1/rows, and their cumulative sum, which starts at 0."""
    reciprocals = 1 / np.arange(1, rows + 1)
    return reciprocals, np.append(0.0, np.cumsum(reciprocals))
