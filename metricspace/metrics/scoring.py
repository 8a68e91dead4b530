"""Score many models on many metrics, and say why a value is undefined."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.metrics.multiclass.class_scores import TOP_CLASSES, ClassScores, ClassTally
from metricspace.metrics.multiclass.kinds import kind_of
from metricspace.metrics.ranking import Floats, Ranking, Rules, rank
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.wording import counted

ROUNDING_ALLOWANCE = 1e-4
MARGIN_REACH = -0.5
ONLY_LABELS = "the model gives only predicted labels, and no score for each class"
TAKES_NO_WEIGHTS = "the rows are weighted, and its function takes no sample_weight"
# Enough work per batch for threads to overlap, and little enough to stay in the shared cache.
CELLS_PER_BATCH = 400_000

# Once it has freed one large block, glibc keeps batch-sized ones for reuse. Until then it hands
# each back to the system and faults it in anew, which takes a third of the time.
np.empty(30 << 20, np.uint8)


@dataclass(frozen=True)
class ModelScores:
    """One model's scores, interpreted as probabilities, margins, or only a ranking."""

    scores: NDArray[np.floating]
    rules: Rules  # with the threshold that applies to them
    is_probability: bool
    notice: str = ""

    def lacks(self, metric: Metric) -> str:
        """Return why the metric cannot be computed from these scores, or "" if it can."""
        if self.is_probability:
            return ""
        if self.scores.ndim == 2 and np.isnan(self.scores[:, 0]).any():
            unmet = {"probability", "order"} | ({"confidence"} - {kind_of(self.scores)})
            return ONLY_LABELS if unmet.intersection(metric.needs) else ""
        if {"probability", "confidence"}.intersection(metric.needs):
            return "the scores are not probabilities; calibrate them first"
        if self.scores.ndim == 2:  # the highest score is predicted, with no threshold
            return ""
        if "threshold" in metric.needs and self.rules.threshold is None:
            return "the scores are not probabilities, and no threshold was given"
        return ""


@dataclass(frozen=True)
class Scored:
    """The scores of several models on several metrics."""

    values: Floats  # models × metrics
    undefined: list[dict[str, str]]  # for each model, the reason for each NaN
    notices: list[list[str]]


def require_reachable(threshold: float | None, models: Iterable[NDArray[np.floating]]) -> None:
    """Refuse a threshold outside 0 to 1 if every model's scores are probabilities."""
    if threshold is None or 0 <= threshold <= 1:
        return
    if {interpret(scores, Rules()).is_probability for scores in models} == {True}:
        percent = f" For {threshold:g}%, give {threshold / 100:g}." * (1 < threshold <= 100)
        raise InputError(
            f"The scores run from 0 to 1, and the threshold is {threshold:g}.{percent}"
        )


def interpret(scores: NDArray[np.floating], rules: Rules) -> ModelScores:
    """Detect the kind of one model's scores, which have shape (rows,) or (classes, rows)."""
    if scores.ndim == 2:
        kind = kind_of(scores)
        notice = "The scores of a row do not sum to 1: probability metrics need calibration."
        return ModelScores(scores, rules, kind == "probability", notice * (kind == "order"))
    low, high = float(scores.min()), float(scores.max())
    if not np.isfinite([low, high]).all():
        _require_finite(scores)
    if low >= 0 and high <= 1:
        return ModelScores(scores, rules.for_probabilities(), True)
    if low >= -ROUNDING_ALLOWANCE and high <= 1 + ROUNDING_ALLOWANCE:
        outside = int(np.count_nonzero((scores < 0) | (scores > 1)))
        notice = f"{counted(outside, 'score')} clipped: just outside 0 to 1."
        return ModelScores(scores.clip(0, 1), rules.for_probabilities(), True, notice)

    span = f"The scores run from {low:.6g} to {high:.6g}, so they are"
    uncalibrated = "probability metrics need calibration"
    if rules.threshold is not None:
        return ModelScores(scores, rules, False, f"{span} not probabilities: {uncalibrated}.")
    if low < MARGIN_REACH and high > 0:
        notice = f"{span} read as margins with threshold 0; {uncalibrated}."
        return ModelScores(scores, replace(rules, threshold=0.0), False, notice)
    notice = f"{span} not probabilities: threshold metrics need a threshold, and {uncalibrated}."
    return ModelScores(scores, rules, False, notice)


def _require_finite(scores: NDArray[np.floating]) -> None:
    for row in np.flatnonzero(~np.isfinite(scores))[:1]:
        raise InputError(
            f"The score at position {row} is {scores[row]}. Remove the row or fill it in."
        )


def score_models(
    rows: Rows,
    scores: NDArray[np.floating],
    metrics: Iterable[Metric],
    rules: Rules,
    threads: int = 1,
) -> Scored:
    """Score a models × rows array or, if multiclass, models × classes × rows."""
    kept = rows.counted

    def read(model: int) -> ModelScores:
        if len(kept) < len(rows) and not rows.classes:  # while positions are the user's
            _require_finite(scores[model])
        return interpret(np.ascontiguousarray(kept.gather(scores[model])), rules)

    return _score(kept, len(scores), read, list(metrics), threads)


def score_rows(rows: Rows, models: Sequence[ModelScores], metrics: Iterable[Metric]) -> Floats:
    """Score models on a subset of a split.

    The models are interpreted on the whole split beforehand, since a few margins could otherwise
    pass for probabilities.
    """

    def read(model: int) -> ModelScores:
        whole = models[model]
        return ModelScores(
            rows.counted.gather(rows.gather(whole.scores)), whole.rules, whole.is_probability
        )

    if not rows.size.rows:
        return np.full((len(models), len(list(metrics))), np.nan)
    return _score(rows.counted, len(models), read, list(metrics)).values


def _score(
    rows: Rows,
    models: int,
    read: Callable[[int], ModelScores],
    metrics: list[Metric],
    threads: int = 1,
) -> Scored:
    values = np.full((models, len(metrics)), np.nan)
    scored = Scored(values, [{} for _ in range(models)], [[] for _ in range(models)])
    step = 1 if rows.classes else max(1, CELLS_PER_BATCH // len(rows))

    def score_batch(first: int) -> None:
        alike: dict[tuple[Rules, bool], dict[int, ModelScores]] = defaultdict(dict)
        for model in range(first, min(first + step, models)):
            reading = read(model)
            alike[reading.rules, reading.is_probability][model] = reading
            if reading.notice:
                scored.notices[model].append(reading.notice)
        for readings in alike.values():
            _score_alike(rows, readings, metrics, scored)

    batches = range(0, models, step)
    if threads == 1:
        for first in batches:
            score_batch(first)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(score_batch, batches))
    return scored


def _score_alike(
    rows: Rows, readings: dict[int, ModelScores], metrics: list[Metric], into: Scored
) -> None:
    """Score, as one batch, models whose scores are of the same kind."""
    models = list(readings)
    kind = readings[models[0]]
    ranking: Ranking | ClassTally
    if rows.classes:
        ranking = ClassTally(ClassScores(kind.scores, rows.targets, kind.rules, rows.weights))
        if tied := ranking.model.predicted_labels.tied_rows:
            into.notices[models[0]].append(
                f"In {counted(tied, 'row')}, classes tie for the highest score and share the "
                "prediction equally. scikit-learn would predict the first of them."
            )
    else:
        scores = np.stack([each.scores for each in readings.values()])
        ranking = rank(rows.labels, scores, kind.rules, rows.weights)
    values = np.full((len(models), len(metrics)), np.nan)
    for column, metric in enumerate(metrics):
        if not kind.lacks(metric):
            values[:, column] = metric(ranking)
    into.values[models] = values
    for row, column in np.argwhere(np.isnan(values)):
        metric = metrics[column]
        into.undefined[models[row]][metric.id] = why_undefined(metric, rows, kind)


def why_undefined(metric: Metric, rows: Rows, model: ModelScores) -> str:
    """Explain why a metric is undefined for a model on these rows."""
    rows, rules = rows.counted, model.rules
    if reason := model.lacks(metric):
        return reason
    if metric.compute is None:
        return "it was imported as a number, and cannot be computed from predictions"
    if rows.weights is not None and not metric.takes_weights:
        return TAKES_NO_WEIGHTS
    if metric.fewest_rows is not None and len(rows) < metric.fewest_rows(rules):
        return f"it needs at least {metric.fewest_rows(rules):,} rows, and there are {len(rows)}"
    if "hierarchy" in metric.needs and not rules.hierarchy:
        return "the classes have no hierarchy"
    if rows.classes and metric.id == "TOP" and len(rows.classes) <= TOP_CLASSES:
        return f"it needs more than {TOP_CLASSES} classes"
    if rows.classes and metric.id == "SEV":
        return "no prediction is wrong"
    if rows.size.classes_present == 1:
        return "the rows hold one class only"
    if metric.ideal is not None:
        return "the scores are constant, only 0 and 1, or separate the classes completely"
    return "its function returned no finite number"


def undefined_notices(
    undefined: Iterable[Mapping[str, str]], metrics: Sequence[Metric]
) -> list[str]:
    """List each reason for an undefined score once, with the metrics that it concerns."""
    concerned: dict[str, dict[str, None]] = defaultdict(dict)
    for reasons, metric in product(undefined, metrics):
        if reason := reasons.get(metric.id) or reasons.get(metric.source):
            concerned[reason][metric.name] = None
    return [f"Undefined: {', '.join(names)} ({reason})." for reason, names in concerned.items()]
