"""Support vector machines: one kernel matrix serves every C.

The full binary grid has linear, polynomial (degree 2 and 3) and RBF kernels (γ from 0.001 to 2),
with C from 1e-7 to 1,000.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics.pairwise import linear_kernel, polynomial_kernel, rbf_kernel
from sklearn.svm import SVC

from metricspace.metrics.multiclass.kinds import softmax
from metricspace.study.encoding import Examples
from metricspace.study.learners.learner import Learner, Params, StudySize, grid

_COSTS = (1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0, 1000.0)
_MULTICLASS_COSTS = (0.01, 0.1, 1.0, 3.0, 10.0, 100.0, 1000.0)
_WIDTHS = (0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1.0, 2.0)
# With a large C on overlapping classes the solver would run for minutes. It is stopped, and the
# unfinished model stays in the library as one more poor one.
_MOST_ITERATIONS = 30_000
_BLOCK_ROWS = 500


def _kernel(rows: NDArray, train: NDArray, params: Params) -> NDArray:
    if params["kernel"] == "rbf":
        return rbf_kernel(rows, train, gamma=params["gamma"])
    if params["kernel"] == "poly":
        return polynomial_kernel(rows, train, degree=params["degree"])
    return linear_kernel(rows, train)


def _train(examples: Examples, models: Sequence[Params], seed: int) -> Iterator[NDArray]:
    train = examples.train.astype(float)
    gram = _kernel(train, train, models[0])
    coefficients, intercepts = np.zeros((len(models), examples.classes - 1, len(train))), []
    for dual, model in zip(coefficients, models, strict=True):
        machine = SVC(kernel="precomputed", C=model["C"], max_iter=model["iterations"])
        machine.fit(gram, examples.labels)
        dual[:, machine.support_] = machine.dual_coef_
        intercepts.append(machine.intercept_)
    blocks = np.split(examples.unseen, range(_BLOCK_ROWS, len(examples.unseen), _BLOCK_ROWS))
    kernels = (_kernel(block.astype(float), train, models[0]).T for block in blocks)
    if examples.multiclass:
        members = [np.flatnonzero(examples.labels == each) for each in range(examples.classes)]
        margins = [_least_margins(coefficients, intercepts, members, each) for each in kernels]
        yield from map(softmax, np.concatenate(margins, axis=-1))
        return
    # Margins are scaled linearly to 0..1, which also cancels the intercept.
    for margin in np.hstack([coefficients[:, 0] @ kernel for kernel in kernels]):
        spread = np.ptp(margin)
        yield (margin - margin.min()) / spread if spread else np.full(len(margin), 0.5)


def _least_margins(
    coefficients: NDArray, intercepts: list[NDArray], members: list[NDArray], kernel: NDArray
) -> NDArray:
    """Compute models × classes × rows: each class's smallest one-vs-one margin.

    Only a class that wins all its pairs has a positive one, and libsvm predicts that class too.
    Unlike a count of votes, a margin measures the confidence of the prediction.
    """
    classes, by_class = len(members), [kernel[rows] for rows in members]
    first, second = np.triu_indices(classes, 1)
    least = []
    for dual, intercept in zip(coefficients, intercepts, strict=True):
        # What each class's support vectors add to its margin against each of the others.
        parts = np.stack([dual[:, rows] @ by_class[each] for each, rows in enumerate(members)])
        pairs = parts[first, second - 1] + parts[second, first] + intercept[:, None]
        margins = np.full((classes, classes, kernel.shape[1]), np.inf)
        margins[first, second], margins[second, first] = pairs, -pairs
        least.append(margins.min(axis=1))
    return np.stack(least)


def _plan(examples: Examples, size: StudySize) -> Iterator[list[Params]]:
    quick = size == "quick"
    kernels = [
        *grid(kernel=["linear"]),
        *grid(kernel=["poly"], degree=[2] if quick else [2, 3]),
        *grid(kernel=["rbf"], gamma=(0.01, 0.1, 0.5) if quick else _WIDTHS),
    ]
    full_costs = _MULTICLASS_COSTS if examples.multiclass else _COSTS
    for kernel in kernels:
        costs = (0.001, 0.1, 1.0, 10.0) if quick else full_costs
        yield grid(kernel, C=costs, iterations=[_MOST_ITERATIONS])


def _describe(params: Params) -> str:
    kernel = {"linear": "linear", "poly": "poly degree {degree}", "rbf": "rbf γ={gamma:g}"}
    return (kernel[params["kernel"]] + " C={C:g}").format(**params)


SVM = Learner("SVM", _plan, _train, _describe, effort=6)
