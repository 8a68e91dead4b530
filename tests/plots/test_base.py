import re

import pytest

from metricspace.plots.base import short, short_apart

SWEEP = [
    f"RandomForestClassifier(max_depth={depth}, min_samples_leaf={leaf}, n_estimators=100)"
    for depth in (4, 8, 16)
    for leaf in (1, 10)
]


@pytest.mark.parametrize("most", [14, 24, 36])
def test_shortened_names_stay_apart(most):
    assert len({short(name, most) for name in SWEEP}) < len(SWEEP)
    labels = short_apart(SWEEP, most)
    assert len(set(labels)) == len(SWEEP) and max(map(len, labels)) <= most


def test_the_words_that_differ_are_kept():
    names = [f"Random forest, depth {depth}, 50 trees" for depth in (4, 16)]
    assert short_apart(names, 24) == ["Random forest, depth … 4", "Random forest, depth… 16"]


def test_names_that_do_not_clash_are_shortened_as_usual():
    names = ["<b>", "x" * 50, "<b>"]
    assert short_apart(names) == ["&lt;b&gt;", short(names[1]), "&lt;b&gt;"]


def test_the_names_of_two_grids_keep_their_numbers():
    names = [
        f"RandomForestClassifier(n_estimators={trees}, max_depth={depth})"
        for trees in (10, 30)
        for depth in (2, 4)
    ]
    for name, label in zip(names, short_apart(names), strict=True):
        assert label.startswith("Random") and re.findall(r"\d+", label) == re.findall(r"\d+", name)
