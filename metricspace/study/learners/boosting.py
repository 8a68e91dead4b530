"""AdaBoost on trees and on stumps, and histogram gradient boosting.

The full binary grid boosts seven kinds of tree for 2 to between 64 and 1,024 steps, and six kinds
of stump for 2 to 362 steps (4,096 for the plain one). Gradient boosting has 2 to 32 leaves, three
learning rates and 2 to 181 steps.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier

from metricspace.study.encoding import Examples
from metricspace.study.learners.learner import Learner, Params, StudySize, grid, stages
from metricspace.study.learners.trees import CRITERIA, describe_tree, feature_sampling, fit_tree

_STEPS = (2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64, 91, 128, 181, 256, 362, 512, 724, 1024)
_STUMP_STEPS = (*_STEPS, 1448, 2048, 2896, 4096)
_LEAST_ERROR = 1e-10  # a tree without error gets a large vote, not an infinite one
# Each tree to boost, and for how many steps.
_BINARY_TREES: tuple[tuple[Params, int], ...] = (
    ({"criterion": "gini", "depth": 10, "leaf": 2}, 1024),
    ({"criterion": "gini", "depth": 3}, 512),
    ({"criterion": "gini", "leaf": 32}, 128),
    ({"criterion": "entropy", "depth": 6}, 256),
    ({"criterion": "entropy", "leaf": 8}, 128),
    ({"criterion": "entropy", "leaf": 2, "pruning": 0.003}, 64),
    ({"criterion": "gini", "splitter": "random", "leaf": 4}, 512),
)
_MULTICLASS_TREES: tuple[tuple[Params, int], ...] = (
    ({"criterion": "gini", "depth": 10, "leaf": 2}, 256),
    ({"criterion": "gini", "depth": 3}, 128),
    ({"criterion": "gini", "leaf": 32}, 64),
    ({"criterion": "entropy", "depth": 6}, 64),
    ({"criterion": "entropy", "leaf": 8}, 64),
    ({"criterion": "gini", "splitter": "random", "leaf": 4}, 362),
)


def _train_adaboost(examples: Examples, models: Sequence[Params], seed: int) -> Iterator[NDArray]:
    """Train discrete AdaBoost (SAMME if multiclass), which predicts the weighted share of votes.

    scikit-learn's gives the same votes, but squashes them, keeps every tree, and checks its input
    at every step, which for stumps costs as much as the fitting.
    """
    random = np.random.RandomState(seed)
    weights = np.full(len(examples.labels), 1 / len(examples.labels))
    classes, unseen = examples.classes, np.arange(len(examples.unseen))
    votes, all_votes = np.zeros((len(unseen), classes)), 0.0
    for finished in stages(models, "steps"):
        tree = fit_tree(examples, models[0], random, weights)
        node_labels = tree.tree_.value[:, 0].argmax(axis=1)
        wrong = node_labels[tree.tree_.apply(examples.train)] != examples.labels
        error = np.clip(weights[wrong].sum(), _LEAST_ERROR, 1 - 1 / classes - _LEAST_ERROR)
        # NumPy's log and exp round differently with AVX-512, which changes the later trees.
        vote = models[0]["rate"] * math.log((classes - 1) * (1 - error) / error)
        votes[unseen, node_labels[tree.tree_.apply(examples.unseen)]] += vote
        all_votes += vote
        weights = np.maximum(weights * np.where(wrong, math.exp(vote), 1), np.finfo(float).eps)
        weights /= weights.sum()
        for _ in finished:
            yield examples.as_scores(votes) / all_votes


def _train_gradient(examples: Examples, models: Sequence[Params], seed: int) -> Iterator[NDArray]:
    booster = HistGradientBoostingClassifier(
        learning_rate=models[0]["rate"],
        max_leaf_nodes=models[0]["leaves"],
        max_iter=models[-1]["steps"],
        max_bins=63,
        early_stopping=False,
        random_state=seed,
    ).fit(examples.train, examples.labels)
    staged = booster.staged_predict_proba(examples.unseen)
    for finished, probabilities in zip(stages(models, "steps"), staged, strict=True):
        for _ in finished:
            yield examples.as_scores(probabilities)


def _up_to(last: int) -> list[int]:
    return [steps for steps in _STUMP_STEPS if steps <= last]


def _plan_boosted_trees(examples: Examples, size: StudySize) -> Iterator[list[Params]]:
    shared = {"rate": 1.0} | feature_sampling(examples)
    if size == "quick":
        for shape in grid(criterion=["gini"], depth=(3, 10), leaf=[2]):
            yield grid(shape | shared, steps=_up_to(91)[1:])
        return
    for shape, last in _MULTICLASS_TREES if examples.multiclass else _BINARY_TREES:
        yield grid(shape | shared, steps=_up_to(last))


def _plan_boosted_stumps(examples: Examples, size: StudySize) -> Iterator[list[Params]]:
    shared = {"depth": 1} | feature_sampling(examples)
    if size == "quick":
        yield grid({"criterion": "gini", "rate": 1.0} | shared, steps=_up_to(512))
        return
    if examples.multiclass:
        for shape in grid(criterion=CRITERIA, rate=(0.5, 1.0)):
            yield grid(shape | shared, steps=_up_to(256)[2:])
        return
    yield grid({"criterion": "gini", "rate": 1.0} | shared, steps=_STUMP_STEPS)
    for shape in (
        {"criterion": "entropy", "rate": 1.0},
        *grid(criterion=CRITERIA, rate=[0.5]),
        *grid(criterion=CRITERIA, rate=[1.0], splitter=["random"]),
    ):
        yield grid(shape | shared, steps=_up_to(362))


def _plan_gradient(examples: Examples, size: StudySize) -> Iterator[list[Params]]:
    if size == "full" and examples.multiclass:  # a step grows a tree for every class
        for leaves, rate, last in (
            (2, 0.1, 64),
            (4, 0.2, 64),
            (8, 0.03, 45),
            (8, 0.1, 128),
            (32, 0.1, 64),
        ):
            yield grid({"leaves": leaves, "rate": rate}, steps=_up_to(last))
    elif size == "full":
        for shape in grid(leaves=(2, 4, 8, 16, 32), rate=(0.03, 0.1, 0.3)):
            yield grid(shape, steps=_up_to(181))


def _describe_stumps(params: Params) -> str:
    tree = describe_tree({key: value for key, value in params.items() if key != "depth"})
    rate = "" if params["rate"] == 1 else f" rate {params['rate']:g}"
    return f"{params['steps']} steps {tree}{rate}"


BST_DT = Learner(
    "BST-DT",
    _plan_boosted_trees,
    _train_adaboost,
    lambda params: f"{params['steps']} steps {describe_tree(params)}",
    effort=5,
)
BST_STMP = Learner("BST-STMP", _plan_boosted_stumps, _train_adaboost, _describe_stumps, effort=3)
GBT = Learner(
    "GBT",
    _plan_gradient,
    _train_gradient,
    lambda params: "{steps} steps {leaves} leaves rate {rate:g}".format(**params),
)
