"""Models go by their names, and a user's own results come first."""

import re

import pandas as pd

from metricspace.analyses.compare import with_unique_names
from tests.made_up import add_problem, noisy_models


def test_compare_names_the_models_in_every_view(show, explorer):
    ids = add_problem(explorer, *noisy_models(400, worst=5, blurred=2, sharp=0.1))
    screen = show(f"/compare?problem=churn&models={','.join(ids)}")
    assert "“sharp” is significantly better than “worst” on" in screen.text("compare-answer")
    assert "“sharp” beats “blurred”." in screen.text("compare-answer")
    assert "worst sharp DeLong <0.001 <0.001 sharp" in screen.text("compare-tests-body")
    assert screen.text("compare-scores-body").startswith("Metric worst blurred sharp")
    names = [trace.get("name") for trace in screen.traces("compare-differences")]
    assert names[:2] == ["worst against blurred", "worst against sharp"]


def test_models_of_one_name_are_told_apart():
    models = pd.DataFrame({"name": ["net", "tree", "net"], "learner": ""}, ["p.1", "p.2", "p.3"])
    assert list(with_unique_names(models)["name"]) == ["net (p.1)", "tree", "net (p.3)"]


def test_curves_has_one_legend_and_it_is_true_of_every_figure(show, explorer):
    labels, models = noisy_models(300, first=1, second=2)
    add_problem(explorer, labels, {"margins": 9 * models["first"] - 4, **models})
    screen = show("/curves?problem=churn")
    (key,) = screen.with_class("line-key")
    entries = [[part["props"] for part in each["props"]["children"]] for each in key["children"]]
    told = {
        name["children"]: (line["style"]["color"], line["className"]) for line, name, _ in entries
    }
    assert len(set(told.values())) == 3
    for kind in ("roc", "precision-recall", "lift", "calibration"):
        assert screen[f"curves-{kind}-body"]["figure"]["layout"]["showlegend"] is False
        lines = {
            each["name"]: each["line"] for each in screen.traces(f"curves-{kind}") if "name" in each
        }
        assert len(lines) == 3 - (kind == "calibration")
        assert all((line["color"], line["dash"]) == told[name] for name, line in lines.items())


def test_a_lone_models_reports_show_its_own_results_before_the_map(show, explorer):
    (model,) = add_problem(explorer, *noisy_models(300, only=1))
    panels = [each.removeprefix("model-report-") for each in show(f"/model/{model}").panels()]
    assert "nearest" not in panels and {"position", "roc", "versions"} <= set(panels)

    questions = re.findall("<h2>(.*?)</h2>", show("/select?problem=churn").download("report"))
    assert questions[:4] == [
        "What are the test scores?",
        "How good is this model?",
        "Which model do I ship?",
        "How do the models compare across all metrics?",
    ]
    assert "Which metrics are alike?" not in questions  # it needs more models
