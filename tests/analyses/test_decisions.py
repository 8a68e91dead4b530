import numpy as np
import pytest

from metricspace.analyses.decisions import (
    EVERY_ROW,
    Span,
    advice,
    confusions,
    decide,
    decision_curves,
    threshold_span,
)
from metricspace.analyses.predictions import gather_predictions
from metricspace.errors import UnavailableError
from metricspace.metrics.decisions import Costs
from tests.made_up import in_memory, noisy_models


def gathered(labels, models, **columns):
    return gather_predictions(in_memory(labels, models, **columns).data, list(models))


@pytest.fixture
def shifted():
    """The first model parts the validation rows at 0.3, and the test rows only at 0.7."""
    labels = np.array([0, 0, 1, 1, 0, 0, 1, 1], dtype=bool)
    models = {
        "shifted": np.array([0.1, 0.2, 0.4, 0.5, 0.1, 0.6, 0.8, 0.9]),
        "backwards": np.where(labels, 0.2, 0.8),
    }
    return gathered(labels, models, validation=4)


def test_the_threshold_is_chosen_on_validation_and_priced_on_test(shifted):
    found = decide(shifted, Costs(2, 3))
    assert found.cheapest["threshold"].tolist() == pytest.approx([0.3, -np.inf])
    assert found.cheapest["cost"].tolist() == [2 / 4, 4 / 4]
    assert "A costs least: 0.5 a row at its threshold of 0.3, against 1 without" in advice(found)


def test_confusion_matrices_count_the_test_rows(shifted):
    table = confusions(shifted, 0.6, Costs(2, 3))
    assert table[["tp", "fp", "fn", "tn", "cost"]].to_numpy().tolist() == [
        [2, 1, 0, 1, 0.5],
        [0, 2, 2, 0, 2.5],
    ]


def test_a_decision_curve_stands_beside_calling_every_row(shifted):
    at_half = decision_curves(shifted).query("threshold == 0.5").set_index("model")
    assert at_half["net_benefit"].to_dict() == {"shifted": 0.25, "backwards": -0.5, EVERY_ROW: 0}


def test_without_validation_rows_each_fold_is_priced_by_the_others_threshold():
    labels = np.array([0, 1, 0, 1], dtype=bool)
    models = {"a": np.array([0.1, 0.3, 0.6, 0.8]), "b": np.full(4, 0.5)}
    found = decide(gathered(labels, models, fold=list("xxyy")), Costs())
    # Each fold alone can be parted without error, but not by the other's threshold.
    assert found.cheapest["cost"].tolist() == [0.5, 0.5]
    assert "2 folds" in found.note
    assert advice(found).startswith("At these costs no model does better")


def test_margins_get_their_own_span_and_no_decision_curve():
    labels, _ = noisy_models(50)
    ids = gathered(labels, {"a": np.linspace(-12, 3, 50), "b": np.linspace(-1, 8.005, 50)})
    assert threshold_span(ids) == Span(-12, 8.01, 2, 0)
    with pytest.raises(UnavailableError, match="needs probabilities"):
        decision_curves(ids)
