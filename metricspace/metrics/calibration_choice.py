"""Whether a model is better off calibrated, and by which method."""

import math

# A fall in loss counts if it is large enough to matter, and too large to be luck: the rows must be
# at least 20 times likelier under the better model.
LEAST_RELATIVE_GAIN = 0.01
LEAST_TOTAL_GAIN_BITS = math.log2(20)


def is_clearly_lower(loss: float, than: float, rows: float) -> bool:
    """Whether one mean loss in bits is lower than another by more than is trivial or luck."""
    return than - loss > max(LEAST_RELATIVE_GAIN * than, LEAST_TOTAL_GAIN_BITS / rows)
