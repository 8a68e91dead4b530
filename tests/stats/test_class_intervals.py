from dataclasses import replace

import numpy as np
import pytest

from metricspace.metrics.multiclass.class_scores import ClassScores
from metricspace.metrics.multiclass.standard import MANY_CLASSES
from metricspace.metrics.ranking import Rules
from metricspace.metrics.scoring import score_models
from metricspace.stats.intervals import bootstrap
from metricspace.stats.resample_counts import count_draws
from metricspace.stats.resampled import ResamplingModel
from tests.many_classes import HIERARCHY, class_probabilities, class_rows

RULES = Rules(hierarchy=HIERARCHY)
BY_INFLUENCE = {"LFT", "AUC", "APR", "AP", "BEP", "AUO", "SAR", "CAL"}


@pytest.mark.parametrize(("votes", "weighted"), [(0, False), (8, False), (0, True)])
def test_resamples_move_as_they_would_if_each_were_scored_anew(votes, weighted):
    random, rows = np.random.default_rng(0), class_rows(1200)
    scores = class_probabilities(rows, skill=1.5)
    if votes:
        scores = random.multinomial(votes, scores.T).T / votes
    rows = replace(rows, weights=random.uniform(1, 4, len(rows)) if weighted else None).counted
    drawn = random.integers(len(rows), size=(60, len(rows)))
    model = ResamplingModel(ClassScores(scores, rows.targets, RULES, rows.weights))
    tally = model.resample(count_draws(drawn, len(rows)))
    anew = [
        score_models(rows.take(own), scores[None, :, own], MANY_CLASSES.values(), RULES).values[0]
        for own in drawn
    ]
    for (key, metric), expected in zip(MANY_CLASSES.items(), np.transpose(anew), strict=True):
        found = metric(tally)
        if key not in BY_INFLUENCE:
            assert found == pytest.approx(expected), key
        else:
            agreement, widest = (0.8, 1.5) if key == "CAL" else (0.95, 1.1)
            assert np.corrcoef(found, expected)[0, 1] > agreement, key
            assert 0.9 < found.std() / expected.std() < widest, key


def test_groups_widen_the_intervals():
    rows = class_rows(100)
    scores, copies = class_probabilities(rows), np.repeat(np.arange(100), 9)
    metrics = MANY_CLASSES.select(["ACC", "AUC"])
    alone, grouped = (
        bootstrap(each, scores[None, :, copies], metrics, RULES, resamples=300).interval()
        for each in (rows.take(copies), replace(rows.take(copies), groups=copies))
    )
    assert (grouped.high - grouped.low) / (alone.high - alone.low) == pytest.approx(3, rel=0.2)
