"""Ensemble selection: greedily average a library's models for one metric.

After Caruana, Niculescu-Mizil, Crew and Ksikes, "Ensemble Selection from Libraries of Models".
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metricspace.errors import UnavailableError
from metricspace.metrics.multiclass.class_scores import ClassScores, ClassTally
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
# A multiclass ensemble takes longer to score, so the total work of a search is capped.
MOST_CLASS_SCORES = 300_000_000
FEWEST_RUNS = 4

BatchScorer = Callable[[NDArray], Floats]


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
    """Find the weights of the candidates (models × any classes × rows) that optimize the metric.

    Each run takes a random half of the best candidates, starts from its best five, and adds
    the model that helps most at each step. The runs' best steps are averaged. A small library
    gets one run over all of it, from its best model. `without` withholds one candidate from the
    same halves, so that any change in the result is due to it.
    """
    score = _batch_scorer(rows, metric, rules)
    alone = score(candidates)
    size, runs = extent(rows, int(np.isfinite(alone).sum()))
    library = np.argsort(-alone, kind="stable")[:size]
    if len(library) < 2:
        raise UnavailableError(
            f"An ensemble needs two candidates with a score on {metric.in_sentence}, and on these "
            f"{len(rows):,} rows there are {len(library)}. Choose another metric."
        )

    if len(library) < SMALLEST_HALVED_LIBRARY:
        bags, starters = [library], 1
    else:
        random = np.random.default_rng(seed)
        bags = [library[np.sort(random.permutation(size)[: size // 2])] for _ in range(runs)]
        starters = STARTERS

    steps = np.zeros((STEPS + 1, len(candidates)))
    for run, bag in enumerate(bag[bag != without] for bag in bags):
        for step, weights in enumerate(_greedy_run(candidates[bag], starters, score)):
            steps[step, bag] += weights / len(bags)
            progress((run + step / STEPS) / len(bags))
    return Ensemble(steps)


def extent(rows: Rows, candidates: int) -> tuple[int, int]:
    """Return how many of the best candidates a search on these rows uses, and in how many runs."""
    size = min(candidates, LIBRARY)
    if not rows.classes:
        return size, RUNS
    tries = MOST_CLASS_SCORES // (STEPS * len(rows) * len(rows.classes))  # per step, in all runs
    if (halved := min(size, 2 * tries // FEWEST_RUNS)) >= SMALLEST_HALVED_LIBRARY:
        return halved, min(RUNS, tries // (halved // 2))
    return min(size, max(tries, STARTERS), SMALLEST_HALVED_LIBRARY - 1), 1


def average(weights: Floats, candidates: NDArray[np.floating]) -> NDArray[np.floating]:
    """Average predictions with weights. Unlike with BLAS, rows tied in all members stay tied."""
    members = np.flatnonzero(weights)

    def total(scores: NDArray[np.floating]) -> Floats:
        return sum((weights[each] * scores[each] for each in members), np.zeros(scores.shape[1]))

    if candidates.ndim == 2:
        # The weights sum to 1 only up to rounding, which must not move a score across a threshold.
        return total(candidates).round(12)
    by_class = map(total, candidates.swapaxes(0, 1))
    return np.fromiter(by_class, (candidates.dtype, candidates.shape[2:]), candidates.shape[1])


def _greedy_run(bag: NDArray, starters: int, score: BatchScorer) -> Iterator[Floats]:
    """Select greedily from a bag sorted best first, yielding the best weights at each step."""
    bag = np.ascontiguousarray(bag, np.float64)
    counts = (np.arange(len(bag)) < starters).astype(np.float64)
    total = bag[:starters].sum(axis=0)
    best, weights = score((total[None] / starters).astype(np.float32))[0], counts / starters
    yield weights
    trials = np.empty(bag.shape, dtype=np.float32)  # as predictions are stored, and quick to sort
    for size in range(starters + 1, starters + STEPS + 1):
        np.divide(bag + total, size, out=trials)
        values = score(trials)
        if bag.ndim == 3 and size == 2:
            # Two confident models tie wherever they disagree, so no second model would enter.
            values[0] = -np.inf
        chosen = values.argmax()
        counts[chosen] += 1
        total += bag[chosen]
        if values[chosen] > best:
            best, weights = values[chosen], counts / size
        yield weights


def _batch_scorer(rows: Rows, metric: Metric, rules: Rules) -> BatchScorer:
    """Return a function that scores a batch of predictions, with higher better and NaN as −inf."""
    batch = max(1, CELLS_PER_BATCH // len(rows))
    counted = rows.counted

    def tally(scores: NDArray) -> ClassTally:
        kept = np.ascontiguousarray(counted.gather(scores))
        return ClassTally(ClassScores(kept, counted.targets, rules, counted.weights))

    def score(scores: NDArray) -> Floats:
        batches = (scores[start : start + batch] for start in range(0, len(scores), batch))
        tallies = map(tally, scores) if rows.classes else (rows.rank(x, rules) for x in batches)
        values = [metric(each) for each in tallies]
        return np.nan_to_num(metric.sign * np.concatenate(values), nan=-np.inf)

    return score
