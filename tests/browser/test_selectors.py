import pytest

from tests.made_up import add_problem, noisy_models


@pytest.fixture(scope="module", autouse=True)
def churn(explorer):
    add_problem(explorer, *noisy_models(600, **{f"m{step}": step / 5 for step in range(12)}))


def test_an_own_problem_opens_on_rank_until_a_scaling_is_chosen(tab):
    def scaling():
        return tab.field("Scaling").input_value()

    tab.open("/?problem=churn")
    assert (scaling(), tab.query) == ("Rank", {"problem": "churn"})
    assert b"rank" in tab.download("Report").partition(b"Scaling of the maps")[2][:40]
    tab.choose("Problem", "Adult")
    assert (scaling(), tab.query) == ("Normalized", {"problem": "adult"})
    tab.choose("Problem", "Churn")
    assert (scaling(), tab.query) == ("Rank", {"problem": "churn"})
    assert "On ranks" in tab.text("#metric-space-overview")

    tab.choose("Scaling", "Normalized")
    tab.page.reload()
    assert "On the normalized scaling" in tab.settle().text("#metric-space-overview")
    tab.press("Models")
    assert (scaling(), tab.query) == ("Normalized", {"problem": "churn", "scaling": "normalized"})


def test_the_calibrations_fit_the_problem(tab):
    tab.open("/learners?problem=adult&calibration=all")
    tab.choose("Problem", "Churn")
    assert tab.field("Calibration").input_value() == "As uploaded"
    assert tab.query == {"problem": "churn"}
    tab.page.get_by_role("tab", name="Calibration").click()
    assert len(tab.settle().traces("learners-calibration")) >= 3
    tab.choose("Calibration", "Isotonic")
    assert "Isotonic regression, cross-fitted" in tab.text("#learners-ranking")
    tab.press("Ensemble")
    assert tab.field("Calibration").count() == 0
