import numpy as np
import pandas as pd
import pytest

from metricspace.inputs.arrays import read_arrays
from metricspace.inputs.plain_arrays import read_plain_arrays


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("count", "is_single"), [(2, True), (2, False), (3, False), (25, False)])
@pytest.mark.parametrize("skill", [0, 1])
def test_the_short_way_gives_what_the_general_reader_gives(count, is_single, dtype, skill):
    labels = np.arange(150) % count
    shares = np.random.default_rng(0).random((150, count)) + skill * np.eye(count)[labels]
    shares = (shares / shares.sum(axis=1, keepdims=True)).astype(dtype)
    values = shares[:, 1] if is_single else shares
    short, general = read_plain_arrays(values, labels), read_arrays(values, {"label": list(labels)})
    assert short.scores.dtype == general.scores.dtype
    np.testing.assert_array_equal(short.scores, general.scores)
    pd.testing.assert_frame_equal(short.rows, general.rows)
    assert vars(short.models[0]) == vars(general.models[0])
    assert (short.how_read, short.notices) == (general.how_read, general.notices)


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([0.1, np.nan, 0.3], [0, 1, 1]),
        ([0.0, 1.0, 1.0], [0, 1, 1]),
        ([0.1, 0.2, 0.3], [0, 2, 2]),
        ([0.1, 0.2, 0.3], [0, 1, -100]),
        ([[0.1, 0.2], [0.8, 0.9]], [0, 1]),
    ],
)
def test_anything_doubtful_is_left_to_the_general_reader(values, labels):
    assert read_plain_arrays(np.array(values), np.array(labels)) is None
