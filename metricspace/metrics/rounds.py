"""Which rows choose, and which report on the choice. No row ever does both in one round."""

from dataclasses import dataclass

import numpy as np

from metricspace.errors import UnavailableError
from metricspace.metrics.ranking import Counts
from metricspace.metrics.rows import Rows

MOST_FOLDS = 20
# Each round fits every model anew, and more rounds than this would hardly change what is chosen.
MOST_ROUNDS = 5
ON_VALIDATION = "Chosen on validation rows and reported on test rows."


@dataclass(frozen=True)
class Round:
    choosing: Rows
    reporting: Rows


def make_rounds(test: Rows, validation: Rows | None = None) -> tuple[list[Round], str]:
    """Make one round with validation rows, or else one a fold; and a sentence that says which."""
    if validation is not None:
        return [Round(validation, test)], ON_VALIDATION
    if test.folds is not None and _are_usable(test, merged := test.folds % MOST_ROUNDS):
        folds = f"{test.folds.max() + 1:,} folds"
        parts = folds if test.folds.max() < MOST_ROUNDS else f"{MOST_ROUNDS} sets of the {folds}"
        return fold_rounds(test, merged), f"Reported on each of {parts}, chosen on the others."
    if not _are_usable(test, halves := test.stratified_folds(2)):
        raise UnavailableError(
            "A choice must be made on some rows and reported on others, and these rows cannot "
            "be parted so that each part has both classes."
        )
    kept = "" if test.groups is None else ", keeping groups whole"
    note = f"Chosen on one half of the rows and reported on the other, both ways{kept}."
    if test.folds is not None:
        note += " The file's folds lack a class, or split a group."
    return fold_rounds(test, halves), note


def fold_rounds(rows: Rows, folds: Counts) -> list[Round]:
    """Let each fold in turn report on what the others choose."""
    return [Round(rows.take(folds != fold), rows.take(folds == fold)) for fold in np.unique(folds)]


def own_folds(rows: Rows) -> Counts | None:
    """Give the user's folds, if they are few, hold both classes and keep groups whole."""
    return rows.folds if rows.folds is not None and _are_usable(rows, rows.folds) else None


def _are_usable(rows: Rows, folds: Counts) -> bool:
    kept = rows.relative_weights > 0
    if not 0 < folds.max() < MOST_FOLDS:
        return False
    holds = np.zeros((folds.max() + 1, len(rows.classes) or 2), dtype=bool)
    holds[folds[kept], rows.targets[kept].astype(np.intp)] = True
    fold_of_unit = np.empty(len(rows), dtype=np.intp)
    fold_of_unit[rows.units] = folds
    whole = np.array_equal(fold_of_unit[rows.units], folds)
    return whole and all(holds.sum(axis=1) > 1)
