"""The result of tabulating a model's calls against the true classes."""

import pandas as pd

from metricspace.analyses.confusion import confusions
from metricspace.analyses.results.result import WIDTH, Result, describe
from metricspace.analyses.scope import Scope
from metricspace.plots.base import Figure
from metricspace.plots.confusion import classes_figure, confusion_figure, worst_figure
from metricspace.wording import listed

MOST_IN_A_MATRIX = 40  # classes
MOST_LISTED = 25


class ConfusionResult(Result):
    def __init__(self, scope: Scope, name_or_id: str, level: int | None = None) -> None:
        data = scope.data
        model = data.model(name_or_id)
        self.found = found = confusions(data, model, level)
        self.table, self.classes, self.worst = found.matrix, found.classes, found.worst()
        self.title = f"What “{model.name}” calls each class"
        self.rests_on, self.notices = describe(scope, 1), list(data.problem.warnings)
        if data.problem.sizes["test"].is_weighted:
            self.notices.append("The counts are sums of weights, which average 1.")
        elif self.table.to_numpy().dtype.kind == "f":
            self.notices.append(
                "Classes that tie share a row's call, so some counts are not whole."
            )
        if absent := list(self.classes.index[self.classes["rows"] == 0]):
            self.notices.append(f"No test row is of {listed(absent)}.")
        if data.has_labels and data.rows["test"].group_count:
            self.notices.append("Intervals count a group as one row, so they err on the wide side.")
        folded = "" if level is None else f" at level {level}"
        self.summary = (
            f"“{model.name}” calls {found.accuracy:.1%} of the rows rightly{folded}. "
            f"{found.weakest()}"
        )

    @property
    def fits_a_matrix(self) -> bool:
        return len(self.table) <= MOST_IN_A_MATRIX

    def figure(self, width: int = WIDTH, by_hierarchy: bool = True) -> Figure:
        """Draw the matrix, or with too many classes for one, the commonest mistakes."""
        if not self.fits_a_matrix:
            return worst_figure(self.worst.head(MOST_LISTED))
        order, paths = self.found.order(by_hierarchy), self.found.paths
        ordered = [paths[each] for each in order] if by_hierarchy and paths else []
        return confusion_figure(self.table.iloc[order, order], ordered)

    def classes_figure(self) -> Figure:
        """Draw the classes' scores, from the lowest recall up. Of very many, only the lowest."""
        shown = self.classes[self.classes["rows"] > 0].sort_values("recall", kind="stable")
        return classes_figure(shown if self.fits_a_matrix else shown.head(MOST_LISTED))

    def _for_paper(self) -> pd.DataFrame:
        if not self.fits_a_matrix:
            return self.worst.head(MOST_LISTED).rename(columns=str.title)
        return self.table.reset_index(names="True class", allow_duplicates=True)
