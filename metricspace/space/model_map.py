"""The model map: classical scaling of the models' scaled scores, which equals PCA."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull

from metricspace.metrics.ranking import Floats


@dataclass(frozen=True)
class Axes:
    mean: pd.Series  # by metric id
    covariance: Floats
    loadings: pd.DataFrame  # metrics × (x, y)
    explained: tuple[float, float]  # each axis's share of the variance

    def project(self, scaled: pd.DataFrame) -> pd.DataFrame:
        """Place models on these axes; nothing else moves. A model without scores gets NaN."""
        offsets = scaled.reindex(columns=self.mean.index).to_numpy() - self.mean.to_numpy()
        points = self._fill_gaps(offsets) @ self.loadings.to_numpy()
        return pd.DataFrame(points, scaled.index, self.loadings.columns)

    def _fill_gaps(self, offsets: Floats) -> Floats:
        """Impute each undefined score by linear regression on the model's other scores."""
        gaps = np.isnan(offsets)
        partial = np.flatnonzero(gaps.any(axis=1) & ~gaps.all(axis=1))
        patterns, pattern_of = np.unique(gaps[partial], axis=0, return_inverse=True)
        for number, gap in enumerate(patterns):
            models = partial[pattern_of.ravel() == number]
            inverse = np.linalg.pinv(self.covariance[np.ix_(~gap, ~gap)], rcond=1e-3)
            known = offsets[np.ix_(models, ~gap)]
            offsets[np.ix_(models, gap)] = known @ inverse @ self.covariance[np.ix_(~gap, gap)]
        return offsets


def outline(points: Floats, share: float) -> Floats:
    """Return the closed convex hull of the `share` of the points nearest to their median."""
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    inner = points[distances <= np.quantile(distances, share)]
    corners = ConvexHull(inner, qhull_options="QJ").vertices  # QJ allows points on one line
    return inner[np.append(corners, corners[0])]


def fit_axes(scaled: pd.DataFrame) -> Axes:
    mean = scaled.mean().dropna()
    offsets = np.nan_to_num(scaled[mean.index].to_numpy() - mean.to_numpy())
    covariance = offsets.T @ offsets / len(offsets)
    variances, directions = np.linalg.eigh(covariance)
    missing = max(0, 2 - len(mean))
    variances = np.pad(variances[::-1].clip(min=0), (0, missing))
    loadings = np.pad(directions[:, ::-1], ((0, 0), (0, missing)))[:, :2]

    # An axis's sign is arbitrary. Put better models to the right, and the later metrics, which
    # among the ten are the probability ones, at the top.
    leaning = [loadings[:, 0].sum(), loadings[:, 1] @ np.linspace(-1, 1, len(mean))]
    loadings = loadings * np.where(np.less(leaning, 0), -1, 1)
    first, second = variances[:2] / (variances.sum() or 1)
    return Axes(mean, covariance, pd.DataFrame(loadings, mean.index, ["x", "y"]), (first, second))


def nearest(scaled: pd.DataFrame, models: pd.DataFrame, count: int) -> Iterator[dict[str, float]]:
    """Find each model's nearest neighbours by root mean square difference over all metrics."""
    ids, by_metric = scaled.index.tolist(), np.ascontiguousarray(scaled.to_numpy(np.float64).T)
    positions = scaled.index.get_indexer(models.index)
    for position, scores in zip(
        positions, models.reindex(columns=scaled.columns).values, strict=True
    ):
        squares = (by_metric - scores[:, None]) ** 2
        is_shared = ~np.isnan(squares)
        others = np.flatnonzero(is_shared.any(axis=0))
        others = others[others != position]
        means = squares.sum(axis=0, where=is_shared)[others] / is_shared.sum(axis=0)[others]
        # Sorting all of them, for each of thousands of models, would take most of the time.
        bound = np.partition(means, count)[count] if len(means) > count else np.inf
        close = np.flatnonzero(means <= bound)
        closest = close[np.argsort(means[close], kind="stable")[:count]]
        yield {ids[others[place]]: math.sqrt(means[place]) for place in closest}


def thin(points: pd.DataFrame, most: int, cells: int = 150) -> np.ndarray:
    """Mark at most `most` points to draw, thinning crowded areas so that outliers stay."""
    if len(points) <= most:
        return np.ones(len(points), dtype=bool)
    order = np.random.default_rng(0).permutation(len(points))
    values = np.nan_to_num(points.to_numpy(np.float64))[order]
    cell = ((values - values.min(axis=0)) / (np.ptp(values, axis=0) + 1e-300) * cells).astype(int)
    turn = pd.DataFrame(cell).groupby([0, 1]).cumcount().to_numpy()
    kept = np.zeros(len(points), dtype=bool)
    kept[order[np.argsort(turn, kind="stable")[:most]]] = True
    return kept


def inside(points: Floats, outline: Floats) -> np.ndarray:
    """Mark the points inside a polygon, by counting the crossings of a ray to the right."""
    x, y = points.T
    odd = np.zeros(len(points), dtype=bool)
    for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
        if y0 != y1:
            odd ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return odd
