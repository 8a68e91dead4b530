import numpy as np
import pytest

from metricspace.errors import UnavailableError
from metricspace.metrics.folds import make_folds
from metricspace.metrics.rows import Rows

LABELS, GROUPS = np.arange(1000) < 40, np.arange(1000) // 5


def test_samples_are_stratified_and_keep_groups_whole():
    rows = Rows(LABELS).sample(100)
    assert (len(rows), rows.positives) == (100, 4)
    assert set(np.bincount(Rows(LABELS, GROUPS).sample(100).groups)) == {0, 5}


def test_a_sample_is_as_large_as_its_rare_class_needs():
    assert [Rows(LABELS).enough(100, rare) for rare in (2, 20, 80)] == [100, 500, 1000]


def test_rows_taken_twice_still_find_their_scores():
    rows = Rows(LABELS, GROUPS).take(GROUPS % 2 == 1).take(np.array([0, 499]))
    assert rows.gather(np.arange(2000).reshape(2, -1)).tolist() == [[5, 999], [1005, 1999]]
    assert (rows.labels.tolist(), rows.groups.tolist()) == ([True, False], [1, 199])


def test_one_positive_cannot_be_held_out():
    with pytest.raises(UnavailableError, match="cannot be split"):
        make_folds(Rows(np.arange(4) == 0))
