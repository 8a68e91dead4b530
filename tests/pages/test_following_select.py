"""Errors, Compare and the Model report show the model and the threshold that Select gives."""

import numpy as np
import pytest

from metricspace.analyses import select
from metricspace.analyses.scope import Selection
from metricspace.analyses.select import SelectParams
from metricspace.wording import exact
from tests.made_up import add_problem, noisy_models

LABELS, MODELS = noisy_models(3000, sharp=0, fair=1.5, poor=2, worst=5)


@pytest.mark.parametrize(
    ("query", "goal"),
    [("goal=cost&fn=5", {"fn_cost": 5}), ("goal=min_recall", {"min_recall": 0.8})],
)
def test_the_candidates_go_along_with_the_goal(show, explorer, query, goal):
    _, fair, _, worst = add_problem(explorer, LABELS, MODELS, validation=1000)
    result = explorer.run(
        select.run, Selection("churn"), SelectParams(models=[fair, worst], **goal)
    )
    assert result.model == "fair"
    threshold = f"at threshold {exact(result.rule['raw_threshold'])}"
    counts = f"{result.counts.fn:.0f} false negatives and {result.counts.fp:.0f} false positives"

    query = f"problem=churn&{query}&select-among={fair},{worst}"
    errors = show(f"/errors?{query}").text("errors-answer")
    assert errors.startswith("“fair”") and f"{threshold}, with {counts}" in errors
    assert f"“fair” {threshold}" in show(f"/compare?{query}").text("compare-scores")
    assert counts in show(f"/model/{fair}?{query}").text("model-report-diagnosis")


def test_without_a_goal_errors_opens_on_the_lowest_log_loss_and_not_the_best_ranking(
    show, explorer
):
    random = np.random.default_rng(0)
    labels = random.random(4000) < 0.5
    # One is certain of half the rows and guesses the rest. The other ranks a bit better.
    certain = np.where(random.random(4000) < 0.5, 0.001 + 0.998 * labels, 0.5)
    ranker = 1 / (1 + np.exp(-1.72 * (random.normal(size=4000) + 1.72 * (labels - 0.5))))
    add_problem(explorer, labels, {"ranker": ranker, "certain": certain}, validation=2000)
    assert explorer.catalog.table("churn").test["AUC"].is_monotonic_decreasing
    assert "Ship “certain”" in show("/select?problem=churn").text("select-answer")
    assert show("/errors?problem=churn").text("errors-answer").startswith("“certain”")
