"""The models that are not significantly worse than the best."""

import numpy as np
from scipy.special import ndtri

from metricspace.metrics.ranking import Labels
from metricspace.stats.draws import LEVEL, Draws, student_tail

_MODELS_AT_ONCE = 256  # a table of all pairs of 5,000 models would take 200 MB, several times over


def tie_set(scores: Draws) -> Labels:
    """Mark the models that no other beats significantly (multiple comparisons with the best).

    `scores` has one estimate per model, and higher is better. The truly best model is marked 95% of
    the time.
    """
    values, noise, unseen = scores.value, scores.centred.T, scores.unseen_error
    if not len(values):
        return np.ones(0, dtype=bool)
    variances = (noise**2).mean(axis=0)
    # Copies of one model differ by rounding alone, which is no difference.
    least_error = 1e-6 * np.sqrt(variances.max()) + 1e-12
    others = noise.astype(np.float32)
    tied = np.empty(len(values), dtype=bool)
    for first in range(0, len(values), _MODELS_AT_ONCE):
        batch = slice(first, first + _MODELS_AT_ONCE)
        covariances = noise[:, batch].T @ noise / len(noise)
        squares = (variances[batch, None] + variances - 2 * covariances).clip(min=0)
        errors = np.sqrt(squares + unseen[batch, None] ** 2 + unseen**2).clip(min=least_error)
        behind = ((values - values[batch, None]) / errors).max(axis=1)
        behind = -ndtri(student_tail(behind, scores.units[batch]))

        # The critical value is at most Bonferroni's. It is at least that of one two-sided test,
        # or of two equal models one would be called worse a tenth of the time.
        tied[batch] = behind <= ndtri(1 - LEVEL / 2)
        is_close = ~tied[batch] & (behind < ndtri(1 - LEVEL / len(values)) + 0.5)
        for place in np.flatnonzero(is_close):
            leads = (others - others[:, first + place, None]) / errors[place].astype(np.float32)
            tied[first + place] = behind[place] <= np.quantile(leads.max(axis=1), 1 - LEVEL)
    return tied
