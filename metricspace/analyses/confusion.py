"""Which classes does a model confuse, and on which is it weakest?"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform
from scipy.special import ndtri

from metricspace.analyses.parameters import Parameters
from metricspace.analyses.predictions import PredictionSet
from metricspace.analyses.result import WIDTH, Result, describe
from metricspace.analyses.scope import Scope
from metricspace.analyses.spreadsheet import to_csv
from metricspace.analyses.thresholds import (
    at_threshold,
    at_thresholds,
    default_models,
    describe_thresholds,
    stored_threshold,
    thresholds_of,
    with_threshold,
)
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.decisions import confusion
from metricspace.metrics.goals import Goal
from metricspace.metrics.multiclass.hierarchy import fold
from metricspace.metrics.multiclass.summary import ClassSummary
from metricspace.metrics.ranking import Counts, Floats
from metricspace.plots.base import Figure
from metricspace.plots.confusion import classes_figure, confusion_figure, worst_figure
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Model, Problem
from metricspace.stats.bootstrap import OUT_OF_FOLD_VARIANCE
from metricspace.stats.class_rates import class_rates
from metricspace.stats.draws import LEVEL, wilson
from metricspace.tasks.conversion import NO_CLASS
from metricspace.wording import cited, counted, listed, listing

MOST_NAMED = 3
MOST_IN_A_MATRIX = 40  # classes
MOST_LISTED = 25


class ConfusionParams(Parameters):
    model: str = ""
    """A model's id or name. Default: the selected model."""
    level: Annotated[int, Field(ge=1)] | None = None
    """Merge the classes to this level of their hierarchy, where 1 is the top."""


@dataclass(frozen=True)
class Confusions:
    matrix: pd.DataFrame  # true × predicted: rows, or weights that average 1
    # By class: rows, then precision, recall and f1, each with _low and _high; mistaken_for; and
    # weak, which flags a recall that is significantly below that of all the other rows.
    classes: pd.DataFrame
    paths: list[tuple[str, ...]]  # each class's ancestors, if it has any at this level

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.matrix) / self.matrix.to_numpy().sum())

    def worst(self) -> pd.DataFrame:
        """List the errors, most common first: true, called (predicted), rows and share."""
        cells, names = self.matrix.to_numpy(), self.matrix.index
        true, predicted = np.nonzero(cells * (1 - np.eye(len(cells))))
        rows = cells[true, predicted]
        table = {"true": names[true], "called": names[predicted], "rows": rows}
        table["share"] = rows / cells.sum(axis=1)[true]
        return pd.DataFrame(table).sort_values(
            ["rows", "share"], ascending=False, ignore_index=True
        )

    def order(self, by_hierarchy: bool) -> list[int]:
        """Order the classes so that relatives, or else those that are confused, lie together."""
        if by_hierarchy and any(self.paths):
            return sorted(range(len(self.paths)), key=self.paths.__getitem__)
        if len(self.matrix) == 2:
            return [0, 1]
        cells = self.matrix.to_numpy()
        shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1e-300)
        apart = squareform(1 - np.sqrt((shares + shares.T) / 2), checks=False)
        return leaves_list(linkage(apart, "average", optimal_ordering=True)).tolist()

    def weakest(self) -> str:
        """Name the classes with a significantly low recall, or say that there are none."""
        weak = self.classes[self.classes["weak"]].sort_values("recall_high")
        if weak.empty:
            return "No class has a significantly lower recall than the others."
        named = [
            f"{cited(name)} ({'recall ' * (not place)}{row['recall']:.0%}, most often mistaken for "
            f"{cited(row['mistaken_for'])})"
            for place, (name, row) in enumerate(weak.head(MOST_NAMED).iterrows())
        ]
        more = [f"{len(weak) - MOST_NAMED:,} more"] * (len(weak) > MOST_NAMED)
        verb = "class is" if len(weak) == 1 else "classes are"
        return f"Its weakest {verb} {listing([*named, *more])}."


@dataclass(kw_only=True, eq=False, repr=False)
class ConfusionResult(Result):
    counts: Confusions
    classes: pd.DataFrame
    worst: pd.DataFrame
    model_id: str
    threshold: float  # NaN in a multiclass problem

    @property
    def fits_a_matrix(self) -> bool:
        return len(self.table) <= MOST_IN_A_MATRIX

    def figure(self, width: int = WIDTH, by_hierarchy: bool = True) -> Figure:
        """Draw the matrix, or with too many classes for one, the most common errors."""
        if not self.fits_a_matrix:
            return worst_figure(self.worst.head(MOST_LISTED))
        order, paths = self.counts.order(by_hierarchy), self.counts.paths
        ordered = [paths[each] for each in order] if by_hierarchy and paths else []
        return confusion_figure(
            self.table.iloc[order, order], ordered, at_threshold(self.threshold)
        )

    def classes_figure(self) -> Figure:
        """Draw the classes' scores, from the lowest recall up. Of very many, only the lowest."""
        shown = self.classes[self.classes["rows"] > 0].sort_values("recall", kind="stable")
        shown = shown if self.fits_a_matrix else shown.head(MOST_LISTED)
        return classes_figure(shown, at_threshold(self.threshold))

    def _to_csv(self) -> str:
        return to_csv(with_threshold(self.table.reset_index(allow_duplicates=True), self.threshold))

    def _for_paper(self) -> pd.DataFrame:
        if not self.fits_a_matrix:
            worst = self.worst.head(MOST_LISTED).rename(columns={"called": "predicted"})
            return worst.rename(columns=str.title)
        return self.table.reset_index(names="True class", allow_duplicates=True)


def run(scope: Scope, params: ConfusionParams, goal: Goal | None = None) -> ConfusionResult:
    """Count a model's predicted labels against the true ones, and score each class."""
    data = scope.data
    data.require_rows()
    model = data.model(params.model or default_models(scope, goal)[0])
    threshold, cells = stored_threshold(data, model.id), None
    if goal:
        goal.require_applies(data.problem.classes)
    if goal and scope.task.has_threshold:
        predictions = at_thresholds(scope, [model.id], goal)
        (threshold,), cells = thresholds_of(predictions), _binary_cells(predictions)
    counts, notices = confusions(data, model, params.level, cells), list(data.problem.warnings)
    if data.problem.sizes["test"].is_weighted:
        notices.append("The counts are sums of weights, which average 1.")
    elif counts.matrix.to_numpy().dtype.kind == "f":
        notices.append("Classes that tie for the highest score share a row.")
    if absent := list(counts.classes.index[counts.classes["rows"] == 0]):
        notices.append(f"No test row has the label {listed(absent)}.")
    if data.has_labels and data.rows["test"].group_count:
        notices.append("The intervals count a group as one row, so they are conservative.")

    at = at_threshold(threshold) + f" at level {params.level}" * bool(params.level)
    summary = f"“{model.name}” has an accuracy of {counts.accuracy:.1%}{at}"
    if scope.task.has_threshold:
        summary += f", with {_two_errors(counts.matrix.to_numpy())}."
    else:
        summary += f". {counts.weakest()}"
    return ConfusionResult(
        title=f"Confusion matrix of “{model.name}”{at}",
        summary=summary,
        table=counts.matrix,
        rests_on=describe(scope, 1),
        settings=describe_thresholds([model.name], [threshold], goal),
        notices=notices,
        counts=counts,
        classes=counts.classes,
        worst=counts.worst(),
        model_id=model.id,
        threshold=threshold,
    )


def count_errors(predictions: PredictionSet) -> str:
    """Say how many errors of each kind a binary model makes at its threshold."""
    at = at_threshold(thresholds_of(predictions)[0])
    return f"For this goal,{at}, it has {_two_errors(_binary_cells(predictions))}."


def levels(problem: Problem) -> int:
    """Count the levels above the classes, to which a hierarchy can be merged."""
    return max(map(len, problem.rules.hierarchy), default=0)


def class_groups(problem: Problem, level: int | None) -> tuple[list[str], Counts]:
    """Name the classes, or their groups at a level of the hierarchy, and give each class's."""
    names, positive = list(problem.classes), problem.positive
    names = names or ([f"not {positive}", positive] if positive else ["negative", "positive"])
    if level is None:
        return names, np.arange(len(names))
    if not problem.rules.hierarchy:
        raise UnavailableError(f"The classes of “{problem.name}” have no hierarchy.")
    if level > levels(problem) + 1:
        have = counted(levels(problem) + 1, "level")
        raise InputError(f"The hierarchy has {have}, from 1 at the top; there is no {level}.")
    return fold(problem.rules.hierarchy, names, level)


def confusions(
    data: ProblemData, model: Model, level: int | None = None, cells: Floats | None = None
) -> Confusions:
    """Score each class from a confusion matrix: `cells`, or else the one stored with the model.

    Beside each cell's sum of weights goes the sum of their squares, for the effective size.
    """
    problem, size = data.problem, data.problem.sizes["test"]
    cells = _stored_cells(data, model) if cells is None else cells
    rows = np.array(size.class_rows or (size.rows - size.positives, size.positives))
    squares, paths = cells, list(problem.rules.hierarchy)
    extra = len(cells) - len(rows)  # a last class holds any predicted labels that are no class
    if data.has_labels:
        test = data.rows["test"]
        squares = cells * np.minimum(
            np.pad(test.class_unit_weights, (0, extra))[:, None], np.maximum(cells, 1)
        )
        squares *= OUT_OF_FOLD_VARIANCE if test.is_out_of_fold else 1
    names, group_of_class = class_groups(problem, level)
    if extra:
        rows, group_of_class = np.append(rows, 0), np.append(group_of_class, len(names))
        names, paths = [*names, NO_CLASS], paths and [*paths, ()]
    if level is not None:
        member = np.eye(len(names))[group_of_class]
        cells, squares, rows = member.T @ cells @ member, member.T @ squares @ member, rows @ member
        paths = [paths[first][: level - 1] for first in member.argmax(axis=0)]

    index = pd.Index(names, name="class")
    mistakes = cells * (1 - np.eye(len(cells)))
    classes = class_rates(cells, squares).set_axis(index)
    classes.insert(0, "rows", rows.astype(int))
    classes["mistaken_for"] = np.where(mistakes.any(axis=1), index[mistakes.argmax(axis=1)], "")
    classes["weak"] = _is_weak(cells, squares)
    whole = cells.round().astype(int) if np.allclose(cells, cells.round(), 0, 1e-6) else cells
    matrix = pd.DataFrame(whole, index.rename("true"), index.rename("predicted"))
    return Confusions(matrix, classes, paths)


def _stored_cells(data: ProblemData, model: Model) -> Floats:
    if isinstance(summary := data.curves[model.id], ClassSummary):
        return summary.whole_confusion()
    size, scores = data.problem.sizes["test"], model.scores["test"]
    if reason := model.undefined.get("REC"):
        raise UnavailableError(f"This needs predicted labels, but {reason}.", "probabilities")
    totals = np.array([[size.rows - size.positive_weight], [size.positive_weight]])
    cells = totals * [[scores["SPC"], 1 - scores["SPC"]], [1 - scores["REC"], scores["REC"]]]
    return cells if size.is_weighted else cells.round()  # a study's scores are float32


def _binary_cells(predictions: PredictionSet) -> Floats:
    model = predictions.model(0, predictions.test)
    counts = confusion(predictions.test, model.scores, model.rules.cut)
    return np.array([[counts.tn, counts.fp], [counts.fn, counts.tp]])


def _two_errors(cells: Floats) -> str:
    missed, false_alarms = round(cells[1, 0]), round(cells[0, 1])
    return f"{counted(missed, 'false negative')} and {counted(false_alarms, 'false positive')}"


@np.errstate(divide="ignore", invalid="ignore")
def _is_weak(cells: Floats, squares: Floats) -> np.ndarray:
    """Test each recall against that of all other rows, by Newcombe's interval and Bonferroni."""
    right, actual, square = cells.diagonal(), cells.sum(axis=1), squares.sum(axis=1)
    critical = -ndtri(LEVEL / np.count_nonzero(actual))
    rest_right, rest, rest_square = (each.sum() - each for each in (right, actual, square))
    own, others = right / actual, rest_right / rest
    high = wilson(own, np.maximum(actual**2 / square, 1), critical)[1]
    low = wilson(others, np.maximum(rest**2 / rest_square, 1), critical)[0]
    return others - own > np.hypot(high - own, others - low)
