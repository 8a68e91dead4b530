import numpy as np
import pytest

import metricspace
from metricspace.errors import InputError
from metricspace.metrics.blends import blend
from metricspace.metrics.ranking import Rules, rank
from metricspace.metrics.standard import STANDARD
from tests.made_up import noisy_models

LABELS, MODELS = noisy_models(500, only=1)
RAW = metricspace.score(LABELS, MODELS["only"], metrics="all")


def blended(weights, labels=LABELS, scores=MODELS["only"]):
    return blend("MIX", "Mix", weights, STANDARD)(rank(labels, scores[None], Rules()))[0]


def test_equal_weights_on_its_three_metrics_give_sar():
    assert blended({"ACC": 2, "AUC": 2, "RMS": 2, "FSC": 0}) == pytest.approx(RAW["SAR"])


def test_each_part_is_turned_to_run_from_0_to_1():
    expected = (2 ** -RAW["MXE"] + 3 * (RAW["MCC"] + 1) / 2) / 4
    assert blended({"MXE": 1, "MCC": 3}) == pytest.approx(expected)


@pytest.mark.parametrize("positives", [10, 100, 300])
def test_a_perfect_model_scores_1_on_every_part(positives):
    labels = np.arange(400) < positives
    assert blended(dict.fromkeys(STANDARD, 1), labels, labels * 1.0) == pytest.approx(1)


@pytest.mark.parametrize(
    "weights", [{}, {"ACC": 0}, {"ACC": -1, "AUC": 2}, {"ACC": np.nan}, {"X": 1}]
)
def test_unusable_weights_are_refused(weights):
    with pytest.raises(InputError):
        blend("MIX", "Mix", weights, STANDARD)
