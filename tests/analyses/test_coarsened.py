import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metricspace.analyses.coarsened import coarse_summary, coarsened, for_curves, pool
from metricspace.analyses.curves import against_rest
from metricspace.analyses.from_arrays import from_arrays
from metricspace.analyses.scope import Selection
from metricspace.metrics.curves import summarize
from metricspace.metrics.multiclass.kinds import from_labels
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.problems.records import User
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.new_models import scored_model, store_model
from tests.made_up import noisy_models
from tests.multiclass import class_rows, class_scope


def test_a_row_gets_the_mean_of_its_twenty_and_stays_on_its_side_of_the_threshold():
    scores = np.arange(70.0)[::-1]
    pooled = pool(Rows(scores > 9), scores, threshold=25)
    np.testing.assert_allclose(pooled[::-1], [12] * 25 + [34.5] * 20 + [57] * 25)


@given(st.integers(2, 300), st.sampled_from([1, 2, 9]), st.booleans(), st.integers(0, 999))
def test_every_pool_holds_twenty_rows_that_count(count, digits, weighted, seed):
    random = np.random.default_rng(seed)
    scores = random.random(count).round(digits) ** 3
    weights = np.append(1, random.integers(0, 3, count - 1)) if weighted else np.ones(count)
    pooled = pool(Rows(scores > 0.3, weights=weights), scores, 0.5)
    _, step = np.unique(pooled, return_inverse=True)
    assert np.bincount(step, weights > 0).min() >= min(20, np.count_nonzero(weights))
    assert (np.diff(pooled[np.argsort(scores)]) >= 0).all()
    assert pooled @ weights == pytest.approx(scores @ weights)


def test_a_class_against_the_rest_has_steps_of_twenty_rows():
    random = np.random.default_rng(0)
    scores = random.dirichlet(np.ones(3), 300)
    found = from_arrays(random.integers(0, 3, 300), {"a": scores}, None, Rules(), {}, None)
    exact, coarse = (against_rest(data, "a", 1) for data in (found.data, coarsened(found.data)))
    assert (
        np.diff(exact.hits + exact.misses).min() < 20 <= np.diff(coarse.hits + coarse.misses).min()
    )
    assert coarse.is_probability and coarse.reliability()["rows"].min() >= 20


def test_a_summary_alone_is_merged_into_steps_of_twenty_rows():
    labels, models = noisy_models(300, a=1)
    exact = summarize(Rows(labels), models["a"])
    coarse = coarse_summary(exact)
    assert (
        np.diff(exact.hits + exact.misses).min() < 20 <= np.diff(coarse.hits + coarse.misses).min()
    )
    assert exact.bin_rows.min() < 20 <= coarse.bin_rows[coarse.bin_rows > 0].min()
    assert (coarse.bin_rows.sum(), coarse.bin_positives.sum()) == (300, labels.sum())
    assert coarse.positive_rate == exact.positive_rate and len(coarse.hits) > 8
    assert coarse.bin_means @ coarse.bin_rows == pytest.approx(models["a"].sum())


def test_of_many_classes_the_bins_are_coarsened_and_the_calls_are_not():
    random = np.random.default_rng(0)
    rows = Rows(random.integers(0, 3, 100), classes=tuple("abc"))
    scores = from_labels(random.integers(0, 3, 100), 3, random.random(100))
    exact = summarize(rows, scores)
    coarse = coarse_summary(exact)
    assert exact.reliability()["rows"].min() < 20 <= coarse.reliability()["rows"].min()
    np.testing.assert_array_equal(coarse.confusion, exact.confusion)


def test_a_heavy_row_gets_no_bin_of_its_own():
    confidence = np.append(0.15, np.linspace(0.61, 0.79, 99))
    rows = class_rows(100, weights=np.append(99.0, np.ones(99)))
    data = class_scope(rows, {"a": from_labels(rows.targets, 5, confidence)}).data
    assert data.curves["a"].reliability()["predicted"].min() == pytest.approx(0.15)
    # The 50 rows below 0.7 join it.
    pooled = np.average(confidence[:51], weights=rows.weights[:51])
    shown = coarsened(data).curves["a"].reliability()["predicted"]
    assert shown.min() == pytest.approx(pooled, abs=0.003)


def test_on_a_bundled_problem_a_viewer_gets_only_the_added_models_pooled(explorer):
    data = explorer.load("adult")
    scores = {"test": np.random.default_rng(0).random(len(data.rows["test"]))}
    model = scored_model("colleague's", "upload", scores, data.rows, data.problem.rules)
    added, bundled = store_model(explorer, data.problem, model), next(iter(data.predictions))

    viewer = Explorer(explorer.catalog.acting_as(User("guest", view_only=True)))
    seen = for_curves(viewer.scope(Selection("adult")).data).predictions
    assert np.unique(seen[added]["test"], return_counts=True)[1].min() >= 20
    np.testing.assert_array_equal(seen[bundled]["test"], data.predictions[bundled]["test"])
