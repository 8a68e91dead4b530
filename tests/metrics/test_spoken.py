import pytest

from metricspace.metrics.multiclass.standard import MANY_CLASSES
from metricspace.metrics.spoken import SPOKEN, spell_out
from metricspace.metrics.standard import STANDARD


def test_every_standard_metric_has_a_name_for_sentences():
    assert {*SPOKEN, "SAR"} == {*STANDARD, *MANY_CLASSES}


@pytest.mark.parametrize(
    ("text", "spelled"),
    [
        ("AUC leads FSC. FSC has an AUC.", "ROC area (AUC) leads F1 (FSC). F1 has a ROC area."),
        ("It is worse (AUC 0.5) on AUC.", "It is worse (ROC area 0.5) on ROC area (AUC)."),
        ("It cuts MXE from 2 to 1.", "It cuts log loss in bits (MXE) from 2 to 1."),
        ("Select by MXE.", "Select by log loss (MXE)."),
        ('“AUC”, "ACC", state = CAL, AUC-2, xAUC', '“AUC”, "ACC", state = CAL, AUC-2, xAUC'),
    ],
)
def test_ids_become_names_and_users_words_stay(text, spelled):
    assert spell_out(text) == spelled
    assert spell_out(spelled) == spelled
