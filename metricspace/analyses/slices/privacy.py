"""Slices for someone who may not see single rows.

Two slices that differ by one row give that row away by subtraction, and so can any sum of slices.
So slices are withheld until no combination of them isolates a few rows, and the rest are rounded.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from metricspace.analyses.slices.tables import Tables
from metricspace.metrics.ranking import Counts, Floats, Labels
from metricspace.metrics.rows import Rows
from metricspace.stats.slicing import Cut

FEWEST_ROWS = 20
FEW = 5  # no combination isolates so few rows, and counts are multiples of it
DECIMALS = 2
ROWS_PER_BATCH = 20_000
NOTICE = "For a view-only token, the figures are rounded and there is no search."
_COUNTS = ["rows", "positives", "missed", "false_alarms"]
_BY_CLASS = ["positives", "constant", "observed", "missed", "miss_rate"]
_BY_CLASS += ["false_alarms", "false_alarm_rate"]
_ROUNDED = ["score", "low", "high", "constant", "others", "gap", "gap_low", "gap_high", "reach"]
_ROUNDED += ["observed", "predicted", "miss_rate", "false_alarm_rate"]
_ROUNDED += ["winner_score", "loser_score"]


def visible_codes(cuts: Sequence[Cut], test: Rows) -> dict[str, list[int]]:
    """List by column the slices that may be shown. Give every column's cut, whichever are asked
    for, since the answers to several requests can be combined."""
    codes = np.column_stack([test.gather(cut.codes["test"]) for cut in cuts])
    starts = np.cumsum([1, *(len(cut.values) for cut in cuts)])
    # One column for all the rows, whose scores are known too, and then one for each slice.
    members = np.column_stack([np.zeros(len(test), np.intp), codes + starts[:-1]])
    is_shown = np.zeros(starts[-1], bool)
    is_shown[0] = True
    for start, own in zip(starts, codes.T, strict=False):
        is_shown[start + _large_enough(np.bincount(own))] = True
    for weights in [np.ones(len(test)), *[test.relative_weights] * (test.weights is not None)]:
        _withhold_isolating(members, weights, is_shown)
    return {
        cut.column: np.flatnonzero(is_shown[start : start + len(cut.values)]).tolist()
        for cut, start in zip(cuts, starts, strict=False)
    }


def _large_enough(sizes: NDArray) -> Counts:
    """Drop a column's smallest slices, until those dropped have enough rows between them too."""
    shown = sorted(np.flatnonzero(sizes), key=lambda code: -sizes[code])
    while shown and (
        sizes[shown[-1]] < FEWEST_ROWS or 0 < sizes.sum() - sizes[shown].sum() < FEWEST_ROWS
    ):
        shown.pop()
    return np.array(shown, np.intp)


def _withhold_isolating(members: Counts, weights: Floats, is_shown: Labels) -> None:
    """Clear flags of `is_shown` until every row's leverage among the shown slices is below 1 / FEW.

    If a combination of slices covered only k rows, one of those would have a leverage of 1 / k.
    """
    count, width = members.shape
    cells = weights.repeat(width), members.ravel(), np.arange(count + 1) * width
    exposed = csr_array(cells, shape=(count, len(is_shown)))
    gram = (exposed.T @ exposed).toarray()
    while exposed.shape[0] and is_shown[1:].any():
        inverse = np.linalg.pinv(gram * np.outer(is_shown, is_shown), 1e-10, hermitian=True)
        starts = range(0, exposed.shape[0], ROWS_PER_BATCH)
        batches = (exposed[start : start + ROWS_PER_BATCH] for start in starts)
        leverage = np.concatenate([each.multiply(each @ inverse).sum(axis=1) for each in batches])
        if leverage.max() < 1 / FEW - 1e-9:
            return
        shares = np.where(is_shown, np.abs(exposed[[leverage.argmax()]] @ inverse)[0], -1)[1:]
        is_shown[1 + np.flatnonzero(shares >= shares.max() - 1e-9)[-1]] = False
        # Withholding a slice never raises a leverage.
        exposed = exposed[np.flatnonzero(leverage >= 1 / FEW - 1e-9)]


def rounded(tables: Tables) -> Tables:
    """Round the figures, and blank those that rest on a few rows of one class."""

    def coarse(table: pd.DataFrame) -> pd.DataFrame:
        if table.empty:
            return table
        is_pure = np.minimum(table["positives"], table["rows"] - table["positives"]) < FEW
        table = table.assign(**{c: table[c].mask(is_pure) for c in _BY_CLASS if c in table})
        counts = (table.filter(_COUNTS) / FEW).round() * FEW
        table = table.assign(**counts, **table.filter(_ROUNDED).round(DECIMALS))
        return table.astype({"rows": int})

    scores, has_few = tables.scores, tables.scores["low"].isna()
    scores = scores.assign(
        **{name: scores[name].mask(has_few) for name in ("score", "others", "gap")},
        reason=scores["reason"].mask(has_few, "too few rows to show"),
    )
    scores = scores.assign(**{c: scores[c].mask(scores["p"].isna()) for c in ("others", "gap")})
    errors, reversals = coarse(tables.errors), coarse(tables.reversals)
    return replace(tables, scores=coarse(scores), errors=errors, reversals=reversals)
