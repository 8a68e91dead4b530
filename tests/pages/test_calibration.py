import pytest

from pages.learners import EFFECT_ON
from tests.made_up import add_problem, noisy_models


@pytest.mark.parametrize(
    "path", ["/", "/correlations", "/models", "/curves", "/learners", "/choose", "/compare"]
)
def test_a_page_says_that_uploads_are_calibrated(show, explorer, path):
    add_problem(explorer, *noisy_models(400, good=0.2, fair=1, poor=2))
    screen = show(f"{path}?problem=churn&calibration=platt")
    assert screen.with_class("error") == []
    assert "Platt scaling, cross-fitted on the test rows" in screen.text()


def test_learners_calibrates_the_uploads_only_when_that_tab_is_opened(show, explorer):
    add_problem(explorer, *noisy_models(400, good=0.2, fair=1, poor=2))
    screen = show("/learners?problem=churn")
    assert screen.traces("learners-calibration") == []
    [tabs] = screen.with_class("tabs")
    on_all = screen.set(tabs["id"], value="calibration").traces("learners-calibration")
    on_one = screen.set(EFFECT_ON.id, value="MXE").traces("learners-calibration")
    assert len(on_all) == len(on_one) >= 3
    assert on_all != on_one
