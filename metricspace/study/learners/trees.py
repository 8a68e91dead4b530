"""Single decision trees, bagged trees and random forests.

The full binary grid varies the criterion, leaf size (1 to 64), cost-complexity pruning, depth and
random splits. It bags 2 to 100 trees of nine kinds, and grows forests of 2 to 192 trees with 1 to
12 features per split. Each model comes with no, Laplace and m-estimate smoothing.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from metricspace.study.encoding import Examples
from metricspace.study.learners.learner import Learner, Params, StudySize, grid, stages

CRITERIA = ("gini", "entropy")
SMOOTHINGS = ("none", "Laplace", "m-estimate")
BAG_SIZES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 80, 100)
_M = 10  # the m-estimate's weight on the prior, in rows
_WIDE = 50  # continuous features; beyond this a tree tries only a sample at each split
_SAMPLED_FEATURES = 16


def fit_tree(
    examples: Examples, params: Params, random: np.random.RandomState, weights: NDArray | None
) -> DecisionTreeClassifier:
    tree = DecisionTreeClassifier(
        criterion=params["criterion"],
        splitter=params.get("splitter", "best"),
        max_depth=params.get("depth"),
        min_samples_leaf=params.get("leaf", 1),
        ccp_alpha=params.get("pruning", 0.0),
        max_features=params.get("features"),
        random_state=random.randint(2**31 - 1),
    )
    return tree.fit(examples.train, examples.labels, sample_weight=weights, check_input=False)


def feature_sampling(examples: Examples) -> Params:
    """Limit the features tried per split on wide tables, where sorting them is slow."""
    continuous = sum(len(np.unique(column)) > 2 for column in examples.train.T)
    return {"features": _SAMPLED_FEATURES} if continuous > _WIDE else {}


def describe_tree(params: Params) -> str:
    words = [params["criterion"]]
    if params.get("splitter") == "random":
        words.append("random cuts")
    if "depth" in params:
        words.append(f"depth {params['depth']}")
    if params.get("leaf", 1) > 1:
        words.append(f"leaf {params['leaf']}")
    if params.get("pruning"):
        words.append(f"pruned {params['pruning']:g}")
    if params.get("smoothing", "none") != "none":
        words.append(params["smoothing"])
    return " ".join(words)


def _node_scores(examples: Examples, tree: DecisionTreeClassifier, smoothing: str) -> NDArray:
    """Compute each node's smoothed class shares, with the nodes along the last axis."""
    rows, classes = tree.tree_.weighted_n_node_samples[:, None], examples.classes
    counts = np.zeros((len(rows), classes))
    counts[:, tree.classes_.astype(int)] = rows * tree.tree_.value[:, 0]
    if smoothing == "Laplace":
        counts, rows = counts + 1, rows + classes
    elif smoothing == "m-estimate":
        prior = np.bincount(examples.labels, minlength=classes) / len(examples.labels)
        counts, rows = counts + _M * prior, rows + _M
    return examples.as_scores(counts / rows)


def _train_tree(examples: Examples, models: Sequence[Params], seed: int) -> Iterator[NDArray]:
    tree = fit_tree(examples, models[0], np.random.RandomState(seed), None)
    leaves = tree.apply(examples.unseen, check_input=False)
    for model in models:
        yield _node_scores(examples, tree, model["smoothing"])[..., leaves]


def _train_bag(examples: Examples, models: Sequence[Params], seed: int) -> Iterator[NDArray]:
    random = np.random.RandomState(seed)
    rows = len(examples.labels)
    totals: dict[str, Any] = {model["smoothing"]: 0.0 for model in models}
    for finished in stages(models, "trees"):
        draws = np.bincount(random.randint(rows, size=rows), minlength=rows)
        tree = fit_tree(examples, models[0], random, draws)
        leaves = tree.apply(examples.unseen, check_input=False)
        for smoothing in totals:
            totals[smoothing] += _node_scores(examples, tree, smoothing)[..., leaves]
        for model in finished:
            yield totals[model["smoothing"]] / model["trees"]


def _plan_trees(examples: Examples, size: StudySize) -> Iterator[list[Params]]:
    if size == "quick":
        shapes = grid(criterion=["gini"], leaf=(1, 4, 16, 64), pruning=[0.0])
        shapes += grid(criterion=["entropy"], leaf=[1], pruning=(0.001, 0.004, 0.016))
    elif examples.multiclass:
        shapes = grid(criterion=CRITERIA, leaf=(1, 2, 4, 8, 16, 32, 64), pruning=[0.0])
        shapes += grid(criterion=CRITERIA, leaf=[1], pruning=(0.001, 0.003))
        shapes += grid(criterion=CRITERIA, depth=(2, 4, 6, 8))
        shapes += grid(criterion=["gini"], splitter=["random"], leaf=(1, 4, 16))
    else:
        shapes = grid(
            criterion=CRITERIA, leaf=(1, 2, 4, 8, 16, 32, 64), pruning=(0.0, 0.0003, 0.001, 0.003)
        )
        shapes += grid(criterion=CRITERIA, depth=(1, 2, 3, 4, 6, 8))
        shapes += grid(criterion=CRITERIA, splitter=["random"], leaf=(1, 2, 4, 8, 16, 32))
    sampling = feature_sampling(examples)
    for shape in shapes:
        yield grid(shape | sampling, smoothing=SMOOTHINGS)


def _plan_bags(examples: Examples, size: StudySize) -> Iterator[list[Params]]:
    sampling = feature_sampling(examples)
    if size == "quick":
        shape = {"criterion": "gini", "leaf": 1, "pruning": 0.0} | sampling
        yield grid(shape, trees=(2, 4, 8, 16, 32, 64, 100), smoothing=SMOOTHINGS)
        return
    if examples.multiclass:
        shapes = grid(criterion=["gini"], leaf=(1, 16)) + grid(criterion=["entropy"], leaf=(1, 4))
        for shape in [*shapes, {"criterion": "gini", "splitter": "random"}]:
            yield grid(shape | sampling, trees=(2, 4, 8, 16, 32, 64), smoothing=SMOOTHINGS)
        return
    shapes = grid(criterion=CRITERIA, leaf=(1, 4, 16), pruning=[0.0])
    shapes += grid(criterion=CRITERIA, leaf=[1], pruning=[0.001])
    shapes += grid(criterion=["gini"], splitter=["random"])
    for shape in shapes:
        yield grid(shape | sampling, trees=BAG_SIZES, smoothing=SMOOTHINGS)


def _plan_forests(examples: Examples, size: StudySize) -> Iterator[list[Params]]:
    if size == "full":
        counts = [count for count in (1, 2, 4, 8, 12) if count <= examples.train.shape[1]]
        sizes = (2, 6, 16, 64, 192) if examples.multiclass else (2, 4, 8, 16, 32, 64, 128, 192)
        for shape in grid(criterion=["gini"], features=counts):
            yield grid(shape, trees=sizes, smoothing=SMOOTHINGS)


def _describe_bag(params: Params) -> str:
    return f"{params['trees']} trees {describe_tree(params)}"


DT = Learner("DT", _plan_trees, _train_tree, describe_tree)
BAG_DT = Learner("BAG-DT", _plan_bags, _train_bag, _describe_bag)
RF = Learner(
    "RF",
    _plan_forests,
    _train_bag,
    lambda params: f"{_describe_bag(params)} features={params['features']}",
)
