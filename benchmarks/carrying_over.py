"""Does a bound that is certified on out-of-fold scores hold for the model that is deployed?

The rates are true ones: they are taken on fresh rows, from each row's true probability.
"""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from metricspace.estimators.routing import route
from metricspace.metrics.goals import Goal
from metricspace.metrics.ranking import Confusion
from metricspace.metrics.rows import Rows
from metricspace.stats.certify import certified_threshold
from metricspace.tasks.calibration import sigmoid

ROWS, FRESH_ROWS, FOLDS, TRIALS = 2000, 30_000, 5, 100
LEARNERS = {
    "logistic": LogisticRegression(C=0.003),
    "tree": DecisionTreeClassifier(min_samples_leaf=25, random_state=0),
    "forest": ExtraTreesClassifier(6, min_samples_leaf=3, random_state=0),
}
BOUNDS = [("min_precision", 0.8), ("min_recall", 0.9), ("min_recall", 0.4)]
BOUNDS += [("max_fpr", 0.05), ("budget", 0.2), ("budget", 0.6)]
KINDS = ("refitted", "mean", "vote", "one fold", "by row")


def sample(random: np.random.Generator, rows: int) -> tuple[NDArray, NDArray]:
    X = random.normal(size=(rows, 5)).astype(np.float32)
    return X, sigmoid(1.3 * X[:, :4].sum(axis=1) + X[:, 0] * X[:, 1] - 1)


def trial(learner: Any, seed: int, fresh: NDArray, routed: NDArray) -> tuple[Rows, NDArray, list]:
    """Give the rows, their out-of-fold scores, and each of `KINDS`' scores on the fresh rows."""
    random = np.random.default_rng(seed)
    X, chances = sample(random, ROWS)
    y, fold = random.random(ROWS) < chances, np.arange(ROWS) % FOLDS
    models = [clone(learner).fit(X[fold != k], y[fold != k]) for k in range(FOLDS)]
    held_out = np.array([each.predict_proba(X)[:, 1] for each in models])[fold, np.arange(ROWS)]
    new = np.array([each.predict_proba(fresh)[:, 1] for each in models])
    refitted = clone(learner).fit(X, y).predict_proba(fresh)[:, 1]
    by_row = new[routed, np.arange(len(fresh))]
    return Rows(y), held_out, [refitted, new.mean(axis=0), np.median(new, axis=0), new[0], by_row]


def breaks(goal: Goal, predicted: NDArray, chances: NDArray) -> bool:
    cells = (
        side @ weights for side in (predicted, ~predicted) for weights in (chances, 1 - chances)
    )
    return bool(goal.slack(Confusion(*cells)) < 0)


def main() -> None:
    fresh, chances = sample(np.random.default_rng(TRIALS), FRESH_ROWS)
    routed, goals = route(fresh, [1] * FOLDS), [Goal.of(**dict([each])) for each in BOUNDS]
    print(f"Bounds broken in {TRIALS} trials at 95% confidence: {', '.join(KINDS)}")
    for name, learner in LEARNERS.items():
        broken: Counter = Counter()
        for seed in range(TRIALS):
            rows, held_out, deployed = trial(learner, seed, fresh, routed)
            for goal in goals:
                if (threshold := certified_threshold(rows, held_out, goal, 0.05)) is not None:
                    for kind, scores in zip(KINDS, deployed, strict=True):
                        broken[goal, kind] += breaks(goal, scores >= threshold, chances)
        for goal in goals:
            counts = "".join(f"{broken[goal, kind]:>5}" for kind in KINDS)
            print(f"{name:<10}{goal.limit:<42}{counts}", flush=True)


if __name__ == "__main__":
    main()
