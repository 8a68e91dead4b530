"""Run ensemble selection on a lineup, and measure on held-out rows what the mix gains."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metricspace.catalog.records import Predictions
from metricspace.explorer.jobs import Report
from metricspace.explorer.lineups import Lineup, Round, Rows
from metricspace.metrics.calibration import fit_platt
from metricspace.metrics.folds import stratified_folds
from metricspace.metrics.intervals import bootstrap, percentile_interval
from metricspace.metrics.ranking import Floats, Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.scoring import score_models
from metricspace.space.ensemble import Ensemble, average, select_ensemble
from metricspace.space.trials import winners
from metricspace.wording import counted

# Selection scores thousands of mixes, so it takes a sample of a large table's rows.
ENOUGH_ROWS = 5_000
ENOUGH_RARE_ROWS = 500


@dataclass(frozen=True)
class Gain:
    """The mix's test score less a rival's, turned so that above 0 is better."""

    rival: float
    gain: float
    low: float
    high: float


@dataclass(frozen=True)
class Mix:
    """The outcome of a selection, in values fit for JSON. Scores are means over the rounds."""

    metric: str
    candidates: list[str]
    weights: list[list[float]]  # rounds × candidates
    validation: list[float]  # by step
    test: list[float]
    best_single: list[str]  # several if they tie, or differ between rounds
    over_best_single: Gain
    in_question: str  # the candidate whose contribution was measured, if any
    over_the_others: Gain | None
    notes: list[str]  # the first says on which rows it was chosen

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Mix":
        keys = ("over_best_single", "over_the_others")
        gains: dict[str, Any] = {key: Gain(**fields[key]) for key in keys if fields[key]}
        return cls(**fields | gains)

    @property
    def mean_weights(self) -> dict[str, float]:
        return dict(zip(self.candidates, np.mean(self.weights, axis=0).tolist(), strict=True))


@dataclass(frozen=True)
class _Outcome:
    """One round's. Each contest holds test rows' scores: the mix's first, then its rivals'."""

    weights: Floats
    validation: Floats
    test: Floats
    best_single: list[int]
    contests: list[Rows]


def mix(lineup: Lineup, metric: Metric, in_question: str, report: Report) -> Mix:
    ids, rules = [model.id for model in lineup.models], lineup.problem.rules.for_probabilities()
    rounds, note = lineup.rounds()
    withheld = [None, ids.index(in_question)] if in_question else [None]
    searches, started = len(rounds) * len(withheld), count()

    def search(rows: Rows, without: int | None) -> Ensemble:
        done, text = next(started), f"Mixing {len(ids)} candidates for {metric.id}"
        return select_ensemble(
            rows.labels,
            rows.scores,
            metric,
            rules,
            without=without,
            progress=lambda part: report(0.9 * (done + part) / searches, text),
        )

    outcomes = []
    for each in rounds:
        choosing, reported = _as_probabilities(lineup, each)
        mixes = [search(_sample(choosing), without) for without in withheld]
        outcomes.append(_judge(mixes, choosing, reported, metric, rules))

    gains: list[Gain] = []
    for contests in zip(*(each.contests for each in outcomes), strict=True):
        report(0.9 + 0.05 * len(gains), "Resampling the test rows")
        gains.append(_gain(contests, metric, rules))
    return Mix(
        metric.id,
        ids,
        [each.weights.tolist() for each in outcomes],
        np.mean([each.validation for each in outcomes], axis=0).tolist(),
        np.mean([each.test for each in outcomes], axis=0).tolist(),
        list(dict.fromkeys(ids[model] for each in outcomes for model in each.best_single)),
        gains[0],
        in_question,
        gains[1] if in_question else None,
        [note, *_notes(lineup, rounds), *lineup.problem.warnings],
    )


def mixed_predictions(lineup: Lineup, weights: Sequence[Sequence[float]]) -> Predictions:
    """Each test row is predicted by the weights that were chosen without it."""
    predictions = {"test": np.empty(len(lineup.test_rows))}
    for each, own in zip(lineup.rounds()[0], np.array(weights), strict=True):
        choosing, reported = _as_probabilities(lineup, each)
        predictions["test"][each.reported] = average(own, reported.scores)
        if lineup.validation is not None:
            predictions["validation"] = average(own, choosing.scores)
    return predictions


def _judge(
    mixes: Sequence[Ensemble], choosing: Rows, reported: Rows, metric: Metric, rules: Rules
) -> _Outcome:
    """Any mix after the first is its rival, as the best single model is."""
    full, *partial = mixes

    def score(rows: Rows, predictions: NDArray[np.floating]) -> Floats:
        return score_models(rows.labels, predictions, [metric], rules).values[:, 0]

    def by_step(rows: Rows) -> Floats:
        return np.hstack([score(rows, average(step, rows.scores)[None]) for step in full.steps])

    best = np.flatnonzero(winners(metric.sign * score(choosing, choosing.scores)))
    mixed = average(full.weights, reported.scores)
    rivals = [reported.scores[best], *(average(each.weights, reported.scores) for each in partial)]
    contests = [replace(reported, scores=np.vstack([mixed, rival])) for rival in rivals]
    validation, test = by_step(_sample(choosing)), by_step(reported)
    return _Outcome(full.weights, validation, test, best.tolist(), contests)


def _gain(contests: Sequence[Rows], metric: Metric, rules: Rules) -> Gain:
    """Round by round: pooling the scores of different folds' winners would spoil their order."""
    rivals, gains, draws = [], [], []
    for seed, rows in enumerate(contests):
        found = bootstrap(rows.labels, rows.scores, [metric], rules, groups=rows.groups, seed=seed)
        values = found.scored.values
        rivals.append(values[1:].mean())
        gains.append(metric.sign * (values[0] - values[1:].mean(axis=0)))
        draws.append(metric.sign * (found.draws[:, 0] - found.draws[:, 1:].mean(axis=1)))
    interval = percentile_interval(np.mean(gains, axis=0), np.mean(draws, axis=0))
    return Gain(
        *map(float, (np.mean(rivals), interval.value[0], interval.low[0], interval.high[0]))
    )


def _as_probabilities(lineup: Lineup, round_: Round) -> tuple[Rows, Rows]:
    """The rows to choose on and to report on. Only probabilities can be averaged."""
    choosing, reported = round_.choosing, lineup.test.take(round_.reported)
    choosing = replace(choosing, scores=choosing.scores.copy())
    for model in np.flatnonzero(~lineup.is_probability):
        calibrate = fit_platt(choosing.labels, choosing.scores[model])
        for rows in (choosing, reported):
            rows.scores[model] = calibrate(rows.scores[model])
    return choosing, reported


def _sample(rows: Rows) -> Rows:
    rare = min(rows.labels.sum(), (~rows.labels).sum())
    parts = min(len(rows.labels) // ENOUGH_ROWS, rare // ENOUGH_RARE_ROWS)
    return rows.take(stratified_folds(rows.labels, parts, rows.groups) == 0) if parts > 1 else rows


def _notes(lineup: Lineup, rounds: Sequence[Round]) -> list[str]:
    notes = []
    if len(rounds) > 1:
        notes.append("Scores and weights are the means of those rounds.")
    used, available = len(_sample(rounds[0].choosing).labels), len(rounds[0].choosing.labels)
    if used < available:
        notes.append(
            f"The search uses a sample of {used:,} of the {available:,} rows to choose on."
        )
    if margins := int((~lineup.is_probability).sum()):
        scaled = counted(margins, "candidate")
        notes.append(f"Platt scaling first turned the scores of {scaled} into probabilities.")
    return notes
