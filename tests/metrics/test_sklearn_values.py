"""scikit-learn's names give scikit-learn's values, also on awkward data."""

import warnings

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.naive_bayes import GaussianNB

import metricspace
from metricspace.metrics.multiclass.standard import MULTICLASS_METRICS
from metricspace.metrics.standard import STANDARD

LABELS = [(0, 1), (-1, 1), ("no", "yes"), (0, 1, 2), (1, 2, 10, 20), tuple("abcdef")]
NAMES = metrics.get_scorer_names()


class Echo(ClassifierMixin, BaseEstimator):
    """Its features are its probabilities."""

    def fit(self, classes):
        self.classes_ = np.array(classes)
        return self

    def predict_proba(self, X):
        return X

    def predict(self, X):
        return self.classes_[X.argmax(axis=1)]


@st.composite
def awkward(draw, fewest_classes, labels=LABELS):
    """Ties, probabilities of 0, 0.5 and 1, single precision, weights and classes without rows."""
    classes = draw(st.sampled_from(labels))
    random, rows = np.random.default_rng(draw(st.integers(0, 99))), draw(st.integers(24, 40))
    votes = draw(st.sampled_from([2, 4, 1024]))
    shares = random.multinomial(votes, random.dirichlet(np.ones(len(classes)), rows)) / votes
    present = draw(st.integers(min(fewest_classes, len(classes)), len(classes)))
    y = random.permutation(np.resize(random.permutation(classes)[:present], rows))
    weights = random.uniform(0.1, 3, rows) if draw(st.booleans()) else None
    precision = draw(st.sampled_from([np.float32, np.float64]))
    return Echo().fit(classes), shares.astype(precision), y, weights


def values_in_sklearn(names, model, X, y, weights):
    found = {}
    for name in names:
        try:
            with warnings.catch_warnings(action="ignore"):
                found[name] = metrics.get_scorer(name)(model, X, y, sample_weight=weights)
        except (ValueError, TypeError):
            continue  # it has no value for such labels
    return found


def same(expected):
    return pytest.approx(expected, rel=1e-5, abs=1e-6, nan_ok=True)


@settings(max_examples=25, derandomize=True, deadline=None, phases=[Phase.generate])
@given(awkward(fewest_classes=3))
def test_scores_and_intervals_of_predictions(case):
    model, X, y, weights = case
    classes = model.classes_.tolist()
    registry = MULTICLASS_METRICS if len(classes) > 2 else STANDARD
    expected = values_in_sklearn([name for name in NAMES if registry.get(name)], *case)
    how = {"classes": classes, "sample_weight": weights}
    names = list(expected)
    assert metricspace.score(y, X, metrics=names, **how).to_dict() == same(expected)
    ev = metricspace.evaluate(y, X, **how)
    assert ev.scores(names).table.iloc[0].to_dict() == same(expected)
    assert ev.intervals(names).table.set_index("metric")["value"].to_dict() == same(expected)


@settings(max_examples=25, derandomize=True, deadline=None, phases=[Phase.generate])
@given(awkward(fewest_classes=1, labels=[(1, 2), (1, 2), *LABELS]))
def test_every_scorer(case):
    expected = values_in_sklearn(NAMES, *case)
    if len(case[0].classes_) > 2 or 1 not in case[0].classes_:
        # It gives a value for a fold that happens to lack classes, and refuses the other folds.
        for name in ("f1", "precision", "recall", "jaccard", "average_precision"):
            expected.pop(name, None)
    with warnings.catch_warnings(action="ignore"):
        ours = {
            name: metricspace.scorer(name)(*case[:3], sample_weight=case[3]) for name in expected
        }
    assert ours == same(expected)


@pytest.mark.parametrize(("ours", "theirs"), [("f1", "f1"), ("BAC", "balanced_accuracy")])
@pytest.mark.parametrize("first_label", [0, 1])
def test_a_scorer_tunes_a_threshold(ours, theirs, first_label):
    X, y = make_classification(300, weights=[0.8], flip_y=0.2, random_state=0)
    tuned = [
        TunedThresholdClassifierCV(GaussianNB(), scoring=scoring, cv=2).fit(X, y + first_label)
        for scoring in (metricspace.scorer(ours), theirs)
    ]
    assert tuned[0].best_score_ == pytest.approx(tuned[1].best_score_)
    assert np.mean(tuned[0].predict(X) == tuned[1].predict(X)) > 0.99
    with pytest.raises(metricspace.InputError, match="cannot tune a threshold"):
        TunedThresholdClassifierCV(GaussianNB(), scoring=metricspace.scorer("AUC")).fit(X, y)


@pytest.mark.parametrize("k", [1, 2, 5])
def test_top_k_accuracy_takes_any_k(k):
    random = np.random.default_rng(0)
    y, X = np.arange(80) % 8, random.multinomial(4, np.ones(8) / 8, 80) / 4
    expected, name = metrics.top_k_accuracy_score(y, X, k=k), f"top_{k}_accuracy"
    assert metricspace.score(y, X, metrics=name)[name] == pytest.approx(expected)
    assert metricspace.scorer(name)(Echo().fit(range(8)), X, y) == pytest.approx(expected)


def test_the_standard_ids_keep_their_own_conventions():
    scores = metricspace.score([0, 1, 1, 1], [0.1, 0.5, 0.5, 0.9], metrics=["ACC", "accuracy"])
    assert scores.to_dict() == {"ACC": 1, "accuracy": 0.5}
