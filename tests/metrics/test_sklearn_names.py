import pickle

import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import metricspace
from metricspace.metrics.blends import blend
from metricspace.metrics.registry import Metric
from metricspace.metrics.sklearn_names import SKLEARN_NAMES
from metricspace.metrics.standard import STANDARD

X, Y = make_classification(300, flip_y=0.3, random_state=0)
SCORERS = [name for name in SKLEARN_NAMES if name in metrics.get_scorer_names()]


@pytest.mark.parametrize("name", SKLEARN_NAMES)
def test_each_name_gives_scikit_learns_value(name):
    model = KNeighborsClassifier(5).fit(X[:100], Y[:100])
    probabilities = model.predict_proba(X)
    if name in SCORERS:
        expected = metrics.get_scorer(name)(model, X, Y)
    else:
        calls = "threshold" in STANDARD[name].needs
        expected = getattr(metrics, name)(Y, model.predict(X) if calls else probabilities[:, 1])
    ours = metricspace.score(Y, probabilities, metrics=[name])
    assert ours.to_dict() == {name: pytest.approx(expected)}


# Four neighbours tie at 0.5, where scikit-learn calls a row negative.
@pytest.mark.parametrize("model", [KNeighborsClassifier(4), LogisticRegression()])
def test_scorers_agree_with_scikit_learns(model):
    model.fit(X, Y)
    for ours, theirs in [*zip(SCORERS, SCORERS, strict=True), ("log_loss", "neg_log_loss")]:
        scorer = pickle.loads(pickle.dumps(metricspace.scorer(ours)))
        assert scorer(model, X, Y) == pytest.approx(metrics.get_scorer(theirs)(model, X, Y))


def test_a_name_says_how_to_derive_it_from_stored_scores():
    loss, negated = STANDARD.select(["Log_Loss", "neg_log_loss"])
    assert (loss.id, loss.source, loss.factor, loss.sign) == ("log_loss", "MXE", np.log(2), -1)
    assert (negated.sign, negated.range) == (1, (-52 * np.log(2), 0))
    assert blend("B", "B", {"log_loss": 1}, STANDARD).parts == ((STANDARD["MXE"], 1),)


def test_an_own_metric_may_take_such_a_name():
    own = Metric("F1", "Mine", "custom")
    assert "f1" not in STANDARD
    assert STANDARD.extend([own]).select(["f1"]) == [own]
