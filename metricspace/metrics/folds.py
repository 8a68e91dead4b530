"""Split rows into folds, so that a model is never scored on the rows that selected it."""

from dataclasses import dataclass

import numpy as np

from metricspace.errors import UnavailableError
from metricspace.metrics.ranking import Counts
from metricspace.metrics.rows import Rows

MOST_FOLDS = 20
# Each fold refits every calibrator, and more folds than this would hardly change the selection.
MERGED_FOLDS = 5
ON_VALIDATION = "Selected on the validation set and scored on the test set."


@dataclass(frozen=True)
class Fold:
    """One fold: the rows to select or fit on, and the held-out rows to score on."""

    validation: Rows
    test: Rows


def make_folds(test: Rows, validation: Rows | None = None) -> tuple[list[Fold], str]:
    """Build the folds for selecting a model, and a sentence that describes them.

    With a validation set there is one fold. Otherwise the user's folds are used, or two halves.
    """
    if validation is not None:
        return [Fold(validation, test)], ON_VALIDATION
    if test.folds is not None and _are_usable(test, merged := test.folds % MERGED_FOLDS):
        folds = f"{test.folds.max() + 1:,} folds"
        merging = "" if test.folds.max() < MERGED_FOLDS else f", merged into {MERGED_FOLDS}"
        return hold_out_folds(
            test, merged
        ), f"The selection is cross-validated on {folds}{merging}."
    if not _are_usable(test, halves := test.stratified_folds(2)):
        raise UnavailableError(
            "Selecting a model needs two folds that each have more than one class, and these "
            "rows cannot be split that way."
        )
    kept = "" if test.groups is None else ", keeping groups whole"
    note = f"Selected on one half of the rows and scored on the other, both ways{kept}."
    if test.folds is not None:
        note += " The file's folds were not used, because one lacks a class or splits a group."
    return hold_out_folds(test, halves), note


def hold_out_folds(rows: Rows, folds: Counts) -> list[Fold]:
    """Hold out each fold in turn."""
    return [Fold(rows.take(folds != fold), rows.take(folds == fold)) for fold in np.unique(folds)]


def own_folds(rows: Rows) -> Counts | None:
    """Return the user's folds, if there are few, each has two classes and no group is split."""
    return rows.folds if rows.folds is not None and _are_usable(rows, rows.folds) else None


def _are_usable(rows: Rows, folds: Counts) -> bool:
    kept = rows.relative_weights > 0
    if not 0 < folds.max() < MOST_FOLDS:
        return False
    has_class = np.zeros((folds.max() + 1, len(rows.classes) or 2), dtype=bool)
    has_class[folds[kept], rows.targets[kept].astype(np.intp)] = True
    fold_of_unit = np.empty(len(rows), dtype=np.intp)
    fold_of_unit[rows.units] = folds
    keeps_groups = np.array_equal(fold_of_unit[rows.units], folds)
    return keeps_groups and all(has_class.sum(axis=1) > 1)
