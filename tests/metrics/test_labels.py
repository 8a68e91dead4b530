import pytest

from metricspace.metrics.labels import are_conventional, missing_keys


@pytest.mark.parametrize(
    ("keys", "missing"),
    [
        (["0", "1", "none", "-", "na"], {"none", "-", "na"}),
        (["+", "-", "none"], {"none"}),
        (["fraud", "none", ""], {""}),
        (["yes", "-"], set()),
    ],
)
def test_none_and_a_dash_are_missing_unless_they_are_the_other_class(keys, missing):
    assert missing_keys(keys) == missing


def test_conventional_classes_are_one_of_each_side():
    assert are_conventional(["+1.0", "−1"])
    assert are_conventional(["WAHR", "Falsch"])
    assert not are_conventional(["0", "-1"])
    assert not are_conventional(["1", "2"])
