import io

import numpy as np
import pandas as pd
import pytest

from metricspace.analyses.default_pair import default_pair
from metricspace.metrics.ranking import Rules
from tests.made_up import add_problem, noisy_models

ODD_NAME = "<b>=sharp</b> %{x}"


@pytest.fixture(scope="module")
def visits(explorer):
    """A user's problem with groups and its own threshold: its labels and its models' scores."""
    labels, models = noisy_models(800, **{ODD_NAME: 0.2, "blurred": 2.5, "worst": 5})
    groups = (np.arange(800) // 4).astype(str)
    add_problem(explorer, labels, models, name="Visits", rules=Rules(threshold=0.3), group=groups)
    return labels, models


def test_it_opens_on_two_models_and_follows_the_problem(tab, visits):
    tab.open("/compare")
    assert "“" in tab.text(".answer")
    assert "DeLong" in tab.text("#compare-tests")
    table = pd.read_csv(
        io.BytesIO(tab.download("Download Differences, with paired 95% intervals as CSV"))
    )
    assert len(table) == 10
    assert table.eval("low <= difference <= high").all()

    tab.choose("Problem", "Visits")
    assert f"“{ODD_NAME}” is significantly better than “blurred”" in tab.text(".answer")
    assert ODD_NAME in tab.page.locator("#compare-differences .legend").text_content()
    assert "these come in groups" in tab.text("#compare-tests")
    assert "200 whole groups" in tab.text("#compare-differences")


def test_a_third_model_joins_every_view(tab, visits):
    tab.open("/compare?problem=visits")
    for name in ("worst", "blurred", "sharp"):
        tab.choose("Models (the first is compared with the others)", name)
    assert f"“{ODD_NAME}” is significantly better than “worst” on" in tab.text(".answer")
    first, second = (trace["name"] for trace in tab.traces("compare-differences")[:2])
    assert first == "worst against blurred" and "sharp" in second


def test_a_model_outside_the_shortlist_is_retrained_and_then_compared(tab, explorer):
    models = explorer.catalog.table("telescope").models
    tree = models.query("learner == 'DT' and not has_predictions").index[0]
    tab.open(
        f"/compare?problem=telescope&models={default_pair(explorer.load('telescope'))[0]},{tree}"
    )
    assert "No predictions are stored" in tab.text("#compare-differences")

    tab.page.get_by_role("button", name="Retrain").click()
    tab.page.get_by_text("gives its recorded scores").wait_for()
    assert "” is significantly better than “DT" in tab.settle().text(".answer")
    assert not tab.page.get_by_role("button", name="Retrain").is_visible()
    assert "was retrained" in tab.text()
    assert "was retrained" not in tab.choose("Problem", "Adult").text()
