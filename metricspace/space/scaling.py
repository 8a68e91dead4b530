"""Four ways to put a problem's metrics on one scale, with higher always better."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.errors import InputError
from metricspace.metrics.ranking import Floats
from metricspace.metrics.registry import Metric
from metricspace.space.population import Population, oriented, score_frame

SCALINGS = ("normalized", "std", "rank", "skill")
CLIP_AT = -1.0
# Stored scores are float32: a lead over the baseline smaller than this is rounding error.
ROUNDING = 1e-6


@dataclass(frozen=True)
class Scaled:
    values: pd.DataFrame  # every model, member or not, × the metrics kept
    left_out: dict[str, str]  # the reason, by metric id
    unbeaten: tuple[str, ...]  # metrics whose zero had to be the population's mean
    is_clipped: np.ndarray  # marks the values that were clipped at −1


class _LeftOutError(Exception):
    """A metric has no scale on this problem."""


def scale(
    population: Population,
    metrics: Sequence[Metric],
    scaling: str = "normalized",
    floor: bool = True,
) -> Scaled:
    """Scale a population's test scores. `floor` clips normalized and skill scores at −1."""
    if scaling not in SCALINGS:
        raise InputError(f'There is no scaling "{scaling}". Choose from {", ".join(SCALINGS)}.')
    scores = oriented(population.test, metrics).to_numpy()
    is_member = population.members
    columns, left_out, unbeaten_ids = {}, {}, []
    for metric, column in zip(metrics, scores.T, strict=True):
        members = column[is_member & ~np.isnan(column)]
        if (
            scaling == "normalized"
            and (others := _reference_scores(population, metric)) is not None
        ):
            members = others
        try:
            if not members.size:
                raise _LeftOutError("undefined")
            if scaling == "skill":
                columns[metric.id] = _skill(column, metric, population)
            elif _are_equal(members):
                raise _LeftOutError("the same for every model")
            elif scaling == "normalized":
                columns[metric.id], fell_back = normalize(
                    column, members, _zero(metric, population)
                )
                unbeaten_ids += [metric.id] * fell_back
            elif scaling == "std":
                columns[metric.id] = standardize(column, members)
            else:
                ranks = midranks(column, members)
                columns[metric.id] = standardize(ranks, ranks[is_member & ~np.isnan(ranks)])
        except _LeftOutError as reason:
            left_out[metric.id] = str(reason)

    values = np.reshape(list(columns.values()), (len(columns), len(scores))).T
    lowest = CLIP_AT if floor and scaling in ("normalized", "skill") else -np.inf
    floored = score_frame(np.maximum(values, lowest), population.test.index, list(columns))
    return Scaled(floored, left_out, tuple(unbeaten_ids), values < lowest)


def normalize(scores: Floats, members: Floats, zero: float) -> tuple[Floats, bool]:
    """Map the baseline `zero` to 0 and the best member to 1.

    If no member beats the baseline, the members' mean replaces it, and the second result is True.
    """
    best = members.max()
    unbeaten = bool(best - zero <= ROUNDING * max(1, abs(zero)))
    if unbeaten or np.isnan(zero):
        zero = members.mean()
    return (scores - zero) / (best - zero), unbeaten


def standardize(scores: Floats, members: Floats) -> Floats:
    return (scores - members.mean()) / members.std()


def midranks(scores: Floats, members: Floats) -> Floats:
    """Count the members below each score, with equal ones as a half."""
    ordered = np.sort(members)
    order = np.argsort(scores)  # sorted look-ups are several times faster
    ranks = np.empty(len(scores))
    ranks[order] = sum(np.searchsorted(ordered, scores[order], side) for side in ("left", "right"))
    return np.where(np.isnan(scores), np.nan, ranks / 2)


def percentile(scores: Floats, members: Floats) -> Floats:
    """Compute the percentage of the members below each score, with equal ones as a half."""
    if len(members) < 2:
        return np.full(len(scores), np.nan)
    return 100 * midranks(scores, members) / len(members)


def _reference_scores(population: Population, metric: Metric) -> Floats | None:
    """Return the scores that set the scale in place of the members', if there are any that vary."""
    if population.scale_scores is None:
        return None
    scores = oriented(population.scale_scores, [metric])[metric.id].dropna().to_numpy()
    return scores if scores.size and not _are_equal(scores) else None


def _are_equal(scores: Floats) -> bool:
    return bool(np.ptp(scores) <= 1e-12 * np.abs(scores).max())


def _zero(metric: Metric, population: Population) -> float:
    """Return the baseline model's score with higher better, or NaN if the baseline is the mean."""
    if metric.zero == "population":
        return np.nan
    return metric.sign * population.reference(metric, metric.zero)


def _skill(scores: Floats, metric: Metric, population: Population) -> Floats:
    zero = _zero(metric, population)
    span = metric.sign * population.reference(metric, "perfect") - zero
    if not span > 0:
        raise _LeftOutError("it has no baseline on the skill scale")
    return (scores - zero) / span
