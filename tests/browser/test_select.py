import io
import json

import pandas as pd
import pytest

from metricspace.analyses import select
from metricspace.analyses.scope import Selection
from metricspace.tasks.calibration import logit, sigmoid
from tests.made_up import add_problem, noisy_models

ODD_NAME = "<b>=sharp</b> %{x}"
LABELS, MODELS = noisy_models(
    1600, **{ODD_NAME: 0}, **{f"trial {n}": 1 + n / 50 for n in range(100)}
)
MODELS[ODD_NAME] = sigmoid(logit(MODELS[ODD_NAME]) + 2)


@pytest.fixture(scope="module")
def sweep(explorer):
    return add_problem(explorer, LABELS, MODELS, name="Trials", validation=600)


def test_a_goal_is_answered_repriced_and_survives_a_reload(tab, sweep, explorer):
    tab.open("/select?problem=trials")
    assert f"Ship “{ODD_NAME}”, with Platt scaling" in tab.text(".answer")
    tab.choose("Goal", "Lowest cost")
    tab.field("Cost of a false positive").fill("200")
    tab.field("Cost of a false negative").fill("1,000")
    tab.page.wait_for_url("**fn=1,000*")
    tab.settle().page.reload()
    expected = explorer.run(
        select.run, Selection("trials"), select.SelectParams(fp_cost=200, fn_cost=1000)
    )
    assert tab.settle().text(".answer") == expected.summary
    assert json.loads(tab.download("Download JSON")) == expected.rule
    assert "The first 10 of 101 are shown" in tab.text("#select-board")
    tab.press("Show all models")
    assert tab.page.locator(".leaderboard .standing:is(.tied, .selected)").count() == len(
        expected.tied
    )

    tab.field("Cost of a false negative").fill("dear")
    tab.page.get_by_text("needs a number").first.wait_for()
    assert "Ship" not in tab.settle().text()


def test_any_model_can_be_tried_at_a_typed_threshold_which_a_new_goal_forgets(tab, sweep):
    tab.open("/select?problem=trials&goal=cost&fn=9")
    tab.field("Try a model").fill("99 trial")
    tab.page.get_by_role("option", name="trial 99").click()
    tab.settle()
    tab.field("Try a threshold").fill("0,3")
    tab.page.wait_for_url("**threshold=0,3*")
    row = pd.read_csv(io.BytesIO(tab.settle().download("Download At this threshold as CSV"))).iloc[
        0
    ]
    assert (row["model"], row["tp"]) == (
        "trial 99",
        (LABELS & (MODELS["trial 99"] >= 0.3))[600:].sum(),
    )
    assert "are optimistic" in tab.text("#select-outcome")
    assert "score(output) >= 0.3\n" in tab.text("#select-rule")

    tab.choose("Goal", "Recall at least")
    assert "threshold" not in tab.query
    assert "Recall ≥ 0.8 holds with 95% confidence" in tab.text(".answer")
