"""Metrics for clinical validation. They are computed on request, and never stored."""

from collections.abc import Iterator
from math import inf, nan

import numpy as np

from metricspace.metrics import threshold
from metricspace.metrics.logistic import fit_sigmoid, logit, sigmoid
from metricspace.metrics.ranking import Floats, Labels, Ranking
from metricspace.metrics.registry import Metric


def calibration_intercept(ranking: Ranking) -> Floats:
    return np.array([fit_intercept(*model) for model in _models(ranking)])


def calibration_slope(ranking: Ranking) -> Floats:
    return np.array([fit_line(*model)[0] for model in _models(ranking)])


def observed_over_expected(ranking: Ranking) -> Floats:
    return ranking.positives / ranking.total(ranking.scores)


def fit_intercept(labels: Labels, probabilities: Floats, weights: Floats) -> float:
    """Find the shift of the log-odds that makes the mean probability equal the prevalence."""
    from scipy.optimize import brentq  # slow to import

    if _is_degenerate(labels, probabilities):
        return nan
    inputs, positives = log_odds(probabilities), weights @ labels
    prevalence = logit(positives / weights.sum())
    ends = prevalence - inputs.max() - 1, prevalence - inputs.min() + 1
    return brentq(lambda shift: weights @ sigmoid(inputs + shift) - positives, *ends, xtol=1e-10)


def fit_line(labels: Labels, probabilities: Floats, weights: Floats) -> tuple[float, float]:
    """Regress the labels on the log-odds: the slope and the intercept, or NaN if none fits best."""
    if _is_degenerate(labels, probabilities):
        return nan, nan
    positives, negatives = probabilities[labels], probabilities[~labels]
    if positives.min() >= negatives.max() or positives.max() <= negatives.min():
        return nan, nan
    return fit_sigmoid(labels.astype(np.float64), log_odds(probabilities), weights)[:2]


def log_odds(probabilities: Floats) -> Floats:
    """Compute log-odds, with probabilities of 0 and 1 moved inwards by 0.5 / n to stay finite."""
    half_row = 0.5 / len(probabilities)
    certain = [probabilities == 0, probabilities == 1]
    return logit(np.select(certain, [half_row, 1 - half_row], probabilities))


def _is_degenerate(labels: Labels, probabilities: Floats) -> bool:
    """Whether there is one class only, or the scores are predicted labels."""
    return bool(labels.all() or not labels.any() or np.isin(probabilities, (0, 1)).all())


def _models(ranking: Ranking) -> Iterator[tuple[Labels, Floats, Floats]]:
    weights = np.ones(ranking.scores.shape) if ranking.weights is None else ranking.weights
    return zip(ranking.labels, ranking.scores, weights, strict=True)


METRICS = (
    Metric(
        "npv",
        "Negative predictive value",
        "threshold",
        needs=("threshold",),
        summary="The share of predicted negatives that are negative; 0 if there are none.",
        formula=r"\frac{TN}{TN + FN}",
        compute=threshold.negative_predictive_value,
    ),
    Metric(
        "calibration_intercept",
        "Calibration intercept",
        "probability",
        range=(-inf, inf),
        needs=("probability",),
        summary="Calibration-in-the-large. Below 0, the probabilities are too high on average.",
        formula=r"a \text{ in } \mathrm{logit} \Pr(y = 1) = a + \mathrm{logit}\, p",
        compute=calibration_intercept,
        ideal=0.0,
    ),
    Metric(
        "calibration_slope",
        "Calibration slope",
        "probability",
        range=(-inf, inf),
        needs=("probability",),
        summary="The slope of a logistic regression of the labels on the log-odds. Below 1, the "
        "model is overconfident.",
        formula=r"b \text{ in } \mathrm{logit} \Pr(y = 1) = a + b\,\mathrm{logit}\, p",
        compute=calibration_slope,
        ideal=1.0,
    ),
    Metric(
        "observed_over_expected",
        "Observed/expected",
        "probability",
        range=(0.0, inf),
        needs=("probability",),
        summary="The number of positives divided by the sum of the probabilities. Below 1, the "
        "probabilities are too high on average.",
        formula=r"\frac{\sum_i y_i}{\sum_i p_i}",
        compute=observed_over_expected,
        ideal=1.0,
    ),
)
