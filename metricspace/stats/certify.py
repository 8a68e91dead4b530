"""Certify thresholds that keep a bound on new data, with a stated confidence.

Thresholds are tested in a fixed order, safest first, each by a one-sided exact binomial test, and
the first failure ends the sequence. That needs no correction for the number of thresholds and no
held-out rows (fixed-sequence testing, as in Angelopoulos and others, "Learn then Test").
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betainc, ndtr, ndtri

from metricspace.metrics.decisions import distinct_thresholds
from metricspace.metrics.goals import Goal
from metricspace.metrics.ranking import Counts, Floats
from metricspace.metrics.rows import Rows
from metricspace.stats.draws import Draws, student

# The few highest scores can never certify a precision, so its sequences start further down. Each
# has a start, in predicted positives per positive, and a share of the error rate. The two early
# ones serve a model that is precise only at a low recall.
PRECISION_STARTS = ((1 / 4, 0.9), (1 / 16, 0.05), (0.0, 0.05))
# A safe threshold makes too few errors to show how heavy or clustered errors are, so that is read
# from this many more errors, and from the errors of this many more groups.
ERRORS_AHEAD, GROUPS_AHEAD = 50, 20
MOST_GROWTH = 1000


@dataclass(frozen=True)
class _Sequence:
    """A model's thresholds in the order of testing. A row that counts against the bound, such as
    a false positive for precision, is an error."""

    thresholds: Floats
    rows: Counts  # that lie between the safe end and each threshold
    error_rate: Floats
    total: Floats  # the weight that the rate is a share of
    error_weight: Floats  # of a typical error
    other_weight: Floats  # of a typical row that is no error
    design_effect: Floats
    units: float  # the independent groups; infinite if the rows are independent
    positives: float  # their weight

    def sizes(self, allowed: float, alpha: float) -> Floats:
        """Compute the effective number of rows, if the error rate were exactly `allowed`."""
        weight = (1 - allowed) * self.error_weight + allowed * self.other_weight
        sizes = self.total / weight / self.design_effect
        if math.isinf(self.units) or alpha >= 0.5:
            return sizes
        return sizes * (ndtri(alpha) / student(-ndtri(alpha), self.units)) ** 2


def certified_threshold(rows: Rows, scores: NDArray, goal: Goal, alpha: float) -> float | None:
    """Find the best threshold that keeps the goal's bound, or None if none is shown to.

    The chance that a threshold is returned and breaks the bound in the population is `alpha` at
    most. Predicting one class for every row does not count, except where it shows a precision.
    """
    return _last_passed(_sequence(rows, scores, goal), goal, alpha)


def after_selection(alpha: float, scores: Draws) -> float:
    """Lower a test's error rate for a model that was selected on the same rows, by these scores.

    The selection bias (the winner's curse) is estimated from the resamples, in standard errors, and
    the test's margin grows by as many. With a clear winner, or among near copies, it is close to 0.
    """
    winners = (scores.value[:, None] + scores.centred).argmax(axis=0)
    bias = scores.centred[winners, np.arange(len(winners))] / scores.spread[winners].clip(1e-12)
    return float(ndtr(ndtri(alpha) - max(np.nan_to_num(bias).mean(), 0)))


def certifiable_level(rows: Rows, scores: NDArray, goal: Goal, alpha: float) -> float | None:
    """Find the strictest bound of the goal's kind that these rows certify, in round figures."""
    assert goal.bound
    sequence, ends = _sequence(rows, scores, goal), np.arange(1, 10) / 1000
    levels = np.concatenate([ends, np.arange(1, 100) / 100, 0.99 + ends]).round(3)
    laxer = (
        levels[levels < goal.level][::-1] if goal.bound.is_minimum else levels[levels > goal.level]
    )
    for level in laxer.tolist():
        if _last_passed(sequence, replace(goal, level=level), alpha) is not None:
            return level
    return None


def rows_needed(rows: Rows, scores: NDArray, goal: Goal, alpha: float) -> float | None:
    """Estimate how many such rows would certify the bound, or None if more would not help."""
    sequence, allowed = _sequence(rows, scores, goal), _allowed(goal)
    if allowed == 0 or len(sequence.rows) < 3:
        return None
    growths, sizes = np.geomspace(1.2, MOST_GROWTH, 200), sequence.sizes(allowed, alpha)
    if goal.kind == "min_precision":
        # The precision of fewer rows than this says too little about that of many.
        enough = sequence.rows >= min(20, sequence.rows[-1])
        tests = [
            (int(np.argmax(enough & (sequence.total >= start * sequence.positives))), alpha * share)
            for start, share in PRECISION_STARTS[:2]
        ]
    else:
        tests = [(1, alpha)]
    passes = np.zeros(len(growths), dtype=bool)
    for place, level in tests:
        # One row's share falls as rows are added; that of tied rows does not.
        rate = sequence.error_rate[place] * (sequence.rows[place] > 1)
        size = sizes[place] * growths
        passes |= _p_values(rate, size, allowed) <= level
    return rows.size.rows * float(growths[passes.argmax()]) if passes.any() else None


def _allowed(goal: Goal) -> float:
    assert goal.bound
    return 1 - goal.level if goal.bound.is_minimum else goal.level


def _p_values(error_rate: Floats, sizes: Floats, allowed: float) -> Floats:
    """Compute the binomial probability of so few errors, extended to fractional counts."""
    errors = error_rate * sizes
    return np.where(
        errors < sizes, betainc((sizes - errors).clip(1e-9), errors + 1, 1 - allowed), 1
    )


def _last_passed(sequence: _Sequence, goal: Goal, alpha: float) -> float | None:
    """Return the last threshold that passes its test, or None if only the trivial one does."""
    allowed, last = _allowed(goal), 0
    if not 0 < allowed < 1:
        return float(sequence.thresholds[-1]) if allowed else None
    is_precision = goal.kind == "min_precision"
    for start, share in PRECISION_STARTS if is_precision else ((0.0, 1.0),):
        level, first = alpha * share, 0
        sizes = sequence.sizes(allowed, level)
        if is_precision:
            fewest = 2 * math.ceil(math.log(level) / math.log1p(-allowed))
            is_far_enough = (sizes >= fewest) & (sequence.total >= start * sequence.positives)
            first = int(is_far_enough.argmax()) if is_far_enough.any() else len(sizes) - 1
        # Past the allowed rate every test fails, so no p-value is needed there.
        end = first + int(np.append(sequence.error_rate[first:] > allowed, True).argmax())
        p_values = _p_values(sequence.error_rate[first:end], sizes[first:end], allowed)
        if passed := int(np.append(p_values > level, True).argmax()):
            last = max(last, first + passed - 1)
    return float(sequence.thresholds[last]) if last else None


def _sequence(rows: Rows, scores: NDArray, goal: Goal) -> _Sequence:
    """Order a model's thresholds from the safest, with the error rate and size at each."""
    rows = rows.counted
    scores, is_rising = rows.gather(scores), goal.kind == "min_recall"
    order = np.argsort(scores if is_rising else -scores, kind="stable")
    weights, labels = rows.relative_weights[order], rows.labels[order]
    cuts = np.concatenate([[0], np.flatnonzero(np.diff(scores[order])) + 1, [len(order)]])
    thresholds = distinct_thresholds(scores)[:: 1 if is_rising else -1]

    # Passing a row makes it an error, if it is of this class. Precision is a share of the rows
    # passed, and the other rates are shares of the whole class.
    errors = weights if goal.kind == "budget" else weights * (labels == is_rising)
    grows = goal.kind == "min_precision"
    added, initial = (weights, 0 * errors) if grows else (0 * errors, errors)
    total, wrong = initial.sum() + _running(added), _running(errors)
    error_rate = _ratio(wrong, total, 0).clip(max=1)

    wrong_squares = _running(errors**2)
    other_squares = initial @ initial + _running(added**2) - wrong_squares
    error_weight = _ratio(wrong_squares, wrong, 1)[_ahead(errors > 0, ERRORS_AHEAD)]
    other_weight = _ratio(other_squares, total - wrong, 1)

    effect, units = np.ones(len(total)), math.inf
    if rows.groups is not None:
        by_group, by_row = (
            _squared_residuals(each, initial, added, errors, error_rate)
            for each in (rows.units[order], np.arange(len(order)))
        )
        effect = _ratio(by_group, by_row, np.nan)
        erring = pd.Series(np.where(errors > 0, rows.units[order], -1))
        ahead = _ahead((errors > 0) & ~erring.duplicated().to_numpy(), GROUPS_AHEAD)
        # Past half of the errors, the design effect is that of the few rows that are left.
        halfway = np.searchsorted(wrong, wrong[-1] / 2)
        effect = np.fmax(effect, effect[ahead.clip(max=halfway)])
        # Where no error has been seen, whole groups may be at stake.
        whole_groups = rows.effective_size / rows.effective_units()
        effect = np.nan_to_num(effect, nan=whole_groups).clip(min=1)
        units = rows.effective_units(rows.labels if grows else errors[np.argsort(order)] > 0)
    columns = (error_rate, total, error_weight, other_weight, effect)
    error_rate, total, error_weight, other_weight, effect = (each[cuts] for each in columns)
    return _Sequence(
        thresholds,
        cuts,
        error_rate,
        total,
        error_weight,
        other_weight,
        effect,
        units,
        float(weights[labels].sum()),
    )


def _squared_residuals(
    units: Counts, initial: Floats, added: Floats, errors: Floats, rate: Floats
) -> Floats:
    """Sum (errors − rate × total)² over the units, after each row."""
    starts = np.bincount(units, initial)
    so_far = pd.DataFrame({"total": added, "wrong": errors}).groupby(units).cumsum()
    total, wrong = starts[units] + so_far["total"].to_numpy(), so_far["wrong"].to_numpy()
    total_before, wrong_before = total - added, wrong - errors
    return (
        _running(wrong**2 - wrong_before**2)
        - 2 * rate * _running(wrong * total - wrong_before * total_before)
        + rate**2 * (starts @ starts + _running(total**2 - total_before**2))
    )


def _ahead(is_counted: NDArray[np.bool_], more: int) -> Counts:
    """Find, from each position, the position by which `more` further rows are counted."""
    seen = _running(is_counted)
    return np.searchsorted(seen, seen + more).clip(max=len(is_counted))


def _running(values: NDArray) -> Floats:
    return np.append(0.0, np.cumsum(values))


def _ratio(above: Floats, below: Floats, default: float) -> Floats:
    return np.divide(above, below, out=np.full(len(above), float(default)), where=below > 1e-9)
