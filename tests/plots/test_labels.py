from itertools import combinations

import numpy as np
import pytest

from metricspace.plots.labels import label_offsets


@pytest.mark.parametrize("spread", [0, 10, 60])
def test_no_two_of_24_labels_overlap_however_crowded(spread):
    anchors = 170 + spread * np.random.default_rng(0).uniform(-1, 1, (24, 2))
    half = np.array([18, 9])
    centres = (
        anchors + label_offsets(anchors, np.tile(half, (24, 1)), np.full(24, 8), (340, 340))[0]
    )
    assert all((np.abs(a - b) >= 2 * half).any() for a, b in combinations(centres, 2))
    assert ((centres >= half) & (centres <= 340 - half)).all()
