"""The models of a map as a table, filtered and sorted on the server."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.analyses.model_map import ModelMap
from metricspace.space.model_map import inside

Outline = tuple[tuple[float, float], ...]
DESCRIPTION = ["name", "problem_name", "learner", "calibration", "starred"]


@dataclass(frozen=True)
class Condition:
    """Text that a column must hold, or else the range that it must lie in."""

    column: str
    text: str = ""
    low: float = -np.inf
    high: float = np.inf


def model_table(
    found: ModelMap, lasso: Outline = (), front: pd.Index | None = None
) -> pd.DataFrame:
    """The starred first, then the best. A metric's columns are "raw ID" and "scaled ID"."""
    table = pd.concat(
        [
            found.models[DESCRIPTION].assign(mean=found.scaled.mean(axis=1)),
            found.raw.add_prefix("raw "),
            found.scaled.add_prefix("scaled "),
        ],
        axis=1,
    )
    table["front"] = False if front is None else table.index.isin(front)
    if lasso:
        table = table[inside(found.models[["x", "y"]].to_numpy(), np.array(lasso))]
    return table.sort_values(["starred", "front", "mean"], ascending=False, kind="stable")


def narrowed(
    table: pd.DataFrame, conditions: Sequence[Condition], order: Sequence[tuple[str, bool]]
) -> pd.DataFrame:
    """`order` holds columns, each with whether it ascends. Unknown columns are passed over."""
    for condition in (each for each in conditions if each.column in table):
        column = table[condition.column]
        if pd.api.types.is_numeric_dtype(column):
            table = table[column.between(condition.low, condition.high)]
        else:
            table = table[column.str.lower().str.contains(condition.text.lower(), regex=False)]
    ascends = {column: up for column, up in order if column in table}
    return table.sort_values(list(ascends), ascending=list(ascends.values()), kind="stable")
