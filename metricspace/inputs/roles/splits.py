"""A column that says which rows are for training, validation and test."""

import pandas as pd

from metricspace.inputs.formats.table import Table
from metricspace.inputs.questions import Question
from metricspace.wording import quoted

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
        raise Question(
            f"{table.where(row, column)}: the split is {quoted(table.cell(row, column))}, not "
            f"train, validation or test. Correct it, or leave {quoted(column)} out with --ignore.",
            "ignore",
            [column],
        )
    return splits.astype("str")
