"""Which rows does a model get wrong, which labels are suspect, and where do two models differ?"""

import json
import math
import re
from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray
from pydantic import Field

from metricspace.analyses.confusion import class_groups
from metricspace.analyses.default_pair import default_pair
from metricspace.analyses.memo import per_problem
from metricspace.analyses.parameters import Parameters, one_of
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.result import WIDTH, Result, describe
from metricspace.analyses.scope import Scope
from metricspace.analyses.slices.definitions import find_slice
from metricspace.analyses.spreadsheet import to_csv
from metricspace.analyses.suspects import consensus, good_models, is_suspect
from metricspace.analyses.thresholds import (
    at_threshold,
    at_thresholds,
    default_models,
    describe_thresholds,
    thresholds_of,
)
from metricspace.errors import InputError, NotFoundError, UnavailableError
from metricspace.metrics.goals import Goal
from metricspace.metrics.ranking import Counts, Floats, Labels
from metricspace.metrics.scoring import ModelScores
from metricspace.plots.base import Figure
from metricspace.plots.confusion import loss_figure
from metricspace.problems.problem_data import ProblemData
from metricspace.wording import cited, counted, listed, listing, quoted

KINDS = ("errors", "labels", "disagreements", "all")
MOST_CACHED = 1000  # rows
_WHOLE_NUMBER = r"0|-?[1-9][0-9]{0,14}"


class RowsParams(Parameters):
    model: str = ""
    """A model's id or name. Default: the selected model, or for "labels" the best few."""
    kind: Annotated[str, one_of(KINDS)] = "errors"
    """Misclassified rows, suspect labels, rows on which two models disagree, or all rows."""
    against: str = ""
    """For "disagreements", the other model. Default: the best other one."""
    top: Annotated[int, Field(ge=1)] | None = 100
    """How many rows to list."""
    offset: int = Field(default=0, ge=0)
    """How many rows to skip first."""
    where: tuple[tuple[str, str], ...] = ()
    """Only the rows of this slice: pairs of a column and a value."""
    label: str = ""
    """Only the rows of this true class."""
    predicted: str = ""
    """Only the rows with this predicted class."""
    level: Annotated[int, Field(ge=1)] | None = None
    """The level of the hierarchy that `label` and `predicted` name classes of."""


@dataclass(kw_only=True, eq=False, repr=False)
class RowsResult(Result):
    total: int  # the rows that qualify, of which the table has some
    thresholds: dict[str, float]  # by the column that an export gives it

    @property
    def export(self) -> pd.DataFrame:
        """The table with the thresholds that its predicted labels come from."""
        return self.table.assign(**self.thresholds)

    def as_json(self) -> dict[str, object]:
        records = self.export.to_json(orient="records", date_format="iso", double_precision=15)
        about = {"summary": self.summary, "notices": self.notices, "total": self.total}
        return about | {"rows": json.loads(records)}

    def _to_csv(self) -> str:
        return to_csv(self.export)

    def figure(self, width: int = WIDTH) -> Figure:
        return loss_figure(self.table)


@dataclass(frozen=True)
class _Predicted:
    """One model's output on each test row."""

    classes: Counts
    scores: Floats  # for the positive class, or in multiclass for the predicted one
    losses: Floats

    @classmethod
    def of(cls, data: ProblemData, model: ModelScores) -> "_Predicted":
        task, test = data.problem.task, data.rows["test"]
        if reason := model.lacks(task.standard["ACC"]):
            raise UnavailableError(f"This needs predicted labels, but {reason}.", "probabilities")
        if model.is_probability:
            return cls(*task.predict(model), task.row_bits(test, model.scores) * math.log(2))
        return cls(*task.predict(model), task.shortfall(test, model))


def run(scope: Scope, params: RowsParams, goal: Goal | None = None) -> RowsResult:
    """List test rows with their ids and kept columns, the highest loss first."""
    data, kind = scope.data, params.kind
    data.require_rows()
    if params.against and kind != "disagreements":
        raise InputError('A second model applies only to the kind "disagreements".')
    test = data.rows["test"]
    if kind == "labels":  # a goal's threshold says what pays, not which label is likelier
        predictions, goal = gather_predictions(data, good_models(data, params.model)), None
        predictions = replace(
            predictions, kinds=[_at_even_odds(each) for each in predictions.kinds]
        )
        models = [consensus(predictions)]
    else:
        predictions = at_thresholds(scope, _models(scope, params, goal), goal)
        models = list(predictions.each(test))
    own, *others = (_Predicted.of(data, each) for each in models)

    among, place = _filter(data, params, own.classes)
    flags, priority = among, own.losses
    if kind == "errors":
        flags = among & (own.classes != test.targets)
    elif kind == "labels":
        flags = among & is_suspect(predictions, own.classes, own.losses)
    elif kind == "disagreements":
        flags = among & (own.classes != others[0].classes)
        priority = np.abs(own.losses - others[0].losses)

    names, thresholds = list(predictions.models["name"]), thresholds_of(predictions)
    table = _table(data, _page(flags, priority, params), own, others)
    exported = dict(
        zip(["threshold", "against_threshold"][: len(models)], thresholds, strict=False)
    )
    judged_at = describe_thresholds(names, thresholds, goal)
    notices = list(data.problem.warnings)
    if not all(each.is_probability for each in models):
        notices.append("Without probabilities, the loss is how far a score is on the wrong side.")
    if test.size.is_weighted:
        notices.append("Rows are counted and ordered without their weights.")
    total = int(flags.sum())
    worded = "all" if kind == "errors" and params.predicted and total == among.sum() else kind
    summary = _summarize(worded, names, thresholds[0], total, int(among.sum()), place)
    if worded == "errors" and data.problem.task.has_threshold and not params.label:
        missed = int(np.count_nonzero(test.targets[flags]))
        false_positives = counted(total - missed, "false positive")
        summary += f": {counted(missed, 'false negative')} and {false_positives}"
    return RowsResult(
        title={"labels": "Labels to check", "all": "Rows"}.get(kind, kind.capitalize()) + place,
        summary=f"{summary}.",
        table=table,
        rests_on=describe(scope, len(names)),
        settings=judged_at,
        notices=notices,
        total=total,
        thresholds={_unused(k, table): x for k, x in exported.items() if not math.isnan(x)},
    )


def _at_even_odds(kind: ModelScores) -> ModelScores:
    return replace(kind, rules=replace(kind.rules, threshold=None))


def _models(scope: Scope, params: RowsParams, goal: Goal | None) -> list[str]:
    data = scope.data
    model = data.find(params.model) if params.model else default_models(scope, goal)[0]
    if params.kind != "disagreements":
        return [model]
    return [model, params.against or next(each for each in default_pair(data) if each != model)]


def _filter(data: ProblemData, params: RowsParams, predicted: Counts) -> tuple[Labels, str]:
    """Flag the rows of the slice and of the confusion matrix's cell, and describe them."""
    test = data.rows["test"]
    flags, words = test.relative_weights > 0, []
    if params.where:
        chosen = find_slice(data, params.where)
        flags &= chosen.flags(test)
        words.append(chosen.description["name"])
    groups, group_of_class = class_groups(data.problem, params.level)
    # A class goes by its name in the confusion matrix, or by its value in the table.
    values = [] if params.level else _class_values(data).astype(str).tolist()
    numbers = {name: number for each in (values, groups) for number, name in enumerate(each)}
    sides = ("label", params.label, test.targets), ("predicted", params.predicted, predicted)
    for side, name, classes in sides:
        if name and name not in numbers:
            raise NotFoundError(f"There is no class {quoted(name)}. Choose from {listed(groups)}.")
        if name:
            flags &= group_of_class[classes.astype(np.intp)] == numbers[name]
            words.append(f"{side} {cited(name)}")
    return flags, f" with {listing(words)}" * bool(words)


def _page(flags: Labels, priority: Floats, params: RowsParams) -> Counts:
    """Give the positions of one page of the flagged rows. Ties keep the order of the rows."""
    rows = np.flatnonzero(flags)
    end = min(params.offset + (params.top or len(rows)), len(rows))
    if end < len(rows):  # only those up to the page's end need sorting
        rows = rows[priority[rows] >= np.partition(priority[rows], -end)[-end]]
    return rows[np.argsort(-priority[rows], kind="stable")][min(params.offset, end) : end]


def _table(
    data: ProblemData, rows: Counts, own: _Predicted, others: list[_Predicted]
) -> pd.DataFrame:
    test, classes = data.rows["test"], _class_values(data)
    table = pd.DataFrame(
        {
            "id": _ids(data).take(rows),
            "label": classes[test.targets[rows].astype(np.intp)],
            "predicted": classes[own.classes[rows]],
            "score": own.scores[rows],
            "loss": own.losses[rows],
        }
    )
    last = {}
    for other in others:
        last["against_predicted"] = classes[other.classes[rows]]
        last["against_score"] = other.scores[rows]
    kept = {} if test.columns is None else test.columns.iloc[rows].reset_index(drop=True)
    for name, column in kept.items():
        is_packed = isinstance(column.dtype, pd.CategoricalDtype)
        table[_unused(str(name), [*table, *last])] = np.asarray(column) if is_packed else column
    return table.assign(**last)


def _unused(name: str, taken: Container[object]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name


@per_problem
def _ids(data: ProblemData) -> NDArray | ExtensionArray:
    """Give the test rows' ids, as numbers if no digit of their stored text would change."""
    test = data.rows["test"]
    if test.ids is None:
        return np.arange(len(test))
    ids = pd.Series(test.ids).astype("str")
    return (
        ids.astype("int64[pyarrow]").to_numpy(np.int64)
        if ids.str.fullmatch(_WHOLE_NUMBER).all()
        else test.ids
    )


def _class_values(data: ProblemData) -> NDArray:
    """Give the classes as the user's labels had them, as far as that is known."""
    problem = data.problem
    if problem.task.has_threshold and problem.positive in ("", "1", "True"):
        return np.array([False, True] if problem.positive == "True" else [0, 1])
    names = class_groups(problem, None)[0]
    are_whole = all(re.fullmatch(_WHOLE_NUMBER, name) for name in names)
    return np.array(names, np.int64 if are_whole else object)


def _summarize(
    kind: str, names: list[str], threshold: float, total: int, among: int, place: str
) -> str:
    share, first = f"{total:,} of {counted(among, 'test row')}{place}", cited(names[0])
    if kind == "labels":
        who = f"{first} finds" if len(names) == 1 else f"The {len(names)} best models all find"
        return f"{who} the label unlikely on {share}. Check them from the top"
    if kind == "disagreements":
        return f"{first} and {cited(names[1])} predict different classes for {share}"
    if kind == "all":
        return f"{counted(among, 'test row')}{place}, scored by {first}{at_threshold(threshold)}"
    return f"{first}{at_threshold(threshold)} misclassifies {share}"
