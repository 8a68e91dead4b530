"""The models of a map as a table, filtered and sorted on the server."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.analyses.model_map import ModelMap
from metricspace.space.model_map import inside

Outline = tuple[tuple[float, float], ...]
STARRED = "★"
DESCRIPTION = ["name", "problem_name", "learner", "calibration", "starred"]


@dataclass(frozen=True)
class Condition:
    """Text that a column must hold, or else the range that it must lie in."""

    column: str
    text: str = ""
    low: float = -np.inf
    high: float = np.inf


def model_table(
    mapped: ModelMap,
    lasso: Outline = (),
    front: pd.Index | None = None,
    hidden: Sequence[str] = (),
) -> pd.DataFrame:
    """Tabulate the models, the starred first and then the best.

    A metric's columns are "raw ID" and "scaled ID". The lasso ignores the `hidden` learners, and
    the starred models if `STARRED` is among them.
    """
    table = pd.concat(
        [
            mapped.models[DESCRIPTION].assign(mean=mapped.scaled.mean(axis=1)),
            mapped.raw.add_prefix("raw "),
            mapped.scaled.add_prefix("scaled "),
        ],
        axis=1,
    )
    table["front"] = False if front is None else table.index.isin(front)
    if lasso:
        is_hidden = table["learner"].mask(table["starred"], STARRED).isin(hidden)
        table = table[inside(mapped.models[["x", "y"]].to_numpy(), np.array(lasso)) & ~is_hidden]
    return table.sort_values(["starred", "front", "mean"], ascending=False, kind="stable")


def holds_words(texts: pd.Series, search: str) -> np.ndarray:
    """Mark the texts that contain every word of the search, in any order and letter case."""
    lowered, holds = texts.str.lower(), np.ones(len(texts), dtype=bool)
    for word in set(search.lower().split()):
        holds &= lowered.str.contains(word, regex=False).to_numpy(bool)
    return holds


def narrowed(
    table: pd.DataFrame,
    conditions: Sequence[Condition],
    order: Sequence[tuple[str, bool]],
    searched: Mapping[str, Callable[[pd.Index], pd.Series]] | None = None,
) -> pd.DataFrame:
    """Filter and sort the table, ignoring unknown columns.

    `order` holds (column, ascending) pairs. `searched` gives, for some columns, the models'
    fuller texts to search instead.
    """
    for condition in (condition for condition in conditions if condition.column in table):
        column = table[condition.column]
        if pd.api.types.is_numeric_dtype(column):
            table = table[column.between(condition.low, condition.high)]
        else:
            fuller = (searched or {}).get(condition.column)
            table = table[holds_words(fuller(table.index) if fuller else column, condition.text)]
    ascends = {column: up for column, up in order if column in table}
    return table.sort_values(list(ascends), ascending=list(ascends.values()), kind="stable")
