import pytest

from tests.made_up import add_problem, noisy_models


@pytest.fixture(scope="module", autouse=True)
def churn(explorer):
    add_problem(explorer, *noisy_models(600, **{f"m{step}": step / 5 for step in range(12)}))


def test_each_map_has_its_own_scaling_until_one_is_chosen(tab):
    def scaling():
        field = tab.field("Scaling")
        return field.input_value() or field.get_attribute("placeholder")

    tab.open("/?problem=churn")
    assert (scaling(), tab.query) == ("Rank", {"problem": "churn"})
    assert b"rank for" in tab.download("Report").partition(b"Scaling of the maps")[2][:40]
    assert "On ranks" in tab.page.locator("#metric-space-overview").text_content()
    tab.press("Models")
    assert (scaling(), tab.query) == ("Normalized", {"problem": "churn"})

    tab.choose("Scaling", "Normalized")
    tab.press("Metric space")
    assert "On the normalized scaling" in tab.settle().text("#metric-space-overview")
    assert (scaling(), tab.query) == ("Normalized", {"problem": "churn", "scaling": "normalized"})


def test_a_metric_is_found_by_its_common_names(tab):
    tab.open("/?problem=adult")
    for typed, name in {
        "f1": "F1",
        "log loss": "Cross-entropy (bits)",
        "PR AUC": "Average precision",
    }.items():
        tab.page.get_by_placeholder("Click the map").fill(typed)
        tab.page.get_by_role("option", name=name, exact=True).wait_for()


def test_a_double_click_on_a_model_stays_on_the_page(tab):
    tab.open("/correlations?problem=adult")
    box = tab.page.locator("#correlations-pair .nsewdrag").bounding_box()
    x, y = tab.page.evaluate(
        """() => {
            const plot = document.querySelector("#correlations-pair .js-plotly-plot");
            const [{ xaxis, yaxis }, [trace]] = [plot._fullLayout, plot._fullData];
            const at = trace.x.length >> 1;
            return [xaxis.d2p(trace.x[at]), yaxis.d2p(trace.y[at])];
        }"""
    )
    tab.page.mouse.move(box["x"] + x, box["y"] + y)
    tab.page.locator(".hovertext").first.wait_for()
    tab.page.mouse.dblclick(box["x"] + x, box["y"] + y, delay=40)
    tab.page.wait_for_timeout(700)
    assert "/correlations" in tab.page.url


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
