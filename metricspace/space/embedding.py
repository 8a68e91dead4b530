"""Metric multidimensional scaling: points whose distances match the metrics' own.

SMACOF is written out here because the uncertainty regions need hundreds of tiny maps at once,
which scikit-learn would fit one by one. The tests hold it to scikit-learn's result.
"""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from metricspace.metrics.ranking import Floats

AXES = ("x", "y", "z", "u", "v")
MOST_STEPS = 300
# The squared radius that holds 95% of a normal distribution in the plane.
CHI_SQUARED_95 = 5.991


def embed(distances: pd.DataFrame, dimensions: int = 2) -> pd.DataFrame:
    """Compute one point per metric by SMACOF, started from classical scaling."""
    matrix = distances.to_numpy(np.float64)
    points = smacof(matrix, classical_scaling(matrix, dimensions))
    return pd.DataFrame(points, distances.index, list(AXES[:dimensions]))


def stress(distances: pd.DataFrame, points: pd.DataFrame) -> float:
    """Compute Kruskal's stress-1, √(Σ(d − δ)² / Σd²), of map distances d and true ones δ."""
    on_map = _pairwise(points.to_numpy())
    size = (on_map**2).sum()
    return float(np.sqrt(((on_map - distances.to_numpy()) ** 2).sum() / size)) if size else 0.0


def stress_by_dimension(distances: pd.DataFrame) -> pd.Series:
    dimensions = pd.RangeIndex(1, len(AXES) + 1, name="dimensions")
    values = [stress(distances, embed(distances, count)) for count in dimensions]
    return pd.Series(values, dimensions, name="stress")


def align(points: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """Rotate, reflect and shift a map onto the reference's points, without rescaling it."""
    common = points.index.intersection(reference.index)
    if len(common) < 2:
        return points
    anchors, targets = points.loc[common].to_numpy(), reference.loc[common].to_numpy()
    moved = _procrustes(points.to_numpy(), anchors, targets)
    return pd.DataFrame(moved, points.index, points.columns)


def place(points: pd.DataFrame, distances: pd.DataFrame) -> pd.DataFrame:
    """Add points to a map without moving it, given new points × their distances to the map's.

    A new point is fitted with one extra dimension and projected back. Otherwise a point far from
    all the others would be pushed to whichever edge has room. Each residual counts relative to its
    distance, so the nearest points matter most.
    """
    fixed = np.pad(points.to_numpy(), ((0, 0), (0, 1)))
    wanted = distances[points.index].to_numpy()
    weights = np.nan_to_num(1 / np.maximum(wanted, 1e-9) ** 2)
    totals = weights.sum(axis=1, keepdims=True)
    weights, wanted = weights / np.where(totals > 0, totals, np.nan), np.nan_to_num(wanted)
    new = weights @ fixed
    new[:, -1] = (weights * wanted).sum(axis=1)
    for _ in range(MOST_STEPS):
        offsets = new[:, None] - fixed
        stretch = wanted / np.maximum(np.linalg.norm(offsets, axis=-1), 1e-12)
        new = (weights[..., None] * (fixed + offsets * stretch[..., None])).sum(axis=1)
    return pd.DataFrame(new[:, :-1], distances.index, points.columns)


def regions(resampled: Floats, points: pd.DataFrame, corners: int = 48) -> pd.DataFrame:
    """Outline each metric's 95% ellipse, from resamples × metrics × metrics distances."""
    centre = points.to_numpy()
    maps = smacof(resampled, np.repeat(centre[None], len(resampled), axis=0), tolerance=1e-4)
    shifts = _procrustes(maps, maps, centre) - centre
    spreads, directions = np.linalg.eigh(np.einsum("dmi,dmj->mij", shifts, shifts) / len(maps))
    angles = np.linspace(0, 2 * np.pi, corners + 1)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    radii = np.sqrt(CHI_SQUARED_95 * spreads.clip(min=0))
    outlines = centre[:, None] + np.einsum("mij,mj,cj->mci", directions, radii, circle)
    return pd.DataFrame(outlines.reshape(-1, 2), points.index.repeat(corners + 1), points.columns)


def classical_scaling(distances: Floats, dimensions: int) -> Floats:
    count = len(distances)
    centring = np.eye(count) - 1 / count
    variances, axes = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    variances[variances < 1e-12 * variances.max()] = 0
    points = (axes * np.sqrt(variances.clip(min=0)))[:, ::-1][:, :dimensions]
    # An eigenvector's sign is arbitrary, and may differ between machines.
    farthest = points[np.abs(points).round(9).argmax(axis=0), np.arange(points.shape[1])]
    points = points * np.where(farthest < 0, -1, 1)
    return np.pad(points, ((0, 0), (0, dimensions - points.shape[1])))


def smacof(distances: Floats, points: Floats, tolerance: float = 1e-8) -> Floats:
    """Apply Guttman transforms until the stress stops falling. Leading axes are a batch of maps."""
    previous = np.inf
    for _ in range(MOST_STEPS):
        on_map = _pairwise(points)
        misfit = ((on_map - distances) ** 2).sum()
        if previous - misfit <= tolerance * misfit:
            break
        previous = misfit
        pull = distances / np.where(on_map > 0, on_map, np.inf)
        points = (pull.sum(axis=-1, keepdims=True) * points - pull @ points) / points.shape[-2]
    return points


def _pairwise(points: Floats) -> Floats:
    if points.ndim == 2:
        return cdist(points, points)
    # Axis by axis: NumPy is slow over a last axis as short as a map's.
    along_axes = np.moveaxis(points, -1, 0)
    return np.sqrt(sum((along[..., :, None] - along[..., None, :]) ** 2 for along in along_axes))


def _procrustes(points: Floats, anchors: Floats, targets: Floats) -> Floats:
    """Move the points rigidly, so that the anchors come closest to the targets."""
    origin, destination = anchors.mean(axis=-2, keepdims=True), targets.mean(axis=0)
    left, _, right = np.linalg.svd((anchors - origin).mT @ (targets - destination))
    return (points - origin) @ left @ right + destination
