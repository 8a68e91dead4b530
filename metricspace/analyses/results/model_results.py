"""The ranking of a problem's learners."""

from collections.abc import Iterator

import pandas as pd

from metricspace.analyses.learners import learner_table, mean_scores
from metricspace.analyses.results.result import WIDTH, Result, describe
from metricspace.analyses.rounds import OPTIMISTIC
from metricspace.analyses.sampling_error import UNTESTED
from metricspace.analyses.scope import Scope
from metricspace.plots.base import Figure, metric_names
from metricspace.plots.learners import score_heatmap
from metricspace.plots.palette import LEARNERS
from metricspace.space.rankings import rank_learners
from metricspace.stats.verdicts import judge
from metricspace.wording import (
    listing,
    number,
    significant,
)


class LearnersResult(Result):
    title = "Each learner's best model, normalized: 0 is a baseline and 1 the best single model"

    def __init__(self, scope: Scope) -> None:
        self.ranking, self.metrics = learner_table(scope), scope.legend
        self.table = self.ranking.by_metric().reset_index(names="Learner")
        basis = self.ranking.basis
        self.rests_on, self.notices = describe(scope, basis.models), list(basis.notes)
        self.cells = self.ranking.cells()
        flagged = self.cells.index[self.cells["constant"]].unique("column")
        if len(flagged):
            self.notices.append(
                f"† A model chosen on {listing(list(flagged))} predicts the same for every row, or "
                "nearly."
            )
        self.summary = " ".join([self._verdict(scope), *self._caveats()])

    @property
    def table_with_models(self) -> pd.DataFrame:
        """The table, and for each metric a column that names the chosen models."""
        models = self.cells["models"].map("; ".join).unstack("column")
        named = models.reindex(columns=self.ranking.scores.columns).add_suffix(" model")
        return self.table.join(named, on="Learner")

    def figure(self, width: int = WIDTH) -> Figure:
        table = self.ranking.by_metric()
        guests = len(table) - len(self.ranking.learners)
        return score_heatmap(table, metric_names(self.metrics), guests, self.cells)

    def _verdict(self, scope: Scope) -> str:
        table = rank_learners(self.ranking.scores)
        means = table.mean(axis=1)
        means = means.rename(_spoken)
        first, mean = means.index[0], means.iloc[0]
        if len(table) == 1:
            return (
                f"There is one learner here, {first}, with a mean normalized score of {mean:.2f}. "
                "Give models their learners to compare methods."
            )
        if len(tied := _highest(means)) > 1:
            return f"{listing(tied)} tie, with a mean normalized score of {mean:.3f}."
        second, behind = means.index[1], means.iloc[1]
        figures = f"a mean normalized score of {number(mean)} against {number(behind)}"
        if (error := mean_scores(scope, table[:2])) is None:
            return f"{first} scores above {second}, with {figures}; but {UNTESTED}."
        lead = judge(error.draws[:1] - error.draws[1:])
        if not error.beats_chance:
            return (
                f"The data cannot tell which learner is best: not even {first} or {second}, which "
                "score highest, is shown to order the rows better than chance."
            )
        if lead.significant[0]:
            return f"{first} leads {second} by more than noise, with {figures}."
        return (
            f"The data cannot tell {first} from {second}, which score highest, with {figures}. "
            f"That lead is within noise, and may be up to "
            f"{significant(lead.value[0] + lead.margin[0])}{error.to_settle(lead.growth[0])}."
        )

    def _caveats(self) -> Iterator[str]:
        gaps = rank_learners(self.ranking.scores).isna()
        if gaps.any(axis=None):
            learners, metrics = (list(gaps.axes[n][gaps.any(axis=1 - n)]) for n in (0, 1))
            yield f"{listing(learners)} could not compete on some of {listing(metrics)}."
        if OPTIMISTIC in self.ranking.basis.notes:
            yield "Each learner's best was picked on these same scores, which favours many tries."


def _spoken(learner: str) -> str:
    return f"{LEARNERS[learner].name} ({learner})" if learner in LEARNERS else learner


def _highest(values: pd.Series) -> list[str]:
    """List the labels that share the highest value."""
    return list(values.index[values >= values.max() - 1e-9])
