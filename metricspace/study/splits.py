"""Split a user's rows as the study splits its own, in proportion where there are fewer."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from metricspace.metrics.ranking import Labels

FEWEST_ROWS = 300  # a hundred a split, which is the fewest on which CAL is defined
_SEED = 2004


def split_sizes(rows: int) -> dict[str, int]:
    """At most 4,000, 1,000 and 20,000: kernels and neighbours cost the square of the rows."""
    validation = min(max(rows // 5, 100), 1_000)
    train = min((rows - validation) // 2, 4_000)
    return {
        "train": train,
        "validation": validation,
        "test": min(rows - train - validation, 20_000),
    }


def draw_split(labels: Labels, groups: ArrayLike | None = None) -> dict[str, NDArray[np.intp]]:
    """Each split's row numbers. Each has its share of the positives, and no group is in two."""
    units = np.arange(len(labels)) if groups is None else pd.factorize(np.asarray(groups))[0]
    has_positive = pd.Series(np.bincount(units, labels) > 0)
    shuffled = has_positive.sample(frac=1, random_state=_SEED)
    # Spread each kind of unit evenly along one queue, and cut the splits off its front.
    by_kind = shuffled.groupby(shuffled)
    places = ((by_kind.cumcount() + 0.5) / by_kind.transform("size")).sort_index().to_numpy()
    queue = np.lexsort((units, places[units]))

    split = {}
    for name, size in split_sizes(len(labels)).items():
        split[name] = np.sort(queue[:size])
        queue = queue[~np.isin(units[queue], units[split[name]])]
    return split
