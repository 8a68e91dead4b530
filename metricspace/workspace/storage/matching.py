"""Tell whether a problem that is being saved is one that is stored already."""

from operator import attrgetter

import pandas as pd

from metricspace.problems.records import Problem


def same_settings(one: Problem, other: Problem) -> bool:
    """Whether two problems would score the same predictions on the same rows alike."""
    settings = attrgetter("positive", "classes", "rules", "prevalence", "has_rows")
    return settings(one) == settings(other) and bool(one.weight) == bool(other.weight)


def holds_rows(stored: pd.DataFrame, rows: pd.DataFrame) -> bool:
    """Whether the stored table has these rows in this order. It may have further columns."""
    rows = rows.reset_index(drop=True)
    # The ids that a file, or `evaluate`, gives to rows that have none.
    from_file = [f"row-{number}" for number in range(1, len(rows) + 1)]
    if rows["id"].tolist() in (from_file, list(map(str, range(len(rows))))):
        rows = rows.drop(columns="id")  # they came without ids
    if not set(rows) <= set(stored):
        return False
    return stored[rows.columns].astype(object).equals(rows.astype(object))
