import io
import json

import pytest

import metricspace
from metricspace.inputs.options import ReadingOptions
from metricspace.workspace.adding.staging import stage
from metricspace.workspace.adding.uploads import add_predictions
from tests.cohorts import cohort, drifting
from tests.made_up import add_problem

GOAL = "/validate?problem=churn&goal=min_recall"


@pytest.fixture(autouse=True)
def old_rows(explorer):
    labels, scores = cohort(4000, seed=0)
    add_problem(explorer, labels, {"model": scores})


def staged(explorer, text, name):
    return stage(explorer, io.BytesIO(text.encode()), name)


def control(screen, label):
    return next(each["id"] for each in screen.with_class("field") if each.get("label") == label)


def test_problems_are_periods_in_the_order_given(show, explorer):
    for name, shift in (("Spring", 0), ("Autumn", 1.5)):
        labels, scores = cohort(1500, seed=1, shift=shift)
        add_problem(explorer, labels, {"model": scores}, name=name)
    screen = show(GOAL)
    assert "Choose the new rows" in screen.text("validate-overview")
    problems = control(screen, "Problems")
    assert "No measure is" in screen.set(problems, value=["spring"]).text("validate-answer")
    screen.set(problems, value=["spring", "autumn"])
    assert "below the bound of 0.8, in Autumn" in screen.text("validate-answer")
    assert "Predicts positive when score" in screen.download("validate-overview-latex")
    assert "not new" in screen.set(problems, value=["churn"]).text("validate-overview")


def test_files_of_rows_and_of_a_rule(show, explorer):
    screen = show(GOAL)
    screen.set(
        "validate-rows-file", data=staged(explorer, drifting().to_csv(index=False), "new.csv")
    )
    assert "new.csv" in screen.text() and "from 2025-09" in screen.text("validate-answer")
    screen.set(control(screen, "Date or period column"), value=None)
    assert "2025" not in screen.text("validate-answer")

    rule = metricspace.evaluate(*cohort(4000, seed=0)).select(fn_cost=5).rule
    screen.set("validate-rule-file", data=staged(explorer, json.dumps(rule), "rule.json"))
    assert screen.text("validate-answer").startswith("Cost per row rose")
    screen.set("validate-rule-remove", n_clicks=1)
    assert screen.text("validate-answer").startswith("Recall fell")


def test_an_upload_of_new_rows_for_a_known_model_offers_validation(show, explorer):
    rows = drifting(600).drop(columns="date")
    key = staged(explorer, rows.to_csv(index=False), "new.csv")
    screen = show("/upload").set("upload-file", data=key)
    (offer,) = (x["href"] for x in screen.with_class("route") if "/validate?" in x["href"])
    assert "600 new rows" in show(offer).text("validate-overview")
    other = staged(explorer, rows.rename(columns={"model": "xgb"}).to_csv(index=False), "x.csv")
    assert "still holds" not in show("/upload").set("upload-file", data=other).text()


def test_a_nameless_model_is_known_by_its_column(show, explorer, tmp_path):
    rows = drifting(600).drop(columns="date").rename(columns={"model": "risk"})
    rows[:400].to_csv(tmp_path / "january.csv", index=False)
    add_predictions(explorer, tmp_path / "january.csv", "Sepsis", ReadingOptions())
    key = staged(explorer, rows[400:].to_csv(index=False), "february.csv")
    assert 'models of "Sepsis"' in show("/upload").set("upload-file", data=key).text()
