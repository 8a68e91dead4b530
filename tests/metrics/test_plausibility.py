import numpy as np
from sklearn.metrics import roc_auc_score

from metricspace.metrics.plausibility import score_notices
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.random(400) < 0.3
GOOD = (LABELS + 2 * RANDOM.random(400)) / 3


def notices(**models):
    aucs = [roc_auc_score(LABELS, scores) for scores in models.values()]
    return score_notices(Rows(LABELS), models.values(), list(models), aucs, Rules(), "spam")


def test_a_sound_model_and_a_constant_baseline_bring_none():
    assert notices(good=GOOD, prior=np.full(400, 0.3)) == []


def test_each_notice_names_its_models():
    hard, swapped, chance = notices(a=GOOD.round(), b=1 - GOOD, c=GOOD[::-1], d=GOOD)
    assert hard.startswith('"a": The scores are all 0 or 1.')
    assert swapped.startswith('The ROC AUC of "b" is well below 0.5')
    assert (swapped.option, "--" in swapped) == ("positive", False)
    assert chance.startswith('The scores of "c" are not significantly different from chance.')


def test_shuffled_scores_are_at_chance_and_not_swapped():
    told = [notices(model=RANDOM.permutation(GOOD)) for _ in range(100)]
    assert sum(len(each) == 1 and "chance" in each[0] for each in told) >= 98
