"""Rank the learners by their best models, and test the lead of the first."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from metricspace.analyses.folds import OPTIMISTIC
from metricspace.analyses.learners.scores import LearnerTable, learner_table, mean_scores
from metricspace.analyses.result import WIDTH, Result, describe, with_names
from metricspace.analyses.sampling_error import UNTESTED
from metricspace.analyses.scope import Scope
from metricspace.metrics.registry import Metric
from metricspace.plots.base import Figure, metric_names
from metricspace.plots.learners import score_heatmap
from metricspace.plots.palette import learner_name
from metricspace.space.rankings import rank_learners
from metricspace.stats.draws import Draws
from metricspace.stats.verdicts import judge
from metricspace.wording import listing, number, significant

DAGGER = "† The selected model predicts the same for every row, or nearly."


@dataclass(kw_only=True, eq=False, repr=False)
class LearnersResult(Result):
    ranking: LearnerTable
    cells: pd.DataFrame  # by learner and metric: the `models`, and the flag `constant`
    metrics: dict[str, Metric]

    @property
    def table_with_models(self) -> pd.DataFrame:
        """The table, and for each metric a column that names the selected models."""
        models = self.cells["models"].map("; ".join).unstack("column")
        named = models.reindex(columns=self.ranking.scores.columns).add_suffix(" model")
        return self.table.join(named, on="Learner")

    def figure(self, width: int = WIDTH) -> Figure:
        table = self.ranking.by_metric()
        guests = len(table) - len(self.ranking.learners)
        return score_heatmap(table, metric_names(self.metrics), guests, self.cells)

    def _for_reading(self) -> pd.DataFrame:
        table = self.table.assign(Learner=self.table["Learner"].map(learner_name))
        return with_names(table, self.metrics)

    def _marked(self) -> list[tuple[int, int]]:
        """Mark the scores of constant models."""
        learners, columns = list(self.table["Learner"]), list(self.table.columns)
        return [
            (learners.index(learner), columns.index(metric))
            for learner, metric in self.cells.index[self.cells["constant"]]
            if learner in learners and pd.notna(self.table[metric].iloc[learners.index(learner)])
        ]


def run(scope: Scope) -> LearnersResult:
    """Rank the learners by their best models, selected on some rows and scored on others."""
    ranking = learner_table(scope)
    cells = ranking.cells()
    rests_on = describe(scope, ranking.basis.models)
    return LearnersResult(
        title="Each learner's best model, normalized: 0 is a baseline and 1 the best single model",
        summary=" ".join([_compare_best_two(scope, ranking), *_caveats(scope, ranking)]),
        table=ranking.by_metric().reset_index(names="Learner"),
        rests_on=f"{rests_on} {DAGGER}" if cells["constant"].any() else rests_on,
        notices=list(ranking.basis.notes),
        ranking=ranking,
        cells=cells,
        metrics=scope.legend,
    )


def _compare_best_two(scope: Scope, ranking: LearnerTable) -> str:
    table = rank_learners(ranking.scores)
    means = table.mean(axis=1).rename(learner_name)
    first, mean = means.index[0], means.iloc[0]
    if len(table) == 1:
        return (
            f"There is one learner here, {first}, with a mean normalized score of "
            f"{number(mean, 2)}. To compare learners, give each model a learner when you add it."
        )
    if len(tied := means.index[means >= mean - 1e-9]) > 1:
        return f"{listing(list(tied))} tie, with a mean normalized score of {number(mean)}."
    second = means.index[1]
    figures = f"mean normalized score {number(mean)} against {number(means.iloc[1])}"
    if (resampled := mean_scores(scope, table[:2])) is None:
        return f"{first} scores above {second} ({figures}), but {UNTESTED}."
    (best, next_best), error = resampled
    if not error.beats_chance:
        return (
            f"{first} and {second} score highest, but neither ranks the rows significantly better "
            "than chance."
        )
    gap, share_of_seeds = best.minus(next_best)
    lead = judge(Draws.stack([gap]))
    remedy = "; more seeds would narrow that" if share_of_seeds > 0.5 else ""
    if lead.significant[0]:
        return f"{first} is significantly better than {second}, which is next ({figures})."
    return (
        f"{first} and {second} score highest, and are not significantly different ({figures}). "
        f"The difference could be up to {significant(lead.value[0] + lead.margin[0])}"
        f"{remedy or error.rows_needed_clause(lead.growth[0])}."
    )


def _caveats(scope: Scope, ranking: LearnerTable) -> Iterator[str]:
    gaps = rank_learners(ranking.scores).isna()
    if gaps.any(axis=None):
        learners = list(map(learner_name, gaps.index[gaps.any(axis=1)]))
        metrics = [scope.registry[key].in_sentence for key in gaps.columns[gaps.any()]]
        yield f"Some scores of {listing(learners)} are missing, on {listing(metrics)}."
    if OPTIMISTIC in ranking.basis.notes:
        yield "Selecting and reporting on the same scores favours a learner with many models."
