import numpy as np
import pytest

from metricspace.errors import InputError
from metricspace.inputs.options import ReadingOptions


def test_options_from_a_form():
    form = {"score": ["a", "b"], "label": [""], "drop-missing": ["on"], "top": ["0.1"], "x": ["1"]}
    expected = ReadingOptions(score=("a", "b"), drop_missing=True, top=0.1)
    assert ReadingOptions.from_fields(form) == expected


def test_options_from_python_values():
    options = ReadingOptions(score="ab", ignore=[0, "c"], positive=np.True_, threshold=1, id=None)
    assert (options.score, options.ignore, options.positive) == (("ab",), ("0", "c"), "True")
    assert (options.threshold, options.id, options.drop_missing) == (1.0, None, False)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"top": "most"}, 'top must be a number, not "most"'),
        ({"drop_missing": "perhaps"}, "drop_missing must be true or false"),
        ({"label": ["a", "b"]}, "label must be a single value"),
        ({"scores": "a"}, '"scores" is not an option. Use label, score,'),
    ],
)
def test_bad_options(given, words):
    with pytest.raises(InputError, match=words):
        ReadingOptions(**given)
