"""Score slices of the rows beside the other rows, and say how far luck could explain a gap."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from metricspace.metrics.goals import Goal
from metricspace.metrics.multiclass.class_scores import ClassScores
from metricspace.metrics.ranking import Confusion, Floats, Labels, Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores, score_models
from metricspace.stats.intervals import RESAMPLES, bootstrap, percentile_interval
from metricspace.stats.objective import ROW_LOSSES, Objective, roc_influence
from metricspace.stats.tie_set import resampled_sums
from metricspace.stats.verdicts import deviations_of

# With fewer rows or groups of the kind that a metric counts, its resamples mean little.
FEWEST_UNITS = 10
RANDOM_SLICES = 30
SERIES_A_BATCH = 600
_MEANS_OF_ALL_ROWS = ("ACC", "MXE", "BRI", "RMS", "MAE", "CAL", "ECE")
_OF_MANY_CLASSES: Mapping[str, Callable[[ClassScores], Floats]] = {
    "ACC": lambda model: model.credit,
    "MXE": lambda model: model.bits,
    "BRI": lambda model: model.squared_errors,
    "RMS": lambda model: model.squared_errors / 2,
}


@dataclass(frozen=True)
class Measure:
    """One metric of one model, on some rows."""

    metric: Metric
    model: ModelScores
    labels: NDArray  # the rows' targets

    @property
    def has_many_classes(self) -> bool:
        return self.model.scores.ndim == 2

    @cached_property
    def _objective(self) -> Objective:
        return Objective(Goal(), self.model.rules, self.metric)

    @property
    def id(self) -> str:
        return self._objective.standard_id

    @cached_property
    def calls(self) -> Labels:
        return self.model.scores.astype(np.float64) >= self.model.rules.cut

    @cached_property
    def terms(self) -> list[NDArray]:
        """Values a row whose weighted sums give the metric, if it has such a form."""
        labels = self.labels
        if self.has_many_classes:
            model = ClassScores(self.model.scores, labels, self.model.rules)
            values = _OF_MANY_CLASSES.get(self.id)
            return [np.ones(len(labels), bool), values(model)] if values else []
        if self._objective.judges_calls:
            calls = self.calls
            return [calls & labels, calls & ~labels, ~calls & labels, ~calls & ~labels]
        if loss := ROW_LOSSES.get(self.id):
            return [np.ones(len(labels), bool), loss(labels, self.model.scores.astype(np.float64))]
        return []

    @property
    def is_quick(self) -> bool:
        return (self.id == "AUC" and not self.has_many_classes) or bool(self.terms)

    @np.errstate(divide="ignore", invalid="ignore")
    def of_sums(self, sums: Sequence[NDArray]) -> Floats:
        if not self.has_many_classes and self._objective.judges_calls:
            return self._objective.of_counts(Confusion(*sums))
        mean = sums[1] / sums[0]
        return self.metric.factor * (np.sqrt(mean) if self.id == "RMS" else mean)

    @cached_property
    def bases(self) -> dict[str, Labels]:
        """The kinds of row that the metric rests on. The scarcest sets its precision."""
        if self.id in _MEANS_OF_ALL_ROWS or self.has_many_classes:
            return {"rows": np.ones(len(self.labels), bool)}
        if self.id == "PRE":
            return {"rows called positive": self.calls}
        classes = {"positives": self.labels, "negatives": ~self.labels}
        only = {"REC": "positives", "SPC": "negatives"}.get(self.id)
        return {only: classes[only]} if only else classes


@dataclass(frozen=True)
class Estimate:
    """A measure on one part of the rows."""

    value: float
    noise: Floats  # each resample's value less that one; NaN where resamples cannot be trusted
    units: Floats  # the effective number of rows or groups, for each of the measure's bases
    reason: str = ""  # why there is no value, or no noise
    bias: float = 0.0  # what random rows, as few as these, score above all the rows

    @property
    def interval(self) -> tuple[float, float]:
        return _interval(self.value, self.noise)


@dataclass(frozen=True)
class Difference:
    value: float
    noise: Floats
    error: float  # the standard error that tests use; NaN if there can be no test
    units: float
    bias: float

    @property
    def interval(self) -> tuple[float, float]:
        return _interval(self.value, self.noise)

    def ratio(self, sign: float) -> float:
        """Count the standard errors by which it lies on this side of 0, and of its bias."""
        beyond = sign * self.value - max(sign * self.bias, 0)
        return beyond / self.error if self.error > 1e-9 else 0 * self.error

    def p(self, sign: float) -> float:
        """Give the one-sided p-value, by Student's t."""
        if np.isnan(self.error):
            return np.nan
        return float(stdtr(self.units - 1, -self.ratio(sign) * np.sqrt(1 - 1 / self.units)))


def gap(inside: Estimate, outside: Estimate, whole: Estimate) -> Difference:
    """Subtract the other rows' score from a slice's.

    A few rows can all be right, or all wrong, and then their resamples do not vary. So the error
    is at least that of so many rows drawn from all.
    """
    noise = inside.noise - outside.noise
    scarcity = _scarcity(inside, whole) + _scarcity(outside, whole)
    error = np.maximum(_spread(noise), _spread(whole.noise) * np.sqrt(scarcity))
    units = min(inside.units.min(), outside.units.min())
    return Difference(inside.value - outside.value, noise, error, units, inside.bias - outside.bias)


def lead(pair: Sequence[Estimate], wholes: Sequence[Estimate]) -> Difference:
    """Subtract a second model's score from a first's, on the same rows."""
    first, second = pair
    noise, scarcity = first.noise - second.noise, max(map(_scarcity, pair, wholes))
    least = _spread(wholes[0].noise - wholes[1].noise) * np.sqrt(scarcity)
    units = min(first.units.min(), second.units.min())
    error = np.maximum(_spread(noise), least)
    return Difference(first.value - second.value, noise, error, units, first.bias - second.bias)


def estimate_parts(
    rows: Rows,
    measures: Sequence[Measure],
    parts: Iterator[tuple[Labels, bool]],
    resamples: int = RESAMPLES,
) -> Iterator[list[Estimate]]:
    """Estimate every measure on each part of the rows, whose weights are all above 0.

    A part is its rows' flags, and whether its own interval is wanted or only its error. Measures
    that are sums over rows, and AUC through its influence values, share one set of resamples.
    """
    rows = replace(rows, positions=None, columns=None)
    quick = [each for each in measures if each.is_quick and not each.model.lacks(each.metric)]
    step = max(1, SERIES_A_BATCH // max(1, sum(len(each.terms) or 1 for each in quick)))
    while batch := list(islice(parts, step)):
        owns = [_Part(rows, flags, is_shown, resamples) for flags, is_shown in batch]
        series = chain.from_iterable(own.series(each) for own in owns for each in quick)
        sums: Iterator[Floats] = iter(resampled_sums(rows, series, resamples).T if quick else [])
        for own in owns:
            drawn = {id(each): list(islice(sums, len(each.terms) or 1)) for each in quick}
            yield own.estimates(measures, drawn)


@dataclass(frozen=True)
class _Part:
    whole: Rows
    flags: Labels
    is_shown: bool
    resamples: int

    def series(self, measure: Measure) -> Iterator[NDArray]:
        """Yield the values a row whose resampled sums vary as the measure does on this part."""
        yield from (self.flags * term for term in measure.terms)
        if not measure.terms:
            influence, own = np.zeros(len(self.whole)), self.whole.take(self.flags)
            if 0 < own.positives < len(own):
                rescaled = 1 / self.whole.relative_weights[self.flags].mean()
                scores = own.pick(measure.model.scores)
                influence[self.flags] = rescaled * roc_influence(own, scores)
            yield influence

    def estimates(self, measures: Sequence[Measure], sums: dict[int, list]) -> list[Estimate]:
        own, nothing = self.whole.take(self.flags), np.full(self.resamples, np.nan)
        if not len(own):
            return [Estimate(np.nan, nothing, np.zeros(1), "there are no rows")] * len(measures)
        found = []
        for measure in measures:
            units = np.array([self._units(basis) for basis in measure.bases.values()])
            value, reason = _score(own, measure)
            if not reason and units.min() < FEWEST_UNITS:
                reason = self._too_few(list(measure.bases)[units.argmin()])
            if reason:
                found.append(Estimate(value, nothing, units, reason))
            elif drawn := sums.get(id(measure)):
                values = measure.of_sums(drawn) if measure.terms else drawn[0]
                found.append(Estimate(value, values[1:] - values[0], units))
            else:
                noise = self._bootstrap(own, measure)
                found.append(Estimate(value, noise, units, bias=self._bias(len(own), measure)))
        return found

    def _units(self, basis: Labels) -> float:
        """Kish's effective number of the rows, or groups, of one kind in this part."""
        whole, own = self.whole, self.flags & basis
        if whole.groups is None and whole.weights is None:
            return int(np.count_nonzero(own))
        totals = np.bincount(whole.units[own], whole.relative_weights[own])
        return round(totals.sum() ** 2 / (totals @ totals), 6) if own.any() else 0.0

    def _too_few(self, kind: str) -> str:
        units = kind if self.whole.groups is None else f"groups with {kind}"
        units = "groups" if units == "groups with rows" else units
        weighed = "" if self.whole.weights is None and self.whole.groups is None else ", in effect"
        return f"fewer than {FEWEST_UNITS} {units}{weighed}"

    def _bootstrap(self, own: Rows, measure: Measure) -> Floats:
        scores, metrics, rules = measure.model.scores[None], [measure.metric], _rules(measure)
        if not self.is_shown:
            return np.resize(deviations_of(own, scores, metrics, rules, seed=1), self.resamples)
        found = bootstrap(own, own.pick(scores), metrics, rules, resamples=self.resamples)
        return (found.draws - found.scored.values).ravel()

    def _bias(self, size: int, measure: Measure) -> float:
        """Few rows look miscalibrated, and well ordered, by their fewness alone."""
        if size == len(self.whole):
            return 0.0
        samples = (self.whole.sample(size, seed) for seed in range(RANDOM_SLICES))
        values = np.array([_score(sample, measure)[0] for sample in samples])
        values = values[np.isfinite(values)] - _score(self.whole, measure)[0]
        return float(values.mean()) if values.size else 0.0


def _score(rows: Rows, measure: Measure) -> tuple[float, str]:
    if reason := measure.model.lacks(measure.metric):
        return np.nan, reason
    scores = rows.pick(measure.model.scores)[None]
    scored = score_models(rows, scores, [measure.metric], _rules(measure))
    return float(scored.values[0, 0]), scored.undefined[0].get(measure.metric.id, "")


def _rules(measure: Measure) -> Rules:
    """Keep a model's threshold on rows where its margins would pass for probabilities."""
    return replace(measure.model.rules, threshold_is_raw=False)


def _scarcity(part: Estimate, whole: Estimate) -> float:
    return float((whole.units / np.maximum(part.units, 1)).max())


def _spread(noise: Floats) -> float:
    defined = noise[np.isfinite(noise)]
    return float(defined.std()) if len(defined) > len(noise) / 2 else np.nan


def _interval(value: float, noise: Floats) -> tuple[float, float]:
    """Give the 95% interval, or none if the resamples are all alike."""
    if not _spread(noise) > 1e-12:
        return np.nan, np.nan
    found = percentile_interval(np.array([value]), value + noise[:, None])
    return float(found.low[0]), float(found.high[0])
