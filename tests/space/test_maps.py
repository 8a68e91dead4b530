import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.manifold import MDS

from metricspace.space.distances import (
    differences,
    metric_distances,
    resampled_distances,
    without_gaps,
)
from metricspace.space.embedding import align, embed, regions, stress, stress_by_dimension
from metricspace.space.model_map import fit_axes, inside, nearest, thin
from metricspace.space.pareto import pareto_front
from tests.space.populations import population, scaled

NAN = np.nan
RANDOM = np.random.default_rng(0)
SCORES = pd.DataFrame(
    RANDOM.normal(size=(200, 6)) @ RANDOM.random((6, 8)), columns=list("abcdefgh")
)


def test_distances_average_the_squares_over_problems_and_skip_undefined_scores():
    first = pd.DataFrame({"a": [0, 0, NAN], "b": [3, 3, 50]})
    second = pd.DataFrame({"a": [0.0], "b": [4.0], "c": [1.0]})
    distances = metric_distances([first, second])
    assert distances.at["a", "b"] == pytest.approx(np.sqrt((9 + 16) / 2))
    assert distances.at["a", "c"] == 1


def test_the_rank_distance_is_a_function_of_spearmans_correlation():
    models = population({"AUC": SCORES["a"].round(), "APR": SCORES["b"]})
    rho = models.test.corr("spearman").at["AUC", "APR"]
    distance = metric_distances([scaled(models, "rank").values]).at["AUC", "APR"]
    assert distance == pytest.approx(np.sqrt(2 * (1 - rho)))


def test_a_metric_that_shares_no_model_with_the_others_is_dropped():
    table = pd.DataFrame({"a": [1, NAN], "b": [2, NAN], "c": [NAN, 3]})
    assert list(without_gaps(metric_distances([table]))) == ["a", "b"]


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_map_is_scikit_learns(dimensions):
    distances = metric_distances([SCORES])
    peer = MDS(
        dimensions,
        metric="precomputed",
        init="classical_mds",
        n_init=1,
        eps=1e-12,
        normalized_stress=True,
    )
    expected = peer.fit_transform(distances.to_numpy())
    points = embed(distances, dimensions)
    assert_allclose(pdist(points), pdist(expected), atol=2e-3)
    assert stress(distances, points) == pytest.approx(peer.stress_, abs=1e-5)


def test_stress_vanishes_at_the_true_dimension():
    values = stress_by_dimension(pd.DataFrame(squareform(pdist(SCORES.iloc[:9, :3]))))
    assert values[1] > values[2] > 0.001
    assert values[[3, 4, 5]].max() < 1e-6


@pytest.mark.parametrize("apart", [0.0, 2.0])
def test_two_metrics_can_be_mapped_in_any_dimension(apart):
    distances = pd.DataFrame([[0, apart], [apart, 0]])
    assert_allclose(pdist(embed(distances, 3)), apart)
    assert stress_by_dimension(distances).max() < 1e-9


def test_aligning_undoes_a_mirror_but_keeps_the_size():
    reference = embed(metric_distances([SCORES]))
    mirrored = pd.DataFrame(2 * reference[["y", "x"]].to_numpy() + 5, reference.index, ["x", "y"])
    assert_allclose(align(mirrored, reference), 2 * reference, atol=1e-9)


def test_regions_grow_with_the_differences_between_groups():
    def size(table):
        sums = differences([table], [pd.Series(np.arange(200) // 20)])
        outlines = regions(resampled_distances(sums, 100), embed(metric_distances([table])))
        return outlines.groupby(level=0).std().to_numpy().mean()

    assert size(pd.concat([SCORES[:20]] * 10)) < 1e-3 < size(SCORES)


def test_the_model_map_is_pca_and_projects_new_models():
    axes, peer = fit_axes(SCORES[:150]), PCA(2).fit(SCORES[:150])
    assert_allclose(axes.project(SCORES).abs(), np.abs(peer.transform(SCORES)), atol=1e-9)
    assert_allclose(axes.explained, peer.explained_variance_ratio_)


def test_a_model_with_undefined_scores_lands_where_the_others_imply():
    table = SCORES[["a", "b"]].assign(twin=SCORES["a"])
    axes = fit_axes(table)
    assert_allclose(axes.project(table.assign(twin=NAN)), axes.project(table), atol=1e-9)
    assert axes.project(table[:1] * NAN).isna().all(axis=None)


@pytest.mark.parametrize(("models", "metrics"), [(1, 3), (2, 3), (5, 1)])
def test_tiny_populations_keep_their_true_distances(models, metrics):
    table = SCORES.iloc[:models, :metrics]
    assert_allclose(pdist(fit_axes(table).project(table)), pdist(table))


def test_neighbours_use_every_shared_metric():
    table = pd.DataFrame({"a": [0, 0, 1, NAN], "b": [9, 1, NAN, NAN]}, list("wxyz"))
    (found,) = nearest(table, pd.DataFrame({"a": 0, "b": 0}, ["new"]), 4)
    assert list(found) == ["x", "y", "w"]
    assert list(found.values()) == pytest.approx([0.5**0.5, 1, 40.5**0.5])


def test_a_model_is_not_its_own_neighbour_and_ties_go_to_the_earlier():
    table = pd.DataFrame({"a": [5, 0, 0, 0, 0, 1]}, list("uvwxyz"))
    found = nearest(table, table.loc[["w", "u"]], 2)
    assert [list(each.items()) for each in found] == [[("v", 0), ("x", 0)], [("z", 4), ("v", 5)]]


def test_thinning_keeps_the_outliers():
    points = pd.DataFrame(np.vstack([RANDOM.normal(size=(5000, 2)) / 100, [[9, 9], [-9, 0]]]))
    kept = thin(points, 100)
    assert kept.sum() == 100
    assert kept[-2:].all()


def test_a_lasso_may_be_concave():
    notched = np.array([[0, 0], [4, 0], [4, 4], [2, 1], [0, 4]])
    assert list(inside(np.array([[2, 0.5], [2, 3], [3.5, 2], [5, 1]]), notched)) == [1, 0, 1, 0]


def test_the_pareto_front_is_the_unbeaten_models():
    table = SCORES[["a", "b", "c"]].round()
    values = table.to_numpy()
    beaten = [((values >= row).all(axis=1) & (values > row).any(axis=1)).any() for row in values]
    assert list(pareto_front(table)) == list(table.index[~np.array(beaten)])
    assert list(pareto_front(pd.DataFrame({"a": [1, 0, 0, 9], "b": [0, 1, 1, NAN]}))) == [0, 1, 2]
