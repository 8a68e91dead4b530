"""Run ensemble selection on some models, and measure on held-out rows what the ensemble gains."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metricspace.analyses.predictions import PredictionSet, gather_predictions
from metricspace.metrics.folds import Fold
from metricspace.metrics.ranking import Floats, Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores, score_models
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Predictions
from metricspace.space.ensemble import Ensemble, average, extent, select_ensemble
from metricspace.space.trials import winners
from metricspace.stats.bootstrap import draw
from metricspace.stats.draws import Draws
from metricspace.stats.verdicts import judge
from metricspace.tasks.calibration_choice import as_probabilities, gives_only_labels
from metricspace.wording import counted

# Selection scores thousands of ensembles, so it takes a sample of a large table's rows.
ENOUGH_ROWS = 5_000
ENOUGH_RARE_ROWS = 500


@dataclass(frozen=True)
class Gain:
    """How much better the ensemble's test score is than a rival's."""

    rival: float
    gain: float
    low: float
    high: float
    shown: bool = False  # significant, after correcting for the ensemble's other comparison
    rows_needed: float = math.nan  # to show a true gain or loss of this size


@dataclass(frozen=True)
class EnsembleSearch:
    """The outcome of a selection, as plain values for JSON. Scores are means over the folds."""

    metric: str
    candidates: list[str]
    weights: list[list[float]]  # folds × candidates
    validation: list[float]  # by step
    test: list[float]
    best_single: list[str]  # several if they tie, or differ between folds
    over_best_single: Gain
    in_question: str  # the candidate whose contribution was measured, if any
    over_the_others: Gain | None
    notes: list[str]  # the first says on which rows it was chosen

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "EnsembleSearch":
        keys = ("over_best_single", "over_the_others")
        gains: dict[str, Any] = {key: Gain(**fields[key]) for key in keys if fields[key]}
        return cls(**fields | gains)

    @property
    def mean_weights(self) -> dict[str, float]:
        return dict(zip(self.candidates, np.mean(self.weights, axis=0).tolist(), strict=True))


@dataclass(frozen=True)
class _Outcome:
    """The ensemble of one fold. Each comparison holds test scores: its own, then its rivals'."""

    weights: Floats
    validation: Floats
    test: Floats
    best_single: list[int]
    comparisons: list[NDArray[np.floating]]


def search(
    predictions: PredictionSet,
    metric: Metric,
    in_question: str = "",
    report: Callable[[float, str], None] = lambda fraction, text: None,
) -> EnsembleSearch:
    """Select an ensemble for the metric, both with and without any model `in_question`.

    Scores that are not probabilities are calibrated first. From 10,000 rows on, the weights are
    fitted on a stratified sample of 5,000 rows, or as many as hold 500 of the rarer class.
    """
    ids, rules = list(predictions.models.index), predictions.problem.rules.for_probabilities()
    folds, note = predictions.folds()
    withheld = [None, ids.index(in_question)] if in_question else [None]
    searches, started = len(folds) * len(withheld), count()

    def fit_weights(probabilities: PredictionSet, rows: Rows, without: int | None) -> Ensemble:
        done, text = next(started), f"Fitting the weights of {len(ids)} candidates"
        return select_ensemble(
            rows,
            probabilities.on(rows),
            metric,
            rules,
            without=without,
            progress=lambda part: report(0.9 * (done + part) / searches, text),
        )

    outcomes = []
    for each in folds:
        probabilities = _as_probabilities(predictions, each.validation)
        ensembles = [
            fit_weights(probabilities, _sample(each.validation), without) for without in withheld
        ]
        outcomes.append(_judge(ensembles, probabilities, each, metric, rules))

    report(0.9, "Resampling the test rows")
    gains = _gains(predictions.test, folds, [each.comparisons for each in outcomes], metric, rules)
    return EnsembleSearch(
        metric.id,
        ids,
        [each.weights.tolist() for each in outcomes],
        np.mean([each.validation for each in outcomes], axis=0).tolist(),
        np.mean([each.test for each in outcomes], axis=0).tolist(),
        list(dict.fromkeys(ids[model] for each in outcomes for model in each.best_single)),
        gains[0],
        in_question,
        gains[1] if in_question else None,
        [note, *_notes(predictions, folds), *predictions.problem.warnings],
    )


def gather_members(data: ProblemData, searched: EnsembleSearch, ids: list[str]) -> PredictionSet:
    """Read only the members' predictions, since another candidate may have been deleted."""
    members = gather_predictions(data, ids)
    # Weights by fold mean that some candidate had no predictions for the validation set.
    return replace(members, validation=None) if len(searched.weights) > 1 else members


def held_out_predictions(predictions: PredictionSet, searched: EnsembleSearch) -> Predictions:
    """Predict each test row by the weights that were fitted without it."""
    places = [searched.candidates.index(each) for each in predictions.models.index]
    averaged: dict[str, np.ndarray] = {
        "test": np.empty(
            predictions.on(predictions.test).shape[1:], predictions.problem.task.combined_type
        )
    }
    for each, own in zip(
        predictions.folds()[0], np.array(searched.weights)[:, places], strict=True
    ):
        probabilities, rows = _as_probabilities(predictions, each.validation), each.test
        averaged["test"][..., rows.gather(np.arange(len(predictions.test)))] = average(
            own, probabilities.on(rows)
        )
        if predictions.validation is not None:
            averaged["validation"] = average(own, probabilities.on(predictions.validation))
    return averaged


def _judge(
    ensembles: Sequence[Ensemble],
    predictions: PredictionSet,
    fold: Fold,
    metric: Metric,
    rules: Rules,
) -> _Outcome:
    """Score one fold's ensemble, which is the first. The others, and the best model, are rivals."""
    full, *partial = ensembles
    validation, reported = fold.validation, predictions.on(fold.test)

    def score(rows: Rows, scores: NDArray[np.floating]) -> Floats:
        return score_models(rows, scores, [metric], rules).values[:, 0]

    def by_step(rows: Rows, scores: NDArray[np.floating]) -> Floats:
        # Most steps find nothing better, and keep their weights.
        repeats = [list(same) for _, same in groupby(full.steps, np.ndarray.tobytes)]
        values = [score(rows, average(same[0], scores)[None]) for same in repeats]
        return np.repeat(values, list(map(len, repeats)))

    best = np.flatnonzero(winners(metric.sign * score(validation, predictions.on(validation))))
    validation_scores, test_scores = (
        by_step(_sample(validation), predictions.on(_sample(validation))),
        by_step(fold.test, reported),
    )
    averaged = average(full.weights, reported)
    rivals = [
        [reported[model] for model in best],
        *([average(each.weights, reported)] for each in partial),
    ]
    comparisons = [np.stack([averaged, *rival]) for rival in rivals]
    return _Outcome(full.weights, validation_scores, test_scores, best.tolist(), comparisons)


def _gains(
    test: Rows,
    folds: Sequence[Fold],
    comparisons: Sequence[Sequence[NDArray]],
    metric: Metric,
    rules: Rules,
) -> list[Gain]:
    """Measure the gains fold by fold, since different folds' scores are not on one scale."""
    rivals, gains = [], []
    for each, own in zip(folds, comparisons, strict=True):
        flags = each.test.mask_within(test)
        by_comparison = [
            draw(test, (_on_all_rows(x, flags, rules) for x in scores), [metric], flags)[:, 0]
            for scores in own
        ]
        rivals.append([draws.value[1:].mean() for draws in by_comparison])
        gains.append(Draws.stack([draws[0] - draws[1:].mean() for draws in by_comparison]))
    gain = Draws.stack(gains).mean(independent=True) * metric.sign
    interval, verdicts = gain.interval(), judge(gain)
    needed = len(test) * np.where(gain.value == 0, np.nan, np.maximum(verdicts.growth, 1.5))
    ends = (np.where(verdicts.tied, 0, end) for end in (interval.low, interval.high))
    columns = (np.mean(rivals, axis=0), gain.value, *ends, verdicts.significant, needed)
    return [Gain(*fields) for fields in zip(*(each.tolist() for each in columns), strict=True)]


def _on_all_rows(probabilities: NDArray, flags: NDArray, rules: Rules) -> ModelScores:
    scores = np.zeros((*probabilities.shape[:-1], len(flags)), probabilities.dtype)
    scores[..., flags] = probabilities
    return ModelScores(scores, rules, is_probability=True)


def _as_probabilities(predictions: PredictionSet, validation: Rows) -> PredictionSet:
    """Calibrate the models that need it, since only probabilities can be averaged."""
    if predictions.is_probability.all():
        return predictions

    def read(place: int) -> Predictions:
        own = predictions.read(place)
        if predictions.is_probability[place]:
            return own
        task = predictions.problem.task
        calibrator = task.simplest_calibrator(validation, validation.gather(own[validation.split]))
        return {
            split: as_probabilities(each, calibrator).astype(each.dtype)
            for split, each in own.items()
        }

    return replace(predictions, read=read)


def _sample(rows: Rows) -> Rows:
    size = rows.enough(ENOUGH_ROWS, ENOUGH_RARE_ROWS)
    return rows.sample(size) if 2 * size <= rows.size.rows else rows


def _notes(predictions: PredictionSet, folds: Sequence[Fold]) -> list[str]:
    notes = []
    if len(folds) > 1:
        notes.append("Scores and weights are the means over the folds.")
    used, available = _sample(folds[0].validation).size.rows, folds[0].validation.size.rows
    if used < available:
        notes.append(f"The search uses a sample of {used:,} of the {available:,} rows.")
    searched = extent(_sample(folds[0].validation), len(predictions.models))[0]
    if predictions.test.classes and searched < len(predictions.models):
        notes.append(
            f"With so many classes and rows, the search takes the best {searched} candidates."
        )
    votes = sum(gives_only_labels(kind.scores) for kind in predictions.kinds)
    if margins := int((~predictions.is_probability).sum()) - votes:
        method = predictions.problem.task.calibrators[0].capitalize()
        scaled = counted(margins, "candidate")
        notes.append(f"{method} scaling first turned the scores of {scaled} into probabilities.")
    if votes:
        notes.append(f"The predicted labels of {counted(votes, 'candidate')} count as votes.")
    return notes
