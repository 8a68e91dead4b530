"""Where does a model fail? Its scores on slices of the rows, and which are really worse."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from metricspace.analyses.compare import MOST_MODELS, default_pair, told_apart
from metricspace.analyses.predictions import PredictionSet
from metricspace.errors import InputError, NotFoundError, UnavailableError
from metricspace.metrics.ranking import Labels
from metricspace.metrics.references import reference_score
from metricspace.metrics.registry import Metric
from metricspace.metrics.rounds import make_rounds
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores, why_undefined
from metricspace.problems.problem_data import ProblemData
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
from metricspace.stats.slice_search import flags_of, weakest_slices
from metricspace.stats.slicing import Cut, cut_column
from metricspace.stats.verdicts import POWER
from metricspace.wording import counted, listed

FEWEST_FOR_VIEWERS = 20  # rows of a slice that a view-only token may see
MOST_SEARCHED_ROWS = 30_000
# What takes probabilities or a threshold, which a model may lack.
_NEED_MORE = ("predicted", "missed", "miss_rate", "false_alarms", "false_alarm_rate")


@dataclass(frozen=True)
class Slices:
    """Each table has slice (a number), column, value, name, rows, positives and searched."""

    models: pd.DataFrame  # by id: name, learner
    # A row a slice, model and metric: score, low, high, constant, others (the other rows' score),
    # gap, gap_low, gap_high, overall, reason, p, worse; and ratio, reach and growth for wording.
    scores: pd.DataFrame
    # A row a slice and model: observed, predicted, missed, false_alarms and their rates.
    errors: pd.DataFrame
    # Where `winner` beats `loser` overall and loses in a slice: metric, winner_score, loser_score.
    reversals: pd.DataFrame
    search: str  # how the searched slices were found, or why there are none
    notices: list[str]


@dataclass(frozen=True)
class _Slice:
    column: str
    value: str
    name: str
    cuts: tuple[tuple[Cut, int], ...]

    @classmethod
    def of(cls, *cuts: tuple[Cut, int]) -> "_Slice":
        words = [(cut.column, cut.values[code], cut.name(code)) for cut, code in cuts]
        column, value, name = (" & ".join(each) for each in zip(*words, strict=True))
        return cls(column, value, name, cuts)

    def flags(self, rows: Rows) -> Labels:
        codes = [rows.pick(cut.codes[rows.split]) for cut, _ in self.cuts]
        return flags_of(tuple(enumerate(code for _, code in self.cuts)), codes)


def slice_columns(data: ProblemData) -> list[str]:
    data.require_rows()
    columns = data.rows["test"].columns
    return [] if columns is None else list(columns)


def default_models(data: ProblemData, most: int = MOST_MODELS) -> tuple[str, ...]:
    """Take all the models if they are few, or else the newest upload or the best by AUC."""
    data.require_rows()
    ids = tuple(data.table.models.query("has_predictions").index)
    return ids if len(ids) <= most else default_pair(data)[:1]


def slice_models(
    found: PredictionSet, metrics: Sequence[Metric], by: Sequence[str] = (), fewest_rows: int = 1
) -> Slices:
    """Score the models on every slice of these columns, and on the weakest that a search finds.

    No slice of under `fewest_rows` rows is shown, nor one from which such a slice would follow.
    """
    if not 1 <= len(found.models) <= MOST_MODELS:
        raise InputError(f"Choose 1 to {MOST_MODELS} models to slice, not {len(found.models)}.")
    cuts, test = _cuts(found, by), _weighty(found.test)
    listed_slices, withheld = [], 0
    rows_of: dict[tuple[str, int], int] = {}
    for cut in cuts:
        sizes = np.bincount(test.pick(cut.codes["test"]))
        codes = _visible(sizes, fewest_rows)
        listed_slices += [_Slice.of((cut, code)) for code in codes]
        rows_of |= {(cut.column, code): sizes[code] for code in codes}
        withheld += int(np.count_nonzero(sizes)) - len(codes)
    if not listed_slices:
        raise UnavailableError(f"A slice needs {fewest_rows} rows to be shown, and none has them.")

    def may_show(pair: _Slice, flags: Labels) -> bool:
        rows = int(flags.sum())
        wholes = [len(flags), *(rows_of.get((cut.column, code), -1) for cut, code in pair.cuts)]
        rests = (whole - rows for whole in wholes)
        return rows >= fewest_rows and all(rest == 0 or rest >= fewest_rows for rest in rests)

    tables = _Tables(found, metrics)
    tables.add(test, listed_slices, searched=False)
    try:
        reporting, weakest, search = _search(found, metrics, cuts)
    except UnavailableError as error:
        search = str(error)
    else:
        weakest = [each for each in weakest if may_show(each, each.flags(reporting))]
        tables.add(reporting, weakest, searched=True)
    hidden = (
        f"Left out: {counted(withheld, 'slice')}, so that none of under {fewest_rows} rows shows."
    )
    return tables.judged(search, [hidden] * bool(withheld))


def _cuts(found: PredictionSet, by: Sequence[str]) -> list[Cut]:
    if (columns := found.test.columns) is None:
        raise UnavailableError(f"“{found.problem.name}” has no columns to slice by.", "columns")
    if unknown := [name for name in by if name not in columns]:
        known = listed(columns.columns, most=20)
        raise NotFoundError(f"There is no column {listed(unknown)}. Choose from {known}.")
    splits = [rows for rows in (found.test, found.validation) if rows is not None]
    tables = {rows.split: rows.columns for rows in splits if rows.columns is not None}
    counted = found.test.relative_weights > 0
    return [
        cut_column(name, {split: table[name] for split, table in tables.items()}, counted)
        for name in dict.fromkeys(by or columns)
    ]


def _weighty(rows: Rows) -> Rows:
    """Drop the rows of weight 0, and the columns, which make every `take` slow."""
    return replace(rows, columns=None).take(rows.relative_weights > 0)


def _visible(sizes: np.ndarray, fewest: int) -> list[int]:
    """List a column's slices, less the smallest ones until these have enough rows between them."""
    shown = sorted(np.flatnonzero(sizes), key=lambda code: -sizes[code])
    while shown and (sizes[shown[-1]] < fewest or 0 < sizes.sum() - sizes[shown].sum() < fewest):
        shown.pop()
    return sorted(map(int, shown))


def _search(
    found: PredictionSet, metrics: Sequence[Metric], cuts: Sequence[Cut]
) -> tuple[Rows, list[_Slice], str]:
    """Find weak slices on the choosing rows. Gives the rows to report them on, and a note."""
    validation = None if found.validation is None else _weighty(found.validation)
    # One fold of many would be too few rows to report on, so halves are used in their place.
    first = make_rounds(replace(_weighty(found.test), folds=None), validation)[0][0]
    choosing = first.choosing.sample(MOST_SEARCHED_ROWS)
    metric, task = metrics[0], found.problem.task
    losses = np.array([task.row_losses(choosing, each, metric) for each in found.each(choosing)])
    codes = [choosing.pick(cut.codes[choosing.split]) for cut in cuts]
    weakest = [
        _Slice.of(*((cuts[column], code) for column, code in terms))
        for terms in weakest_slices(losses, choosing.relative_weights, codes)
    ]
    where = (
        "one half of the test rows, and reported on the other"
        if validation is None
        else "the validation rows, and reported on the test rows"
    )
    folds = None if found.test.folds is None else first.reporting.pick(found.test.folds)
    note = f"Columns and pairs were searched by {metric.in_sentence} on {where}."
    return replace(first.reporting, folds=folds), weakest, note


class _Tables:
    """Gathers the lines of the tables, and then judges them all together."""

    def __init__(self, found: PredictionSet, metrics: Sequence[Metric]) -> None:
        self.found, self.metrics = found, metrics
        self.signs = np.array([metric.sign for metric in metrics])
        self.scores: list[dict[str, Any]] = []
        self.errors: list[dict[str, Any]] = []
        self.reversals: list[dict[str, Any]] = []

    def add(self, rows: Rows, slices: Sequence[_Slice], searched: bool) -> None:
        if not slices:
            return
        models, rows_alone = list(self.found.each(rows)), replace(rows, positions=None)
        whole = draw_slice(rows_alone, models, self.metrics, np.ones(len(rows), bool))
        leads = pairwise(whole)
        for each in slices:
            flags = each.flags(rows)
            own = rows_alone.take(flags)
            number = len(self.errors) // len(self.found.models)
            about: dict[str, Any] = {"slice": number, "searched": searched}
            about |= {"column": each.column, "value": each.value, "name": each.name}
            about |= {"rows": len(own), "positives": np.nan if own.classes else own.positives}
            inside = draw_slice(rows_alone, models, self.metrics, flags)
            lines = self._scores(rows_alone, models, flags, inside, whole)
            self.scores += [about | line for line in lines]
            self.errors += [about | line for line in self._errors(own, models)]
            self.reversals += [about | line for line in self._reversals(inside, leads)]

    def judged(self, search: str, notices: list[str]) -> Slices:
        """Holm's correction covers each kind of claim, and two kinds share the 5% evenly."""
        scores = pd.DataFrame(self.scores)
        reversals = pd.DataFrame(self.reversals or {"p": [], "slice": [], "searched": []})
        level = LEVEL / 2 if self.reversals else LEVEL
        critical = -ndtri(level / max(scores["p"].count(), 1))
        scores = scores.assign(
            worse=holm(scores["p"]) < level,
            reach=(scores["ratio"] + critical) * scores.pop("error"),
            growth=((critical + ndtri(POWER)) / scores["ratio"]) ** 2,
        )
        reversals = reversals[holm(reversals["p"]) < level].sort_values("p", kind="stable")
        models, errors = told_apart(self.found.models), pd.DataFrame(self.errors)
        errors = errors.assign(**{name: np.nan for name in _NEED_MORE if name not in errors})
        return Slices(models, scores, errors, reversals, search, notices)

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
            "overall": whole.value,
            "p": difference.p(-self.signs),
            "ratio": -self.signs * difference.ratio,
            "error": difference.error,
        }
        for (place, model), (column, metric) in product(enumerate(models), enumerate(metrics)):
            line = {name: values[place, column] for name, values in columns.items()}
            yield line | {
                "model": self.found.models.index[place],
                "metric": metric.id,
                "constant": reference_score(metric, "constant", own.size, self.found.problem.rules),
                "reason": _reason(line, metric, own, model),
            }

    def _errors(self, own: Rows, models: list[ModelScores]) -> Iterator[dict[str, Any]]:
        """Count each model's errors. With many classes, the outcome is that a label is right."""
        task, weights = self.found.problem.task, own.relative_weights

        def mean(values: np.ndarray, among: Labels | slice = slice(None)) -> float:
            return (
                np.average(values[among], weights=weights[among])
                if weights[among].any()
                else np.nan
            )

        for model_id, whole in zip(self.found.models.index, models, strict=True):
            model = replace(whole, scores=own.pick(whole.scores))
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
        first, second = (each.tolist() for each in np.triu_indices(len(self.found.models), 1))
        overall, here = lead(leads, leads), lead(pairwise(inside), leads)
        side = np.where(overall.draws.value < 0, -1, 1)
        p = 2 * np.maximum(overall.p(side), here.p(-side))  # either model could have won
        ids = self.found.models.index.tolist()
        for pair, column in np.ndindex(p.shape):
            first_wins = side[pair, column] * self.signs[column] > 0
            winner, loser = [first[pair], second[pair]][:: 1 if first_wins else -1]
            yield {
                "winner": ids[winner],
                "loser": ids[loser],
                "metric": self.metrics[column].id,
                "winner_score": inside.value[winner, column],
                "loser_score": inside.value[loser, column],
                "p": p[pair, column],
            }


def _count(shares: np.ndarray) -> float:
    total = shares.sum()
    return int(total) if total == int(total) else total


def _reason(line: dict[str, Any], metric: Metric, own: Rows, model: ModelScores) -> str:
    """Say why a slice has no score, or no interval."""
    if np.isnan(line["score"]):
        return why_undefined(metric, own, model) if len(own) else "there are no rows"
    units = "rows" if own.groups is None else "groups"
    in_effect = ", in effect" * (own.weights is not None or own.groups is not None)
    too_few = f"fewer than {FEWEST_UNITS} {units} of a kind that it counts{in_effect}"
    return too_few if np.isnan(line["low"]) else ""
