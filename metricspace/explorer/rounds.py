"""Which rows a problem's models are chosen on, and which they are reported on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.catalog.records import Problem
from metricspace.explorer.explorer import Explorer, cached
from metricspace.explorer.populations import predictions_at_hand
from metricspace.explorer.samples import Basis, Sample, basis, require_metrics, samples
from metricspace.explorer.selection import Selection, selected_metrics
from metricspace.metrics.folds import stratified_folds
from metricspace.metrics.ranking import Counts
from metricspace.metrics.registry import Metric
from metricspace.metrics.scoring import interpret, score_rows
from metricspace.space.population import Population
from metricspace.space.trials import Trial, trial

MOST_FOLDS = 20
ON_VALIDATION = "Chosen on validation rows and reported on test rows."
OPTIMISTIC = "Optimistic: chosen and reported on the same scores."


@dataclass(frozen=True)
class Rounds:
    """One round a problem, or one a fold. In each, `validation` chooses and `test` reports."""

    populations: list[Population]
    whole: list[Population]  # one a problem, on all its rows
    basis: Basis

    def trials(self, metrics: Sequence[Metric], selection: Selection) -> list[Trial]:
        """The selected members of each round, as candidates."""
        return [
            trial(each, metrics, each.of_learners(selection.learners), selection.floor)
            for each in self.populations
        ]


def held_out_folds(test_rows: pd.DataFrame) -> tuple[Counts, str] | None:
    """Without validation rows: each test row's fold, and a sentence on how the folds came about.

    None if the rows cannot be parted so that each part has both classes.
    """
    labels, groups = test_rows["label"].to_numpy(bool), test_rows.get("group")

    def usable(folds: Counts) -> bool:
        rows, positives = np.bincount(folds), np.bincount(folds, labels)
        whole = groups is None or pd.Series(folds).groupby(groups.to_numpy()).nunique().max() == 1
        return whole and 1 < len(rows) <= MOST_FOLDS and all((positives > 0) & (positives < rows))

    why = ""
    if "fold" in test_rows:
        folds = pd.factorize(test_rows["fold"], use_na_sentinel=False)[0]
        if usable(folds):
            return folds, f"Reported on each of {folds.max() + 1} folds, chosen on the others."
        why = f" The file's folds are not 2 to {MOST_FOLDS} with both classes and whole groups."
    halves = stratified_folds(labels, 2, groups)
    if not usable(halves):
        return None
    kept = "" if groups is None else ", keeping groups whole"
    return (
        halves,
        f"Chosen on one half of the rows and reported on the other, both ways{kept}.{why}",
    )


@cached
def rounds(explorer: Explorer, selection: Selection) -> Rounds:
    found = samples(explorer, replace(selection, scaling="normalized"))
    require_metrics(found, 1)
    populations, notes = [], []
    for sample in found:
        own, note = _rounds_of(explorer, sample)
        populations += own
        notes += [note, *_not_candidates(own[0], sample.selected)]
    return Rounds(populations, [sample.population for sample in found], basis(found).noting(*notes))


def trials(explorer: Explorer, selection: Selection) -> tuple[list[Trial], Basis]:
    found = rounds(explorer, selection)
    return found.trials(selected_metrics(explorer, selection), selection), found.basis


def _rounds_of(explorer: Explorer, sample: Sample) -> tuple[list[Population], str]:
    everyone = sample.population
    if everyone.validation.notna().to_numpy().any():
        return [everyone], ON_VALIDATION
    if sample.problem.origin != "table":
        folded = _fold_scores(explorer, sample.problem.id, tuple(everyone.test.columns))
        if folded:
            index = everyone.models.index
            return [
                replace(
                    everyone,
                    validation=others.reindex(index),
                    test=own.reindex(index),
                    rows=rows,
                    positives=positives,
                    validation_counts=(everyone.rows - rows, everyone.positives - positives),
                )
                for others, own, rows, positives in folded[0]
            ], folded[1]
    counts = everyone.rows, everyone.positives
    return [replace(everyone, validation=everyone.test, validation_counts=counts)], OPTIMISTIC


def _not_candidates(everyone: Population, selected: np.ndarray) -> list[str]:
    lacking = np.isnan(everyone.validation.to_numpy()[selected]).all(axis=1).sum()
    return [f"{lacking:,} lack scores to be chosen on, and cannot win."] if lacking else []


@cached
def _fold_scores(
    explorer: Explorer, problem_id: str, metric_ids: Sequence[str]
) -> tuple[list[tuple[pd.DataFrame, pd.DataFrame, int, int]], str] | None:
    """For each fold: the scores on the others, those on itself, its rows and its positives."""
    problem: Problem = explorer.catalog.problem(problem_id)
    rows = explorer.rows(problem_id).query("split == 'test'")
    if (parted := held_out_folds(rows)) is None:
        return None
    folds, note = parted
    labels, metrics = rows["label"].to_numpy(bool), explorer.registry.select(metric_ids)
    model_ids = explorer.catalog.table(problem_id).models.index
    readings = {
        model_id: interpret(predictions["test"], problem.rules)
        for model_id, predictions in predictions_at_hand(explorer, model_ids)
    }

    def scores(on: np.ndarray) -> pd.DataFrame:
        values = score_rows(labels, list(readings.values()), np.flatnonzero(on), metrics)
        return pd.DataFrame(values, list(readings), list(metric_ids))

    held_out = [folds == fold for fold in range(folds.max() + 1)]
    return [
        (scores(~on), scores(on), int(on.sum()), int(labels[on].sum())) for on in held_out
    ], note
