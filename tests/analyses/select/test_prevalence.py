import numpy as np
import pytest

from metricspace.analyses.select.prevalence import by_prevalence
from metricspace.metrics.goals import Goal
from tests.made_up import in_memory


def test_the_pick_turns_from_the_model_that_is_sure_of_positives_to_the_one_sure_of_negatives():
    random = np.random.default_rng(0)
    labels, sure = random.random(2000) < 0.5, random.random(2000) < 0.6
    models = {
        "finds": np.where(sure & labels, 0.99, 0.3),
        "clears": np.where(sure & ~labels, 0.01, 0.7),
    }
    table = by_prevalence(
        in_memory(labels, models, validation=1000), Goal.of(fn_cost=1), list(models)
    )
    picks = table[table["picked"]]
    assert (picks["name"].iloc[0], picks["name"].iloc[-1]) == ("finds", "clears")
    # When they are rare, its only errors are the positives that it is not sure of.
    missed = 1 - sure[1000:][labels[1000:]].mean()
    assert picks["value"].iloc[0] == pytest.approx(picks["prevalence"].iloc[0] * missed)
