"""Ten metrics on 200 models × 20,000 rows, beside two peers: python -m benchmarks.scoring"""

import time
from functools import partial

import numpy as np
import pandas as pd
from sklearn import metrics as sk
from threadpoolctl import threadpool_limits

import metricspace
from benchmarks.intervals import predictions
from benchmarks.timing import best_seconds
from metricspace.metrics.ranking import Floats, Labels

MODELS, ROWS = 200, 20_000


def with_scikit_learn(labels: Labels, scores: Floats) -> list[float]:
    """Its own functions where it has them, and one argsort for the other three."""
    called, order = scores >= 0.5, np.argsort(-scores)
    ranked, window = labels[order], np.full(100, 0.01)
    accuracy, area = sk.accuracy_score(labels, called), sk.roc_auc_score(labels, scores)
    error = np.sqrt(sk.brier_score_loss(labels, scores))
    return [
        accuracy,
        sk.f1_score(labels, called),
        ranked[: ROWS // 4].mean() / labels.mean(),
        area,
        sk.average_precision_score(labels, scores),
        ranked[: labels.sum()].mean(),
        error,
        sk.log_loss(labels, scores) / np.log(2),
        np.abs(np.convolve(ranked - scores[order], window, "valid")).mean(),
        (accuracy + area + 1 - error) / 3,
    ]


def weighted_with_scikit_learn(labels: Labels, scores: Floats, weights: Floats) -> list[float]:
    """The seven of the ten that its functions give."""
    called, given = scores >= 0.5, {"sample_weight": weights}
    accuracy = sk.accuracy_score(labels, called, **given)
    area = sk.roc_auc_score(labels, scores, **given)
    error = np.sqrt(sk.brier_score_loss(labels, scores, **given))
    return [
        accuracy,
        sk.f1_score(labels, called, **given),
        area,
        sk.average_precision_score(labels, scores, **given),
        error,
        sk.log_loss(labels, scores, **given) / np.log(2),
        (accuracy + area + 1 - error) / 3,
    ]


def with_weights(labels: Labels, scores: Floats) -> None:
    weights, table = np.random.default_rng(1).lognormal(size=ROWS), pd.DataFrame(scores.T)
    ours = partial(metricspace.score, labels, table, sample_weight=weights)
    expected = weighted_with_scikit_learn(labels, scores[0], weights)
    np.testing.assert_allclose(ours().iloc[0].drop(["LFT", "BEP", "CAL"]), expected, atol=1e-9)
    work = {
        "ours": ours,
        "theirs": lambda: [weighted_with_scikit_learn(labels, each, weights) for each in scores],
    }
    with threadpool_limits(1):
        took = best_seconds(work, time.process_time, rounds=3)
    print(
        f"Weighted, CPU time: {1e3 * took['ours'] / MODELS:.2f} ms each, "
        f"{took['theirs'] / took['ours']:.1f} × as fast as scikit-learn (at least 10)"
    )


def main() -> None:
    labels, scores = predictions(MODELS, ROWS)
    table, tied = pd.DataFrame(scores.T), pd.DataFrame(scores.T.round(2))
    ours = metricspace.score(labels, table)
    np.testing.assert_allclose(ours.iloc[0], with_scikit_learn(labels, scores[0]), atol=1e-9)
    with_weights(labels, scores)

    import scors

    with threadpool_limits(1):
        took = best_seconds(
            {
                "ours": lambda: metricspace.score(labels, table),
                "ours, tied in hundredths": lambda: metricspace.score(labels, tied),
                "ours, two threads": lambda: metricspace.score(labels, table, jobs=2),
                "scikit-learn": lambda: [with_scikit_learn(labels, each) for each in scores],
                "scors, AUC and AP alone": lambda: [
                    (scors.roc_auc(labels, each), scors.average_precision(labels, each))
                    for each in scores
                ],
            }
        )
    for name, seconds in took.items():
        print(
            f"{name:<26}{1e3 * seconds / MODELS:6.2f} ms each {seconds / took['ours']:7.2f} × ours"
        )


if __name__ == "__main__":
    main()
