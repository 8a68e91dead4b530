"""Which classes does a model confuse, and on which is it weakest?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform
from scipy.special import ndtri

from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.multiclass.hierarchy import fold
from metricspace.metrics.multiclass.summary import ClassSummary
from metricspace.metrics.ranking import Floats
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Model
from metricspace.stats.bootstrap import OUT_OF_FOLD_VARIANCE
from metricspace.stats.class_rates import class_rates
from metricspace.stats.draws import LEVEL, wilson
from metricspace.wording import cited, counted, listing

MOST_NAMED = 3


@dataclass(frozen=True)
class Confusions:
    matrix: pd.DataFrame  # true × called: rows, or weights that average 1
    # By class: rows, then precision, recall and f1, each with _low and _high; mistaken_for; and
    # weak, which flags a recall that is really below that of all the other rows.
    classes: pd.DataFrame
    paths: list[tuple[str, ...]]  # each class's ancestors, if it has any at this level

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.matrix) / self.matrix.to_numpy().sum())

    def worst(self) -> pd.DataFrame:
        """List the mistakes, commonest first: true, called, rows, and their share of the class."""
        cells, names = self.matrix.to_numpy(), self.matrix.index
        true, called = np.nonzero(cells * (1 - np.eye(len(cells))))
        rows = cells[true, called]
        table = {"true": names[true], "called": names[called], "rows": rows}
        table["share"] = rows / cells.sum(axis=1)[true]
        return pd.DataFrame(table).sort_values(
            ["rows", "share"], ascending=False, ignore_index=True
        )

    def order(self, by_hierarchy: bool) -> list[int]:
        """Place the classes so that relatives, or else those that are confused, lie together."""
        if by_hierarchy and any(self.paths):
            return sorted(range(len(self.paths)), key=self.paths.__getitem__)
        if len(self.matrix) == 2:
            return [0, 1]
        cells = self.matrix.to_numpy()
        shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1e-300)
        apart = squareform(1 - np.sqrt((shares + shares.T) / 2), checks=False)
        return leaves_list(linkage(apart, "average", optimal_ordering=True)).tolist()

    def weakest(self) -> str:
        """Name the classes that are really weak, or say that none is."""
        weak = self.classes[self.classes["weak"]].sort_values("recall_high")
        if weak.empty:
            return "No class is shown to be harder for it than the others."
        named = [
            f"{cited(name)} ({row['recall']:.0%}{' right' * (not place)}, most often called "
            f"{cited(row['mistaken_for'])})"
            for place, (name, row) in enumerate(weak.head(MOST_NAMED).iterrows())
        ]
        more = [f"{len(weak) - MOST_NAMED:,} more"] * (len(weak) > MOST_NAMED)
        verb = "class is" if len(weak) == 1 else "classes are"
        return f"Its weakest {verb} {listing([*named, *more])}."


def levels(data: ProblemData) -> int:
    """Count the levels above the classes, to which a hierarchy can be folded."""
    return max(map(len, data.problem.rules.hierarchy), default=0)


def confusions(data: ProblemData, model: Model, level: int | None = None) -> Confusions:
    """Read a model's stored confusion matrix, folded to any given level of the hierarchy."""
    data.require_rows()
    problem, size = data.problem, data.problem.sizes["test"]
    cells, names = _matrix(data, model)
    rows = np.array(size.class_rows or (size.rows - size.positives, size.positives))
    lumps, paths = cells, list(problem.rules.hierarchy)
    if data.has_labels:
        test = data.rows["test"]
        lumps = cells * np.minimum(test.class_unit_weights[:, None], np.maximum(cells, 1))
        lumps *= OUT_OF_FOLD_VARIANCE if test.is_out_of_fold else 1
    if level is not None:
        if not paths:
            raise UnavailableError(f"The classes of “{problem.name}” have no hierarchy to fold.")
        if not 1 <= level <= levels(data) + 1:
            have = counted(levels(data) + 1, "level")
            raise InputError(f"The hierarchy has {have}, from 1 at the top; there is no {level}.")
        names, node = fold(problem.rules.hierarchy, names, level)
        member = np.eye(len(names))[node]
        cells, lumps, rows = member.T @ cells @ member, member.T @ lumps @ member, rows @ member
        paths = [paths[first][: level - 1] for first in member.argmax(axis=0)]

    index = pd.Index(names, name="class")
    mistakes = cells * (1 - np.eye(len(cells)))
    classes = class_rates(cells, lumps).set_axis(index)
    classes.insert(0, "rows", rows.astype(int))
    classes["mistaken_for"] = np.where(mistakes.any(axis=1), index[mistakes.argmax(axis=1)], "")
    classes["weak"] = _is_weak(cells, lumps)
    whole = cells.round().astype(int) if np.allclose(cells, cells.round(), 0, 1e-6) else cells
    matrix = pd.DataFrame(whole, index.rename("true"), index.rename("predicted"))
    return Confusions(matrix, classes, paths)


def _matrix(data: ProblemData, model: Model) -> tuple[Floats, list[str]]:
    if isinstance(summary := data.curves[model.id], ClassSummary):
        return summary.confusion, list(data.problem.classes)
    size, scores, positive = data.problem.sizes["test"], model.scores["test"], data.problem.positive
    if reason := model.undefined.get("REC"):
        raise UnavailableError(f"This needs calls, and {reason}.", needs="probabilities")
    totals = np.array([[size.rows - size.positive_weight], [size.positive_weight]])
    cells = totals * [[scores["SPC"], 1 - scores["SPC"]], [1 - scores["REC"], scores["REC"]]]
    names = [f"not {positive}", positive] if positive else ["negative", "positive"]
    return cells if size.is_weighted else cells.round(), names  # a study's scores are float32


@np.errstate(divide="ignore", invalid="ignore")
def _is_weak(cells: Floats, lumps: Floats) -> np.ndarray:
    """Test each recall against that of all other rows, by Newcombe's interval and Bonferroni."""
    right, actual, lump = cells.diagonal(), cells.sum(axis=1), lumps.sum(axis=1)
    critical = -ndtri(LEVEL / np.count_nonzero(actual))
    rest_right, rest, rest_lump = (each.sum() - each for each in (right, actual, lump))
    own, others = right / actual, rest_right / rest
    high = wilson(own, np.maximum(actual**2 / lump, 1), critical)[1]
    low = wilson(others, np.maximum(rest**2 / rest_lump, 1), critical)[0]
    return others - own > np.hypot(high - own, others - low)
