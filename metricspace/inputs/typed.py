"""A number as a person types it into a field or after a flag."""

import re
from math import isfinite


def typed_number(text: str) -> float:
    """Read such forms as 0.3, 0,3, 30% and 1,000. Raise ValueError for all else."""
    digits = text.strip().removesuffix("%").strip().replace("−", "-")
    is_grouped = re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", digits)
    digits = digits.replace(",", "" if is_grouped else ".")
    # Moving the point is exact, where dividing by 100 is not.
    value = float(f"{digits}e-2" if text.strip().endswith("%") else digits)
    if not isfinite(value):
        raise ValueError(text)
    return value
