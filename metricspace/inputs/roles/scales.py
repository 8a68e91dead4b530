"""Tell from a model's numbers whether they are probabilities, percentages or their logarithms."""

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics.multiclass.kinds import SUM_ALLOWANCE
from metricspace.tasks.conversion import Scale

_ROWS_FOR_DIGITS = 200
_WHOLE = 2.0**53  # no larger float has decimals


@np.errstate(over="ignore", invalid="ignore")  # a sum too large for a float is not 1
def scale_of_sum(values: NDArray[np.floating], is_strict: bool = False) -> Scale | None:
    """Find the scale on which classes × rows of values add up to 1, allowing for rounding.

    Unless `is_strict`, which decides whether they are a distribution, a few rows may be off.
    """
    if (has_gap := np.isnan(values).any(axis=0)).any():
        values = values[:, ~has_gap]
    if len(values) < 2 or not values.size:
        return None
    rounding = _rounding(values) if is_strict else max(0.005, _rounding(values))
    spread = rounding * (len(values) if is_strict else min(len(values), 10))

    def is_one(shares: NDArray[np.floating], total: float, allowance: float) -> bool:
        off = np.abs(shares.sum(axis=0, dtype=np.float64) / total - 1)
        is_close = (off <= max(SUM_ALLOWANCE, min(allowance * 1.01, 0.25))) & (shares.min(0) >= 0)
        return bool(is_close.all() if is_strict else is_close.mean() > 0.95)

    if is_one(values, 1, spread):
        return "probability"
    if is_one(values, 100, max(spread / 100, 0.002 * (not is_strict))):
        return "percent"
    if values.max() <= SUM_ALLOWANCE and is_one(np.exp(values), 1, 2 * rounding):
        return "log_probability"
    return None


def _rounding(values: NDArray[np.floating]) -> float:
    """Estimate how far writing may have moved a score: by decimals, or by half precision."""
    sample = values[:, :_ROWS_FOR_DIGITS].astype(np.float64).clip(-_WHOLE, _WHOLE)
    for digits in range(7):
        shifted = sample * 10**digits
        if (np.abs(shifted - shifted.round()) <= 2e-7 * np.abs(shifted) + 1e-9).all():
            return 0.5 / 10**digits * (digits > 0 or sample.max() > 1)
    # Half precision leaves the low bits empty, and bfloat16 keeps just eight.
    mantissas = np.frexp(sample)[0] * 2**11
    return 2.0**-7 / min(len(values), 2) if (mantissas == mantissas.round()).all() else 0.0
