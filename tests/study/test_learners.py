"""Each learner against scikit-learn's own, and the grids against the original study's."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.ensemble import AdaBoostClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from metricspace.study.datasets import problem_rows
from metricspace.study.encoding import Examples, encode
from metricspace.study.library import LEARNERS, Fit, plan_fits, train


@pytest.fixture(scope="module")
def examples():
    random = np.random.default_rng(1)
    rows = random.normal(size=(260, 4)).astype(np.float32)
    labels = rows[:, 0] * rows[:, 1] + rows[:, 2] + random.normal(size=260) > 0.5
    return Examples(rows[:200], labels[:200], rows[200:])


@pytest.fixture(scope="module")
def four_classes(examples):
    noisy = examples.train + np.random.default_rng(2).normal(size=examples.train.shape) / 2
    return replace(examples, labels=noisy.argmax(axis=1), classes=4)


@pytest.fixture(params=["examples", "four_classes"])
def either(request):
    return request.getfixturevalue(request.param)


def predictions(examples, learner, **params):
    return train(examples, Fit(learner, (params,), seed=0))[0]


@pytest.mark.parametrize("votes", ["uniform", "distance"])
@pytest.mark.parametrize("count", [1, 7, 200])
def test_neighbors_vote_as_in_scikit_learn(either, votes, count):
    peer = KNeighborsClassifier(count, weights=votes).fit(either.train, either.labels)
    ours = predictions(either, "KNN", distance="plain", votes=votes, K=count)
    assert ours == pytest.approx(either.as_scores(peer.predict_proba(either.unseen)), abs=1e-4)


def test_weighted_distance_discounts_a_useless_feature(examples):
    signal = replace(examples, labels=examples.train[:, 0] > 0)
    truth = examples.unseen[:, 0] > 0
    error = {
        distance: abs(predictions(signal, "KNN", distance=distance, votes="uniform", K=9) - truth)
        for distance in ("plain", "gain", "gain ratio")
    }
    assert max(error["gain"].mean(), error["gain ratio"].mean()) < error["plain"].mean() / 2


@pytest.mark.parametrize(
    "kernel",
    [{"kernel": "linear"}, {"kernel": "poly", "degree": 3}, {"kernel": "rbf", "gamma": 0.5}],
)
def test_svm_margins_are_scikit_learns_scaled_to_the_unit_range(examples, kernel):
    peer = SVC(**{"C": 1.0, "gamma": "auto", "coef0": 1} | kernel)
    margins = peer.fit(examples.train, examples.labels).decision_function(examples.unseen)
    ours = predictions(examples, "SVM", C=1.0, iterations=30_000, **kernel)
    assert ours == pytest.approx((margins - margins.min()) / np.ptp(margins), abs=2e-3)


def test_a_class_scores_its_least_margin_in_scikit_learns_pairs(four_classes):
    peer = SVC(gamma=0.5, decision_function_shape="ovo").fit(
        four_classes.train, four_classes.labels
    )
    pairs = peer.decision_function(four_classes.unseen).T
    ab, ac, ad, bc, bd, cd = pairs
    least = np.min([[ab, ac, ad], [-ab, bc, bd], [-ac, -bc, cd], [-ad, -bd, -cd]], axis=1)
    ours = predictions(four_classes, "SVM", kernel="rbf", gamma=0.5, C=1.0, iterations=30_000)
    assert ours == pytest.approx(softmax(least, axis=0), abs=2e-3)


@pytest.mark.parametrize("rate", [1.0, 0.5])
def test_boosting_gives_scikit_learns_weighted_share_of_votes(either, rate):
    peer = AdaBoostClassifier(n_estimators=25, learning_rate=rate, random_state=0)
    peer.fit(either.train, either.labels)
    votes = [stump.predict(either.unseen)[:, None] == peer.classes_ for stump in peer.estimators_]
    shares = np.average(votes, 0, peer.estimator_weights_)
    ours = predictions(either, "BST-STMP", criterion="gini", depth=1, rate=rate, steps=25)
    assert ours == pytest.approx(either.as_scores(shares), abs=1e-6)


def test_laplace_adds_a_row_of_every_class_to_a_leaf(four_classes):
    peer = DecisionTreeClassifier(max_depth=2).fit(four_classes.train, four_classes.labels)
    same_leaf = peer.apply(four_classes.unseen)[:, None] == peer.apply(four_classes.train)
    counts = (same_leaf @ np.eye(4)[four_classes.labels]).T + 1
    ours = predictions(four_classes, "DT", criterion="gini", depth=2, smoothing="Laplace")
    assert ours == pytest.approx(counts / counts.sum(axis=0), abs=1e-6)


@pytest.mark.parametrize(("smoothing", "weight"), [("none", 0), ("Laplace", 2), ("m-estimate", 10)])
def test_leaves_are_smoothed_by_their_counts(examples, smoothing, weight):
    peer = DecisionTreeClassifier(max_depth=2).fit(examples.train, examples.labels)
    same_leaf = peer.apply(examples.unseen)[:, None] == peer.apply(examples.train)
    prior = 0.5 if smoothing == "Laplace" else examples.labels.mean()
    expected = ((same_leaf & examples.labels).sum(1) + weight * prior) / (same_leaf.sum(1) + weight)
    ours = predictions(examples, "DT", criterion="gini", depth=2, smoothing=smoothing)
    assert ours == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_model_trained_alone_is_the_one_from_its_fit(either, learner):
    fit = [each for each in plan_fits(either, "full") if each.learner == learner][-1]
    fit = replace(fit, models=fit.models[:6])
    together = train(either, fit)
    assert together.shape == (len(fit.models), *[4] * either.multiclass, len(either.unseen))
    if either.multiclass:
        assert together.sum(axis=1) == pytest.approx(1, abs=1e-5)
    alone = train(either, replace(fit, models=fit.models[-2:-1]))
    assert alone[0] == pytest.approx(together[-2], abs=1e-6)


def test_the_full_grid_approaches_the_original(tmp_path):
    fits = list(plan_fits(encode(problem_rows("telescope", tmp_path)), "full"))

    def values(learner, key):
        own = (fit.models for fit in fits if fit.learner == learner)
        return {model[key] for models in own for model in models if key in model}

    assert values("SVM", "degree") == {2, 3}
    assert values("SVM", "gamma") >= {0.001, 2} and values("SVM", "C") >= {1e-7, 1e3}
    assert values("ANN", "hidden") == {1, 2, 4, 8, 32, 128}
    assert values("ANN", "momentum") == {0, 0.2, 0.5, 0.9}
    assert len(values("KNN", "K")) == 26 and values("KNN", "K") >= {1, 4000}
    assert values("BAG-DT", "trees") >= {2, 100}
    assert (max(values("BST-DT", "steps")), max(values("BST-STMP", "steps"))) == (1024, 4096)
    assert Counter(name for fit in fits for name in fit.model_names()).most_common(1)[0][1] == 1
