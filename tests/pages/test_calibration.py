import pytest

from tests.made_up import add_problem, noisy_models


@pytest.mark.parametrize(
    "path", ["/", "/correlations", "/models", "/curves", "/learners", "/choose", "/compare"]
)
def test_a_page_says_that_uploads_are_calibrated(show, explorer, path):
    add_problem(explorer, *noisy_models(400, good=0.2, fair=1, poor=2))
    screen = show(f"{path}?problem=churn&calibration=platt")
    assert screen.with_class("error") == []
    assert "Platt scaling, cross-fitted on the test rows" in screen.text()
