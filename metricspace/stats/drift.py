"""Test whether a metric on new rows differs from a bound, or from an earlier estimate."""

import math

from scipy.special import betaincinv, ndtri

from metricspace.stats.draws import LEVEL, Draws, Interval

# With fewer rows or groups of the kind that a measure counts, only an exact test can be trusted.
FEWEST_UNITS = 10


def side_of(new: Draws, reference: Interval, alpha: float, is_proportion: bool = False) -> int:
    """Return 1 if the new value is significantly above the reference, −1 if below, and otherwise 0.

    Each side is wrongly named with chance `alpha`. The reference is an independent estimate with
    its 95% interval, or a bound, whose interval is a point. The two margins add in quadrature, each
    taken towards the other value (Zou and Donner's method of variance estimates recovery).
    """
    gap = float(new.value) - reference.value
    if not math.isfinite(gap) or (new.units < FEWEST_UNITS and not is_proportion):
        return 0
    limits = _exact_limits(new, alpha) if is_proportion else new.interval(2 * alpha)
    widening = ndtri(alpha) / ndtri(LEVEL / 2)
    new_end, reference_end = (
        (limits.low, reference.high) if gap > 0 else (limits.high, reference.low)
    )
    margin = math.hypot(limits.value - new_end, widening * (reference_end - reference.value))
    return int(math.copysign(1, gap)) if abs(gap) > margin + 1e-9 else 0


def _exact_limits(draws: Draws, alpha: float) -> Interval:
    """Compute the Clopper–Pearson limits on the effective size. Far out in the tails, Wilson's are
    too narrow for a proportion with few errors."""
    share, size = float(draws.value), float(draws.size)
    if not math.isfinite(size):  # weights or groups
        variance = share * (1 - share)
        size = min(float(draws.units), variance / float(draws.error) ** 2 if variance else math.inf)
    if not size > 0:
        return Interval(share, -math.inf, math.inf)
    hits, misses = share * size, (1 - share) * size
    low = betaincinv(hits, misses + 1, alpha) if hits > 0 else 0.0
    high = betaincinv(hits + 1, misses, 1 - alpha) if misses > 0 else 1.0
    return Interval(share, low, high)
