"""Where does a model fail? Its scores on slices of the rows, and which are really worse."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations, product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from metricspace.analyses.compare import MOST_MODELS, default_pair, told_apart
from metricspace.analyses.predictions import PredictionSet
from metricspace.errors import InputError, NotFoundError, UnavailableError
from metricspace.metrics.multiclass.calls import Calls
from metricspace.metrics.multiclass.standard import MANY_CLASSES
from metricspace.metrics.ranking import Labels
from metricspace.metrics.references import reference_score
from metricspace.metrics.registry import Metric
from metricspace.metrics.rounds import make_rounds
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores
from metricspace.metrics.standard import STANDARD
from metricspace.problems.problem_data import ProblemData
from metricspace.stats.significance import holm
from metricspace.stats.slice_scores import Estimate, Measure, estimate_parts, gap, lead
from metricspace.stats.slice_search import flags_of, weakest_slices
from metricspace.stats.slicing import Cut, cut_column
from metricspace.stats.verdicts import LEVEL, POWER
from metricspace.wording import counted, listed

DEFAULT_METRICS = ("AUC", "REC", "MXE")  # one of each family
# A mean over the classes would say more of a slice's mix of them than of the model.
DEFAULT_OF_MANY_CLASSES = ("ACC", "MXE")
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


def default_metrics(data: ProblemData) -> tuple[str, ...]:
    return DEFAULT_OF_MANY_CLASSES if data.problem.classes else DEFAULT_METRICS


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


def _measures(found: PredictionSet, rows: Rows, metrics: Sequence[Metric]) -> list[Measure]:
    """Pair each model with each metric."""
    models = map(ModelScores, found.on(rows), found.rules, found.is_probability)
    return [Measure(metric, model, rows.targets) for model in models for metric in metrics]


def _search(
    found: PredictionSet, metrics: Sequence[Metric], cuts: Sequence[Cut]
) -> tuple[Rows, list[_Slice], str]:
    """Find weak slices on the choosing rows. Gives the rows to report them on, and a note."""
    validation = None if found.validation is None else _weighty(found.validation)
    # One fold of many would be too few rows to report on, so halves are used in their place.
    first = make_rounds(replace(_weighty(found.test), folds=None), validation)[0][0]
    choosing = first.choosing.sample(MOST_SEARCHED_ROWS)
    for metric in [*metrics, MANY_CLASSES["ACC"] if choosing.classes else STANDARD["AUC"]]:
        measures = _measures(found, choosing, [metric])
        if all(each.is_quick and not each.model.lacks(metric) for each in measures):
            break
    codes = [choosing.pick(cut.codes[choosing.split]) for cut in cuts]
    weakest = [
        _Slice.of(*((cuts[column], code) for column, code in terms))
        for terms in weakest_slices(choosing, measures, codes)
    ]
    where = (
        "one half of the test rows, and reported on the other"
        if validation is None
        else "the validation rows, and reported on the test rows"
    )
    return first.reporting, weakest, f"Columns and pairs were searched by {metric.id} on {where}."


class _Tables:
    """Gathers the lines of the tables, and then judges them all together."""

    def __init__(self, found: PredictionSet, metrics: Sequence[Metric]) -> None:
        self.found, self.metrics = found, metrics
        self.keys = list(product(found.models.index, metrics))
        self.scores: list[dict[str, Any]] = []
        self.errors: list[dict[str, Any]] = []
        self.reversals: list[dict[str, Any]] = []

    def add(self, rows: Rows, slices: Sequence[_Slice], searched: bool) -> None:
        if not slices:
            return
        flags = (each.flags(rows) for each in slices)
        parts = chain.from_iterable(((own, True), (~own, False)) for own in flags)
        everything = (np.ones(len(rows), bool), False)
        measures = _measures(self.found, rows, self.metrics)
        estimates = estimate_parts(rows, measures, chain([everything], parts))
        whole = next(estimates)
        for each, inside, outside in zip(slices, estimates, estimates, strict=True):
            own = rows.take(each.flags(rows))
            number = len(self.errors) // len(self.found.models)
            about: dict[str, Any] = {"slice": number, "searched": searched}
            about |= {"column": each.column, "value": each.value, "name": each.name}
            about |= {"rows": len(own), "positives": np.nan if own.classes else own.positives}
            self.scores += [about | line for line in self._scores(own, inside, outside, whole)]
            self.errors += [about | line for line in self._errors(own)]
            self.reversals += [about | line for line in self._reversals(inside, whole)]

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

    def _scores(self, own: Rows, *estimates: Sequence[Estimate]) -> Iterator[dict[str, Any]]:
        rules = self.found.problem.rules
        for (model, metric), inside, outside, whole in zip(self.keys, *estimates, strict=True):
            difference, (low, high) = gap(inside, outside, whole), inside.interval
            reason = inside.reason or ("its resamples do not vary" if np.isnan(low) else "")
            yield {
                "model": model,
                "metric": metric.id,
                "score": inside.value,
                "low": np.maximum(low, metric.range[0]),
                "high": np.minimum(high, metric.range[1]),
                "constant": reference_score(metric, "constant", own.size, rules),
                "others": outside.value,
                "gap": difference.value,
                **dict(zip(("gap_low", "gap_high"), difference.interval, strict=True)),
                "overall": whole.value,
                "reason": reason,
                "p": difference.p(-metric.sign),
                "ratio": difference.ratio(-metric.sign),
                "error": difference.error,
            }

    def _errors(self, own: Rows) -> Iterator[dict[str, Any]]:
        if own.classes:
            yield from self._errors_in_calls(own)
            return
        labels, weights = own.labels, own.relative_weights

        def share(part: Labels, of: Labels) -> float:
            return weights[part].sum() / weights[of].sum() if of.any() else np.nan

        recalls = _measures(self.found, own, [STANDARD["REC"]])
        for model, measure in zip(self.found.models.index, recalls, strict=True):
            line: dict[str, Any] = {"model": model, "observed": own.positive_rate}
            if measure.model.is_probability:
                line["predicted"] = np.average(measure.model.scores, weights=weights)
            if not measure.model.lacks(measure.metric):
                missed, alarms = labels & ~measure.calls, ~labels & measure.calls
                line |= {"missed": missed.sum(), "miss_rate": share(missed, labels)}
                line |= {"false_alarms": alarms.sum(), "false_alarm_rate": share(alarms, ~labels)}
            yield line

    def _errors_in_calls(self, own: Rows) -> Iterator[dict[str, Any]]:
        """With many classes, what is observed and predicted is that a call is right."""
        for model, measure in zip(
            self.found.models.index, _measures(self.found, own, [MANY_CLASSES["ECE"]]), strict=True
        ):
            calls = Calls.of(measure.model.scores)
            credit = calls.credit(own.targets)
            right = np.average(credit, weights=own.relative_weights)
            line = {
                "model": model,
                "observed": right,
                "missed": len(own) - credit.sum(),
                "miss_rate": 1 - right,
            }
            if not measure.model.lacks(measure.metric):
                line["predicted"] = np.average(calls.confidence, weights=own.relative_weights)
            yield line

    def _reversals(
        self, inside: Sequence[Estimate], whole: Sequence[Estimate]
    ) -> Iterator[dict[str, Any]]:
        """Test each pair's lead overall, and its loss here. The claim needs both."""
        for pair in combinations(range(len(self.keys)), 2):
            if (metric := self.keys[pair[0]][1]) is not self.keys[pair[1]][1]:
                continue
            winner, loser = sorted(pair, key=lambda place: -metric.sign * whole[place].value)
            here, overall = ([each[winner], each[loser]] for each in (inside, whole))
            p = np.maximum(
                lead(overall, overall).p(metric.sign), lead(here, overall).p(-metric.sign)
            )
            yield {
                "winner": self.keys[winner][0],
                "loser": self.keys[loser][0],
                "metric": metric.id,
                "winner_score": here[0].value,
                "loser_score": here[1].value,
                "p": 2 * p,  # either model could have been the winner
            }
