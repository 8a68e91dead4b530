"""A column that says which rows are for training, validation and test."""

import pandas as pd

from metricspace.errors import InputError
from metricspace.inputs.formats.table import Table
from metricspace.inputs.questions import Question
from metricspace.wording import counted, quoted

SPELLINGS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev", "calibration", "calib", "tune"),
    "test": ("test", "testing", "holdout", "hold-out", "eval", "evaluation"),
}
_SPLIT_OF = {word: split for split, words in SPELLINGS.items() for word in words}


def names_splits(table: Table, column: str) -> bool:
    return bool(table.text(column).str.lower().isin(_SPLIT_OF).any())


def read_splits(table: Table, column: str) -> pd.Series:
    spellings = table.text(column).astype("category")
    splits = spellings.map(lambda word: _SPLIT_OF.get(word.lower()), na_action="ignore")
    if splits.isna().any():
        row = int(splits.isna().argmax())
        cause = (
            f"{table.where(row, column)}: the split is {quoted(table.cell(row, column))}, not "
            "train, validation or test."
        )
        advice = f"Correct it, or leave {quoted(column)} out with --ignore."
        raise Question(f"{cause} {advice}", "ignore", [column], cause=cause)
    return splits.astype("str")


def without_training_rows(table: Table, column: str | None) -> Table:
    if column is None:
        return table
    trained = (read_splits(table, column) == "train").to_numpy()
    if trained.all():
        raise InputError(f"{table.source} has only training rows. Add validation or test rows.")
    if not trained.any():
        return table
    return table.take(~trained).noting(f"Left out {counted(int(trained.sum()), 'training row')}.")
