"""Nearest neighbours: one search serves every K and every weighting of the votes.

The full binary grid has 26 values of K up to the training size; plain distances, or features
weighted by information gain or gain ratio; and uniform, distance and kernel votes.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import mutual_info_score
from sklearn.metrics.pairwise import euclidean_distances

from metricspace.study.encoding import Examples
from metricspace.study.learners.learner import Learner, Params, StudySize, grid

_K_VALUES = 26
# A kernel's width is a share of the typical distance between two training rows.
_VOTES: list[Params] = [
    *grid(votes=("uniform", "distance")),
    *grid(votes=["kernel"], width=(0.1, 0.2, 0.4)),
]
_BLOCK_ROWS = 100
_NEAREST = 1e-6  # the squared distance at which a duplicate row votes


def _feature_weights(examples: Examples, distance: str) -> NDArray:
    """Weight each feature in the squared distance: equally, or by its information gain or ratio."""
    weights = np.ones(examples.train.shape[1])
    if distance == "plain":
        return weights
    for index, column in enumerate(examples.train.T):
        edges = np.unique(np.quantile(column, np.linspace(0, 1, 11), method="lower"))
        bins = np.searchsorted(edges, column)
        weights[index] = mutual_info_score(examples.labels, bins)
        if distance == "gain ratio":
            weights[index] /= mutual_info_score(bins, bins)
    return weights + 1e-12


def _neighbors(rows: NDArray, train: NDArray, most: int) -> tuple[NDArray, NDArray]:
    """Find each row's nearest neighbours, as squared distances and indices. Ties go by index."""
    squares = euclidean_distances(rows, train, squared=True).astype(np.float32)
    # Floats of one sign sort as their bits do, and sorting integers is far faster than argsort.
    packed = np.abs(squares).view(np.int32).astype(np.int64) << 32 | np.arange(len(train))
    packed.sort(axis=1)
    nearest = packed[:, :most]
    return (nearest >> 32).astype(np.int32).view(np.float32), nearest & 0xFFFFFFFF


def _vote_weights(squares: NDArray, votes: str, width: float | None) -> NDArray:
    if votes == "distance":
        return 1 / np.sqrt(squares + _NEAREST)
    if width is not None:
        # Measured from the nearest neighbour, so that a remote row's votes do not all vanish.
        return np.exp(np.maximum((squares[:, :1] - squares) / width**2, -60))
    return np.ones_like(squares)


def _positive_share(votes: NDArray, labels: NDArray, counts: list[int]) -> NDArray:
    """Compute rows × counts: the positive share of the votes of that many nearest neighbours."""
    starts = [0, *counts[:-1]]
    positive = np.add.reduceat(votes * labels, starts, axis=1).cumsum(axis=1)
    return positive / np.add.reduceat(votes, starts, axis=1).cumsum(axis=1)


def _class_shares(classes: int, votes: NDArray, labels: NDArray, counts: list[int]) -> NDArray:
    """Compute classes × rows × counts: each class's share, in one pass over the votes."""
    shape = classes, len(votes), len(counts)
    first_count = np.searchsorted(counts, np.arange(counts[-1]), side="right")
    cells = np.ravel_multi_index((labels, np.arange(len(votes))[:, None], first_count), shape)
    totals = np.bincount(cells.ravel(), votes.ravel(), np.prod(shape)).reshape(shape).cumsum(axis=2)
    return totals / totals.sum(axis=0)


def _train(examples: Examples, models: Sequence[Params], seed: int) -> Iterator[NDArray]:
    weights = _feature_weights(examples, models[0]["distance"])
    scale = np.sqrt(weights / (2 * weights @ examples.train.var(axis=0, dtype=float)))
    train = examples.train * scale
    counts = sorted({model["K"] for model in models})
    tally = partial(_class_shares, examples.classes) if examples.multiclass else _positive_share
    shares: dict[tuple, list[NDArray]] = {(m["votes"], m.get("width")): [] for m in models}
    for start in range(0, len(examples.unseen), _BLOCK_ROWS):
        block = examples.unseen[start : start + _BLOCK_ROWS] * scale
        squares, indices = _neighbors(block, train, counts[-1])
        labels = examples.labels[indices]
        for voting, blocks in shares.items():
            blocks.append(tally(_vote_weights(squares, *voting).astype(float), labels, counts))
    for model in models:
        column = counts.index(model["K"])
        yield np.hstack([b[..., column] for b in shares[model["votes"], model.get("width")]])


def _neighbor_counts(rows: int, values: int) -> list[int]:
    """List distinct values of K from 1 to `rows`, spread evenly on a log scale."""
    counts: list[int] = []
    for count in np.geomspace(1, rows, values).round():
        counts.append(min(rows, max(int(count), counts[-1] + 1 if counts else 1)))
    return sorted(set(counts))


def _plan(examples: Examples, size: StudySize) -> Iterator[list[Params]]:
    quick = size == "quick"
    values = 8 if quick else 12 if examples.multiclass else _K_VALUES
    counts = _neighbor_counts(len(examples.train), values)
    votings = [*_VOTES[:2], _VOTES[3]] if quick or examples.multiclass else _VOTES
    for distance in ["plain"] if quick else ["plain", "gain", "gain ratio"]:
        yield [
            model for votes in votings for model in grid({"distance": distance} | votes, K=counts)
        ]


def _describe(params: Params) -> str:
    votes = f"kernel {params['width']:g}" if "width" in params else params["votes"]
    distance = "" if params["distance"] == "plain" else f", by {params['distance']}"
    return f"K={params['K']} {votes}{distance}"


KNN = Learner("KNN", _plan, _train, _describe)
