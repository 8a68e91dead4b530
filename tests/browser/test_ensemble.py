import io

import numpy as np
import pandas as pd
import pytest

from metricspace.metrics.ranking import Rules
from metricspace.workspace.new_models import scored_model
from tests.made_up import add_problem, noisy_models, stored_labels

RUN = "Run ensemble selection"


def run(tab):
    tab.page.get_by_role("button", name=RUN).click()
    tab.page.get_by_text("The ensemble's test").wait_for()
    return tab.settle()


def test_a_users_models_are_averaged_downloaded_and_saved(tab, explorer):
    labels, models = noisy_models(1200, a=2, b=2, c=2)
    add_problem(explorer, labels, models, validation=400)
    tab.open("/ensemble?problem=churn").choose("Target metric", "Root mean")
    assert "these 3 models" in tab.text(".answer")
    assert "a gain of" in run(tab).text(".answer")

    tab.page.reload()
    tab.page.get_by_text("The ensemble's test root mean squared error").wait_for()
    assert "The ensemble" in tab.settle().page.locator("#ensemble-on-map .infolayer").text_content()
    weights = pd.read_csv(io.BytesIO(tab.download("Download Members and weights as CSV")))
    predictions = pd.read_csv(io.BytesIO(tab.download("Download predictions")))
    expected = sum(row.weight * models[row.name] for row in weights.itertuples())
    np.testing.assert_allclose(predictions["score"], expected)

    tab.field("Name").fill("All three")
    assert "Saved as All three" in tab.press("Save as a model").text()
    saved = explorer.catalog.table("churn").models.query("name == 'All three'").index[0]
    assert explorer.catalog.predictions(saved)["test"] == pytest.approx(expected[400:])

    tab.choose("Problem", "Adult")
    assert "search" not in tab.query
    assert not tab.page.get_by_text("Keep the ensemble").is_visible()


def test_it_tells_whether_an_upload_adds_anything(tab, explorer):
    labels = {
        split: stored_labels(explorer, "telescope", split) for split in ("validation", "test")
    }
    wrong = {split: 1.0 - own for split, own in labels.items()}
    explorer.catalog.add_models(
        "telescope",
        [scored_model("Wrong", "upload", wrong, explorer.load("telescope").rows, Rules())],
    )
    run(tab.open("/ensemble?problem=telescope&learners=ANN,KNN&target=RMS"))
    assert "gave “Wrong” no weight" in tab.text(".answer")


def test_a_search_can_be_cancelled(tab, explorer):
    labels, models = noisy_models(9000, **{f"model {number}": 2 for number in range(60)})
    add_problem(explorer, labels, models, name="Slow", fold=np.arange(9000) % 20)
    tab.open("/ensemble?problem=slow").page.get_by_role("button", name=RUN).click()
    tab.page.get_by_text("the weights of 60 candidates").wait_for()
    assert tab.page.get_by_role("button", name=RUN).is_disabled()

    tab.page.get_by_role("button", name="Cancel").click()
    tab.page.get_by_text("Cancelled.").wait_for()
    assert tab.settle().page.get_by_role("button", name=RUN).is_enabled()
