import pytest

from components.controls import Choice, Number, Switch, Typed, read_texts
from components.designer import STARTING_FROM_SAR, BlendWeights
from components.pickers import LEARNERS
from metricspace.errors import InputError
from metricspace.study.claims.evidence import ORIGINAL_LEARNERS

LEVEL = Number("level", "Level", 0.5, 1, 0.1, 0.9)


@pytest.mark.parametrize(
    ("control", "given", "read"),
    [
        (Choice("a", "A", {"x": "X", "y": "Y"}), "y", "y"),
        (Choice("a", "A", {"x": "X", "y": "Y"}), ["y"], "x"),
        (Switch("on", "On", default=True), "false", False),
        (Switch("on", "On", default=True), "perhaps", True),
        (LEVEL, "1e9", 1),
        (LEVEL, "nan", 0.9),
        (LEVEL, {}, 0.9),
        (LEARNERS, ["The original seven", "DT", "RF"], (*ORIGINAL_LEARNERS, "RF")),
        (BlendWeights("blend", ""), "ACC:9,AUC:-1,RMS:nan,MXE:0.2", (("ACC", 1), ("MXE", 0.2))),
        (BlendWeights("blend", ""), "nonsense", STARTING_FROM_SAR),
    ],
)
def test_values_from_the_address_are_checked_and_bounded(control, given, read):
    assert control.read(given) == read


def test_a_list_keeps_its_commas_and_its_limit():
    assert read_texts("a%2Cb,c,c,,d", most=2) == ("a,b", "c")


@pytest.mark.parametrize(
    ("text", "value"),
    [("1,000", 1000), ("0,3", 0.3), ("0,125", 0.125), ("2 %", 0.02), ("−1e-3", -0.001)],
)
def test_a_typed_number_is_read_as_it_was_meant(text, value):
    assert Typed("cost", "Cost").number(text) == value


@pytest.mark.parametrize("text", ["", "nan", "1,00,0", "five"])
def test_what_is_no_number_is_refused_and_not_replaced(text):
    with pytest.raises(InputError, match="“Cost” needs a number"):
        Typed("cost", "Cost").number(text)
