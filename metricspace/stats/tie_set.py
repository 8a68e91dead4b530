"""The models that cannot be shown to be worse than the best, from resamples that all share."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from metricspace.metrics.ranking import Floats, Labels
from metricspace.metrics.rows import Rows
from metricspace.stats.intervals import RESAMPLES
from metricspace.stats.verdicts import student_tail

LEVEL = 0.95
# More units than this are resampled in random bundles, which vary as much and cost less.
MOST_UNITS = 5_000
_MODELS_AT_ONCE = 256  # a table of all pairs of 5,000 models would take 200 MB, several times over


def resampled_sums(rows: Rows, values: Iterable[NDArray], resamples: int = RESAMPLES) -> Floats:
    """Sum each series of a value a row over bootstrap resamples of the rows, or of their groups.

    The result is resamples × series, after a first row with the sums as they are. Rows count by
    their weights. The resamples depend on the rows alone, so that separate calls are paired.
    """
    random, units = np.random.default_rng(0), int(rows.units.max()) + 1
    count = min(units, MOST_UNITS)
    bundle = (random.permutation(units) % count)[rows.units]
    sums = np.array([np.bincount(bundle, each * rows.relative_weights, count) for each in values])
    drawn = random.integers(count, size=(resamples, count), dtype=np.int16)
    counts = np.array([np.ones(count), *(np.bincount(each, minlength=count) for each in drawn)])
    return counts @ sums.T


def tie_set(merits: Floats, draws: Floats, units: int, floor: float = 0.0) -> Labels:
    """Flag the models that no other is shown to beat: multiple comparisons with the best.

    `merits` has a value a model, higher better, and `draws` is resamples × models. They rest on so
    many independent `units`. The truly best model is flagged 95% of the time. `floor` is added to
    each difference's standard error, as what one more error would do to it: a rare kind that never
    occurred adds nothing to the resamples.
    """
    draws = draws[np.isfinite(draws).all(axis=1)]
    if not len(merits) or len(draws) < 2:
        return np.ones(len(merits), dtype=bool)
    noise = draws - draws.mean(axis=0)
    variances = (noise**2).mean(axis=0)
    # Copies of one model differ by rounding alone, which is no difference.
    least_error = 1e-6 * np.sqrt(variances.max()) + 1e-12
    others = noise.astype(np.float32)
    tied = np.empty(len(merits), dtype=bool)
    for first in range(0, len(merits), _MODELS_AT_ONCE):
        own = slice(first, first + _MODELS_AT_ONCE)
        covariances = noise[:, own].T @ noise / len(noise)
        errors = np.sqrt((variances[own, None] + variances - 2 * covariances).clip(min=0))
        errors = np.maximum(errors, least_error)
        behind = ((merits - merits[own, None]) / np.hypot(errors, floor)).max(axis=1)
        behind = -ndtri(student_tail(behind, units))

        # The critical value is at most Bonferroni's. It is at least that of one two-sided test,
        # or of two equal models one would be called worse a tenth of the time.
        tied[own] = behind <= ndtri((1 + LEVEL) / 2)
        is_close = ~tied[own] & (behind < ndtri(1 - (1 - LEVEL) / len(merits)) + 0.5)
        for place in np.flatnonzero(is_close):
            leads = (others - others[:, first + place, None]) / errors[place].astype(np.float32)
            tied[first + place] = behind[place] <= np.quantile(leads.max(axis=1), LEVEL)
    return tied
