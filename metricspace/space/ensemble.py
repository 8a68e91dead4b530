"""Ensemble selection: greedily average a library's models for one metric.

After Caruana, Niculescu-Mizil, Crew and Ksikes, "Ensemble Selection from Libraries of Models".
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metricspace.errors import UnavailableError
from metricspace.metrics.ranking import Floats, Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import CELLS_PER_BATCH

LIBRARY = 200
STARTERS = 5
STEPS = 50
RUNS = 20
# With fewer models, the five that start a run would be most of its half, however poor they are.
SMALLEST_HALVED_LIBRARY = 20

Merit = Callable[[NDArray], Floats]


@dataclass(frozen=True)
class Ensemble:
    """`steps[s]` holds each candidate's weight, had every run been stopped after s additions."""

    steps: Floats

    @property
    def weights(self) -> Floats:
        return self.steps[-1]


def select_ensemble(
    rows: Rows,
    candidates: NDArray[np.floating],
    metric: Metric,
    rules: Rules,
    *,
    seed: int = 0,
    without: int | None = None,
    progress: Callable[[float], None] = lambda fraction: None,
) -> Ensemble:
    """Weigh the candidates (models × validation rows, probabilities) to do best on the metric.

    Each run takes a random half of the best candidates, starts from its best five, and adds
    whichever helps most, again and again; the runs' best steps are averaged. A small library
    gets one run over all of it, from its best model. `without` withholds one candidate from the
    same halves, so that any change in the result is due to it.
    """
    merit = _merit(rows, metric, rules)
    alone = merit(candidates)
    library = np.argsort(-alone, kind="stable")[: min(LIBRARY, np.isfinite(alone).sum())]
    if len(library) < 2:
        raise UnavailableError(
            f"A mix needs two candidates with a score on {metric.id}, and on the {len(rows):,} "
            f"rows to choose on there are {len(library)}. Choose another metric."
        )

    if len(library) < SMALLEST_HALVED_LIBRARY:
        bags, starters = [library], 1
    else:
        random, size = np.random.default_rng(seed), len(library)
        bags = [library[np.sort(random.permutation(size)[: size // 2])] for _ in range(RUNS)]
        starters = STARTERS

    steps = np.zeros((STEPS + 1, len(candidates)))
    for run, bag in enumerate(bag[bag != without] for bag in bags):
        for step, weights in enumerate(_climb(candidates[bag], starters, merit)):
            steps[step, bag] += weights / len(bags)
            progress((run + step / STEPS) / len(bags))
    return Ensemble(steps)


def average(weights: Floats, candidates: NDArray[np.floating]) -> Floats:
    """The weighted mean prediction. Rows on which all members tie stay tied, as BLAS may not."""
    total = np.zeros(candidates.shape[1])
    for member in np.flatnonzero(weights):
        total += weights[member] * candidates[member]
    # The weights sum to 1 only up to rounding, which must not move a score across a threshold.
    return total.round(12)


def _climb(bag: NDArray, starters: int, merit: Merit) -> Iterator[Floats]:
    """One run over a bag sorted best first. After each step, yields the best weights so far."""
    bag = bag.astype(np.float64)
    counts = (np.arange(len(bag)) < starters).astype(np.float64)
    total = bag[:starters].sum(axis=0)
    best, weights = merit((total[None] / starters).astype(np.float32))[0], counts / starters
    yield weights
    trials = np.empty(bag.shape, dtype=np.float32)  # as predictions are stored, and quick to sort
    for size in range(starters + 1, starters + STEPS + 1):
        np.divide(bag + total, size, out=trials)
        merits = merit(trials)
        chosen = merits.argmax()
        counts[chosen] += 1
        total += bag[chosen]
        if merits[chosen] > best:
            best, weights = merits[chosen], counts / size
        yield weights


def _merit(rows: Rows, metric: Metric, rules: Rules) -> Merit:
    """The metric of each of a batch of predictions, with higher better and undefined worst."""
    batch = max(1, CELLS_PER_BATCH // len(rows))

    def merit(scores: NDArray) -> Floats:
        values = [
            metric(rows.rank(scores[start : start + batch], rules))
            for start in range(0, len(scores), batch)
        ]
        return np.nan_to_num(metric.sign * np.concatenate(values), nan=-np.inf)

    return merit
