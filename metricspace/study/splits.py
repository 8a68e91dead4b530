"""Split a user's rows into training, validation and test sets."""

import sys

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

FEWEST_ROWS = 300  # 100 per split, which is the fewest on which CAL is defined
_SEED = 2004
_MOST_TEST_SCORES = 400_000  # classes × rows, since every model's are held in memory


def split_sizes(rows: int, classes: int = 2) -> dict[str, int]:
    """Size the splits, at most 4,000, 1,000 and 20,000 rows: SVMs and KNN take quadratic time."""
    validation = min(max(rows // 5, 100), 1_000)
    train = min((rows - validation) // 2, 4_000)
    return {
        "train": train,
        "validation": validation,
        "test": min(rows - train - validation, 20_000, _MOST_TEST_SCORES // classes),
    }


def draw_split(labels: NDArray, groups: ArrayLike | None = None) -> dict[str, NDArray[np.intp]]:
    """Draw a stratified split that keeps groups whole, and return each split's row numbers."""
    units = np.arange(len(labels)) if groups is None else pd.factorize(np.asarray(groups))[0]
    highest_class = pd.Series(labels).groupby(units).max()
    shuffled = highest_class.sample(frac=1, random_state=_SEED)
    # Spread each kind of unit evenly along one queue, and cut the splits off its front.
    by_kind = shuffled.groupby(shuffled)
    places = ((by_kind.cumcount() + 0.5) / by_kind.transform("size")).sort_index().to_numpy()
    queue = np.lexsort((units, places[units]))

    split = {}
    for name, size in split_sizes(len(labels), int(labels.max()) + 1).items():
        split[name] = np.sort(queue[:size])
        queue = queue[~np.isin(units[queue], units[split[name]])]
    return split


def split_by_time(
    times: NDArray[np.float64], classes: int, groups: ArrayLike | None = None
) -> dict[str, NDArray[np.intp]]:
    """Split by time, training on the earliest rows, and return each split's row numbers.

    No moment is in two splits. Nor is a group, whose rows after its first split are left out.
    """
    sizes = split_sizes(len(times), classes)
    shares = np.cumsum(list(sizes.values())) / sum(sizes.values())
    _, moments, counts = np.unique(times, return_inverse=True, return_counts=True)
    reached = np.cumsum(counts) / len(times)
    # The last moment of training and of validation. Each leaves a moment for the later splits.
    first = min(int(np.abs(reached - shares[0]).argmin()), len(counts) - 3)
    second = np.clip(np.abs(reached - shares[1]).argmin(), first + 1, len(counts) - 2)
    period = np.searchsorted([first, second], moments)
    if groups is not None:
        earliest = pd.Series(period).groupby(np.asarray(groups)).transform("min")
        period = np.where(period == earliest, period, -1)

    random = np.random.default_rng(_SEED)
    return {
        name: np.sort(random.permutation(np.flatnonzero(period == number))[:most])
        for number, (name, most) in enumerate(split_sizes(sys.maxsize, classes).items())
    }
