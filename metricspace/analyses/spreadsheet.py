"""Tables as CSV that is safe to open in a spreadsheet."""

import re

import pandas as pd

# Text that a spreadsheet would run as a formula. A signed number is not one.
_FORMULA = re.compile(r"(?![-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\Z)(\s*[-=+@]|[\t\r])")


def to_csv(table: pd.DataFrame) -> str:
    """Write CSV without the index. Text that a spreadsheet would run gets a leading apostrophe."""
    safe = table.copy(deep=False)
    for place, kind in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            safe.isetitem(place, table.iloc[:, place].map(_escape_formula, na_action="ignore"))
    header = [_escape_formula(name) for name in table.columns]
    return safe.to_csv(index=False, header=header, lineterminator="\r\n")


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
