"""A problem for someone who may not see its rows: curves in steps of 20 rows or more.

Neighbouring rows are pooled, and each gets its pool's mean score. Whatever is then drawn or fitted
cannot distinguish the rows of one pool. Scores, intervals and tests stay exact.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from metricspace.analyses.memo import per_problem
from metricspace.analyses.populations import is_study_ensemble
from metricspace.metrics.curves import CurveSummary, Summary, summarize
from metricspace.metrics.multiclass.summary import ClassSummary
from metricspace.metrics.probability import bin_of
from metricspace.metrics.ranking import Counts
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import interpret
from metricspace.problems.problem_data import OnDemand, ProblemData
from metricspace.problems.records import Predictions

STEP_ROWS = 20
POOLED = (
    f"With a view-only token, added models are pooled in steps of {STEP_ROWS} rows or more, "
    "so the figures may differ a little from the owner's."
)


class CoarseCurves(OnDemand[Summary]):
    """A problem's curves, and the pooled predictions that they are drawn from."""

    def __init__(self, exact: ProblemData) -> None:
        super().__init__(exact.curves, self._summarize)
        self._exact, self.private = exact, private_models(exact)
        self.predictions = OnDemand(exact.predictions, self._pool)

    def _pool(self, model_id: str) -> Predictions:
        exact = self._exact
        if model_id not in self.private:
            return exact.predictions[model_id]
        return {
            split: pool(exact.rows[split], own, interpret(own, exact.problem.rules).rules.cut)
            for split, own in exact.predictions[model_id].items()
        }

    def _summarize(self, model_id: str) -> Summary:
        exact = self._exact
        if model_id not in self.private:
            return exact.curves[model_id]
        if model_id not in exact.predictions:
            return coarse_summary(exact.curves[model_id])
        if exact.problem.task.has_threshold:
            return summarize(exact.rows["test"], self.predictions[model_id]["test"])
        summary, counted = exact.curves[model_id], exact.rows["test"].counted
        if counted.weights is None or not summary.is_probability:
            return coarse_summary(summary)
        # Its bins hold sums of weights, and one heavy row can make a step's worth.
        confidence = np.fmax.reduce(counted.gather(exact.predictions[model_id]["test"]))
        bins = len(summary.bin_rows)
        sizes = np.bincount(bin_of(np.abs(confidence, dtype=np.float64), bins), minlength=bins)
        return coarse_summary(summary, sizes)


@per_problem
def private_models(data: ProblemData) -> frozenset[str]:
    """List the models that users added: all but those of a bundled study."""
    models = data.table.models
    is_public = (models["origin"] == "study") | is_study_ensemble(models)
    return frozenset(models.index[~is_public] if data.problem.origin == "bundled" else models.index)


@per_problem
def coarsened(data: ProblemData) -> ProblemData:
    """Coarsen a problem's curves. Its predictions stay exact: draw from those of `for_curves`."""
    # The memo lasts as long as `data`, so what it keeps must hold a copy and not `data` itself.
    return replace(data, curves=CoarseCurves(replace(data)))


def for_curves(data: ProblemData) -> ProblemData:
    """Give the predictions to draw a curve from, or fit a rule to: pooled, if it is coarsened.

    Multiclass predictions stay exact. Their rule has no threshold and no knots, only a temperature.
    """
    if not data.problem.task.has_threshold or not isinstance(data.curves, CoarseCurves):
        return data
    problem = replace(data.problem, warnings=(POOLED, *data.problem.warnings))
    # A stored rule's isotonic knots are single rows' scores.
    table = replace(data.table, models=data.table.models.assign(rule="{}"))
    return replace(data, problem=problem, table=table, predictions=data.curves.predictions)


def class_scores(
    data: ProblemData, model_id: str, rows: Rows, scores: NDArray[np.floating]
) -> NDArray[np.floating]:
    """Give one class's scores to draw a curve from: pooled, if the problem is coarsened."""
    is_pooled = isinstance(data.curves, CoarseCurves) and model_id in data.curves.private
    return pool(rows, scores, 0.5) if is_pooled else scores


def pool(rows: Rows, scores: NDArray[np.floating], threshold: float) -> NDArray[np.floating]:
    """Give each row its pool's mean score.

    Tied rows stay in one pool, and a decision that 20 rows share stays as it is.
    """
    order = np.argsort(scores, kind="stable")
    ranked, weights = scores[order].astype(np.float64), rows.relative_weights[order]
    decides_anew = np.diff((ranked >= threshold).astype(np.intp), prepend=-1) != 0
    starts_run = np.diff(ranked, prepend=-np.inf) != 0
    run = np.cumsum(starts_run) - 1
    sizes = np.bincount(run, weights > 0)

    # First the decisions are merged until each has rows enough, and then each is cut into steps.
    firsts = run[decides_anew]
    ends = [*firsts[_step_starts(np.add.reduceat(sizes, firsts))], len(sizes)]
    steps = np.concatenate([low + _step_starts(sizes[low:high]) for low, high in pairwise(ends)])
    starts = np.flatnonzero(starts_run)[steps]

    lengths = np.diff(starts, append=len(ranked))
    shares = weights / np.repeat(np.add.reduceat(weights, starts), lengths)
    # Rounding must not take a mean out of its pool, or across the threshold.
    means = np.add.reduceat(ranked * shares, starts).clip(
        ranked[starts], ranked[starts + lengths - 1]
    )
    pooled = np.empty(len(ranked))
    pooled[order] = np.repeat(means, lengths)
    return pooled


def coarse_summary(summary: Summary, sizes: NDArray | None = None) -> Summary:
    """Merge a summary's knots and bins. A confusion matrix reveals no scores, and stays as it is.

    `sizes` counts the rows of each bin, where the summary has only their weights.
    """
    sizes = summary.bin_rows if sizes is None else sizes
    if isinstance(summary, ClassSummary):
        rows, right, sums = _merged(
            sizes, summary.bin_rows, summary.bin_right, summary.bin_confidence
        )
        return replace(summary, bin_rows=rows, bin_right=right, bin_confidence=sums)
    knots = np.append(_step_starts(np.diff(summary.hits + summary.misses)), -1)
    rows, positives, sums = _merged(
        sizes, summary.bin_rows, summary.bin_positives, summary.bin_rows * summary.bin_means
    )
    means = sums / np.where(rows > 0, rows, 1)
    return CurveSummary(summary.hits[knots], summary.misses[knots], rows, positives, means)


def _merged(sizes: NDArray, *columns: NDArray) -> list[NDArray]:
    """Merge neighbouring bins into that of their mean. The columns are rows, hits and scores."""
    if not (bins := len(columns[0])):
        return list(columns)
    merged = [np.add.reduceat(each, _step_starts(sizes)) for each in columns]
    places = bin_of(merged[-1] / merged[0], bins)
    return [np.bincount(places, each, bins).astype(each.dtype) for each in merged]


def _step_starts(sizes: NDArray) -> Counts:
    """Find where to cut a series of sizes, so that each part sums to a step or more."""
    before = np.append(0, np.cumsum(sizes))
    following = np.searchsorted(before, before + STEP_ROWS).tolist()
    starts, last = [0], np.searchsorted(before, before[-1] - STEP_ROWS, side="right") - 1
    while following[starts[-1]] <= last:
        starts.append(following[starts[-1]])
    return np.array(starts)
