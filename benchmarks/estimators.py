"""What does `evaluate_estimators` cost beyond `cross_val_predict`? The target is under 10%."""

import logging
import time
from collections.abc import Callable

from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, ParameterGrid, cross_val_predict

from metricspace import evaluate_estimators

X, Y = make_classification(5000, n_informative=8, flip_y=0.1, random_state=0)
SEARCHES = {
    "boosting": GridSearchCV(
        HistGradientBoostingClassifier(random_state=0), {"max_leaf_nodes": [7, 15, 31]}
    ),
    "forest": GridSearchCV(RandomForestClassifier(20, random_state=0), {"max_depth": [8, None]}),
    "logistic": GridSearchCV(LogisticRegression(), {"C": [0.001, 0.01, 0.1, 1, 10]}),
}


def cpu_seconds(work: Callable[[GridSearchCV], object], search: GridSearchCV) -> float:
    started = time.process_time()
    work(search)
    return time.process_time() - started


def ours(search: GridSearchCV) -> None:
    evaluate_estimators(search, X, Y, progress=False)


def theirs(search: GridSearchCV) -> None:
    for params in ParameterGrid(search.param_grid):
        cross_val_predict(
            clone(search.estimator).set_params(**params), X, Y, method="predict_proba"
        )


def main() -> None:
    logging.disable(logging.WARNING)
    ours(SEARCHES["logistic"])  # imports
    for name, search in SEARCHES.items():
        runs = [(cpu_seconds(ours, search), cpu_seconds(theirs, search)) for _ in range(2)]
        own, peer = map(min, zip(*runs, strict=True))
        print(f"{name:<10}{own:6.2f} s against {peer:5.2f} s of CPU: {own / peer - 1:+.1%}")


if __name__ == "__main__":
    main()
