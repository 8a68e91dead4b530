"""The measures of Caruana's PERF program, for a `Ranking` of one model.

Where PERF's definition is also the registry's, the registry's function is used.
"""

from collections.abc import Mapping
from math import floor

import numpy as np

from metricspace.metrics import ordering, probability
from metricspace.metrics.decisions import confusion
from metricspace.metrics.ranking import Confusion, Floats, Ranking
from metricspace.metrics.rows import Rows

# PERF adds this to denominators, so that 0/0 is 0, and to the width of SLQ's bins.
EPSILON = 1e-10
R50_NEGATIVES = 50


def confusion_at(ranking: Ranking, thresholds: Floats | float) -> Confusion:
    return confusion(Rows(ranking.labels[0]), ranking.scores[0], thresholds)


def confusion_of_top(ranking: Ranking, percent: float) -> Confusion:
    """Predict the top rows positive. A tie across the cut is shared, so counts can be fractions."""
    predicted = floor(ranking.rows * percent / 100 + 1e-9)
    tp = ranking.hits[0, predicted]
    fp = predicted - tp
    return Confusion(tp, fp, ranking.positives[0] - tp, ranking.negatives[0] - fp)


def threshold_measures(counts: Confusion) -> Mapping[str, Floats]:
    tp, fp, fn, tn = counts.tp, counts.fp, counts.fn, counts.tn
    rows = tp + fp + fn + tn
    precision, recall = tp / (tp + fp + EPSILON), tp / (tp + fn + EPSILON)
    return {
        "ACC": (tp + tn) / rows,
        "PPV": precision,
        "NPV": tn / (tn + fn + EPSILON),
        "SEN": recall,
        "SPC": tn / (tn + fp + EPSILON),
        "PRE": precision,
        "REC": recall,
        "PRF": 2 * precision * recall / (precision + recall + EPSILON),
        "LFT": precision / ((tp + fn) / rows),
    }


def total_cost(counts: Confusion, costs: tuple[float, ...]) -> Floats:
    return np.dot(costs, np.array([counts.tp, counts.fn, counts.fp, counts.tn]))


def sar(ranking: Ranking, counts: Confusion, weights: tuple[float, ...]) -> float:
    accuracy = threshold_measures(counts)["ACC"]
    return float(np.average([accuracy, roc_auc(ranking), 1 - rms(ranking)], weights=weights))


def cuts(ranking: Ranking) -> Floats:
    """List the thresholds. Entry k lies below the top k rows, halfway to the next score."""
    scores = ranking.scores[0]
    gaps = -np.diff(scores[ranking.starts_run[0]])
    above, below = (gaps[0], gaps[-1]) if gaps.size else (1, 0)
    # PERF rounds a midpoint to 32 bits, which must not bring it down onto the lower score.
    midpoints = ((scores[:-1] + scores[1:]) / 2).astype(np.float32)
    midpoints = np.where(midpoints > scores[1:], midpoints, scores[:-1])
    return np.concatenate([[scores[0] + above / 2], midpoints, [scores[-1] - below / 2]])


def frequency_threshold(ranking: Ranking) -> float:
    """Find the threshold that predicts as many positives as there are."""
    return float(cuts(ranking)[int(ranking.positives[0])])


def most_accurate_thresholds(ranking: Ranking) -> Floats:
    """List the thresholds with the best accuracy, highest first, one per distinct prediction."""
    # A cut inside a tie and the midpoint below it predict the same labels. PERF stops inside a tie
    # only if it holds both classes, and so do we, in order to print the same threshold.
    inside_tie = ~np.append(ranking.starts_run[0], True)
    mixed = np.append((ranking.shared[0] > 0) & (ranking.shared[0] < 1), False)
    thresholds = cuts(ranking)[~inside_tie | mixed]
    counts = confusion_at(ranking, thresholds)
    right = counts.tp + counts.tn
    best = right == right.max()
    _, first = np.unique((counts.tp + counts.fp)[best], return_index=True)
    return thresholds[best][first]


def roc_auc(ranking: Ranking) -> float:
    return float(ordering.roc_auc(ranking)[0])


def average_precision(ranking: Ranking) -> float:
    return float(ordering.expected_average_precision(ranking)[0]) if ranking.positives[0] else 0.0


def break_even(ranking: Ranking) -> float:
    return float(ordering.break_even_point(ranking)[0])


def roc_50(ranking: Ranking) -> float:
    """Compute the area under the ROC curve up to the 50th negative, as a share of its maximum."""
    hits, misses = _running_counts(ranking)
    within = misses <= R50_NEGATIVES + 1e-6
    most = ranking.positives[0] * min(ranking.negatives[0], R50_NEGATIVES)
    return float(np.trapezoid(hits[within], misses[within]) / most)


def last_positive_rank(ranking: Ranking) -> int:
    return ranking.rows - int(np.argmax(ranking.shared[0, ::-1] > 0))


def positive_within(ranking: Ranking, top: int) -> float:
    """Return 1 if the top rows include a positive that is not tied with a negative, or else 0."""
    return float((ranking.shared[0, :top] == 1).any())


def top_precision(ranking: Ranking, top: int) -> float:
    return float(ranking.hits[0, min(top, ranking.rows)] / top)


def rms(ranking: Ranking) -> float:
    return float(probability.root_mean_squared_error(ranking)[0])


def norm(ranking: Ranking, power: float) -> float:
    return float(np.mean(np.abs(ranking.labels - ranking.scores) ** power) ** (1 / power))


def cross_entropy(ranking: Ranking) -> float:
    """Compute cross-entropy unclipped, as PERF does, or clipped if that would be infinite."""
    of_true_class = np.abs(ranking.scores - ~ranking.labels)
    if not of_true_class.all():
        return float(probability.cross_entropy(ranking)[0])
    return abs(float(np.log2(of_true_class).mean()))


def slac_q(ranking: Ranking, width: float) -> float:
    """Compute the SLAC Q-score. Unlike in the registry's SLQ, the bin width need not divide 1."""
    in_bin = (ranking.scores[0] / (width + EPSILON)).astype(np.intp)
    rows = np.bincount(in_bin)
    lead = 2 * np.bincount(in_bin, ranking.labels[0]) - rows
    return float((lead**2 / np.maximum(rows, 1)).sum() / ranking.rows)


def interval_calibration(ranking: Ranking) -> float:
    """Compute CA1, the mean error in 19 overlapping bins of width 0.1. An empty bin counts as 0."""
    scores, labels = ranking.scores[0], ranking.labels[0]
    intervals = ((scores >= 0.05 * step) & (scores <= 0.05 * step + 0.1) for step in range(19))
    return sum(abs((labels[rows] - scores[rows]).mean()) for rows in intervals if rows.any()) / 19


def window_calibration(ranking: Ranking) -> float:
    if ranking.rows < ranking.rules.window:
        return np.nan
    return float(probability.windowed_calibration_error(ranking)[0])


def curve(ranking: Ranking, kind: str, costs: tuple[float, ...]) -> tuple[Floats, Floats]:
    """Compute the x and y of a plot, with one point per row."""
    if kind in ("acc", "cost"):
        thresholds = cuts(ranking)
        counts = confusion_at(ranking, thresholds)
        values = total_cost(counts, costs) if kind == "cost" else threshold_measures(counts)["ACC"]
        return thresholds, values
    hits, misses = _running_counts(ranking)
    recall = hits / ranking.positives[0]
    if kind == "roc":
        return misses / ranking.negatives[0], recall
    predicted = np.arange(1, ranking.rows + 1)
    if kind == "pr":
        return recall[1:], hits[1:] / predicted
    return predicted / ranking.rows, recall[1:] / (predicted / ranking.rows)


def as_loss(ranking: Ranking, name: str, value: float) -> float:
    """Convert a measure to a loss, whose best value is 0."""
    if name == "LFT":
        return 1 - value * ranking.positives[0] / ranking.rows
    if name == "RKL":
        return (value - 1) / max(ranking.rows - 1, 1)
    return value if name in ("RMS", "CXE", "NRM", "CA1", "CA2", "CST") else 1 - value


def _running_counts(ranking: Ranking) -> tuple[Floats, Floats]:
    hits = ranking.hits[0]
    return hits, np.arange(ranking.rows + 1) - hits
