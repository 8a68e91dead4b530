"""Score models on slices, and test each slice against the other rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from metricspace.analyses.predictions import PredictionSet
from metricspace.analyses.slices.definitions import Slice
from metricspace.metrics.ranking import Labels
from metricspace.metrics.references import reference_score
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores, why_undefined
from metricspace.stats.draws import LEVEL, Draws
from metricspace.stats.significance import holm
from metricspace.stats.slice_scores import (
    FEWEST_UNITS,
    draw_rest,
    draw_slice,
    gap,
    lead,
    pairwise,
    size_effect,
)
from metricspace.stats.slice_search import explaining_slices
from metricspace.stats.verdicts import POWER

# These need probabilities or a threshold, which a model may lack.
_OPTIONAL = ("predicted", "missed", "miss_rate", "false_alarms", "false_alarm_rate")


@dataclass(frozen=True)
class Tables:
    """Each table has slice (a number), column, value, name, where, rows, positives and source."""

    # One row per slice, model and metric: score, low, high, constant, others (the other rows'
    # score), gap, gap_low, gap_high, reason, p, worse, explained_by; and for the summary, ratio
    # (the gap in standard errors), reach (its upper bound) and growth (the rows that it needs).
    scores: pd.DataFrame
    # One row per slice and model: observed, predicted, missed, false_alarms and their rates.
    errors: pd.DataFrame
    # Where `winner` beats `loser` overall and loses in a slice: metric, winner_score, loser_score.
    reversals: pd.DataFrame


class Scorer:
    """Collects the scores of slices, to be tested together.

    A few rows can all be wrong by chance, so a gap's standard error is at least that of a random
    slice of the same size. A few rows also look miscalibrated, so a gap in calibration error must
    exceed that of random slices.
    """

    def __init__(self, predictions: PredictionSet, metrics: Sequence[Metric]) -> None:
        self.predictions, self.metrics = predictions, metrics
        self.signs = np.array([metric.sign for metric in metrics])
        self.slices: list[Slice] = []
        self.scores: list[dict[str, Any]] = []
        self.errors: list[dict[str, Any]] = []
        self.reversals: list[dict[str, Any]] = []

    def add(self, rows: Rows, slices: Sequence[Slice], source: str) -> None:
        """Score slices of these rows. `source` is "column", "search", or "pooled" for a slice
        that is only drawn, and not tested."""
        if not slices:
            return
        models, rows_alone = list(self.predictions.each(rows)), replace(rows, positions=None)
        whole = draw_slice(rows_alone, models, self.metrics, np.ones(len(rows), bool))
        leads = pairwise(whole)
        for each in slices:
            if not (flags := each.flags(rows)).any():  # only the search's half had such rows
                continue
            own = rows_alone.take(flags)
            positives = own.positives if self.predictions.problem.task.has_threshold else np.nan
            about = {"slice": len(self.slices), "source": source, **each.description}
            about |= {"rows": len(own), "positives": positives}
            self.slices.append(each)
            inside = draw_slice(rows_alone, models, self.metrics, flags)
            lines = self._scores(rows_alone, models, flags, inside, whole)
            untested = {"p": np.nan} if source == "pooled" else {}
            self.scores += [about | line | untested for line in lines]
            self.errors += [about | line for line in self._errors(own, models)]
            self.reversals += [about | line | untested for line in self._reversals(inside, leads)]

    def tested(self) -> Tables:
        """Apply Holm's correction to each kind of claim. Two kinds share the 5% evenly."""
        scores, errors = pd.DataFrame(self.scores), pd.DataFrame(self.errors)
        reversals = pd.DataFrame(self.reversals or {"p": [], "slice": [], "source": []})
        level = LEVEL / 2 if self.reversals else LEVEL
        critical = -ndtri(level / max(scores["p"].count(), 1))
        scores = scores.assign(
            worse=holm(scores["p"]) < level,
            reach=(scores["ratio"] + critical) * scores.pop("error"),
            growth=((critical + ndtri(POWER)) / scores["ratio"]) ** 2,
        )
        reversals = reversals[holm(reversals["p"]) < level].sort_values("p", kind="stable")
        errors = errors.assign(**{name: np.nan for name in _OPTIONAL if name not in errors})
        return Tables(scores, errors, reversals)

    def explanations(self, scores: pd.DataFrame, test: Rows) -> pd.Series:
        """Name, for each worse score, another weak slice whose rows account for it, if any.

        The clearest slice's rows are removed, and it explains each slice that thereby loses half
        of its excess loss. Then the next is removed.
        """
        names, ids = pd.Series("", scores.index), [metric.id for metric in self.metrics]
        task = self.predictions.problem.task
        for place, model_id in enumerate(self.predictions.models.index):
            worse = scores[scores["worse"] & (scores["model"] == model_id)]
            if len(weak := worse.drop_duplicates("name")) < 2:
                continue
            model = self.predictions.model(place, test)
            losses = np.array([task.row_losses(test, model, each) for each in self.metrics])
            failed = pd.crosstab(worse["name"], worse["metric"])
            failed = failed.reindex(weak["name"], columns=ids, fill_value=0)
            members = [np.flatnonzero(self.slices[each].flags(test)) for each in weak["slice"]]
            causes = explaining_slices(
                members, losses, failed.to_numpy(bool), test.relative_weights
            )
            cause = worse["name"].map(pd.Series(failed.index[causes], failed.index))
            names[worse.index] = cause.mask(cause == worse["name"], "")
        return names

    def _scores(
        self, rows: Rows, models: list[ModelScores], flags: Labels, inside: Draws, whole: Draws
    ) -> Iterator[dict[str, Any]]:
        metrics, own = self.metrics, rows.take(flags)
        outside = draw_rest(rows, models, metrics, flags, inside, whole)
        effects = [size_effect(rows, models, metrics, int(x.sum())) for x in (flags, ~flags)]
        difference = gap(inside, outside, whole, effects[0] - effects[1])
        interval, of_gap = inside.interval(), difference.draws.interval()
        columns = {
            "score": interval.value,
            "low": interval.low,
            "high": interval.high,
            "others": outside.value,
            "gap": of_gap.value,
            "gap_low": of_gap.low,
            "gap_high": of_gap.high,
            "p": difference.p(-self.signs),
            "ratio": -self.signs * difference.ratio,
            "error": difference.error,
        }
        for (place, model), (column, metric) in product(enumerate(models), enumerate(metrics)):
            line = {name: values[place, column] for name, values in columns.items()}
            if metric.ideal is not None:  # neither direction is worse, so there is no test
                line |= {"p": np.nan, "ratio": np.nan}
            rules = model.rules if model.is_probability else self.predictions.problem.rules
            yield line | {
                "model": self.predictions.models.index[place],
                "metric": metric.id,
                "constant": reference_score(metric, "constant", own.size, rules),
                "reason": _reason(line, metric, own, model),
            }

    def _errors(self, own: Rows, models: list[ModelScores]) -> Iterator[dict[str, Any]]:
        """Count each model's errors. In multiclass, the outcome is a correct prediction."""
        task, weights = self.predictions.problem.task, own.relative_weights

        def mean(values: np.ndarray, among: Labels | slice = slice(None)) -> float:
            return (
                np.average(values[among], weights=weights[among])
                if weights[among].any()
                else np.nan
            )

        for model_id, whole in zip(self.predictions.models.index, models, strict=True):
            model = replace(whole, scores=own.gather(whole.scores))
            outcomes, predicted = task.confidence(own, model)
            line: dict[str, Any] = {"model": model_id, "observed": mean(outcomes)}
            if not model.lacks(task.standard["ECE"]):
                line["predicted"] = mean(predicted)
            if not model.lacks(task.standard["ACC"]):
                wrong = 1 - task.is_correct(own, model)
                missable = own.labels if task.has_threshold else np.ones(len(own), bool)
                line |= {"missed": _count(wrong[missable]), "miss_rate": mean(wrong, missable)}
                if task.has_threshold:
                    line["false_alarms"] = _count(wrong[~missable])
                    line["false_alarm_rate"] = mean(wrong, ~missable)
            yield line

    def _reversals(self, inside: Draws, leads: Draws) -> Iterator[dict[str, Any]]:
        """Test each pair's lead overall, and its loss here. The claim needs both."""
        first, second = (each.tolist() for each in np.triu_indices(len(self.predictions.models), 1))
        overall, here = lead(leads, leads), lead(pairwise(inside), leads)
        side = np.where(overall.draws.value < 0, -1, 1)
        p = 2 * np.maximum(overall.p(side), here.p(-side))  # either model could have won
        ids = self.predictions.models.index.tolist()
        for pair, column in np.ndindex(p.shape):
            first_wins = side[pair, column] * self.signs[column] > 0
            winner, loser = [first[pair], second[pair]][:: 1 if first_wins else -1]
            yield {
                "winner": ids[winner],
                "loser": ids[loser],
                "metric": self.metrics[column].id,
                "winner_score": inside.value[winner, column],
                "loser_score": inside.value[loser, column],
                "p": p[pair, column] if self.metrics[column].ideal is None else np.nan,
            }


def _count(shares: np.ndarray) -> float:
    total = shares.sum()
    return int(total) if total == int(total) else total


def _reason(line: dict[str, Any], metric: Metric, own: Rows, model: ModelScores) -> str:
    """Say why a slice has no score, or no interval."""
    if np.isnan(line["score"]):
        return why_undefined(metric, own, model) if len(own) else "there are no rows"
    units = "rows" if own.groups is None else "groups"
    effective = "effective " * (own.weights is not None and own.groups is None)
    too_few = f"it rests on fewer than {FEWEST_UNITS} {effective}{units}"
    return too_few if np.isnan(line["low"]) else ""
